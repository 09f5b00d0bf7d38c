package escape

import (
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A location is a pointer value, or the content of some memory.
type location struct {
	edges []edge    // that lead here
	value *ir.Value // nil for the heap, a result and the like
	loop  *ir.Loop  // whose every iteration makes it anew
	piece int       // its index in the summary, or -1

	// Of an object.
	escapes bool
	cause   Cause
	steps   []*ir.Value

	// As of the last walk that came here.
	walk   int       // its number
	derefs int       // the least sum from here to its root
	toward *location // the next location on that way
	by     *ir.Value // the value that makes that step
}

// An edge is a flow into a location.
type edge struct {
	from   *location
	derefs int       // -1 if it is the address of from that flows
	by     *ir.Value // the value that causes the flow
}

// A graph has the flows of one function.
type graph struct {
	f   *ir.Func
	cfg *ir.CFG

	heap     *location   // stands for all memory that is not known
	hidden   *location   // takes the pointers that the program hides; see findHidden
	results  []*location // by piece
	objects  []*location // that may escape
	holders  []*location // that may keep a pointer from one iteration of a loop to the next
	objectOf []*location // by value ID: what the value is the address of
	valueOf  []*location // by value ID: the value itself
	origins  []*ir.Value // by value ID; see origin
	slots    map[int32]*location

	all   []*location // kept from one function to the next
	used  int         // how many of all are in use
	walks int         // how many there have been
	work  []*location // for walk
}

var graphs = sync.Pool{New: func() any { return new(graph) }}

// build returns the graph of f.
func build(f *ir.Func) *graph {
	n := f.NumValues()
	g := graphs.Get().(*graph)
	both := slices.Grow(g.objectOf[:0], 2*n)[:2*n] // one array serves objectOf and valueOf
	clear(both)
	origins := slices.Grow(g.origins[:0], n)[:n]
	clear(origins)
	*g = graph{
		f:        f,
		cfg:      f.CFG(),
		results:  g.results[:0],
		objects:  g.objects[:0],
		holders:  g.holders[:0],
		objectOf: both[:n],
		valueOf:  both[n:],
		origins:  origins,
		all:      g.all,
		work:     g.work,
	}
	g.heap = g.newLocation(nil, nil)
	g.hidden = g.newLocation(nil, nil)
	for range f.Sig.Out {
		g.results = append(g.results, g.newLocation(nil, nil))
	}
	for v := range f.All {
		g.addValue(v)
	}
	return g
}

func (g *graph) newLocation(v *ir.Value, loop *ir.Loop) *location {
	if g.used == len(g.all) {
		g.all = append(g.all, new(location))
	}
	l := g.all[g.used]
	g.used++
	*l = location{edges: l.edges[:0], value: v, loop: loop, piece: -1}
	return l
}

// isBlock reports whether v is the address of a parameter or a result that is passed in memory.
func (g *graph) isBlock(v *ir.Value) bool {
	switch v.Op {
	case ir.OpParam:
		return g.f.Sig.In[v.Index].Block != nil
	case ir.OpResult:
		return v.Args[0].Sig.Out[v.Index].Block != nil
	}
	return false
}

// object returns the memory that v is the start of, or nil if that is not known.
func (g *graph) object(v *ir.Value) *location {
	if g.objectOf[v.ID] != nil {
		return g.objectOf[v.ID]
	}
	var l *location
	switch {
	case v.Op == ir.OpSlotAddr:
		// A slot has a value for each offset into it, and they share a location.
		if g.slots == nil {
			g.slots = make(map[int32]*location)
		}
		if g.slots[v.Index] != nil {
			return g.slots[v.Index]
		}
		l = g.newLocation(v, nil)
		g.slots[v.Index] = l
	case v.Op.Allocates():
		l = g.newLocation(v, g.cfg.Loop(v.Block))
		g.objects = append(g.objects, l)
	case g.isBlock(v):
		l = g.newLocation(v, g.cfg.Loop(v.Block))
		if v.Op == ir.OpParam {
			l.piece = int(v.Index)
		}
	default:
		return nil
	}
	g.objectOf[v.ID] = l
	g.holders = append(g.holders, l)
	return l
}

// location returns the location of the pointer v itself.
func (g *graph) location(v *ir.Value) *location {
	if g.valueOf[v.ID] == nil {
		g.valueOf[v.ID] = g.newLocation(v, nil)
	}
	return g.valueOf[v.ID]
}

// Origin returns the pointer that v is derived from, which points into the same object.
func Origin(v *ir.Value) *ir.Value {
	for v.Op == ir.OpOffset || v.Op == ir.OpAdd {
		v = v.Args[0]
	}
	return v
}

// origin is Origin, remembered so that no long chain is walked twice.
func (g *graph) origin(v *ir.Value) *ir.Value {
	if v.Op != ir.OpOffset && v.Op != ir.OpAdd {
		return v
	}
	if g.origins[v.ID] == nil {
		g.origins[v.ID] = g.origin(v.Args[0])
	}
	return g.origins[v.ID]
}

// flow says that v makes the pointer x, after some dereferences, flow to dst.
func (g *graph) flow(dst *location, x *ir.Value, derefs int, v *ir.Value) {
	if x.Type != ir.Ptr {
		return
	}
	x = g.origin(x)
	if x.Op == ir.OpConst || x.Op == ir.OpAddr {
		return // it points into no frame
	}
	if object := g.object(x); object != nil {
		dst.edges = append(dst.edges, edge{object, derefs - 1, v})
	} else {
		dst.edges = append(dst.edges, edge{g.location(x), derefs, v})
	}
}

// pointee returns where a write to addr goes. Through a pointer, that may be anywhere.
func (g *graph) pointee(addr *ir.Value) *location {
	if l := g.object(g.origin(addr)); l != nil {
		return l
	}
	return g.heap
}

// staysWithin reports whether x came from the object that addr points into, as in
// p.b = p.b[1:]. Storing it there lets the object reach nothing new.
func (g *graph) staysWithin(addr, x *ir.Value) bool {
	x = g.origin(x)
	return x.Op == ir.OpLoad && g.origin(x.Args[0]) == g.origin(addr)
}

// byAddress returns the dereferences between the argument for a piece and the piece.
func byAddress(p ir.Piece) int {
	if p.Block != nil {
		return 1
	}
	return 0
}

// addValue adds the flows that v causes.
func (g *graph) addValue(v *ir.Value) {
	switch v.Op {
	case ir.OpStore, ir.OpAtomicSwap:
		if v.Flags&ir.Hidden == 0 && !g.staysWithin(v.Args[0], v.Args[1]) {
			g.flow(g.pointee(v.Args[0]), v.Args[1], 0, v)
		}
	case ir.OpMove:
		if v.Sym.Layout.HasPointers() {
			g.flow(g.pointee(v.Args[0]), v.Args[1], 1, v)
		}
	case ir.OpEscape:
		if v.Flags&ir.Hidden == 0 {
			g.flow(g.heap, v.Args[0], int(v.Aux), v)
		} else {
			g.flow(g.hidden, v.Args[0], 0, v)
		}
	case ir.OpReturn:
		for i, p := range g.f.Sig.Out {
			g.flow(g.results[i], v.Args[i], byAddress(p), v)
		}
	case ir.OpAlloc, ir.OpBox, ir.OpClosure:
		g.addObject(v)
	case ir.OpCall, ir.OpCallClosure, ir.OpCallCode:
		g.addCall(v)
	default:
		if v.Type == ir.Ptr {
			g.addPointer(v)
		}
	}
}

// addCall applies the callee's summary to the arguments of a call. The flows to its
// results are left for addResult.
func (g *graph) addCall(call *ir.Value) {
	for i, arg := range call.CallArgs() {
		piece := call.Sig.In[i]
		if !passesPointers(piece) {
			continue
		}
		leak := leakOf(call, i)
		if leak.Heap != ir.Never {
			g.flow(g.heap, arg, count(leak.Heap)+byAddress(piece), call)
		}
		if leak.Hidden != ir.Never {
			g.flow(g.hidden, arg, count(leak.Hidden)+byAddress(piece), call)
		}
	}
}

// count returns the number of dereferences in a flow that is not Never.
func count(d ir.Derefs) int { return int(d - ir.Itself) }

// passesPointers reports whether p may hold pointers. Of a scalar, flow checks the type.
func passesPointers(p ir.Piece) bool { return p.Block == nil || p.Block.Layout.HasPointers() }

// leakOf returns what a call does with piece i of its arguments.
func leakOf(call *ir.Value, i int) ir.Leak {
	if call.Flags&ir.Hidden != 0 {
		// The method keeps nothing, but may append to an argument and return that.
		if i == 0 {
			return ir.Leak{}
		}
		return ir.Leak{Result: ir.Itself, Results: 1}
	}
	fn := call.Sym // A call of a funcval may name a function that keeps the same.
	if call.Op == ir.OpCallClosure && call.Args[0].Op == ir.OpClosure {
		fn = call.Args[0].Sym
	}
	return leakAt(fn, i)
}

// leakAt returns entry i of the summary of fn. A function that is not known, or has
// no summary, leaks everything.
func leakAt(fn *ir.Symbol, i int) ir.Leak {
	switch {
	case fn == nil || fn.Leaks == nil:
		return ir.Leak{Heap: ir.Itself}
	case i < len(fn.Leaks):
		return fn.Leaks[i]
	}
	return ir.Leak{}
}

// addObject adds an Alloc, a Box or a Closure, which holds its arguments.
func (g *graph) addObject(v *ir.Value) {
	l := g.object(v)
	for i, x := range v.Args {
		g.flow(l, x, 0, v)
		if v.Op == ir.OpClosure {
			g.addCapture(v, i)
		}
	}
}

// addCapture accounts for what a closure does with its i'th capture. Whoever calls the
// closure cannot know that, so it is done where the closure is made. What the closure
// returns is lost sight of, and so counts as going to the heap.
func (g *graph) addCapture(closure *ir.Value, i int) {
	firstCapture := max(len(closure.Sym.Leaks)-len(closure.Args), 0) // they follow the parameters
	leak := leakAt(closure.Sym, firstCapture+i)
	x := closure.Args[i]
	if d := leak.Heap.Min(leak.Result); d != ir.Never {
		g.flow(g.heap, x, count(d), closure)
	}
	if leak.Hidden != ir.Never {
		g.flow(g.hidden, x, count(leak.Hidden), closure)
	}
}

// addPointer adds a value that yields a pointer and has no other effect.
func (g *graph) addPointer(v *ir.Value) {
	switch v.Op {
	case ir.OpParam:
		if !g.isBlock(v) {
			g.location(v).piece = int(v.Index)
		}
	case ir.OpCapture:
		g.location(v).piece = len(g.f.Sig.In) + int(v.Index)
	case ir.OpLoad, ir.OpAtomicLoad:
		g.flow(g.location(v), v.Args[0], 1, v)
	case ir.OpSelect:
		g.flow(g.location(v), v.Args[2], 0, v)
		g.flow(g.location(v), v.Args[3], 0, v)
	case ir.OpPhi:
		g.addPhi(v)
	case ir.OpCast:
		if v.Flags&ir.Hidden == 0 {
			g.addArithmetic(g.location(v), v)
		} else {
			g.addArithmetic(g.hidden, v)
		}
	case ir.OpResult:
		g.addResult(v)
	}
}

func (g *graph) addPhi(phi *ir.Value) {
	l := g.location(phi)
	for _, x := range phi.Args {
		g.flow(l, x, 0, phi)
	}
	loop := g.cfg.Loop(phi.Block)
	switch {
	case g.cfg.Irreducible: // any phi may be on a cycle
		g.holders = append(g.holders, l)
	case loop != nil && loop.Header == phi.Block:
		// It carries a pointer round the loop, like a variable declared just outside it.
		l.loop = loop.Parent
		g.holders = append(g.holders, l)
	}
}

// addResult adds the flows from the arguments of a call to its result v.
func (g *graph) addResult(v *ir.Value) {
	call := v.Args[0]
	dst := g.object(v) // if it is passed in memory
	if dst == nil {
		dst = g.location(v)
	}
	for i, arg := range call.CallArgs() {
		leak := leakOf(call, i)
		piece := call.Sig.In[i]
		if leak.Results>>v.Index&1 != 0 && passesPointers(piece) {
			g.flow(dst, arg, count(leak.Result)+byAddress(piece), call)
		}
	}
}

// addArithmetic follows unsafe.Pointer(uintptr(p) + n) back to p, however long the
// sum is. Each number on the way is a location, so that it is followed only once.
// What it finds flows to root.
func (g *graph) addArithmetic(root *location, cast *ir.Value) {
	for work := []*ir.Value{cast}; len(work) > 0; {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		dst := root
		if v != cast {
			dst = g.location(v)
		}
		for _, x := range v.Args {
			if x.Op == ir.OpCast {
				g.flow(dst, x.Args[0], 0, cast)
			} else if x.Op.IsPure() && x.Type != ir.Ptr {
				if g.valueOf[x.ID] == nil {
					work = append(work, x)
				}
				dst.edges = append(dst.edges, edge{g.location(x), 0, cast})
			}
		}
	}
}
