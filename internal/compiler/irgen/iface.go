package irgen

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// An interface is two words. The tab is the descriptor of the dynamic type or, if the
// interface has methods, an itab; it is zero for nil. The data word is the value itself
// if that is one pointer (the type is direct), and otherwise points to a box: a copy
// that never changes. Descriptors and itabs are unique, so one comparison tests a type.

// TabFor returns the first word of a value of iface that holds a t.
func TabFor(t, iface *concrete.Type) *ir.Symbol {
	if iface.IsEmptyInterface() {
		return t.Descriptor()
	}
	return t.Itab(iface)
}

// box returns the data word of an interface that holds x.
func (b *Builder) box(x Value) *ir.Value {
	t := x.Type
	name := "the " + t.String() + " in an interface"
	switch {
	case t.Size() == 0:
		return b.F.Addr(ir.Ptr, b.Unit.zeroBase())
	case x.Addr != nil && t.IsDirect():
		return b.Load(ir.Ptr, ir.Full, x.Addr, 0)
	case x.Addr != nil:
		addr := b.NewObject(t, name, ir.Implicit)
		b.Move(t.Layout(), addr, x.Addr)
		return addr
	case t.IsDirect():
		return x.Scalar()
	}
	if static := ir.StaticBox(t.Size(), t.Parts(), x.Parts); static != nil {
		return b.F.Addr(ir.Ptr, static)
	}
	if t.Size() == 1 { // it points into a table of all 256 bytes
		table := b.F.Addr(ir.Ptr, b.Unit.External(object.Support, string(object.ByteTable)))
		index := b.Ext(ir.U32, b.Ext(ir.U8, x.Scalar()))
		return b.Op(ir.OpAdd, table, index)
	}
	index := b.F.NewObject(ir.Object{Type: t.Layout(), Name: name, Source: b.Source})
	box := b.Indexed(ir.OpBox, ir.Ptr, index, x.Parts...)
	box.Sig = &ir.Signature{In: t.Parts()}
	box.Sym = b.boxingHelper(t)
	return box
}

// boxingHelper returns the runtime's function for putting a t on the heap, or nil if it
// has none. Those box some values, such as small integers, without allocating.
func (b *Builder) boxingHelper(t *concrete.Type) *ir.Symbol {
	switch soleComponent(t).Kind {
	case reflect.String:
		return b.Helper(abi.ConvTString)
	case reflect.Slice:
		return b.Helper(abi.ConvTSlice)
	}
	first := t.Parts()[0]
	if len(t.Parts()) > 1 || first.Type == ir.Ptr || first.Width.Size(first.Type) != t.Size() {
		return nil
	}
	switch t.Size() {
	case 2:
		return b.Helper(abi.ConvT16)
	case 4:
		return b.Helper(abi.ConvT32)
	}
	return b.Helper(abi.ConvT64)
}

// soleComponent returns what t merely wraps, as a struct of one field or an array of one element, or else t.
func soleComponent(t *concrete.Type) *concrete.Type {
	switch {
	case t.Kind == reflect.Struct && len(t.Fields()) == 1:
		return soleComponent(t.Fields()[0].Type)
	case t.Kind == reflect.Array && t.Len() == 1:
		return soleComponent(t.Elem())
	}
	return t
}

// Unbox returns the t that an interface with the given data word holds.
func (b *Builder) Unbox(t *concrete.Type, data *ir.Value) Value {
	if !t.IsDirect() {
		return b.LoadValue(Memory(t, data))
	}
	if t.IsSplit() {
		return b.ValueOf(t, data)
	}
	v := b.ZeroValue(t)
	b.Store(ir.Full, v.Addr, 0, data)
	return v
}

// DynamicType returns the descriptor of what x holds, which must not be nil.
func (b *Builder) DynamicType(x Value) *ir.Value {
	if x.Type.IsEmptyInterface() {
		return x.Tab()
	}
	return b.LoadFixed(ir.I64, x.Tab(), abi.ItabType)
}

// LoadFixed loads from a descriptor or an itab, which never changes.
func (b *Builder) LoadFixed(t ir.Type, base *ir.Value, offset int64) *ir.Value {
	v := b.Load(t, ir.Full, base, offset)
	v.Flags |= ir.Fixed
	return v
}

// changeInterface converts x to another interface type that it is known to implement.
// An itab names its interface, so even one with the same methods needs another.
func (b *Builder) changeInterface(x Value, t *concrete.Type) Value {
	if x.Type.IsEmptyInterface() && t.IsEmptyInterface() {
		return x.As(t)
	}
	tab := b.F.NewVar(ir.I64)
	done := b.NewBlock()
	b.Set(tab, x.Tab()) // the search fails only for nil, which stays nil
	b.Set(tab, b.findTab(x, t, done))
	b.FallInto(done)
	return b.ValueOf(t, b.Get(tab), x.Data())
}

// findTab returns the first word of x as a value of iface. It jumps to fail if x is nil
// or lacks a method. A cache, indexed by the type's hash, mostly spares the call:
//
//	      if x == nil goto fail
//	      tab = cache.itabs[hash]
//	      if tab != nil && tab.Type == typ goto done
//	miss: if cache.failures[hash] == typ goto fail
//	slow: tab = findItab(cache, iface, typ)
//	      if tab == nil goto fail
//	done:
func (b *Builder) findTab(x Value, iface *concrete.Type, fail *ir.Block) *ir.Value {
	b.JumpIf(ir.Eq, x.Tab(), b.Int(0), fail)
	typ := b.DynamicType(x)
	if iface.IsEmptyInterface() {
		return typ
	}
	const log2PtrSize = 3
	cache := b.F.Addr(ir.I64, b.Unit.assertCache(iface))
	tab := b.F.NewVar(ir.I64)
	hash := b.LoadFixed(ir.I32, typ, abi.TypeHash)
	index := b.Ext(ir.U32, b.OpConst(ir.OpAnd, hash, abi.AssertCacheLen-1))
	entry := b.Op(ir.OpAdd, cache, b.OpConst(ir.OpShl, index, log2PtrSize))
	miss := b.NewBlock()
	slow := b.ColdBlock()
	done := b.NewBlock()

	b.Set(tab, b.Load(ir.I64, ir.Full, entry, 0))
	b.JumpIf(ir.Eq, b.Get(tab), b.Int(0), miss)
	cachedType := b.LoadFixed(ir.I64, b.Get(tab), abi.ItabType)
	b.Branch(ir.Eq, cachedType, typ, done, miss)

	b.Block = miss
	failedType := b.Load(ir.I64, ir.Full, entry, abi.AssertCacheFailures)
	b.Branch(ir.Eq, failedType, typ, fail, slow)

	b.Block = slow
	found := b.CallSupport(object.FindItab, ReturnsInt, cache, b.Descriptor(iface), typ)[0]
	b.JumpIf(ir.Eq, found, b.Int(0), fail)
	b.Set(tab, found)
	b.FallInto(done)
	return b.Get(tab)
}

// AssertOrJump returns x.(t), or jumps to fail if the assertion does not hold.
func (b *Builder) AssertOrJump(x Value, t *concrete.Type, fail *ir.Block) Value {
	b.Unit.OnAssert(b, x.Type, t)
	switch {
	case t.IsInterface():
		tab := b.findTab(x, t, fail)
		return b.ValueOf(t, tab, x.Data())
	case t.Implements(x.Type):
		b.JumpIf(ir.Ne, x.Tab(), b.F.Addr(ir.I64, TabFor(t, x.Type)), fail)
	default: // only generic code can ask for a type that x cannot hold
		b.JumpAway(fail)
	}
	return b.Unbox(t, x.Data())
}

// Assert returns x.(t), which panics if it does not hold.
func (b *Builder) Assert(x Value, t *concrete.Type) Value {
	fail := b.ColdBlock()
	v := b.AssertOrJump(x, t, fail)
	done := b.Block

	b.Block = fail
	switch {
	case t.IsInterface():
		// Told that it may not fail, getitab panics with the name of the missing method.
		b.EmitIf(ir.Ne, x.Tab(), b.Int(0), b.NewBlock(), func() {
			if !t.IsEmptyInterface() {
				b.CallSupport(object.GetItab, ReturnsInt, b.Descriptor(t), b.DynamicType(x), b.Bool(false))
			}
		})
		b.CallNoReturn(abi.PanicNilDotType, b.Descriptor(t))
	case x.Type.IsEmptyInterface():
		b.CallNoReturn(abi.PanicDotTypeE, x.Tab(), b.Descriptor(t), b.Descriptor(x.Type))
	default:
		b.CallNoReturn(abi.PanicDotTypeI, x.Tab(), b.Descriptor(t), b.Descriptor(x.Type))
	}
	b.End(ir.OpExit, nil)

	b.Block = done
	return v
}

// AssertOK returns x.(t), or the zero value, and whether the assertion holds.
func (b *Builder) AssertOK(x Value, t *concrete.Type) (v Value, ok *ir.Value) {
	result := b.NewPlace(t)
	if result.inVars { // memory starts out as zero
		b.Clear(result)
	}
	ok = b.BoolOfBranch(func(yes, no *ir.Block) {
		b.StoreValue(result, b.AssertOrJump(x, t, no))
		b.Jump(yes)
	})
	return b.LoadPrivate(result), ok
}
