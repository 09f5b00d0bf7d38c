package amd64

import (
	"sync"

	"encoding/binary"

	"github.com/graftgo/graft/internal/emit"
	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/ir"
	"github.com/graftgo/graft/internal/link"
	"github.com/graftgo/graft/internal/regalloc"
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

func emitFunc(cpu Features, code *regalloc.Code, rt *emit.Runtime) *link.Func {
	e := emitters.Get().(*emitter)
	e.cpu, e.rt = cpu, rt
	e.Start(code)
	e.buf, e.Nop = &e.Text, "\x90"
	e.places = append(e.places, make([]int32, len(code.Blocks))...) // a block's label is its ID
	e.prologue()
	for b, next := range e.Blocks {
		bc := &code.Blocks[b.ID]
		if bc.Align {
			e.align(loopAlign)
		}
		e.bind(label(b.ID))
		e.EnterBlock(b)
		e.insts(bc.Insts)
		e.insts(bc.Edge)
		e.control(bc.Control, next)
	}
	e.WriteLater()
	e.MarkInlinedCalls(e.trap)
	fn := e.Finish(e.stretch(e.Text), funcAlign, e.final)
	*e = emitter{Writer: e.Writer, labels: labels{places: e.places[:0], stretches: e.stretches[:0]}}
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

func (e *emitter) prologue() {
	frame := &e.Code.Frame
	barrier, context := emit.Needs(e.Code.Func)
	e.frameSize = frame.Locals + frame.OutArgs
	e.framed = e.frameSize > 0 || frame.Calls || barrier
	if frame.Calls || barrier || e.spDelta() >= goabi.StackSmall {
		e.checkStack(context)
	}
	if !e.framed {
		return
	}
	e.pushBP()
	e.Set(goabi.PCSP, 8)
	e.move(bp, sp)
	if e.frameSize > 0 {
		e.aluImm(aluSub, 8, direct(sp), e.frameSize)
	}
	e.Set(goabi.PCSP, int32(e.spDelta()))
	e.clear(e.local(frame.Pinned.From), int64(frame.Pinned.To-frame.Pinned.From))
}

// checkStack grows the stack if the frame does not fit. The runtime also makes
// the check fail to ask the goroutine to yield.
func (e *emitter) checkStack(context bool) {
	entry, grow := e.here(), e.newLabel()
	// A preemption here could consume the request that failed the check, and
	// newstack would then double a stack that is not full.
	e.Set(goabi.PCUnsafe, goabi.UnsafePoint)
	lowest := sp
	if excess := e.spDelta() - goabi.StackSmall; e.spDelta() > goabi.StackBig {
		lowest = scratch
		e.move(scratch, sp)
		e.aluImm(aluSub, 8, direct(scratch), excess)
		e.jumpTo(ccB, grow)
	} else if excess > 0 {
		lowest = scratch
		e.inst(opLea, 8, scratch, at(sp, -excess))
	}
	e.alu(aluCmp, 8, lowest, at(gReg, goabi.GStackGuard0))
	e.jumpTo(ccBE, grow)
	e.Set(goabi.PCUnsafe, goabi.SafePoint)

	e.Later(func() {
		eachArg := func(visit func(n size, r reg, m operand)) {
			for r, p := range e.RegisterArgs(intArgs, floatArgs) {
				visit(size(p.Width.Size(p.Type)), r, at(sp, 8+p.Offset))
			}
		}
		e.bind(grow)
		e.At(e.EntryPos())
		e.Set(goabi.PCSP, 0)
		e.Set(goabi.PCUnsafe, goabi.UnsafePoint)
		e.Set(goabi.PCStackMap, regalloc.EntryMap)
		eachArg(func(n size, r reg, m operand) { e.store(n, m, r) })
		e.call(e.rt.Morestack(context))
		eachArg(e.load)
		e.jumpTo(always, entry)
		e.Set(goabi.PCUnsafe, goabi.SafePoint)
		e.Set(goabi.PCSP, int32(e.spDelta()))
	})
}

func (e *emitter) epilogue() {
	if e.framed {
		if e.frameSize > 0 {
			e.aluImm(aluAdd, 8, direct(sp), e.frameSize)
		}
		e.Set(goabi.PCSP, 8)
		e.popBP()
		e.Set(goabi.PCSP, 0)
	}
	e.ret()
	e.Set(goabi.PCSP, int32(e.spDelta()))
}

func (e *emitter) call(fn *ir.Symbol) {
	e.Refer(link.Call, fn, 0)
	e.callRelative()
}

func (e *emitter) address(r reg, sym *ir.Symbol, addend int64) {
	e.Refer(link.Address, sym, addend)
	e.inst(opLea, 8, r, at(rip, 0))
}

// withLiteral encodes an instruction whose memory operand is constant.
func (e *emitter) withLiteral(lit literal, encode func(operand)) {
	l, ok := e.literals[lit]
	if !ok {
		if l = e.newLabel(); e.literals == nil {
			e.literals = make(map[literal]label)
		}
		e.literals[lit] = l
		e.Later(func() {
			data := binary.LittleEndian.AppendUint64(nil, uint64(lit.bits))
			if lit.wide {
				data = append(data, data...)
			}
			e.align(int32(len(data)))
			e.bind(l)
			e.bytes(data...)
		})
	}
	m, done := e.nearby(l)
	encode(m)
	done()
}

func (e *emitter) insts(insts []regalloc.Inst) {
	for i := 0; i < len(insts); i++ {
		in := &insts[i]
		switch in.Kind {
		case regalloc.Move:
			e.move(in.Dst, in.Src[0])
		case regalloc.Spill:
			e.store(8, e.spillWord(in.V), in.Src[0])
		case regalloc.Reload:
			e.load(8, in.Dst, e.spillWord(in.V))
		case regalloc.CopySpill:
			e.load(8, in.Dst, e.spillWord(in.From))
			e.store(8, e.spillWord(in.V), in.Dst)
		case regalloc.Make:
			e.make(in.Dst, in.V)
		case regalloc.Exec:
			if e.At(in.V.Pos); in.V.Flags&ir.Barrier != 0 {
				i += e.barrierStores(insts[i:]) - 1
			} else {
				e.exec(in)
			}
		}
		if in.Kind == regalloc.CopySpill && in.Dst == zeroReg || in.Kind <= regalloc.Spill && in.Src[0] == zeroReg {
			e.restoreZero()
		}
	}
}

// restoreZero ends a use of the zero register as scratch.
func (e *emitter) restoreZero() { e.inst(opXorps, 4, zeroReg, direct(zeroReg)) }

// make puts a floating value in r.
func (e *emitter) make(r reg, v *ir.Value) {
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

// barrierStores encodes the stores at the head of insts that share a test of the
// barrier flag, and returns their number. From the test to the last store the
// collector's phase must not change, nor the P whose buffer is in use.
func (e *emitter) barrierStores(insts []regalloc.Inst) int {
	run, barriers := emit.BarrierRun(insts)
	slow, back := e.newLabel(), e.newLabel()
	e.address(scratch, e.rt.WriteBarrier, 0)
	e.Set(goabi.PCUnsafe, goabi.UnsafePoint)
	e.aluImm(aluCmp, 4, at(scratch, 0), 0)
	e.jumpTo(ccNE, slow)
	e.bind(back)
	for i := range run {
		e.exec(&run[i])
	}
	e.Set(goabi.PCUnsafe, goabi.SafePoint)

	e.Later(func() {
		e.bind(slow)
		e.At(run[0].V.Pos)
		e.Set(goabi.PCUnsafe, goabi.UnsafePoint)
		// An address that faults must do so before the buffer has unfilled entries.
		for i := range barriers {
			e.load(8, scratch, e.effective(&barriers[i]))
		}
		e.call(e.rt.BarrierHelper(len(barriers)))
		for i := range barriers {
			in, entry := &barriers[i], at(r11, 16*int64(i))
			e.load(8, scratch, e.effective(in))
			e.store(8, entry, scratch)
			if in.Src[1] == noReg {
				e.storeImm(8, entry.plus(8), 0)
			} else {
				e.store(8, entry.plus(8), in.Src[1])
			}
		}
		e.jumpTo(always, back)
		e.Set(goabi.PCUnsafe, goabi.SafePoint)
	})
	return len(run)
}

// panicIf jumps on c to code that calls fn, after whatever setUp encodes.
func (e *emitter) panicIf(c cc, v *ir.Value, fn *ir.Symbol, setUp func()) {
	fail := e.newLabel()
	e.jumpTo(c, fail)
	e.Later(func() {
		e.bind(fail)
		e.At(v.Pos)
		e.Set(goabi.PCStackMap, regalloc.PinnedMap)
		if setUp != nil {
			setUp()
		}
		e.call(fn)
	})
}

func (e *emitter) control(in regalloc.Inst, next *ir.Block) {
	v, b := in.V, in.V.Block
	jump := func(c cc, to *ir.Block) {
		if c != always || to != next {
			e.jumpTo(c, label(to.ID))
		}
	}
	if v.Op != ir.OpJump {
		e.At(v.Pos)
	}
	switch v.Op {
	case ir.OpJump, ir.OpDefer:
		jump(always, e.Succ(b, 0))
	case ir.OpBranch:
		c, yes, no := e.compare(&in), e.Succ(b, 0), e.Succ(b, 1)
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
		table := e.newLabel()
		m, done := e.nearby(table)
		e.inst(opLea, 8, scratch, m)
		done()
		e.inst(opMovsxd, 8, r11, at(scratch, 0).indexed(in.Src[0], 2))
		e.alu(aluAdd, 8, r11, direct(scratch))
		e.jumpIndirect(direct(r11))
		e.Later(func() {
			e.align(4)
			e.bind(table)
			for _, i := range b.Table {
				e.spans = append(e.spans, span{e.PC(), table, label(e.Succ(b, int(i)).ID)})
				e.int32(0)
			}
		})
	case ir.OpReturn:
		e.epilogue()
	case ir.OpExit:
		e.trap()
	}
}
