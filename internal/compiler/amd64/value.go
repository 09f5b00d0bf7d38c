package amd64

import (
	"math"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

type inst = regalloc.Inst

func sizeOf(v *ir.Value) size { return size(v.Type.Size()) }

func (e *emitter) Call(v *ir.Value) {
	switch v.Op {
	case ir.OpCall:
		e.call(v.Sym)
	case ir.OpCallClosure:
		// A nil function must fault here, and not at address 0.
		e.load(8, scratch, at(dx, 0))
		e.callIndirect(direct(scratch))
	case ir.OpCallCode:
		e.callIndirect(direct(dx))
	}
	if v.Sig.ABI0 {
		e.restoreFixed()
	}
}

var intConds = [...]cc{
	ir.Eq: ccE, ir.Ne: ccNE, ir.Lt: ccL, ir.Le: ccLE, ir.Gt: ccG, ir.Ge: ccGE,
	ir.LtU: ccB, ir.LeU: ccBE, ir.GtU: ccA, ir.GeU: ccAE,
}

// compare sets the flags from the first two arguments, and returns the code for
// the value's condition. Floats that are unordered also set P, which the caller
// must heed for ccE and ccNE.
func (e *emitter) compare(in *inst) cc {
	x, y, n := in.Src[0], in.Src[1], sizeOf(in.V.Args[0])
	if isSSE(x) {
		e.inst(opUcomis(n), 4, y, direct(x))
		return [...]cc{ir.Eq: ccE, ir.Ne: ccNE, ir.Lt: ccA, ir.Le: ccAE}[in.V.Cond]
	}
	if y == noReg && in.V.Args[1].Aux == 0 {
		e.inst(opTest, n, x, direct(x))
	} else {
		e.aluArg(aluCmp, n, x, in)
	}
	return intConds[in.V.Cond]
}

// aluArg encodes r = r op the second argument of in.
func (e *emitter) aluArg(op alu, n size, r reg, in *inst) {
	if in.Src[1] == noReg {
		e.aluImm(op, n, direct(r), in.V.Args[1].Aux)
	} else {
		e.alu(op, n, r, direct(in.Src[1]))
	}
}

func (e *emitter) Check(in *inst) {
	v := in.V
	switch v.Op {
	case ir.OpNilCheck:
		e.inst(opTest8, 1, ax, at(in.Src[0], 0))
	case ir.OpPanicIf:
		e.panicIf(e.compare(in), v, v.Sym, nil)
	case ir.OpBoundsCheck:
		fails, regs := emit.OutOfBounds(v), in.Src
		if regs[0] == noReg {
			e.aluImm(aluCmp, 8, direct(regs[1]), v.Args[0].Aux)
			fails = fails.Swap()
		} else {
			e.aluArg(aluCmp, 8, regs[0], in)
		}
		e.panicIf(intConds[fails], v, e.rt.Helpers[abi.PanicBounds], func() {
			for i, arg := range v.Args {
				if regs[i] == noReg {
					regs[i] = scratch
					e.movImm(scratch, arg.Aux)
				}
			}
			e.SetBounds(v, regs[0], regs[1])
		})
	}
}

func (e *emitter) IntOp(in *inst) {
	v, dst, x, y, n := in.V, in.Dst, in.Src[0], in.Src[1], sizeOf(in.V)
	switch v.Op {
	case ir.OpAdd:
		switch {
		case dst == x:
			e.aluArg(aluAdd, n, dst, in)
		case dst == y:
			e.alu(aluAdd, n, dst, direct(x))
		case y == noReg:
			e.inst(opLea, n, dst, at(x, v.Args[1].Aux))
		default:
			e.inst(opLea, n, dst, at(x, 0).indexed(y, 0))
		}
	case ir.OpSub:
		e.aluArg(aluSub, n, dst, in)
	case ir.OpAnd:
		e.aluArg(aluAnd, n, dst, in)
	case ir.OpOr:
		e.aluArg(aluOr, n, dst, in)
	case ir.OpXor:
		e.aluArg(aluXor, n, dst, in)
	case ir.OpMul:
		e.multiply(in)
	case ir.OpMulHi:
		e.unary(unaryImul, n, y)
	case ir.OpMulHiU:
		e.unary(unaryMul, n, y)
	case ir.OpDivU, ir.OpRemU:
		e.alu(aluXor, 4, dx, direct(dx))
		e.unary(unaryDiv, n, y)
	case ir.OpDiv, ir.OpRem:
		e.divide(n, y)
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		op := [...]shift{shiftShl, shiftShr, shiftSar, shiftRol}[v.Op-ir.OpShl]
		if y == noReg {
			e.shiftImm(op, n, dst, v.Args[1].Aux)
		} else if e.cpu.BMI && op != shiftRol {
			e.shiftx(op, n, dst, x, y)
		} else {
			e.shiftCL(op, n, dst)
		}
	case ir.OpNeg:
		e.unary(unaryNeg, n, dst)
	case ir.OpNot:
		e.unary(unaryNot, n, dst)
	case ir.OpOffset:
		e.inst(opLea, 8, dst, e.effective(in))
	case ir.OpLeadingZeros:
		e.scan(opBsr, n, dst, x, 2*v.Type.Bits()-1)
		e.aluImm(aluXor, 4, direct(dst), v.Type.Bits()-1)
	case ir.OpTrailingZeros:
		if e.cpu.BMI {
			e.inst(opTzcnt, n, dst, direct(x))
		} else {
			e.scan(opBsf, n, dst, x, v.Type.Bits())
		}
	case ir.OpOnesCount:
		e.inst(opPopcnt, n, dst, direct(x))
	case ir.OpByteSwap:
		e.bswap(n, dst)
	default:
		panic("amd64: cannot encode " + v.Describe())
	}
}

func (e *emitter) multiply(in *inst) {
	dst, x, n := in.Dst, in.Src[0], sizeOf(in.V)
	switch c := in.V.Args[1].Aux; {
	case in.Src[1] != noReg:
		e.inst(opImul, n, dst, direct(in.Src[1]))
	case c == 3 || c == 5 || c == 9:
		e.inst(opLea, n, dst, at(x, 0).indexed(x, uint8(c/4+1)))
	default:
		e.imulImm(n, dst, direct(x), c)
	}
}

// divide leaves AX / y in AX and AX % y in DX. IDIV would trap on the most
// negative number over -1, where Go wraps around.
func (e *emitter) divide(n size, y reg) {
	byMinusOne, done := e.NewLabel(), e.NewLabel()
	e.aluImm(aluCmp, n, direct(y), -1)
	e.jumpTo(ccE, byMinusOne)
	e.signExtendAX(n)
	e.unary(unaryIdiv, n, y)
	e.Bind(done)
	e.Later(func() {
		e.Bind(byMinusOne)
		e.unary(unaryNeg, n, ax)
		e.alu(aluXor, 4, dx, direct(dx))
		e.jumpTo(always, done)
	})
}

// scan encodes BSF or BSR, with the given result for zero.
func (e *emitter) scan(op opcode, n size, dst, x reg, ifZero int64) {
	e.inst(op, n, dst, direct(x))
	e.movImm(scratch, ifZero)
	e.cmov(ccE, 4, dst, scratch)
}

func (e *emitter) FloatOp(in *inst) {
	v, dst, x, n := in.V, in.Dst, in.Src[0], sizeOf(in.V)
	sign := int64(1) << (v.Type.Bits() - 1)
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv:
		op := [...]scalar{sseAdd, sseSub, sseMul, sseDiv}[v.Op-ir.OpAdd].of(n)
		encode := func(y operand) {
			if e.cpu.AVX {
				e.vex(op, false, dst, x, y)
			} else {
				e.inst(op, 4, dst, y)
			}
		}
		if in.Src[1] == noReg {
			e.withLiteral(literal{bits: v.Args[1].Aux}, encode)
		} else {
			encode(direct(in.Src[1]))
		}
	case ir.OpNeg:
		e.withLiteral(literal{sign, true}, func(m operand) { e.inst(opXorps, 4, dst, m) })
	case ir.OpAbs:
		e.withLiteral(literal{^sign, true}, func(m operand) { e.inst(opAndps, 4, dst, m) })
	case ir.OpSqrt:
		// These keep the upper part of dst, and so would wait for its last writer.
		e.move(dst, x)
		e.inst(sseSqrt.of(n), 4, dst, direct(dst))
	case ir.OpFloor, ir.OpCeil, ir.OpRoundToZero, ir.OpRoundToEven:
		e.move(dst, x)
		e.round(dst, dst, [...]byte{1, 2, 3, 0}[v.Op-ir.OpFloor])
	case ir.OpFMA:
		e.fma(dst, x, in.Src[1])
	default:
		panic("amd64: cannot encode " + v.Describe())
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

func (e *emitter) Convert(in *inst) {
	v, dst, x := in.V, in.Dst, in.Src[0]
	n, from := sizeOf(v), sizeOf(v.Args[0])
	switch v.Op {
	case ir.OpExt:
		if v.Width != ir.U32 || dst != x || !emit.ClearsUpperHalf(v.Args[0]) {
			e.extend(v.Width, dst, direct(x))
		}
	case ir.OpTrunc, ir.OpCast:
		e.move(dst, x)
	case ir.OpBits:
		if isSSE(dst) {
			e.inst(opMovq, n, dst, direct(x))
		} else {
			e.inst(opMovqTo, n, x, direct(dst))
		}
	case ir.OpIntToFloat:
		e.inst(opXorps, 4, dst, direct(dst))
		e.inst(sseFromInt.of(n), 8, dst, direct(x))
	case ir.OpUintToFloat:
		e.uintToFloat(n, dst, x)
	case ir.OpFloatToInt:
		e.inst(sseToInt.of(from), n, dst, direct(x))
	case ir.OpFloatToUint:
		e.floatToUint(v.Args[0].Type, dst, x)
	case ir.OpFloatToFloat:
		e.move(dst, x)
		e.inst(sseResize.of(from), 4, dst, direct(dst))
	case ir.OpCmp:
		c := e.compare(in)
		if e.set(c, dst); isSSE(x) && c == ccE {
			e.set(ccNP, scratch)
			e.alu(aluAnd, 4, dst, direct(scratch))
		} else if isSSE(x) && c == ccNE {
			e.set(ccP, scratch)
			e.alu(aluOr, 4, dst, direct(scratch))
		}
		e.load(1, dst, direct(dst))
	case ir.OpSelect:
		e.cmov(e.compare(in), n, dst, in.Src[2])
	}
}

// uintToFloat halves a number whose top bit is set, keeping its lowest bit so
// that it rounds the same way, and doubles the result.
func (e *emitter) uintToFloat(n size, dst, x reg) {
	large, even, done := e.NewLabel(), e.NewLabel(), e.NewLabel()
	e.inst(opXorps, 4, dst, direct(dst))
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

// floatToUint converts x - 2**63 instead, unless x is less than 2**63, and then sets the top bit.
func (e *emitter) floatToUint(t ir.Type, dst, x reg) {
	n, limit := size(t.Size()), literal{bits: int64(math.Float64bits(1 << 63))}
	if t == ir.F32 {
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
	e.restoreZero()
}
