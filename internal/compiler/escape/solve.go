package escape

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file walks the graph of one function, to find what escapes and what leaks.

// The largest objects that stay in a frame, as in gc.
const (
	maxDeclared = 128 << 10
	maxImplicit = 64 << 10
)

// maxScanned bounds the objects with pointers in one frame. The size of the stack
// maps is that number times the number of calls.
const maxScanned = 1024

// solve finds the objects that escape, and returns the function's summary.
func (g *graph) solve() []ir.Leak {
	leaks := slices.Clone(g.f.Sym.Leaks) // a summary only grows, so recursion ends
	g.findTooLarge()
	g.findReturned(leaks)
	g.findOutlived()
	g.findHidden(leaks)
	// This comes last, because what an escaped object holds is in the heap too.
	g.findStored(leaks)
	return leaks
}

// findTooLarge finds the objects that a frame has no room for.
func (g *graph) findTooLarge() {
	scanned := 0
	for _, l := range g.objects {
		o := g.f.Objects[l.value.Index]
		layout := o.Type.Layout
		maxSize := int64(maxImplicit)
		if o.Placement == ir.Declared {
			maxSize = maxDeclared
		}
		if layout.HasPointers() {
			scanned++
		}
		if layout.Size > maxSize || layout.HasPointers() && scanned > maxScanned {
			g.escape(l, TooLarge)
		}
	}
}

// findReturned finds the objects whose address reaches a result, and adds to leaks the parameters that do.
func (g *graph) findReturned(leaks []ir.Leak) {
	for i, result := range g.results {
		g.walk(result, func(l *location, derefs int) {
			if derefs < 0 {
				g.escape(l, Returned)
			} else if l.piece >= 0 {
				leaks[l.piece].AddResults(summarize(derefs), i, 1)
			}
		})
	}
}

// findStored finds the objects whose address reaches the heap, and adds to leaks the parameters that do.
func (g *graph) findStored(leaks []ir.Leak) {
	g.walk(g.heap, func(l *location, derefs int) {
		if derefs < 0 {
			g.escape(l, Stored)
		} else if l.piece >= 0 {
			leaks[l.piece].Heap = leaks[l.piece].Heap.Min(summarize(derefs))
		}
	})
}

// findHidden deals with the pointers that the program hides from this analysis,
// by the idiom n ^ 0 or in a system call. That is its promise that they do not outlive their objects,
// but only where gc puts those. We inline more than gc does, and so can keep in a
// caller's frame what gc has on the heap. Such an object stays on the heap.
func (g *graph) findHidden(leaks []ir.Leak) {
	g.walk(g.hidden, func(l *location, derefs int) {
		if derefs >= 0 && l.piece >= 0 {
			leaks[l.piece].Hidden = leaks[l.piece].Hidden.Min(summarize(derefs))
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
// Each has only one place in the frame, which all the iterations of its loop would share:
//
//	var last *T
//	for ... {
//		t := new(T)    // escapes, as last still holds the t of the iteration before
//		use(last, t)
//		last = t
//	}
func (g *graph) findOutlived() {
	inLoop := func(l *location) bool { return l.loop != nil || g.cfg.Irreducible }
	if !slices.ContainsFunc(g.objects, inLoop) {
		return
	}
	// The holders of one loop keep things for equally long, so one walk serves
	// them all. It starts from a location that they all flow to.
	roots := make([]*location, 1+len(g.cfg.Loops)) // the first is for those in no loop
	for _, holder := range g.holders {
		i := 0
		if holder.loop != nil && !g.cfg.Irreducible {
			i = 1 + holder.loop.Index
		}
		if roots[i] == nil {
			roots[i] = g.newLocation(nil, holder.loop)
		}
		roots[i].edges = append(roots[i].edges, edge{from: holder})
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

// summarize returns a sum of dereferences in the form that a summary has. The low
// bound lets the summaries of a cycle settle soon.
func summarize(derefs int) ir.Derefs { return ir.Itself + ir.Derefs(min(derefs, maxDerefs/2)) }

// escape moves an object to the heap, and with it whatever it holds.
func (g *graph) escape(l *location, cause Cause) {
	if l.escapes {
		return
	}
	if !l.value.Op.Allocates() {
		panic("the address of a part of the frame escapes")
	}
	l.escapes = true
	l.cause = cause
	if cause != TooLarge && cause != TooComplex {
		l.recordSteps()
	}
	if cause != Stored { // or else the walk from the heap is passing through
		g.heap.edges = append(g.heap.edges, edge{l, 0, l.value})
	}
}

// recordSteps keeps the way from l to the root of the present walk, for Result.Why.
func (l *location) recordSteps() {
	const maxSteps = 32
	for at := l; at.toward != nil && at.by != nil && len(l.steps) < maxSteps; at = at.toward {
		l.steps = append(l.steps, at.by)
	}
}

// walk calls visit for each location that flows to root, each time that it finds
// a lesser sum. What is in an object flows wherever its address does, and no less
// than that: the sum goes on from zero.
func (g *graph) walk(root *location, visit func(l *location, derefs int)) {
	g.walks++
	root.walk = g.walks
	root.derefs = 0
	root.toward = nil
	work := append(g.work[:0], root)
	for len(work) > 0 {
		to := work[len(work)-1]
		work = work[:len(work)-1]
		for _, e := range to.edges {
			from := e.from
			derefs := min(max(to.derefs, 0)+e.derefs, maxDerefs)
			noBetter := from.walk == g.walks && from.derefs <= derefs
			if noBetter || from == root {
				continue
			}
			from.walk = g.walks
			from.derefs = derefs
			from.toward = to
			from.by = e.by
			visit(from, derefs)
			if derefs < 0 && from.piece >= 0 {
				visit(from, 0) // the content of a parameter in memory goes with its address
			}
			work = append(work, from)
		}
	}
	g.work = work
}
