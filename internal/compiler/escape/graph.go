package escape

import (
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A location is a pointer value, or the content of some memory.
type location struct {
	edges []edge
	value *ir.Value
	loop  *ir.Loop // whose every turn makes it anew
	piece int      // its index in the summary, or -1

	escapes bool
	cause   Cause
	steps   []*ir.Value

	// As of the last walk that came here.
	walk, derefs int
	toward       *location
	by           *ir.Value
}

// An edge is a flow into a location.
type edge struct {
	from   *location
	derefs int
	by     *ir.Value
}

type graph struct {
	f   *ir.Func
	cfg *ir.CFG

	heap     *location
	hidden   *location // takes the pointers that the program hides; see findHidden
	results  []*location
	objects  []*location // that may escape
	holders  []*location // that may keep a pointer from one turn of a loop to the next
	objectOf []*location // by value ID: what the value is the address of
	valueOf  []*location // by value ID
	origins  []*ir.Value // by value ID; see origin
	slots    map[int32]*location

	all   []*location // of which a prefix is in use
	used  int
	walks int
	work  []*location
}

var graphs = sync.Pool{New: func() any { return new(graph) }}

func build(f *ir.Func) *graph {
	n := f.NumValues()
	g := graphs.Get().(*graph)
	both := slices.Grow(g.objectOf[:0], 2*n)[:2*n]
	clear(both)
	origins := slices.Grow(g.origins[:0], n)[:n]
	clear(origins)
	*g = graph{
		f: f, cfg: f.CFG(), objectOf: both[:n], valueOf: both[n:], origins: origins,
		results: g.results[:0], objects: g.objects[:0], holders: g.holders[:0], all: g.all, work: g.work,
	}
	g.heap = g.newLocation(nil, nil)
	g.hidden = g.newLocation(nil, nil)
	for range f.Sig.Out {
		g.results = append(g.results, g.newLocation(nil, nil))
	}
	for v := range f.All {
		g.add(v)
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
	return v.Op == ir.OpParam && g.f.Sig.In[v.Index].Block != nil || v.Op == ir.OpResult && v.Args[0].Sig.Out[v.Index].Block != nil
}

// object returns the memory that v is the start of, or nil if that is not known.
func (g *graph) object(v *ir.Value) *location {
	if g.objectOf[v.ID] != nil {
		return g.objectOf[v.ID]
	}
	var l *location
	switch {
	case v.Op == ir.OpSlotAddr:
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
		if l = g.newLocation(v, g.cfg.Loop(v.Block)); v.Op == ir.OpParam {
			l.piece = int(v.Index)
		}
	default:
		return nil
	}
	g.objectOf[v.ID], g.holders = l, append(g.holders, l)
	return l
}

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
	} else if x = g.origin(x); x.Op == ir.OpConst || x.Op == ir.OpAddr {
		return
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

func (g *graph) add(v *ir.Value) {
	switch v.Op {
	case ir.OpStore, ir.OpAtomicSwap:
		if !g.staysWithin(v.Args[0], v.Args[1]) {
			g.flow(g.pointee(v.Args[0]), v.Args[1], 0, v)
		}
	case ir.OpMove:
		if v.Sym.Layout.HasPointers() {
			g.flow(g.pointee(v.Args[0]), v.Args[1], 1, v)
		}
	case ir.OpEscape:
		g.flow(g.heap, v.Args[0], int(v.Aux), v)
	case ir.OpReturn:
		for i, p := range g.f.Sig.Out {
			g.flow(g.results[i], v.Args[i], byAddress(p), v)
		}
	case ir.OpAlloc, ir.OpBox, ir.OpClosure:
		g.addObject(v)
	case ir.OpCall, ir.OpCallClosure, ir.OpCallCode:
		for i, arg := range v.CallArgs() {
			if !passesPointers(v.Sig.In[i]) {
				continue
			}
			leak := leakOf(v, i)
			if leak.Heap != ir.Never {
				g.flow(g.heap, arg, int(leak.Heap-ir.Itself)+byAddress(v.Sig.In[i]), v)
			}
			if leak.Hidden != ir.Never {
				g.flow(g.hidden, arg, int(leak.Hidden-ir.Itself)+byAddress(v.Sig.In[i]), v)
			}
		}
	default:
		if v.Type == ir.Ptr {
			g.addPointer(v)
		}
	}
}

func passesPointers(p ir.Piece) bool { return p.Block == nil || p.Block.Layout.HasPointers() }

// leakOf returns what a call does with piece i of its arguments.
func leakOf(call *ir.Value, i int) ir.Leak {
	fn := call.Sym
	if call.Op == ir.OpCallClosure && call.Args[0].Op == ir.OpClosure {
		fn = call.Args[0].Sym
	}
	return leakAt(fn, i)
}

func leakAt(fn *ir.Symbol, i int) ir.Leak {
	switch {
	case fn == nil || fn.Leaks == nil:
		return ir.Leak{Heap: ir.Itself}
	case i < len(fn.Leaks):
		return fn.Leaks[i]
	}
	return ir.Leak{}
}

// addObject adds an object. Whoever calls a closure cannot know what it does with
// its captures, so that is accounted for here, and what it returns is lost sight of.
func (g *graph) addObject(v *ir.Value) {
	l := g.object(v)
	for i, x := range v.Args {
		if g.flow(l, x, 0, v); v.Op != ir.OpClosure {
			continue
		}
		leak := leakAt(v.Sym, max(len(v.Sym.Leaks)-len(v.Args), 0)+i)
		if d := leak.Heap.Min(leak.Result); d != ir.Never {
			g.flow(g.heap, x, int(d-ir.Itself), v)
		}
		if leak.Hidden != ir.Never {
			g.flow(g.hidden, x, int(leak.Hidden-ir.Itself), v)
		}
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
		l := g.location(v)
		for _, x := range v.Args {
			g.flow(l, x, 0, v)
		}
		if loop := g.cfg.Loop(v.Block); g.cfg.Irreducible {
			g.holders = append(g.holders, l)
		} else if loop != nil && loop.Header == v.Block {
			l.loop, g.holders = loop.Parent, append(g.holders, l)
		}
	case ir.OpCast:
		if v.Flags&ir.Hidden == 0 {
			g.addArithmetic(g.location(v), v)
		} else {
			g.addArithmetic(g.hidden, v)
		}
	case ir.OpResult:
		call, l := v.Args[0], g.object(v)
		if l == nil {
			l = g.location(v)
		}
		for i, arg := range call.CallArgs() {
			if leak := leakOf(call, i); leak.Results>>v.Index&1 != 0 && passesPointers(call.Sig.In[i]) {
				g.flow(l, arg, int(leak.Result-ir.Itself)+byAddress(call.Sig.In[i]), call)
			}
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
