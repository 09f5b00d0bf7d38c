package lower

import (
	"go/constant"
	"go/token"
	"math"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// constantBits returns part i of c as a boolean or a number of type t.
func constantBits(t *concrete.Type, c constant.Value, i int) int64 {
	switch {
	case t.Kind == reflect.Bool:
		if constant.BoolVal(c) {
			return 1
		}
		return 0
	case t.IsFloat() || t.IsComplex():
		if c = constant.ToComplex(c); i == 0 {
			c = constant.Real(c)
		} else {
			c = constant.Imag(c)
		}
		// Constants have no negative zero, even if they underflow.
		if t.Parts()[i].Type == ir.F32 {
			x, _ := constant.Float32Val(c)
			return int64(math.Float32bits(x + 0))
		}
		x, _ := constant.Float64Val(c)
		return int64(math.Float64bits(x + 0))
	}
	c = constant.ToInt(c)
	if x, exact := constant.Int64Val(c); exact {
		return x
	}
	x, _ := constant.Uint64Val(c)
	return int64(x)
}

// wrap returns x, which may have overflowed a narrow type, as a value of t.
func (f *function) wrap(t *concrete.Type, x *ir.Value) value {
	return f.of(t, f.Ext(t.Parts()[0].Width, x))
}

// widen returns an integer as an I64.
func (f *function) widen(x value) *ir.Value {
	switch {
	case x.scalar().Type == ir.I64:
		return x.scalar()
	case x.t.IsSigned():
		return f.Ext(ir.S32, x.scalar())
	}
	return f.Ext(ir.U32, x.scalar())
}

// narrow returns the low bits of an I32 or I64 as an integer of type t.
func (f *function) narrow(t *concrete.Type, x *ir.Value) value {
	if x.Type != t.Parts()[0].Type {
		x = f.Emit(ir.OpTrunc, ir.I32, x)
	}
	return f.wrap(t, x)
}

var arithOps = [...]ir.Op{
	token.ADD: ir.OpAdd, token.SUB: ir.OpSub, token.MUL: ir.OpMul, token.QUO: ir.OpDiv,
	token.AND: ir.OpAnd, token.OR: ir.OpOr, token.XOR: ir.OpXor,
}

// arith returns x op y.
func (f *function) arith(op token.Token, x, y value) value {
	t := x.t
	switch {
	case t.Kind == reflect.String:
		return f.concat(t, []value{x, y})
	case t.IsComplex():
		return f.complexArith(op, x, y)
	case t.IsFloat():
		return f.of(t, f.Op(arithOps[op], x.scalar(), y.scalar()))
	}
	switch op {
	case token.SHL, token.SHR:
		return f.shift(op, x, y)
	case token.QUO, token.REM:
		return f.divide(op, x, y)
	case token.AND_NOT:
		return f.of(t, f.Op(ir.OpAnd, x.scalar(), f.Op(ir.OpNot, y.scalar())))
	case token.AND, token.OR, token.XOR:
		return f.of(t, f.Op(arithOps[op], x.scalar(), y.scalar()))
	}
	return f.wrap(t, f.Op(arithOps[op], x.scalar(), y.scalar()))
}

func (f *function) divide(op token.Token, x, y value) value {
	if d := y.scalar(); d.Op != ir.OpConst || d.Aux == 0 {
		f.PanicIf(ir.Eq, d, f.F.Const(d.Type, 0), f.helper(abi.PanicDivide))
	}
	signed, unsigned := ir.OpDiv, ir.OpDivU
	if op == token.REM {
		signed, unsigned = ir.OpRem, ir.OpRemU
	}
	if x.t.IsSigned() {
		return f.wrap(x.t, f.Op(signed, x.scalar(), y.scalar()))
	}
	return f.of(x.t, f.Op(unsigned, x.scalar(), y.scalar()))
}

// shift gives a count that is too large its meaning in Go, where the processor
// would take it modulo the size.
func (f *function) shift(op token.Token, x, count value) value {
	v, n := x.scalar(), count.scalar()
	zero, bits := f.F.Const(n.Type, 0), f.F.Const(n.Type, v.Type.Bits())
	if count.t.IsSigned() && (n.Op != ir.OpConst || n.Aux < 0) {
		f.PanicIf(ir.Lt, n, zero, f.helper(abi.PanicShift))
	}
	inRange := func(ok, otherwise *ir.Value) *ir.Value {
		if n.Op == ir.OpConst && ir.LtU.Holds(n.Aux, bits.Aux) {
			return ok
		}
		return f.Select(ir.LtU, n, bits, ok, otherwise)
	}
	switch {
	case op == token.SHL:
		return f.wrap(x.t, inRange(f.Op(ir.OpShl, v, n), f.F.Const(v.Type, 0)))
	case x.t.IsSigned():
		return f.of(x.t, f.Op(ir.OpSar, v, inRange(n, f.F.Const(n.Type, bits.Aux-1))))
	}
	return f.of(x.t, inRange(f.Op(ir.OpShr, v, n), f.F.Const(v.Type, 0)))
}

// resize returns the float x in the type t.
func (f *function) resize(t ir.Type, x *ir.Value) *ir.Value {
	if x.Type == t {
		return x
	}
	return f.Emit(ir.OpFloatToFloat, t, x)
}

// complexArith multiplies and divides in complex128, as gc does.
func (f *function) complexArith(op token.Token, x, y value) value {
	if op == token.ADD || op == token.SUB {
		return f.of(x.t, f.Op(arithOps[op], x.parts[0], y.parts[0]), f.Op(arithOps[op], x.parts[1], y.parts[1]))
	}
	a, b := f.resize(ir.F64, x.parts[0]), f.resize(ir.F64, x.parts[1])
	c, d := f.resize(ir.F64, y.parts[0]), f.resize(ir.F64, y.parts[1])
	var z []*ir.Value
	if op == token.MUL {
		z = []*ir.Value{
			f.Op(ir.OpSub, f.Op(ir.OpMul, a, c), f.Op(ir.OpMul, b, d)),
			f.Op(ir.OpAdd, f.Op(ir.OpMul, a, d), f.Op(ir.OpMul, b, c)),
		}
	} else {
		z = f.callHelper(abi.Complex128Div, []ir.Type{ir.F64, ir.F64}, a, b, c, d)
	}
	part := x.parts[0].Type
	return f.of(x.t, f.resize(part, z[0]), f.resize(part, z[1]))
}

// convertNumber converts between numeric types, by the steps of gc's ssagen.
func (f *function) convertNumber(x value, t *concrete.Type) value {
	to := t.Parts()[0].Type
	switch {
	case t.IsComplex() && x.t.IsComplex():
		return f.of(t, f.resize(to, x.parts[0]), f.resize(to, x.parts[1]))
	case t.IsComplex(): // of a constant, in generic code
		return f.of(t, f.convertNumber(x, f.partType(t)).scalar(), f.F.Const(to, 0))
	case x.t.IsComplex():
		return f.convertNumber(f.of(f.partType(x.t), x.parts[0]), t)
	case x.t.IsFloat() && t.IsFloat():
		return f.of(t, f.resize(to, x.scalar()))
	case t.IsFloat() && !x.t.IsSigned() && x.t.Size() == 8:
		return f.of(t, f.Emit(ir.OpUintToFloat, to, x.scalar()))
	case t.IsFloat():
		return f.of(t, f.Emit(ir.OpIntToFloat, to, f.widen(x)))
	case x.t.IsFloat() && !t.IsSigned() && t.Size() == 8:
		return f.of(t, f.Emit(ir.OpFloatToUint, to, x.scalar()))
	case x.t.IsFloat() && t.Kind == reflect.Uint32:
		return f.narrow(t, f.Emit(ir.OpFloatToInt, ir.I64, x.scalar()))
	case x.t.IsFloat():
		return f.narrow(t, f.Emit(ir.OpFloatToInt, to, x.scalar()))
	case to == ir.I64:
		return f.of(t, f.widen(x))
	}
	return f.narrow(t, x.scalar())
}

// partType returns the type of the real part of a complex type.
func (f *function) partType(t *concrete.Type) *concrete.Type {
	if t.Kind == reflect.Complex64 {
		return f.basic(reflect.Float32)
	}
	return f.basic(reflect.Float64)
}

// extreme returns min(x, y) or max(x, y).
func (f *function) extreme(isMin bool, x, y value) value {
	wins := token.GTR
	if isMin {
		wins = token.LSS
	}
	if x.t.IsInteger() {
		return f.of(x.t, f.Select(condFor(wins, x.t), y.scalar(), x.scalar(), y.scalar(), x.scalar()))
	}
	result, done := f.newVars(x.t), f.newBlock()
	pickIf := func(op token.Token, a, b value, pick func() value) {
		yes, no := f.newBlock(), f.newBlock()
		f.branchOn(op, a, b, yes, no)
		f.Block = yes
		f.store(result, pick())
		f.Jump(done)
		f.Block = no
	}
	pickIf(wins, y, x, func() value { return y })
	if x.t.IsFloat() {
		pickIf(wins, x, y, func() value { return x })
		// Equal floats differ at most in the sign of zero. What is left is a NaN.
		pickIf(token.EQL, x, y, func() value {
			bits, combine := ir.I64, ir.OpAnd
			if x.t.Size() == 4 {
				bits = ir.I32
			}
			if isMin {
				combine = ir.OpOr
			}
			both := f.Op(combine, f.Emit(ir.OpBits, bits, x.scalar()), f.Emit(ir.OpBits, bits, y.scalar()))
			return f.of(x.t, f.Emit(ir.OpBits, x.scalar().Type, both))
		})
		x = f.arith(token.ADD, x, y)
	}
	f.store(result, x)
	f.enter(done)
	return f.load(result)
}
