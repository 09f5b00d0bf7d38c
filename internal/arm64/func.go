package arm64

import (
	"github.com/graftgo/graft/internal/emit"
	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/ir"
	"github.com/graftgo/graft/internal/link"
	"github.com/graftgo/graft/internal/regalloc"
)

type emitter struct {
	emit.Writer
	encoder
	cpu Features
	rt  *emit.Runtime

	frameSize int64 // see frame.go
	huge      bool  // only a B is sure to reach across the function
	places    []int32
	uses      []use
	literals  map[int64]label
}

const (
	funcAlign = 16
	loopAlign = 16
)

// emitFunc starts again if the function turns out to be huge, which few are.
func emitFunc(cpu Features, code *regalloc.Code, rt *emit.Runtime) *link.Func {
	e := &emitter{cpu: cpu, rt: rt}
	if e.function(code); e.PC() >= nearReach {
		e = &emitter{cpu: cpu, rt: rt, huge: true}
		e.function(code)
	}
	e.resolve()
	return e.Finish(e.Text, funcAlign, nil)
}

func (e *emitter) function(code *regalloc.Code) {
	e.Start(code)
	e.buf, e.Nop = &e.Text, nop
	e.places = make([]int32, len(code.Blocks), 2*len(code.Blocks)+8) // a block's label is its ID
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
		e.control(&bc.Control, next)
	}
	e.WriteLater()
	e.MarkInlinedCalls(e.trap)
}

func (e *emitter) align(n int32) {
	for e.PC()%n != 0 {
		e.Text = append(e.Text, nop...)
	}
}

func (e *emitter) call(fn *ir.Symbol) {
	e.Refer(link.Call, fn, 0)
	e.word(uint32(opBl))
}

func (e *emitter) address(r reg, sym *ir.Symbol, addend int64) {
	e.Refer(link.Address, sym, addend)
	e.word(opAdrp | orZero(r))
	e.addImm(opAdd, 8, r, r, 0)
}

func (e *emitter) insts(insts []inst) {
	for i := 0; i < len(insts); i++ {
		in := &insts[i]
		switch in.Kind {
		case regalloc.Move:
			e.move(in.Dst, in.Src[0])
		case regalloc.Spill:
			e.store(8, in.Src[0], e.spillWord(in.V))
		case regalloc.Reload:
			e.load(8, in.Dst, e.spillWord(in.V))
		case regalloc.CopySpill:
			e.load(8, in.Dst, e.spillWord(in.From))
			e.store(8, in.Dst, e.spillWord(in.V))
		case regalloc.Make:
			e.make(in.Dst, in.V)
		case regalloc.Exec:
			if e.At(in.V.Pos); in.V.Flags&ir.Barrier != 0 {
				i += e.barrierStores(insts[i:]) - 1
			} else {
				e.exec(in)
			}
		}
	}
}

// make puts a floating value in r.
func (e *emitter) make(r reg, v *ir.Value) {
	switch {
	case v.Op == ir.OpAddr:
		e.address(r, v.Sym, v.Aux)
	case v.Op != ir.OpConst:
		e.compute(r, e.pointee(v, zr))
	case isFloat(r):
		e.makeFloat(r, v)
	default:
		e.movImm(sizeOf(v), r, v.Aux)
	}
}

func (e *emitter) makeFloat(r reg, v *ir.Value) {
	n := sizeOf(v)
	switch _, small := smallFloat(v.Float()); {
	case v.Aux == 0:
		e.zeroVector(r)
	case small:
		e.fmovImm(n, r, v.Float())
	case e.huge:
		e.movImm(n, temp, v.Aux)
		e.cross(opFmovTo, n, n, r, temp)
	default:
		e.refer(literalOf(r), e.literal(v.Aux))
	}
}

// literal returns the place of a constant that follows the code.
func (e *emitter) literal(bits int64) label {
	l, ok := e.literals[bits]
	if !ok {
		if l = e.newLabel(); e.literals == nil {
			e.literals = make(map[int64]label)
		}
		e.literals[bits] = l
		e.Later(func() {
			e.align(8)
			e.bind(l)
			e.word(uint32(bits))
			e.word(uint32(bits >> 32))
		})
	}
	return l
}

// barrierStores encodes the stores at the head of insts that share a test of the
// barrier flag, and returns their number. From the test to the last store the
// collector's phase must not change, nor the P whose buffer is in use.
func (e *emitter) barrierStores(insts []inst) int {
	run, barriers := emit.BarrierRun(insts)
	slow := e.newLabel()
	e.address(scratch, e.rt.WriteBarrier, 0)
	e.Set(goabi.PCUnsafe, goabi.UnsafePoint)
	e.load(4, scratch, at(scratch, 0))
	e.jumpTo(whenZero(4, scratch).not(), slow)
	back := e.here()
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
			e.load(8, scratch, e.effective(&barriers[i]))
			e.pair(store, scratch, barriers[i].Src[1], r25, 16*int64(i))
		}
		e.jumpTo(always, back)
		e.Set(goabi.PCUnsafe, goabi.SafePoint)
	})
	return len(run)
}

// panicIf takes j to code that calls fn, after whatever setUp encodes.
func (e *emitter) panicIf(j relative, v *ir.Value, fn *ir.Symbol, setUp func()) {
	fail := e.newLabel()
	e.jumpTo(j, fail)
	e.Later(func() {
		e.bind(fail)
		e.At(v.Pos)
		e.Set(goabi.PCStackMap, regalloc.PinnedMap)
		if setUp != nil {
			setUp()
		}
		if e.frameSize > 0 {
			e.call(fn)
			return
		}
		// The call overwrites the only copy of the return address. The unwinder
		// looks up the size of this frame at the instruction after the call.
		e.openFrame(minFrame)
		e.call(fn)
		e.trap()
		e.Set(goabi.PCSP, 0)
	})
}

func (e *emitter) control(in *inst, next *ir.Block) {
	v, b := in.V, in.V.Block
	jump := func(to *ir.Block) {
		if to != next {
			e.jumpTo(always, label(to.ID))
		}
	}
	if v.Op != ir.OpJump {
		e.At(v.Pos)
	}
	switch v.Op {
	case ir.OpJump, ir.OpDefer:
		jump(e.Succ(b, 0))
	case ir.OpBranch:
		j := e.test(in)
		taken, otherwise, negated := e.Orient(b, next)
		if negated {
			j = j.not()
		}
		e.jumpTo(j, label(taken.ID))
		jump(otherwise)
	case ir.OpSwitch:
		table := e.newLabel()
		e.refer(addressOf(scratch), table)
		e.access(loadSigned64, 4, temp, at(scratch, 0).indexed(in.Src[0], 2))
		e.alu(opAdd, 8, scratch, scratch, temp)
		e.jumpIndirect(scratch)
		e.bind(table)
		for _, i := range b.Table {
			e.uses = append(e.uses, use{at: e.PC(), to: label(e.Succ(b, int(i)).ID), table: e.places[table]})
			e.word(0)
		}
	case ir.OpReturn:
		e.epilogue()
	case ir.OpExit:
		e.trap()
	}
}
