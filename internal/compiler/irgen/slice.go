package irgen

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// The sizes, in bytes, of the largest arrays that a slice may get in the frame.
const (
	maxFixedMake = 64 << 10 // from make with a constant capacity
	SmallArray   = 32       // when its capacity is not known until it runs
)

// Length returns len(x). If x is an array or a pointer to one, only its type is used.
func (b *Builder) Length(x Value) *ir.Value {
	switch x.Type.Kind {
	case reflect.Array:
		return b.Int(x.Type.Len())
	case reflect.Pointer:
		return b.Int(x.Type.Elem().Len())
	case reflect.Map:
		return b.mapLen(x)
	case reflect.Chan:
		return b.CallHelper(abi.ChanLen, ReturnsInt, x.Ptr())[0]
	}
	return x.Len()
}

// Capacity returns cap(x).
func (b *Builder) Capacity(x Value) *ir.Value {
	switch x.Type.Kind {
	case reflect.Slice:
		return x.Cap()
	case reflect.Chan:
		return b.CallHelper(abi.ChanCap, ReturnsInt, x.Ptr())[0]
	}
	return b.Length(x)
}

// Reslice returns whole[low:high:limit] as a value of type t. A bound that is left out
// has no Type. Whole has three parts even if it stands for a string or an array, and
// outermost is the kind of check against its capacity, which words the panic.
//
// As in gc, the bounds are checked from right to left, each against the one after it.
func (b *Builder) Reslice(t *concrete.Type, whole, low, high, limit Value, outermost abi.Bounds) Value {
	i, j, k := b.Int(0), whole.Len(), whole.Cap()
	highCheck, lowCheck := outermost, abi.BoundsSliceB
	if limit.Type != nil {
		limitCheck := abi.BoundsSlice3Alen
		if outermost == abi.BoundsSliceAcap {
			limitCheck = abi.BoundsSlice3Acap
		}
		k = b.CheckBounds(limitCheck, limit, k)
		highCheck, lowCheck = abi.BoundsSlice3B, abi.BoundsSlice3C
	}
	if high.Type != nil {
		j = b.CheckBounds(highCheck, high, k)
	}
	if low.Type != nil {
		i = b.CheckBounds(lowCheck, low, j)
	}
	length := b.Op(ir.OpSub, j, i)
	capacity := b.Op(ir.OpSub, k, i)
	if t.Kind == reflect.String {
		return b.ValueOf(t, b.Advance(t.Elem(), whole.Ptr(), i, length), length)
	}
	return b.ValueOf(t, b.Advance(t.Elem(), whole.Ptr(), i, capacity), length, capacity)
}

// Advance returns the address of element i of the array at base, which has room elements
// from there on. If room is zero it returns base, so as not to point past the array.
func (b *Builder) Advance(elem *concrete.Type, base, i, room *ir.Value) *ir.Value {
	if i.IsConst(0) {
		return base
	}
	// The mask is all ones if room is positive, which spares a branch.
	mask := b.OpConst(ir.OpSar, b.Op(ir.OpNeg, room), 63)
	offset := b.OpConst(ir.OpMul, i, elem.Size())
	return b.Op(ir.OpAdd, base, b.Op(ir.OpAnd, offset, mask))
}

// CopyElements copies n elements, which may overlap.
func (b *Builder) CopyElements(elem *concrete.Type, dst, src, n *ir.Value) {
	if elem.HasPointers() {
		b.CallHelper(abi.TypedSliceCopy, nil, b.Layout(elem), dst, n, src, n) // This tells the race detector itself.
	} else {
		b.showElements(read, elem, src, n)
		b.showElements(write, elem, dst, n)
		b.CallHelper(abi.Memmove, nil, dst, src, b.OpConst(ir.OpMul, n, elem.Size()))
	}
}

// ClearElements sets the n elements at p to zero.
func (b *Builder) ClearElements(elem *concrete.Type, p, n *ir.Value) {
	helper := abi.Memclr
	if elem.HasPointers() {
		helper = abi.MemclrPointers
	}
	b.EmitIf(ir.Ne, n, b.Int(0), b.NewBlock(), func() {
		b.showElements(write, elem, p, n)
		b.CallHelper(helper, nil, p, b.OpConst(ir.OpMul, n, elem.Size()))
	})
}

// MakeSlice returns make(t, length, capacity). The array comes from the runtime,
// unless it is one that can lie in the frame.
func (b *Builder) MakeSlice(t *concrete.Type, length, capacity *ir.Value) Value {
	elem := t.Elem()
	name := "make(" + t.String() + ")"
	onHeap := func() *ir.Value {
		return b.CallHelper(abi.MakeSlice, ReturnsPointer, b.Layout(elem), length, capacity)[0]
	}
	isConstant := capacity.Op == ir.OpConst

	var array *ir.Value
	switch {
	case isConstant && uint64(capacity.Aux) <= uint64(maxFixedMake/max(elem.Size(), 1)):
		b.PanicIf(ir.Lt, length, b.Int(0), b.Helper(abi.PanicMakeSliceLen))
		b.PanicIf(ir.Gt, length, capacity, b.Helper(abi.PanicMakeSliceCap))
		array = b.NewObject(elem.Array(capacity.Aux), name, ir.Implicit)

	case !isConstant && 0 < elem.Size() && elem.Size() <= SmallArray:
		// The capacity may turn out to be small. Sizes that are wrong are left for the runtime to report.
		room := SmallArray / elem.Size()
		small := b.NewObject(elem.Array(room), name, ir.Optional)
		checkFit := func(giveUp *ir.Block) {
			b.JumpIf(ir.GtU, capacity, b.Int(room), giveUp)
			b.JumpIf(ir.GtU, length, capacity, giveUp)
		}
		array = b.inFrameOr(small, checkFit, onHeap)

	default:
		array = onHeap()
	}
	return b.ValueOf(t, array, length, capacity)
}

// SliceOf returns a new slice of the given elements, or nil if there are none. Name is what tools call its array.
func (b *Builder) SliceOf(t *concrete.Type, elems []Value, name string) Value {
	if len(elems) == 0 {
		return b.ZeroValue(t)
	}
	n := b.Int(int64(len(elems)))
	array := b.NewObject(t.Elem().Array(n.Aux), name, ir.Implicit)
	for i, x := range elems {
		b.StoreValue(b.ElementAt(t.Elem(), array, b.Int(int64(i))), x)
	}
	return b.ValueOf(t, array, n, n)
}

// CheckUnsafeLength makes the checks of unsafe.Slice and unsafe.String: that length
// elements at p lie within the address space. It returns the length as an I64.
func (b *Builder) CheckUnsafeLength(p, length Value, tooLong, isNil abi.Helper) *ir.Value {
	n := b.Widen(length)
	size := b.Int(p.Type.Elem().Size())
	b.PanicIf(ir.Lt, n, b.Int(0), b.Helper(tooLong))

	// A nil pointer may have only the length zero.
	lengthIfNil := b.Select(ir.Eq, p.Ptr(), b.Nil(), n, b.Int(0))
	b.PanicIf(ir.Ne, lengthIfNil, b.Int(0), b.Helper(isNil))

	if size.Aux > 1 {
		overflow := b.Op(ir.OpMulHiU, n, size)
		b.PanicIf(ir.Ne, overflow, b.Int(0), b.Helper(tooLong))
	}
	bytesAbove := b.Op(ir.OpNeg, b.Emit(ir.OpCast, ir.I64, p.Ptr()))
	b.PanicIf(ir.GtU, b.Op(ir.OpMul, n, size), bytesAbove, b.Helper(tooLong))
	return n
}

// StoreLength sets the length of the slice in p, which is in memory. Leaving its
// pointer alone spares a write barrier.
func (b *Builder) StoreLength(p Place, length *ir.Value) {
	b.show(write, p)
	b.Store(ir.Full, p.Addr, p.Offset+p.Type.Parts()[1].Offset, length)
}
