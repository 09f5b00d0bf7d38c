package amd64

import (
	"encoding/binary"
	"sync"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A frame, from high addresses to low:
//
//	stack arguments, results and the spill area    InArgs
//	return address
//	caller's BP                                    BP, varp
//	locals
//	arguments of calls                             SP, OutArgs
//
// A function that has no locals and calls only to panic has no frame.

type emitter struct {
	emit.Writer
	encoder
	labels
	cpu Features
	rt  *emit.Runtime

	framed    bool
	frameSize int64 // from SP to BP
	literals  map[literal]label
}

// A literal is constant data that follows the code.
type literal struct {
	bits int64
	wide bool // 16 bytes, aligned
}

const (
	funcAlign = 32
	loopAlign = 32
)

var emitters = sync.Pool{New: func() any { return new(emitter) }}

func emitFunc(cpu Features, code *regalloc.Code, rt *emit.Runtime) *emit.Func {
	e := emitters.Get().(*emitter)
	e.cpu, e.rt = cpu, rt
	e.Start(code)
	e.buf, e.Nop = &e.Text, "\x90"
	e.Walk(e)
	fn := e.Finish(e.stretch(), funcAlign, e.final)
	*e = emitter{Writer: e.Writer, labels: labels{stretches: e.stretches[:0], granules: e.granules}}
	emitters.Put(e)
	return fn
}

// spDelta returns the distance from SP to the return address in the body.
func (e *emitter) spDelta() int64 {
	if e.framed {
		return e.frameSize + 8
	}
	return 0
}

func (e *emitter) local(off int32) operand       { return at(sp, e.frameSize+int64(off)) }
func (e *emitter) spillWord(v *ir.Value) operand { return e.local(e.Code.Frame.Spills[v.ID]) }

func (e *emitter) Prologue() {
	if e.Code.Func.Sig.ABI0 {
		e.restoreFixed()
	}
	frame := &e.Code.Frame
	barrier, context := emit.Needs(e.Code.Func)
	e.frameSize = frame.Locals + frame.OutArgs
	e.framed = e.frameSize > 0 || frame.Calls || barrier
	if frame.Calls || barrier || e.spDelta() >= abi.StackSmall {
		e.checkStack(context)
	}
	if !e.framed {
		return
	}
	e.pushBP()
	e.Set(abi.PCSP, 8)
	e.move(bp, sp)
	if e.frameSize > 0 {
		e.aluImm(aluSub, 8, direct(sp), e.frameSize)
	}
	e.Set(abi.PCSP, int32(e.spDelta()))
	e.clear(e.local(frame.Pinned.From), int64(frame.Pinned.To-frame.Pinned.From))
}

// checkStack grows the stack if the frame does not fit. The runtime also makes
// the check fail to ask the goroutine to yield.
func (e *emitter) checkStack(context bool) {
	entry, grow := e.Here(), e.NewLabel()
	// A preemption here could consume the request that failed the check, and
	// newstack would then double a stack that is not full.
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	lowest := sp
	if excess := e.spDelta() - abi.StackSmall; e.spDelta() > abi.StackBig {
		lowest = scratch
		e.move(scratch, sp)
		e.aluImm(aluSub, 8, direct(scratch), excess)
		e.jumpTo(ccB, grow)
	} else if excess > 0 {
		lowest = scratch
		e.inst(opLea, 8, scratch, at(sp, -excess))
	}
	e.alu(aluCmp, 8, lowest, at(gReg, abi.GStackGuard0))
	e.jumpTo(ccBE, grow)
	e.Set(abi.PCUnsafe, abi.SafePoint)

	e.Later(func() {
		eachArg := func(visit func(n size, r reg, m operand)) {
			for r, p := range e.RegisterArgs(intArgs, floatArgs) {
				visit(size(p.Width.Size(p.Type)), r, at(sp, 8+p.Offset))
			}
		}
		e.Bind(grow)
		e.At(e.EntryPos())
		e.Set(abi.PCSP, 0)
		e.Set(abi.PCUnsafe, abi.UnsafePoint)
		e.Set(abi.PCStackMap, regalloc.EntryMap)
		eachArg(func(n size, r reg, m operand) { e.store(n, m, r) })
		e.call(e.rt.Morestack(context))
		eachArg(e.load)
		e.jumpTo(always, entry)
		e.Set(abi.PCUnsafe, abi.SafePoint)
		e.Set(abi.PCSP, int32(e.spDelta()))
	})
}

func (e *emitter) epilogue() {
	if e.framed {
		if e.frameSize > 0 {
			e.aluImm(aluAdd, 8, direct(sp), e.frameSize)
		}
		e.Set(abi.PCSP, 8)
		e.popBP()
		e.Set(abi.PCSP, 0)
	}
	e.ret()
	e.Set(abi.PCSP, int32(e.spDelta()))
}

func (e *emitter) call(fn *ir.Symbol) {
	e.Refer(object.Call, fn, 0)
	e.callRelative()
}

func (e *emitter) address(r reg, sym *ir.Symbol, addend int64) {
	e.Refer(object.Address, sym, addend)
	e.inst(opLea, 8, r, at(rip, 0))
}

// withLiteral encodes an instruction whose memory operand is constant.
func (e *emitter) withLiteral(lit literal, encode func(operand)) {
	l, ok := e.literals[lit]
	if !ok {
		if l = e.NewLabel(); e.literals == nil {
			e.literals = make(map[literal]label)
		}
		e.literals[lit] = l
		e.Later(func() {
			data := binary.LittleEndian.AppendUint64(nil, uint64(lit.bits))
			if lit.wide {
				data = append(data, data...)
			}
			e.align(int32(len(data)))
			e.Bind(l)
			e.bytes(data...)
		})
	}
	m, done := e.nearby(l)
	encode(m)
	done()
}

func (e *emitter) AlignLoop()                  { e.align(loopAlign) }
func (e *emitter) Trap()                       { e.trap() }
func (e *emitter) Reload(dst reg, v *ir.Value) { e.load(8, dst, e.spillWord(v)) }

func (e *emitter) Move(dst, src reg) {
	e.move(dst, src)
	e.doneWith(src)
}

func (e *emitter) Spill(v *ir.Value, src reg) {
	e.store(8, e.spillWord(v), src)
	e.doneWith(src)
}

// doneWith follows a read of r, which may end a use of the zero register as scratch.
func (e *emitter) doneWith(r reg) {
	if r == zeroReg {
		e.restoreZero()
	}
}

func (e *emitter) restoreZero() { e.inst(opXorps, 4, zeroReg, direct(zeroReg)) }

// Make puts a floating value in r.
func (e *emitter) Make(r reg, v *ir.Value) {
	switch {
	case v.Op == ir.OpAddr:
		e.address(r, v.Sym, v.Aux)
	case v.Op != ir.OpConst:
		e.inst(opLea, 8, r, e.pointee(v, noReg))
	case isSSE(r) && v.Aux == 0:
		e.inst(opXorps, 4, r, direct(r))
	case isSSE(r):
		e.withLiteral(literal{bits: v.Aux}, func(m operand) { e.load(8, r, m) })
	case v.Aux == 0:
		e.alu(aluXor, 4, r, direct(r))
	case v.Type == ir.I32:
		e.movImm(r, int64(uint32(v.Aux)))
	default:
		e.movImm(r, v.Aux)
	}
}

func (e *emitter) TestBarrier(on label) {
	e.address(scratch, e.rt.WriteBarrier, 0)
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	e.aluImm(aluCmp, 4, at(scratch, 0), 0)
	e.jumpTo(ccNE, on)
}

func (e *emitter) RecordStores(stores []regalloc.Inst) {
	for i := range stores {
		e.load(8, scratch, e.effective(&stores[i]))
	}
	e.call(e.rt.BarrierHelper(len(stores)))
	for i := range stores {
		in, entry := &stores[i], at(r11, 16*int64(i))
		e.load(8, scratch, e.effective(in))
		e.store(8, entry, scratch)
		if in.Src[1] == noReg {
			e.storeImm(8, entry.plus(8), 0)
		} else {
			e.store(8, entry.plus(8), in.Src[1])
		}
	}
}

// panicIf jumps on c to code that calls fn, after whatever setUp encodes.
func (e *emitter) panicIf(c cc, v *ir.Value, fn *ir.Symbol, setUp func()) {
	e.jumpTo(c, e.Failure(v, func() {
		if setUp != nil {
			setUp()
		}
		e.call(fn)
	}))
}

func (e *emitter) Control(in *regalloc.Inst, next *ir.Block) {
	v, b := in.V, in.V.Block
	jump := func(c cc, to *ir.Block) {
		if c != always || to != next {
			e.jumpTo(c, emit.BlockLabel(to))
		}
	}
	switch v.Op {
	case ir.OpJump, ir.OpDefer:
		jump(always, e.Succ(b, 0))
	case ir.OpBranch:
		c, yes, no := e.compare(in), e.Succ(b, 0), e.Succ(b, 1)
		if v.Args[0].Type.IsFloat() && c == ccE {
			jump(ccP, no)
		} else if v.Args[0].Type.IsFloat() && c == ccNE {
			jump(ccP, yes)
		}
		taken, otherwise, negated := e.Orient(b, next)
		if negated {
			c = c.not()
		}
		jump(c, taken)
		jump(always, otherwise)
	case ir.OpSwitch:
		table := e.NewLabel()
		m, done := e.nearby(table)
		e.inst(opLea, 8, scratch, m)
		done()
		e.inst(opMovsxd, 8, r11, at(scratch, 0).indexed(in.Src[0], 2))
		e.alu(aluAdd, 8, r11, direct(scratch))
		e.jumpIndirect(direct(r11))
		e.Later(func() {
			e.align(4)
			e.Bind(table)
			for _, i := range b.Table {
				e.spans = append(e.spans, span{e.PC(), table, emit.BlockLabel(e.Succ(b, int(i)))})
				e.int32(0)
			}
		})
	case ir.OpReturn:
		e.epilogue()
	case ir.OpExit:
		e.trap()
	}
}
