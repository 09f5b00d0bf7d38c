package lower

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// tabFor returns the first word of a value of iface that holds a t.
func (f *function) tabFor(t, iface *concrete.Type) *ir.Value {
	if iface.IsEmptyInterface() {
		return f.descriptor(t)
	}
	return f.F.Addr(ir.I64, t.Itab(iface))
}

// box returns the data word of an interface that holds x.
func (f *function) box(x value) *ir.Value {
	t := x.t
	name := "the " + t.String() + " in an interface"
	switch {
	case t.Size() == 0:
		return f.F.Addr(ir.Ptr, f.p.zeroBase())
	case x.addr != nil && t.IsDirect():
		return f.Load(ir.Ptr, ir.Full, x.addr, 0)
	case x.addr != nil:
		addr := f.object(t, name, ir.Implicit)
		f.Move(t.Layout(), addr, x.addr)
		return addr
	case t.IsDirect():
		return x.scalar()
	case !slices.ContainsFunc(x.parts, func(p *ir.Value) bool { return !isStaticScalar(p) }):
		return f.F.Addr(ir.Ptr, f.p.constantBox(x))
	case t.Size() == 1:
		table := f.F.Addr(ir.Ptr, f.p.external(object.Support, string(object.ByteTable)))
		return f.Op(ir.OpAdd, table, f.Ext(ir.U32, f.Ext(ir.U8, x.scalar())))
	}
	v := f.Indexed(ir.OpBox, ir.Ptr, f.F.NewObject(ir.Object{Type: t.Layout(), Name: name, Source: f.source}), x.parts...)
	v.Sig = &ir.Signature{In: t.Parts()}
	// The runtime boxes some values without allocating.
	switch only := t.Parts()[0]; {
	case t.Kind == reflect.String:
		v.Sym = f.helper(abi.ConvTString)
	case t.Kind == reflect.Slice:
		v.Sym = f.helper(abi.ConvTSlice)
	case len(x.parts) == 1 && only.Width.Size(only.Type) == t.Size() && only.Type != ir.Ptr:
		v.Sym = f.helper(abi.ConvT16 + abi.Helper(t.Size()/4))
	}
	return v
}

// isStaticScalar reports whether data outside the heap can hold v.
func isStaticScalar(v *ir.Value) bool {
	return v.Op == ir.OpConst || v.Op == ir.OpAddr && (v.Type == ir.I64 || v.Sym.Flags&ir.ReadOnly != 0)
}

func (p *Program) constantBox(x value) *ir.Symbol {
	sym := newData("box", x.t.Size(), ir.ReadOnly)
	sym.Data.Bytes = make([]byte, x.t.Size())
	for i, part := range x.t.Parts() {
		putScalar(sym.Data, part.Offset, part, x.parts[i])
	}
	return sym
}

// unbox returns the t that an interface with the given data word holds.
func (f *function) unbox(t *concrete.Type, data *ir.Value) value {
	if !t.IsDirect() {
		return f.load(memory(t, data))
	} else if t.IsSplit() {
		return f.of(t, data)
	}
	v := f.zero(t)
	f.Store(ir.Full, v.addr, 0, data)
	return v
}

// dynamicType returns the descriptor of what x holds, which must not be nil.
func (f *function) dynamicType(x value) *ir.Value {
	if x.t.IsEmptyInterface() {
		return x.tab()
	}
	return f.loadFixed(ir.I64, x.tab(), abi.ItabType)
}

// loadFixed loads from a descriptor or an itab.
func (f *function) loadFixed(t ir.Type, base *ir.Value, off int64) *ir.Value {
	v := f.Load(t, ir.Full, base, off)
	v.Flags |= ir.Fixed
	return v
}

// changeInterface converts x to another interface type that it is known to have.
func (f *function) changeInterface(x value, t *concrete.Type) value {
	// An itab names its interface, so even one of the same methods is another.
	if x.t.IsEmptyInterface() && t.IsEmptyInterface() {
		return x.as(t)
	}
	tab, done := f.F.NewVar(ir.I64), f.newBlock()
	f.Set(tab, x.tab())
	f.Set(tab, f.requireImplements(x, t, done))
	f.enter(done)
	return f.of(t, f.Get(tab), x.data())
}

// requireImplements returns the first word of x as a value of iface. It goes to
// fail instead if x is nil or lacks a method. See abi.AssertCacheLen.
func (f *function) requireImplements(x value, iface *concrete.Type, fail *ir.Block) *ir.Value {
	f.unless(ir.Eq, x.tab(), f.Int(0), fail)
	typ := f.dynamicType(x)
	if iface.IsEmptyInterface() {
		return typ
	}
	cache := f.p.caches[iface]
	if cache == nil {
		cache = newData("cache:"+iface.String(), abi.AssertCacheSize, 0)
		f.p.caches[iface] = cache
	}
	base, tab := f.F.Addr(ir.I64, cache), f.F.NewVar(ir.I64)
	slot := f.Ext(ir.U32, f.OpConst(ir.OpAnd, f.loadFixed(ir.I32, typ, abi.TypeHash), abi.AssertCacheLen-1))
	entry := f.Op(ir.OpAdd, base, f.OpConst(ir.OpShl, slot, 3))
	miss, slow, done := f.newBlock(), f.coldBlock(), f.newBlock()

	f.Set(tab, f.Load(ir.I64, ir.Full, entry, 0))
	f.unless(ir.Eq, f.Get(tab), f.Int(0), miss)
	f.Branch(ir.Eq, f.loadFixed(ir.I64, f.Get(tab), abi.ItabType), typ, done, miss)

	f.Block = miss
	f.Branch(ir.Eq, f.Load(ir.I64, ir.Full, entry, abi.AssertCacheFailures), typ, fail, slow)

	f.Block = slow
	found := f.CallScalars(f.p.Support(object.FindItab), oneInt, base, f.descriptor(iface), typ)[0]
	f.unless(ir.Eq, found, f.Int(0), fail)
	f.Set(tab, found)
	f.enter(done)
	return f.Get(tab)
}

// requireType returns what x holds as a t, or goes to fail.
func (f *function) requireType(x value, t *concrete.Type, fail *ir.Block) value {
	if observe := f.p.Observer.Assertion; observe != nil {
		observe(Assertion{f.site(), x.t, t})
	}
	switch {
	case t.IsInterface():
		return f.of(t, f.requireImplements(x, t, fail), x.data())
	case t.Implements(x.t):
		f.unless(ir.Ne, x.tab(), f.tabFor(t, x.t), fail)
	default: // in generic code
		f.leave(fail)
	}
	return f.unbox(t, x.data())
}

// assert returns x.(t).
func (f *function) assert(x value, t *concrete.Type) value {
	fail := f.coldBlock()
	v := f.requireType(x, t, fail)
	done := f.Block
	f.Block = fail
	switch {
	case t.IsInterface():
		f.when(ir.Ne, x.tab(), f.Int(0), f.newBlock(), func() {
			if !t.IsEmptyInterface() {
				f.CallScalars(f.p.Support(object.GetItab), oneInt, f.descriptor(t), f.dynamicType(x), f.Bool(false))
			}
		})
		f.fail(abi.PanicNilDotType, f.descriptor(t))
	case x.t.IsEmptyInterface():
		f.fail(abi.PanicDotTypeE, x.tab(), f.descriptor(t), f.descriptor(x.t))
	default:
		f.fail(abi.PanicDotTypeI, x.tab(), f.descriptor(t), f.descriptor(x.t))
	}
	f.End(ir.OpExit, nil)
	f.Block = done
	return v
}

// assertOK returns x.(t) and whether it holds.
func (f *function) assertOK(x value, t *concrete.Type) (value, *ir.Value) {
	result := f.newPlace(t)
	if result.inVars {
		f.clear(result)
	}
	ok := f.truth(func(yes, no *ir.Block) {
		f.store(result, f.requireType(x, t, no))
		f.Jump(yes)
	})
	v := f.load(result)
	v.private = true
	return v, ok
}
