// Package escape decides which of a function's objects can live in its frame.
//
// It works on the IR, after inlining, so it sees through the calls that were
// inlined and treats the parts of a split value separately. Otherwise it follows
// gc's analysis. It keeps two invariants: no pointer to a frame is stored in the
// heap, and none outlives the object, be it by a return or by a turn of a loop
// that makes the object anew.
//
// Each pointer value and each object is a location. An edge says that what one
// location holds flows to another, after some dereferences. Taking an address
// counts as -1:
//
//	v1 = alloc x        v1 <- x, -1
//	store [v1], v0       x <- v0, 0
//	v2 = load [v1]      v2 <- v1, +1
//	return v2       result <- v2, 0
//
// A walk back from a location finds the least sum to each other one. If that is
// negative, the other's address reaches it, and the other escapes unless it lives
// at least as long. Here v0 reaches the result with a sum of 0, and so does the
// content of x, but not its address. The sums at which parameters reach the heap
// and the results are the function's summary, which its callers apply.
//
// graph.go builds the graph of a function, and solve.go walks it. readonly.go adds one more fact to a summary.
package escape

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A Result says where the objects of one function go.
type Result struct {
	g *graph
}

// maxSweeps bounds how often the functions of one cycle are analysed. Past it,
// they are all taken to leak everything.
const maxSweeps = 24

// Analyze analyses functions that may call each other, and sets the Leaks of
// their symbols. Any other callee without Leaks is taken to leak everything.
// It changes nothing else but the Escaped marks of their objects. It is quickest
// if callers precede their callees.
func Analyze(funcs []*ir.Func, recursive bool) []Result {
	for _, f := range funcs {
		f.Sym.Leaks = make([]ir.Leak, len(f.Sig.In)+len(f.Captures))
	}
	var users map[*ir.Symbol][]int
	if recursive {
		users = usersOf(funcs)
	}

	// Summaries start out empty and grow, until each agrees with those of its callees.
	results := make([]Result, len(funcs))
	settled := make([]bool, len(funcs))
	for sweep := 0; slices.Contains(settled, false); sweep++ {
		if sweep == maxSweeps {
			leakEverything(funcs)
			clear(settled)
			users = nil // no summary can get worse
		}
		for i, f := range slices.Backward(funcs) {
			if settled[i] {
				continue
			}
			results[i].Release()
			g := build(f)
			before := f.Sym.Leaks
			f.Sym.Leaks = g.solve()
			results[i] = Result{g}
			settled[i] = true
			if slices.Equal(before, f.Sym.Leaks) {
				continue
			}
			for _, user := range users[f.Sym] {
				settled[user] = false
			}
		}
	}
	for _, r := range slices.Backward(results) {
		r.g.markEscaped()
		markOnlyRead(r.g.f)
		// What stands for a helper of the runtime is taken on trust, as that is.
		if fn := r.g.f.Sym; fn.Flags&ir.Runtime != 0 {
			clear(fn.Leaks)
		}
	}
	return results
}

// markEscaped records in the function which of its objects escape, for findHidden to
// see in the functions that it is inlined into.
func (g *graph) markEscaped() {
	for _, l := range g.objects {
		if l.escapes {
			g.f.Objects[l.value.Index].Escaped = true
		}
	}
}

// leakEverything gives funcs the summary that is always safe.
func leakEverything(funcs []*ir.Func) {
	for _, f := range funcs {
		for i := range f.Sym.Leaks {
			f.Sym.Leaks[i].Heap = ir.Itself
		}
	}
}

// usersOf lists, for each function, those of funcs whose analysis reads its summary.
func usersOf(funcs []*ir.Func) map[*ir.Symbol][]int {
	users := make(map[*ir.Symbol][]int)
	for i, f := range funcs {
		for v := range f.All {
			if v.Sym != nil && v.Sym.Leaks != nil {
				users[v.Sym] = append(users[v.Sym], i)
			}
		}
	}
	return users
}

// Release ends the use of r.
func (r Result) Release() {
	if r.g != nil {
		graphs.Put(r.g)
	}
}

// Objects returns the function's objects with their final placements.
func (r Result) Objects() []ir.Object {
	objects := slices.Clone(r.g.f.Objects)
	for _, l := range r.g.objects {
		o := &objects[l.value.Index]
		switch {
		case !l.escapes:
			o.Placement = ir.InFrame
		case o.Placement == ir.Optional:
			o.Placement = ir.Omitted
		default:
			o.Placement = ir.OnHeap
		}
	}
	return objects
}

// A Cause says what in the end makes an object escape; see [Result.Why].
type Cause uint8

const (
	Stays      Cause = iota // it does not escape
	Stored                  // the last step puts it where anything may find it, or in an object that escapes
	Returned                // the last step returns it
	OutlivesIt              // the last step keeps it past the turn of its loop
	TooLarge                // it does not fit in a frame; there are no steps
	TooComplex              // the analysis of its function reached a bound; there are no steps
)

// Why returns why the object that v makes escapes: the values that carry its
// address along, and what happens to it in the end.
func (r Result) Why(v *ir.Value) (steps []*ir.Value, cause Cause) {
	l := r.g.objectOf[v.ID]
	return l.steps, l.cause
}
