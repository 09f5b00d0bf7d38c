package amd64

import "github.com/graftgo/graft/internal/compiler/ir"

// FloatOp encodes arithmetic on floats.
func (e *emitter) FloatOp(in *inst) {
	v := in.V
	dst, x := in.Dst, in.Src[0]
	signBit := int64(1) << (v.Type.Bits() - 1)
	switch v.Op {
	case ir.OpAdd:
		e.floatBinary(sseAdd, in)
	case ir.OpSub:
		e.floatBinary(sseSub, in)
	case ir.OpMul:
		e.floatBinary(sseMul, in)
	case ir.OpDiv:
		e.floatBinary(sseDiv, in)
	case ir.OpNeg:
		e.withLiteral(literal{bits: signBit, wide: true}, func(m operand) { e.inst(opXorps, 4, dst, m) })
	case ir.OpAbs:
		e.withLiteral(literal{bits: ^signBit, wide: true}, func(m operand) { e.inst(opAndps, 4, dst, m) })
	case ir.OpSqrt:
		e.floatUnary(sseSqrt.of(sizeOf(v)), dst, x)
	case ir.OpFloor:
		e.roundFloat(roundDown, dst, x)
	case ir.OpCeil:
		e.roundFloat(roundUp, dst, x)
	case ir.OpRoundToZero:
		e.roundFloat(roundToZero, dst, x)
	case ir.OpRoundToEven:
		e.roundFloat(roundToEven, dst, x)
	case ir.OpFMA:
		e.fma(dst, x, in.Src[1]) // The addend is in dst.
	default:
		panic("amd64: cannot encode " + v.Describe())
	}
}

// floatBinary encodes dst = x op y, where y may be a literal. Without AVX, x is in dst.
func (e *emitter) floatBinary(op scalar, in *inst) {
	code := op.of(sizeOf(in.V))
	encode := func(y operand) {
		if e.cpu.AVX {
			e.vex(code, false, in.Dst, in.Src[0], y)
		} else {
			e.inst(code, 4, in.Dst, y)
		}
	}
	if in.Src[1] == noReg {
		e.withLiteral(literal{bits: in.V.Args[1].Aux}, encode)
	} else {
		encode(e.secondArg(in))
	}
}

// floatUnary encodes dst = op x. A scalar instruction keeps the upper part of dst, and so
// would wait for whatever wrote that last. Copying all of x first breaks the dependency.
func (e *emitter) floatUnary(op opcode, dst, x reg) {
	e.move(dst, x)
	e.inst(op, 4, dst, direct(dst))
}

// roundFloat rounds x to an integer. It copies x first, for the reason that floatUnary does.
func (e *emitter) roundFloat(mode roundMode, dst, x reg) {
	e.move(dst, x)
	e.round(dst, dst, mode)
}
