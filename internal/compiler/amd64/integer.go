package amd64

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
)

// IntOp encodes arithmetic on integers and pointers. Where the first argument goes
// unmentioned, constrain has put it in dst or in AX.
func (e *emitter) IntOp(in *inst) {
	v := in.V
	dst, x, y := in.Dst, in.Src[0], in.Src[1]
	n := sizeOf(v)
	switch v.Op {
	case ir.OpAdd:
		e.add(in)
	case ir.OpSub:
		e.aluSecondArg(aluSub, n, dst, in)
	case ir.OpAnd:
		e.logical(aluAnd, in)
	case ir.OpOr:
		e.logical(aluOr, in)
	case ir.OpXor:
		e.logical(aluXor, in)
	case ir.OpMul:
		e.multiply(in)
	case ir.OpMulHi:
		e.unary(unaryImul, n, y)
	case ir.OpMulHiU:
		e.multiplyWide(in)
	case ir.OpLowProduct:
		e.load(n, dst, direct(scratch))
	case ir.OpAddCarry:
		e.addWithCarry(in, aluAdd, aluAdc)
	case ir.OpSubBorrow:
		e.addWithCarry(in, aluSub, aluSbb)
	case ir.OpCarry, ir.OpBorrow:
		e.readCarry(dst)
	case ir.OpDivU, ir.OpRemU:
		e.zero(dx) // DX is the upper half of the dividend.
		e.unary(unaryDiv, n, y)
	case ir.OpDiv, ir.OpRem:
		e.divideSigned(n, y)
	case ir.OpShl:
		e.shift(shiftShl, in)
	case ir.OpShr:
		e.shift(shiftShr, in)
	case ir.OpSar:
		e.shift(shiftSar, in)
	case ir.OpRotl:
		e.shift(shiftRol, in)
	case ir.OpNeg:
		e.unary(unaryNeg, n, dst)
	case ir.OpNot:
		e.unary(unaryNot, n, dst)
	case ir.OpOffset:
		e.inst(opLea, 8, dst, e.effectiveAddress(in))
	case ir.OpLeadingZeros:
		// BSR gives the index i of the top bit, and i XOR last is last - i. For zero,
		// the stand-in is chosen so that the XOR gives the full width.
		last := v.Type.Bits() - 1
		e.bitScan(opBsr, n, dst, x, v.Type.Bits()^last)
		e.aluImm(aluXor, 4, direct(dst), last)
	case ir.OpTrailingZeros:
		if e.cpu.BMI {
			e.inst(opTzcnt, n, dst, direct(x))
		} else {
			e.bitScan(opBsf, n, dst, x, v.Type.Bits())
		}
	case ir.OpOnesCount:
		e.inst(opPopcnt, n, dst, direct(x))
	case ir.OpByteSwap:
		e.bswap(n, dst)
	default:
		panic("amd64: cannot encode " + v.Describe())
	}
}

// aluSecondArg encodes r = r op the second argument of in, which may be an immediate.
func (e *emitter) aluSecondArg(op alu, n size, r reg, in *inst) {
	if in.Src[1] == noReg {
		e.aluImm(op, n, direct(r), in.V.Args[1].Aux)
	} else {
		e.alu(op, n, r, e.secondArg(in))
	}
}

// secondArg returns the second argument of in, which is in a register or in its spill word.
func (e *emitter) secondArg(in *inst) operand {
	if in.Src[1] == regalloc.InSpillWord {
		return e.spillWord(in.V.Args[1])
	}
	return direct(in.Src[1])
}

// logical encodes an And, an Or or a Xor, and notes that it has set the flags.
func (e *emitter) logical(op alu, in *inst) {
	e.aluSecondArg(op, sizeOf(in.V), in.Dst, in)
	e.tested = in.V
	e.testedAt = e.PC()
}

// add encodes an ADD if the result overwrites an operand, and otherwise a LEA.
func (e *emitter) add(in *inst) {
	dst, x, y := in.Dst, in.Src[0], in.Src[1]
	n := sizeOf(in.V)
	switch {
	case dst == x:
		e.aluSecondArg(aluAdd, n, dst, in)
	case dst == y:
		e.alu(aluAdd, n, dst, direct(x))
	case y == regalloc.InSpillWord:
		e.load(n, dst, e.secondArg(in))
		e.alu(aluAdd, n, dst, direct(x))
	case y == noReg:
		e.inst(opLea, n, dst, at(x, in.V.Args[1].Aux))
	default:
		e.inst(opLea, n, dst, at(x, 0).indexed(y, 0))
	}
}

func (e *emitter) multiply(in *inst) {
	dst, x, y := in.Dst, in.Src[0], in.Src[1]
	n := sizeOf(in.V)
	if y != noReg {
		e.inst(opImul, n, dst, e.secondArg(in))
		return
	}
	switch factor := in.V.Args[1].Aux; factor {
	case 3, 5, 9:
		// LEA computes x + x<<scale, and sooner than IMUL would.
		scale := uint8(bits.TrailingZeros64(uint64(factor - 1)))
		e.inst(opLea, n, dst, at(x, 0).indexed(x, scale))
	default:
		e.imulImm(n, dst, direct(x), factor)
	}
}

// divideSigned leaves AX / y in AX and AX % y in DX. IDIV would trap on the most
// negative number over -1, where Go wraps around, so -1 takes a path of its own.
//
//	          CMPQ  y, $-1
//	          JEQ   minusOne
//	          CQO
//	          IDIVQ y
//	done:     ...
//	minusOne: NEGQ  AX
//	          XORL  DX, DX
//	          JMP   done
func (e *emitter) divideSigned(n size, y reg) {
	minusOne, done := e.NewLabel(), e.NewLabel()
	e.aluImm(aluCmp, n, direct(y), -1)
	e.jumpTo(ccE, minusOne)
	e.signExtendAX(n)
	e.unary(unaryIdiv, n, y)
	e.Bind(done)
	e.Later(func() {
		e.Bind(minusOne)
		e.unary(unaryNeg, n, ax)
		e.zero(dx)
		e.jumpTo(always, done)
	})
}

// shift encodes a shift or a rotation, in the form that constrainShift has chosen.
func (e *emitter) shift(op shift, in *inst) {
	dst, x, count := in.Dst, in.Src[0], in.Src[1]
	n := sizeOf(in.V)
	switch {
	case count == noReg && dst != x:
		e.rorx(n, dst, x, -in.V.Args[1].Aux)
	case count == noReg:
		e.shiftImm(op, n, dst, in.V.Args[1].Aux)
	case e.cpu.BMI && op != shiftRol:
		e.shiftx(op, n, dst, x, count)
	default:
		e.shiftCL(op, n, dst)
	}
}

// bitScan encodes BSF or BSR. They have no result for zero, so ifZero stands in.
//
//	BSFQ    x, dst
//	MOVL    $ifZero, R12
//	CMOVLEQ R12, dst
func (e *emitter) bitScan(op opcode, n size, dst, x reg, ifZero int64) {
	e.inst(op, n, dst, direct(x))
	e.movImm(scratch, ifZero)
	e.cmov(ccE, 4, dst, scratch)
}
