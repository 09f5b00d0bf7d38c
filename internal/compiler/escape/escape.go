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
package escape

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// The largest objects that stay in a frame, as in gc.
const (
	maxDeclared = 128 << 10
	maxImplicit = 64 << 10
)

// maxScanned bounds the objects with pointers in one frame. The size of the stack
// maps is that number times the number of calls.
const maxScanned = 1024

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
	results, settled := make([]Result, len(funcs)), make([]bool, len(funcs))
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
			f.Sym.Leaks, results[i], settled[i] = g.solve(), Result{g}, true
			if slices.Equal(before, f.Sym.Leaks) {
				continue
			}
			for _, user := range users[f.Sym] {
				settled[user] = false
			}
		}
	}
	for _, r := range results {
		for _, l := range r.g.objects {
			if l.escapes {
				r.g.f.Objects[l.value.Index].Escaped = true
			}
		}
	}
	return results
}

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
		switch o := &objects[l.value.Index]; {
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

// A Cause is the reason at the end of a chain.
type Cause uint8

const (
	Stays      Cause = iota
	Stored           // the last step puts it where anything may find it, or in an object that escapes
	Returned         // the last step returns it
	OutlivesIt       // the last step keeps it past the turn of its loop
	TooLarge         // for a frame; there are no steps
	TooComplex       // its function is; there are no steps
)

// Why returns why the object that v makes escapes: the values that carry its
// address along, and what happens to it in the end.
func (r Result) Why(v *ir.Value) (steps []*ir.Value, cause Cause) {
	l := r.g.objectOf[v.ID]
	return l.steps, l.cause
}

// solve finds the objects that escape, and returns the function's summary.
func (g *graph) solve() []ir.Leak {
	leaks := slices.Clone(g.f.Sym.Leaks) // a summary only grows, so recursion ends
	scanned := 0
	for _, l := range g.objects {
		o := g.f.Objects[l.value.Index]
		if o.Type.Layout.HasPointers() {
			scanned++
		}
		if size := o.Type.Layout.Size; size > maxDeclared || size > maxImplicit && o.Placement != ir.Declared ||
			scanned > maxScanned && o.Type.Layout.HasPointers() {
			g.escape(l, TooLarge)
		}
	}
	for i, result := range g.results {
		g.walk(result, func(l *location, derefs int) {
			if derefs < 0 {
				g.escape(l, Returned)
			} else if l.piece >= 0 {
				leaks[l.piece].AddResults(flow(derefs), i, 1)
			}
		})
	}
	g.findOutlived()
	g.findHidden(leaks)
	g.walk(g.heap, func(l *location, derefs int) {
		if derefs < 0 {
			g.escape(l, Stored)
		} else if l.piece >= 0 {
			leaks[l.piece].Heap = leaks[l.piece].Heap.Min(flow(derefs))
		}
	})
	return leaks
}

// findHidden deals with the pointers that the program hides from this analysis,
// by the idiom n ^ 0. That is its promise that they do not outlive their objects,
// but only where gc puts those. We inline more than gc does, and so can keep in a
// caller's frame what gc has on the heap. Such an object stays on the heap.
func (g *graph) findHidden(leaks []ir.Leak) {
	g.walk(g.hidden, func(l *location, derefs int) {
		if derefs >= 0 && l.piece >= 0 {
			leaks[l.piece].Hidden = leaks[l.piece].Hidden.Min(flow(derefs))
		}
		if derefs < 0 && l.value.Op.Allocates() && g.f.Objects[l.value.Index].Escaped {
			// The walk from the heap, which comes next, finds its address there.
			g.heap.edges = append(g.heap.edges, edge{l, -1, l.value})
		}
	})
}

// maxLoopWork bounds the steps that findOutlived may take, for each location.
// Past it, every object that a loop makes is taken to outlive its turn.
const maxLoopWork = 64

// findOutlived finds the objects whose address may be kept until they are made anew.
func (g *graph) findOutlived() {
	inLoop := func(l *location) bool { return l.loop != nil || g.cfg.Irreducible }
	if !slices.ContainsFunc(g.objects, inLoop) {
		return
	}
	// The holders of one loop keep things for equally long, so one walk serves
	// them all. It starts from a location that they all flow to.
	roots := make([]*location, 1+len(g.cfg.Loops))
	for _, holder := range g.holders {
		root := &roots[0]
		if holder.loop != nil && !g.cfg.Irreducible {
			root = &roots[1+holder.loop.Index]
		}
		if *root == nil {
			*root = g.newLocation(nil, holder.loop)
		}
		(*root).edges = append((*root).edges, edge{from: holder})
	}
	budget := maxLoopWork * g.used
	for _, root := range roots {
		if root == nil || budget < 0 {
			continue
		}
		g.walk(root, func(l *location, derefs int) {
			budget--
			// Where a cycle is no Loop, any holder may last longer than any object.
			if derefs < 0 && (g.cfg.Irreducible || !l.loop.Contains(root.loop)) {
				g.escape(l, OutlivesIt)
			}
		})
	}
	for _, l := range g.objects {
		if budget < 0 && inLoop(l) {
			g.escape(l, TooComplex)
		}
	}
}

// maxDerefs bounds the sums, and so how often a walk can come to one location.
// Fewer dereferences are the safe side.
const maxDerefs = 16

// flow returns a sum as a summary has it. The low bound lets the summaries of a cycle settle soon.
func flow(derefs int) ir.Derefs { return ir.Itself + ir.Derefs(min(derefs, maxDerefs/2)) }

// escape moves an object to the heap, and with it whatever it holds.
func (g *graph) escape(l *location, cause Cause) {
	if l.escapes {
		return
	} else if !l.value.Op.Allocates() {
		panic("the address of a part of the frame escapes")
	}
	l.escapes, l.cause = true, cause
	const longest = 32
	for at := l; cause < TooLarge && at.toward != nil && at.by != nil && len(l.steps) < longest; at = at.toward {
		l.steps = append(l.steps, at.by)
	}
	if cause != Stored { // or else the walk from the heap is passing through
		g.heap.edges = append(g.heap.edges, edge{l, 0, l.value})
	}
}

// walk calls visit for each location that flows to root, each time that it finds
// a lesser sum. What is in an object flows wherever its address does, and no less
// than that: the sum goes on from zero.
func (g *graph) walk(root *location, visit func(l *location, derefs int)) {
	g.walks++
	root.walk, root.derefs, root.toward = g.walks, 0, nil
	for work := append(g.work[:0], root); len(work) > 0; g.work = work {
		l := work[len(work)-1]
		work = work[:len(work)-1]
		for _, e := range l.edges {
			derefs := min(max(l.derefs, 0)+e.derefs, maxDerefs)
			if e.from.walk == g.walks && e.from.derefs <= derefs || e.from == root {
				continue
			}
			e.from.walk, e.from.derefs, e.from.toward, e.from.by = g.walks, derefs, l, e.by
			if visit(e.from, derefs); derefs < 0 && e.from.piece >= 0 {
				visit(e.from, 0)
			}
			work = append(work, e.from)
		}
	}
}
