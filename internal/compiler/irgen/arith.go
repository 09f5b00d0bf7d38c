package irgen

import (
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// arithOps has the IR operation for each operator that is a single one. Division is so only for floats.
var arithOps = [...]ir.Op{
	token.ADD: ir.OpAdd,
	token.SUB: ir.OpSub,
	token.MUL: ir.OpMul,
	token.QUO: ir.OpDiv,
	token.AND: ir.OpAnd,
	token.OR:  ir.OpOr,
	token.XOR: ir.OpXor,
}

// wrapAround returns x, which may have overflowed a narrow type, as a value of t.
func (b *Builder) wrapAround(t *concrete.Type, x *ir.Value) Value {
	return b.ValueOf(t, b.Ext(t.Parts()[0].Width, x))
}

// Widen returns an integer as an I64.
func (b *Builder) Widen(x Value) *ir.Value {
	switch {
	case x.Scalar().Type == ir.I64:
		return x.Scalar()
	case x.Type.IsSigned():
		return b.Ext(ir.S32, x.Scalar())
	}
	return b.Ext(ir.U32, x.Scalar())
}

// Unary returns op x, of type t, where op is one of + - ^ and !.
func (b *Builder) Unary(op token.Token, t *concrete.Type, x Value) Value {
	switch {
	case op == token.NOT:
		return b.ValueOf(t, b.OpConst(ir.OpXor, x.Scalar(), 1))
	case op == token.XOR:
		return b.wrapAround(t, b.Op(ir.OpNot, x.Scalar()))
	case op == token.SUB && t.IsComplex():
		return b.ValueOf(t, b.Op(ir.OpNeg, x.Parts[0]), b.Op(ir.OpNeg, x.Parts[1]))
	case op == token.SUB:
		return b.wrapAround(t, b.Op(ir.OpNeg, x.Scalar()))
	}
	return x
}

// Arith returns x op y, for an operator that is neither a comparison nor logical.
func (b *Builder) Arith(op token.Token, x, y Value) Value {
	t := x.Type
	switch {
	case t.Kind == reflect.String:
		return b.Concat(t, []Value{x, y})
	case t.IsComplex():
		return b.complexArith(op, x, y)
	case t.IsFloat():
		return b.ValueOf(t, b.Op(arithOps[op], x.Scalar(), y.Scalar()))
	}
	switch op {
	case token.SHL, token.SHR:
		return b.shift(op, x, y)
	case token.QUO, token.REM:
		return b.divide(op, x, y)
	case token.AND_NOT:
		return b.ValueOf(t, b.Op(ir.OpAnd, x.Scalar(), b.Op(ir.OpNot, y.Scalar())))
	case token.AND, token.OR, token.XOR: // these cannot overflow
		return b.ValueOf(t, b.Op(arithOps[op], x.Scalar(), y.Scalar()))
	}
	return b.wrapAround(t, b.Op(arithOps[op], x.Scalar(), y.Scalar()))
}

// divide returns the quotient or the remainder of two integers.
func (b *Builder) divide(op token.Token, x, y Value) Value {
	divisor := y.Scalar()
	if divisor.Op != ir.OpConst || divisor.Aux == 0 {
		b.PanicIf(ir.Eq, divisor, b.F.Const(divisor.Type, 0), b.Helper(abi.PanicDivide))
	}
	signed, unsigned := ir.OpDiv, ir.OpDivU
	if op == token.REM {
		signed, unsigned = ir.OpRem, ir.OpRemU
	}
	if x.Type.IsSigned() {
		// The most negative number divided by -1 overflows.
		return b.wrapAround(x.Type, b.Op(signed, x.Scalar(), divisor))
	}
	return b.ValueOf(x.Type, b.Op(unsigned, x.Scalar(), divisor))
}

// shift returns x << count or x >> count. The IR, like the processor, takes a count
// modulo the size of the register, while in Go a large count shifts every bit out:
//
//	x << n           n <u bits ? x << n : 0
//	unsigned >> n    n <u bits ? x >> n : 0
//	signed >> n      x >> (n <u bits ? n : bits-1)
func (b *Builder) shift(op token.Token, x, count Value) Value {
	v, n := x.Scalar(), count.Scalar()
	zero := b.F.Const(n.Type, 0)
	bits := b.F.Const(n.Type, v.Type.Bits())
	if count.Type.IsSigned() && (n.Op != ir.OpConst || n.Aux < 0) {
		b.PanicIf(ir.Lt, n, zero, b.Helper(abi.PanicShift))
	}
	ifInRange := func(inRange, tooLarge *ir.Value) *ir.Value {
		if n.Op == ir.OpConst && ir.LtU.Holds(n.Aux, bits.Aux) {
			return inRange
		}
		return b.Select(ir.LtU, n, bits, inRange, tooLarge)
	}
	switch {
	case op == token.SHL:
		shifted := b.Op(ir.OpShl, v, n)
		return b.wrapAround(x.Type, ifInRange(shifted, b.F.Const(v.Type, 0)))
	case x.Type.IsSigned():
		clamped := ifInRange(n, b.F.Const(n.Type, bits.Aux-1))
		return b.ValueOf(x.Type, b.Op(ir.OpSar, v, clamped))
	}
	shifted := b.Op(ir.OpShr, v, n)
	return b.ValueOf(x.Type, ifInRange(shifted, b.F.Const(v.Type, 0)))
}

// complexArith returns x op y for complex numbers. It multiplies and divides in complex128, as gc does.
func (b *Builder) complexArith(op token.Token, x, y Value) Value {
	if op == token.ADD || op == token.SUB {
		re := b.Op(arithOps[op], x.Parts[0], y.Parts[0])
		im := b.Op(arithOps[op], x.Parts[1], y.Parts[1])
		return b.ValueOf(x.Type, re, im)
	}
	xRe := b.resizeFloat(ir.F64, x.Parts[0])
	xIm := b.resizeFloat(ir.F64, x.Parts[1])
	yRe := b.resizeFloat(ir.F64, y.Parts[0])
	yIm := b.resizeFloat(ir.F64, y.Parts[1])
	var re, im *ir.Value
	if op == token.MUL {
		re = b.Op(ir.OpSub, b.Op(ir.OpMul, xRe, yRe), b.Op(ir.OpMul, xIm, yIm))
		im = b.Op(ir.OpAdd, b.Op(ir.OpMul, xRe, yIm), b.Op(ir.OpMul, xIm, yRe))
	} else {
		quotient := b.CallHelper(abi.Complex128Div, []ir.Type{ir.F64, ir.F64}, xRe, xIm, yRe, yIm)
		re, im = quotient[0], quotient[1]
	}
	part := x.Parts[0].Type
	return b.ValueOf(x.Type, b.resizeFloat(part, re), b.resizeFloat(part, im))
}

// Min returns min(x, y).
func (b *Builder) Min(x, y Value) Value { return b.minOrMax(token.LSS, x, y) }

// Max returns max(x, y).
func (b *Builder) Max(x, y Value) Value { return b.minOrMax(token.GTR, x, y) }

// minOrMax returns whichever operand beats the other, where beats is < or >.
// Integers take one Select, strings one comparison, and floats up to three:
//
//	if y beats x   { result = y }
//	elif x beats y { result = x }
//	elif x == y    { result = x or y, with the right sign of zero }
//	else           { result = x + y, which is a NaN as one of them is }
func (b *Builder) minOrMax(beats token.Token, x, y Value) Value {
	if x.Type.IsInteger() {
		best := b.Select(condFor(beats, x.Type), y.Scalar(), x.Scalar(), y.Scalar(), x.Scalar())
		return b.ValueOf(x.Type, best)
	}
	result := b.NewVars(x.Type)
	done := b.NewBlock()
	pickIf := func(left Value, op token.Token, right Value, pick func() Value) {
		yes := b.NewBlock()
		no := b.NewBlock()
		b.BranchOn(op, left, right, yes, no)
		b.Block = yes
		b.StoreValue(result, pick())
		b.Jump(done)
		b.Block = no
	}
	pickIf(y, beats, x, func() Value { return y })
	otherwise := x
	if x.Type.IsFloat() {
		pickIf(x, beats, y, func() Value { return x })
		pickIf(x, token.EQL, y, func() Value { return b.pickZeroSign(beats, x, y) })
		otherwise = b.Arith(token.ADD, x, y)
	}
	b.StoreValue(result, otherwise)
	b.FallInto(done)
	return b.LoadValue(result)
}

// pickZeroSign returns the minimum or maximum of two equal floats, which differ at most in the
// sign of zero. The minimum is negative if either is, and the maximum only if both are.
func (b *Builder) pickZeroSign(beats token.Token, x, y Value) Value {
	integer := ir.I64
	if x.Type.Size() == 4 {
		integer = ir.I32
	}
	combine := ir.OpAnd
	if beats == token.LSS {
		combine = ir.OpOr
	}
	xBits := b.Emit(ir.OpBits, integer, x.Scalar())
	yBits := b.Emit(ir.OpBits, integer, y.Scalar())
	bits := b.Op(combine, xBits, yBits)
	return b.ValueOf(x.Type, b.Emit(ir.OpBits, x.Scalar().Type, bits))
}
