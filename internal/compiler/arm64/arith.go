package arm64

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// intOps has the instruction at the heart of each operation on integers.
var intOps = [...]intOp{
	ir.OpAdd: opAdd, ir.OpSub: opSub, ir.OpMul: opMul,
	ir.OpDiv: opSdiv, ir.OpDivU: opUdiv, ir.OpRem: opSdiv, ir.OpRemU: opUdiv,
	ir.OpAnd: opAnd, ir.OpOr: opOrr, ir.OpXor: opEor,
	ir.OpShl: opLsl, ir.OpShr: opLsr, ir.OpSar: opAsr,
	ir.OpNeg: opSub, ir.OpNot: opOrn, ir.OpLeadingZeros: opClz, ir.OpByteSwap: opRev,
}

// IntOp encodes arithmetic on integers and pointers. If y is zr, the second argument is an immediate.
func (e *emitter) IntOp(in *inst) {
	v := in.V
	dst, x, y := in.Dst, in.Src[0], in.Src[1]
	n := sizeOf(v)
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpDivU, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpShr, ir.OpSar:
		if y == zr {
			e.withImmediate(intOps[v.Op], n, dst, x, v.Args[1].Aux)
		} else {
			e.alu(intOps[v.Op], n, dst, x, y)
		}
	case ir.OpRem, ir.OpRemU:
		// The remainder is x - x/y*y.
		e.alu(intOps[v.Op], n, temp, x, y)
		e.msub(n, dst, temp, y, x)
	case ir.OpMulHi:
		e.multiplyHigh(opSmulh, opSmull, in)
	case ir.OpMulHiU:
		e.multiplyHigh(opUmulh, opUmull, in)
	case ir.OpAddCarry, ir.OpSubBorrow:
		e.addWithCarry(in)
	case ir.OpCarry:
		e.cset(ccHS, dst)
	case ir.OpBorrow:
		e.cset(ccLO, dst)
	case ir.OpRotl:
		// The processor rotates only to the right, so the count is negated.
		if y == zr {
			e.shiftImm(opRor, n, dst, x, -v.Args[1].Aux)
		} else {
			e.alu(opSub, 4, temp, zr, y)
			e.alu(opRor, n, dst, x, temp)
		}
	case ir.OpNeg, ir.OpNot:
		// These are 0 - x and 0 | ^x.
		e.alu(intOps[v.Op], n, dst, zr, x)
	case ir.OpOffset:
		e.lea(dst, e.effectiveAddress(in))
	case ir.OpLeadingZeros, ir.OpByteSwap:
		e.unary(intOps[v.Op], n, dst, x)
	case ir.OpTrailingZeros:
		// They are the leading zeros once the bits are reversed.
		e.unary(opRbit, n, dst, x)
		e.unary(opClz, n, dst, dst)
	case ir.OpOnesCount:
		// Only the vector unit can count ones.
		e.cross(opFmovTo, n, n, floatScratch, x)
		e.countOnes(floatScratch)
		e.cross(opFmovFrom, 4, 4, dst, floatScratch)
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}

// addWithCarry encodes an AddCarry or a SubBorrow. The processor's flag is set for a
// carry, and clear for a borrow.
func (e *emitter) addWithCarry(in *inst) {
	adds := in.V.Op == ir.OpAddCarry
	without, with := opSubs, opSbcs
	if adds {
		without, with = opAdds, opAdcs
	}
	op := with
	switch carry := in.Src[2]; {
	case carry != zr && adds:
		e.addImm(opSubs, 8, zr, carry, 1) // sets the flag unless the carry is zero
	case carry != zr:
		e.alu(opSubs, 8, zr, zr, carry) // clears it unless the borrow is zero
	case in.V.Aux != ir.CarryInFlag:
		op = without
	}
	e.alu(op, 8, in.Dst, in.Src[0], in.Src[1])
}

// withImmediate encodes dst = x op c, for a c that isImmediate has accepted.
func (e *emitter) withImmediate(op intOp, n size, dst, x reg, c int64) {
	switch op {
	case opAdd, opSub:
		e.addImm(op, n, dst, x, c)
	case opAnd, opOrr, opEor:
		e.logicImm(op, n, dst, x, c)
	case opMul:
		// The factor is 1 + 1<<count.
		count := uint8(bits.TrailingZeros64(uint64(c - 1)))
		e.shifted(opAdd, n, dst, x, x, count)
	default:
		e.shiftImm(op, n, dst, x, c)
	}
}

// multiplyHigh encodes the upper half of a product. For an I64 the instruction high gives
// that. For an I32, long gives the whole product, which is then shifted down.
func (e *emitter) multiplyHigh(high, long intOp, in *inst) {
	if in.V.Type == ir.I64 {
		e.alu(high, 8, in.Dst, in.Src[0], in.Src[1])
		return
	}
	e.alu(long, 8, in.Dst, in.Src[0], in.Src[1])
	e.shiftImm(opLsr, 8, in.Dst, in.Dst, 32)
}

var floatOps = [...]floatOp{
	ir.OpAdd: opFadd, ir.OpSub: opFsub, ir.OpMul: opFmul, ir.OpDiv: opFdiv,
	ir.OpNeg: opFneg, ir.OpAbs: opFabs, ir.OpSqrt: opFsqrt,
	ir.OpFloor: opFrintm, ir.OpCeil: opFrintp, ir.OpRoundToZero: opFrintz, ir.OpRoundToEven: opFrintn,
}

// FloatOp encodes arithmetic on floats.
func (e *emitter) FloatOp(in *inst) {
	v := in.V
	dst, x, y := in.Dst, in.Src[0], in.Src[1]
	n := sizeOf(v)
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv:
		e.float(floatOps[v.Op], n, dst, x, y)
	case ir.OpNeg, ir.OpAbs, ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpRoundToZero, ir.OpRoundToEven:
		e.floatUnary(floatOps[v.Op], n, dst, x)
	case ir.OpFMA:
		negateProduct := v.Aux&ir.NegateProduct != 0
		negateAddend := v.Aux&ir.NegateAddend != 0
		e.fma(n, dst, x, y, in.Src[2], negateProduct, negateAddend)
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}

// Convert encodes a conversion, a Cmp or a Select.
func (e *emitter) Convert(in *inst) {
	v := in.V
	dst, x := in.Dst, in.Src[0]
	to, from := sizeOf(v), sizeOf(v.Args[0])
	switch v.Op {
	case ir.OpExt:
		e.extend(in)
	case ir.OpTrunc, ir.OpCast:
		e.move(dst, x) // The bits stay as they are.
	case ir.OpBits:
		if isFloat(dst) {
			e.cross(opFmovTo, to, to, dst, x)
		} else {
			e.cross(opFmovFrom, to, to, dst, x)
		}
	case ir.OpIntToFloat:
		e.cross(opScvtf, from, to, dst, x)
	case ir.OpUintToFloat:
		e.cross(opUcvtf, from, to, dst, x)
	case ir.OpFloatToInt:
		e.cross(opFcvtzs, to, from, dst, x)
	case ir.OpFloatToUint:
		e.cross(opFcvtzu, to, from, dst, x)
	case ir.OpFloatToFloat:
		e.fcvt(from, dst, x)
	case ir.OpCmp:
		cond := e.compare(in, v.Cond)
		e.cset(cond, dst)
	case ir.OpSelect:
		cond := e.compare(in, v.Cond)
		e.csel(cond, to, dst, in.Src[2], in.Src[3])
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}

// extend encodes an Ext.
func (e *emitter) extend(in *inst) {
	v := in.V
	dst, x := in.Dst, in.Src[0]
	switch {
	case v.Width != ir.U32:
		topBit := 8*v.Width.Size(ir.I64) - 1
		e.bitfield(v.Width.Signed(), sizeOf(v), dst, x, 0, topBit)
	case dst == x && emit.ClearsUpperHalf(v.Args[0]):
		// It has been extended already.
	default:
		e.alu(opOrr, 4, dst, zr, x) // A move of 32 bits clears the upper half.
	}
}
