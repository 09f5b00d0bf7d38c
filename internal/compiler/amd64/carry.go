package amd64

import "github.com/graftgo/graft/internal/compiler/ir"

// This file encodes arithmetic on several words, in which one value leaves something for the next.

// addWithCarry encodes an AddCarry or a SubBorrow, whose first argument is in dst. A
// carry that comes in a register goes to the flag first:
//
//	MOVL carry, R12
//	NEGL R12           sets the flag unless R12 is zero
//	ADCQ y, dst
func (e *emitter) addWithCarry(in *inst, without, with alu) {
	op := with
	if carry := in.Src[2]; carry != noReg {
		e.load(4, scratch, direct(carry))
		e.unary(unaryNeg, 4, scratch)
	} else if in.V.Aux != ir.CarryInFlag {
		op = without
	}
	e.aluSecondArg(op, 8, in.Dst, in)
	e.carryIsLive = true
}

// readCarry encodes a Carry or a Borrow, and leaves the flag as it is.
func (e *emitter) readCarry(dst reg) {
	e.set(ccB, dst)
	e.load(1, dst, direct(dst))
}

// multiplyWide encodes a MulHiU. It leaves the low half in the scratch register, for a
// LowProduct. Only spills and moves, which do not use that, can come between the two.
func (e *emitter) multiplyWide(in *inst) {
	n := sizeOf(in.V)
	if e.cpu.BMI {
		e.mulx(n, in.Dst, scratch, in.Src[0])
		return
	}
	e.unary(unaryMul, n, in.Src[1])
	e.move(scratch, ax)
}
