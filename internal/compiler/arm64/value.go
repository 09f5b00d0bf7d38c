package arm64

import (
	"math/bits"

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
		e.load(8, scratch, at(contextReg, 0))
		e.callIndirect(scratch)
	case ir.OpCallCode:
		e.callIndirect(contextReg)
	}
}

var (
	intConds = [...]cc{
		ir.Eq: ccEQ, ir.Ne: ccNE, ir.Lt: ccLT, ir.Le: ccLE, ir.Gt: ccGT, ir.Ge: ccGE,
		ir.LtU: ccLO, ir.LeU: ccLS, ir.GtU: ccHI, ir.GeU: ccHS,
	}
	// Of these, only ccNE holds of floats that are unordered.
	floatConds = [...]cc{ir.Eq: ccEQ, ir.Ne: ccNE, ir.Lt: ccMI, ir.Le: ccLS}
)

// compare sets the flags from the first two arguments, and returns the code for cond.
func (e *emitter) compare(in *inst, cond ir.Cond) cc {
	args, x, y := in.V.Args, in.Src[0], in.Src[1]
	switch n := sizeOf(args[0]); {
	case isFloat(x):
		e.fcmp(n, x, y)
		return floatConds[cond]
	case x == zr:
		e.addImm(opSubs, n, zr, y, args[0].Aux)
		cond = cond.Swap()
	case y == zr:
		e.addImm(opSubs, n, zr, x, args[1].Aux)
	default:
		e.alu(opSubs, n, zr, x, y)
	}
	return intConds[cond]
}

// test returns the jump that is taken if the condition of a Branch or a PanicIf holds.
func (e *emitter) test(in *inst) relative {
	v, x := in.V, in.Src[0]
	switch {
	case isFloat(x) || !v.Args[1].IsConst(0) || v.Cond > ir.Ne:
		return when(e.compare(in, v.Cond))
	case v.Cond == ir.Eq:
		return whenZero(sizeOf(v.Args[0]), x)
	}
	return whenZero(sizeOf(v.Args[0]), x).not()
}

func (e *emitter) Check(in *inst) {
	switch v := in.V; v.Op {
	case ir.OpNilCheck:
		e.load(1, temp, at(in.Src[0], 0))
	case ir.OpPanicIf:
		e.panicIf(e.test(in), v, v.Sym, nil)
	case ir.OpBoundsCheck:
		e.panicIf(when(e.compare(in, emit.OutOfBounds(v))), v, e.rt.Helpers[abi.PanicBounds], func() { e.reportBounds(in) })
	}
}

// reportBounds brings the operands of a failed check into R0 to R15, which are
// all that panicBounds saves. Nothing else in them is needed again.
func (e *emitter) reportBounds(in *inst) {
	regs := in.Src
	for i, arg := range in.V.Args {
		if regs[i] <= r15 {
			continue
		}
		free := (intRegs &^ regs[1-i].Set()).First()
		if regs[i] == zr {
			e.movImm(8, free, arg.Aux)
		} else {
			e.move(free, regs[i])
		}
		regs[i] = free
	}
	e.SetBounds(in.V, regs[0], regs[1])
}

var intOps = [...]intOp{
	ir.OpAdd: opAdd, ir.OpSub: opSub, ir.OpMul: opMul,
	ir.OpDiv: opSdiv, ir.OpDivU: opUdiv, ir.OpRem: opSdiv, ir.OpRemU: opUdiv,
	ir.OpAnd: opAnd, ir.OpOr: opOrr, ir.OpXor: opEor,
	ir.OpShl: opLsl, ir.OpShr: opLsr, ir.OpSar: opAsr,
	ir.OpNeg: opSub, ir.OpNot: opOrn, ir.OpLeadingZeros: opClz, ir.OpByteSwap: opRev,
}

func (e *emitter) IntOp(in *inst) {
	v, dst, x, y, n := in.V, in.Dst, in.Src[0], in.Src[1], sizeOf(in.V)
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpDivU, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpShr, ir.OpSar:
		if y == zr {
			e.withImmediate(intOps[v.Op], n, dst, x, v.Args[1].Aux)
		} else {
			e.alu(intOps[v.Op], n, dst, x, y)
		}
	case ir.OpRem, ir.OpRemU:
		e.alu(intOps[v.Op], n, temp, x, y)
		e.msub(n, dst, temp, y, x)
	case ir.OpMulHi:
		e.multiplyHigh(opSmulh, opSmull, in)
	case ir.OpMulHiU:
		e.multiplyHigh(opUmulh, opUmull, in)
	case ir.OpRotl:
		if y == zr {
			e.shiftImm(opRor, n, dst, x, -v.Args[1].Aux)
		} else {
			e.alu(opSub, 4, temp, zr, y)
			e.alu(opRor, n, dst, x, temp)
		}
	case ir.OpNeg, ir.OpNot:
		e.alu(intOps[v.Op], n, dst, zr, x)
	case ir.OpOffset:
		e.compute(dst, e.effective(in))
	case ir.OpLeadingZeros, ir.OpByteSwap:
		e.unary(intOps[v.Op], n, dst, x)
	case ir.OpTrailingZeros:
		e.unary(opRbit, n, dst, x)
		e.unary(opClz, n, dst, dst)
	case ir.OpOnesCount:
		e.cross(opFmovTo, n, n, floatScratch, x)
		e.countOnes(floatScratch)
		e.cross(opFmovFrom, 4, 4, dst, floatScratch)
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}

// withImmediate encodes dst = x op c, for a c that isImmediate has accepted.
func (e *emitter) withImmediate(op intOp, n size, dst, x reg, c int64) {
	switch op {
	case opAdd, opSub:
		e.addImm(op, n, dst, x, c)
	case opAnd, opOrr, opEor:
		e.logicImm(op, n, dst, x, c)
	case opMul:
		e.shifted(opAdd, n, dst, x, x, uint8(bits.TrailingZeros64(uint64(c-1))))
	default:
		e.shiftImm(op, n, dst, x, c)
	}
}

// multiplyHigh encodes the upper half of a product, with high for an I64 and long for an I32.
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

func (e *emitter) FloatOp(in *inst) {
	v, dst, x, y, n := in.V, in.Dst, in.Src[0], in.Src[1], sizeOf(in.V)
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv:
		e.float(floatOps[v.Op], n, dst, x, y)
	case ir.OpNeg, ir.OpAbs, ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpRoundToZero, ir.OpRoundToEven:
		e.floatUnary(floatOps[v.Op], n, dst, x)
	case ir.OpFMA:
		e.fma(n, dst, x, y, in.Src[2], v.Aux&ir.NegateProduct != 0, v.Aux&ir.NegateAddend != 0)
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}

func (e *emitter) Convert(in *inst) {
	v, dst, x := in.V, in.Dst, in.Src[0]
	n, from := sizeOf(v), sizeOf(v.Args[0])
	switch v.Op {
	case ir.OpExt:
		if v.Width != ir.U32 {
			e.bitfield(v.Width.Signed(), n, dst, x, 0, 8*v.Width.Size(ir.I64)-1)
		} else if dst != x || !emit.ClearsUpperHalf(v.Args[0]) {
			e.alu(opOrr, 4, dst, zr, x)
		}
	case ir.OpTrunc, ir.OpCast:
		e.move(dst, x)
	case ir.OpBits:
		if isFloat(dst) {
			e.cross(opFmovTo, n, n, dst, x)
		} else {
			e.cross(opFmovFrom, n, n, dst, x)
		}
	case ir.OpIntToFloat:
		e.cross(opScvtf, from, n, dst, x)
	case ir.OpUintToFloat:
		e.cross(opUcvtf, from, n, dst, x)
	case ir.OpFloatToInt:
		e.cross(opFcvtzs, n, from, dst, x)
	case ir.OpFloatToUint:
		e.cross(opFcvtzu, n, from, dst, x)
	case ir.OpFloatToFloat:
		e.fcvt(from, dst, x)
	case ir.OpCmp:
		e.cset(e.compare(in, v.Cond), dst)
	case ir.OpSelect:
		e.csel(e.compare(in, v.Cond), n, dst, in.Src[2], in.Src[3])
	default:
		panic("arm64: cannot encode " + v.Describe())
	}
}
