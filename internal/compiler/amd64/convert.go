package amd64

import (
	"math"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// Convert encodes a conversion, a Cmp or a Select.
func (e *emitter) Convert(in *inst) {
	v := in.V
	dst, x := in.Dst, in.Src[0]
	to, from := sizeOf(v), sizeOf(v.Args[0])
	switch v.Op {
	case ir.OpExt:
		isDone := v.Width == ir.U32 && dst == x && emit.ClearsUpperHalf(v.Args[0])
		if !isDone {
			e.extend(v.Width, dst, direct(x))
		}
	case ir.OpTrunc, ir.OpCast:
		e.move(dst, x) // The bits stay as they are.
	case ir.OpBits:
		if isSSE(dst) {
			e.inst(opMovq, to, dst, direct(x))
		} else {
			e.inst(opMovqTo, to, x, direct(dst))
		}
	case ir.OpIntToFloat:
		e.zero(dst) // The conversion would wait for the last writer of dst; see floatUnary.
		e.inst(sseFromInt.of(to), 8, dst, direct(x))
	case ir.OpUintToFloat:
		e.uintToFloat(to, dst, x)
	case ir.OpFloatToInt:
		e.inst(sseToInt.of(from), to, dst, direct(x))
	case ir.OpFloatToUint:
		e.floatToUint(from, dst, x)
	case ir.OpFloatToFloat:
		e.floatUnary(sseResize.of(from), dst, x)
	case ir.OpCmp:
		e.setFromCompare(in)
	case ir.OpSelect:
		// The value for a false condition is in dst already.
		cond := e.compare(in)
		e.cmov(cond, to, dst, in.Src[2])
	}
}

// extend encodes dst = m, extended from width w.
func (e *emitter) extend(w ir.Width, dst reg, m operand) {
	switch w {
	case ir.S8:
		e.inst(opMovsx8, 1, dst, m)
	case ir.S16:
		e.inst(opMovsx16, 4, dst, m)
	case ir.S32:
		e.inst(opMovsxd, 8, dst, m)
	default:
		e.load(size(w.Size(ir.I64)), dst, m)
	}
}

// uintToFloat converts a uint64 to a float of size n. The processor converts only signed
// numbers, so one whose top bit is set is halved, and the result doubled. The bit that
// is shifted out goes back in, so that the half rounds the way that the whole would.
//
//	       XORPS    dst, dst
//	       TESTQ    x, x
//	       JMI      large
//	       CVTSQ2SD x, dst
//	       JMP      done
//	large: MOVQ     x, R12
//	       SHRQ     $1, R12
//	       JCC      even
//	       ORQ      $1, R12
//	even:  CVTSQ2SD R12, dst
//	       ADDSD    dst, dst
//	done:
func (e *emitter) uintToFloat(n size, dst, x reg) {
	large, even, done := e.NewLabel(), e.NewLabel(), e.NewLabel()
	e.zero(dst)
	e.inst(opTest, 8, x, direct(x))
	e.jumpTo(ccS, large)
	e.inst(sseFromInt.of(n), 8, dst, direct(x))
	e.jumpTo(always, done)

	e.Bind(large)
	e.move(scratch, x)
	e.shiftImm(shiftShr, 8, scratch, 1)
	e.jumpTo(ccAE, even)
	e.aluImm(aluOr, 8, direct(scratch), 1)
	e.Bind(even)
	e.inst(sseFromInt.of(n), 8, dst, direct(scratch))
	e.inst(sseAdd.of(n), 4, dst, direct(dst))
	e.Bind(done)
}

// floatToUint converts a float of size n to a uint64. The processor makes only signed
// numbers, so the upper half of the range is moved down first:
//
//	dst = int64(x)
//	if !(x < 1<<63) {
//		dst = int64(x - 1<<63) | 1<<63
//	}
func (e *emitter) floatToUint(n size, dst, x reg) {
	limit := literal{bits: int64(math.Float64bits(1 << 63))}
	if n == 4 {
		limit.bits = int64(math.Float32bits(1 << 63))
	}
	done := e.NewLabel()
	e.inst(sseToInt.of(n), 8, dst, direct(x))
	e.withLiteral(limit, func(m operand) { e.load(8, floatScratch, m) })
	e.inst(opUcomis(n), 4, floatScratch, direct(x))
	e.jumpTo(ccA, done)

	e.move(floatScratch, x)
	e.withLiteral(limit, func(m operand) { e.inst(sseSub.of(n), 4, floatScratch, m) })
	e.inst(sseToInt.of(n), 8, dst, direct(floatScratch))
	e.movImm(scratch, math.MinInt64)
	e.alu(aluOr, 8, dst, direct(scratch))
	e.Bind(done)
	e.restoreZeroReg()
}
