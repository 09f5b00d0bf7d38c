package irgen

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// Convert returns x as it is assigned to something of type t. That takes code only if t is an interface.
func (b *Builder) Convert(x Value, t *concrete.Type) Value {
	switch {
	case !t.IsInterface() || x.Type == t:
		return x.As(t)
	case x.Type.IsInterface():
		return b.changeInterface(x, t)
	}
	data := b.box(x)
	b.Unit.OnBox(b, x.Type, t, data)
	return b.ValueOf(t, b.F.Addr(ir.I64, TabFor(x.Type, t)), data)
}

// ConvertExplicitly returns t(x).
func (b *Builder) ConvertExplicitly(x Value, t *concrete.Type) Value {
	from, to := x.Type.Kind, t.Kind
	switch {
	case t.IsInterface() || from == to && !IsNumber(t):
		return b.Convert(x, t)
	case IsNumber(x.Type) && IsNumber(t):
		return b.preventFusing(b.ConvertNumber(x, t))
	case from == reflect.String || to == reflect.String:
		return b.convertString(x, t)
	case from == reflect.Slice && to == reflect.Pointer:
		b.CheckBounds(abi.BoundsConvert, b.IntValue(b.Int(t.Elem().Len())), x.Len())
		return b.ValueOf(t, x.Ptr())
	case from == reflect.Slice: // to an array
		b.CheckBounds(abi.BoundsConvert, b.IntValue(b.Int(t.Len())), x.Len())
		return b.LoadValue(Memory(t, x.Ptr()))
	case from == reflect.Uintptr || to == reflect.Uintptr: // and the other is unsafe.Pointer
		return b.ValueOf(t, b.Emit(ir.OpCast, t.Parts()[0].Type, x.Scalar()))
	}
	return x.As(t) // between a pointer and unsafe.Pointer
}

// IsNumber reports whether t is an integer, floating-point or complex type.
func IsNumber(t *concrete.Type) bool { return reflect.Int <= t.Kind && t.Kind <= reflect.Complex128 }

// preventFusing rounds x. The spec says that an explicit conversion does, so a
// product within one must not be fused with an addition outside it.
func (b *Builder) preventFusing(x Value) Value {
	if !b.Unit.Target.FusesMultiplyAdd || x.Type.IsInteger() {
		return x
	}
	rounded := b.ValueOf(x.Type, x.Parts...)
	for i, part := range x.Parts {
		rounded.Parts[i] = b.Op(ir.OpRound, part)
	}
	return rounded
}

// ConvertNumber converts between numeric types. It takes the steps of gc's ssagen,
// which decide the result for a float that is out of range.
func (b *Builder) ConvertNumber(x Value, t *concrete.Type) Value {
	from := x.Type
	scalar := t.Parts()[0].Type
	switch {
	case t.IsComplex() && from.IsComplex():
		return b.ValueOf(t, b.resizeFloat(scalar, x.Parts[0]), b.resizeFloat(scalar, x.Parts[1]))

	// These two arise only for a constant, in generic code.
	case t.IsComplex():
		re := b.ConvertNumber(x, b.realType(t))
		return b.ValueOf(t, re.Scalar(), b.F.Const(scalar, 0))
	case from.IsComplex():
		re := b.ValueOf(b.realType(from), x.Parts[0])
		return b.ConvertNumber(re, t)

	case from.IsFloat() && t.IsFloat():
		return b.ValueOf(t, b.resizeFloat(scalar, x.Scalar()))
	case isUint64(from) && t.IsFloat():
		return b.ValueOf(t, b.Emit(ir.OpUintToFloat, scalar, x.Scalar()))
	case t.IsFloat():
		return b.ValueOf(t, b.Emit(ir.OpIntToFloat, scalar, b.Widen(x)))

	case from.IsFloat() && isUint64(t):
		return b.ValueOf(t, b.Emit(ir.OpFloatToUint, scalar, x.Scalar()))
	case from.IsFloat() && t.Kind == reflect.Uint32: // whose upper half an I32 would not reach
		return b.truncate(t, b.Emit(ir.OpFloatToInt, ir.I64, x.Scalar()))
	case from.IsFloat():
		return b.truncate(t, b.Emit(ir.OpFloatToInt, scalar, x.Scalar()))

	case scalar == ir.I64:
		return b.ValueOf(t, b.Widen(x))
	}
	return b.truncate(t, x.Scalar())
}

// isUint64 reports whether the integer type t is unsigned and has 64 bits.
func isUint64(t *concrete.Type) bool { return !t.IsSigned() && t.Size() == 8 }

// truncate returns the low bits of an I32 or I64 as an integer of type t.
func (b *Builder) truncate(t *concrete.Type, x *ir.Value) Value {
	if x.Type != t.Parts()[0].Type {
		x = b.Emit(ir.OpTrunc, ir.I32, x)
	}
	return b.wrapAround(t, x)
}

// resizeFloat returns the float x in the type t.
func (b *Builder) resizeFloat(t ir.Type, x *ir.Value) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.Emit(ir.OpFloatToFloat, t, x)
}

// realType returns the type of the real part of a complex type.
func (b *Builder) realType(t *concrete.Type) *concrete.Type {
	if t.Kind == reflect.Complex64 {
		return b.Basic(reflect.Float32)
	}
	return b.Basic(reflect.Float64)
}
