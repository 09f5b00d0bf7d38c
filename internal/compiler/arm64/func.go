package arm64

import (
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

type emitter struct {
	emit.Writer
	encoder
	cpu Features
	rt  *emit.Runtime

	frameSize int64 // see frame.go
	huge      bool  // only a B is sure to reach across the function
	uses      []use
	literals  map[int64]label
}

const (
	funcAlign = 16
	loopAlign = 16
)

var emitters = sync.Pool{New: func() any { return new(emitter) }}

// emitFunc starts again if the function turns out to be huge, which few are.
func emitFunc(cpu Features, code *regalloc.Code, rt *emit.Runtime) *emit.Func {
	e := emitters.Get().(*emitter)
	if e.function(cpu, code, rt); e.PC() >= nearReach {
		e = &emitter{huge: true}
		e.function(cpu, code, rt)
	}
	e.resolve()
	fn := e.Finish(slices.Clone(e.Text), funcAlign, nil)
	*e = emitter{Writer: e.Writer, uses: e.uses[:0]}
	emitters.Put(e)
	return fn
}

func (e *emitter) function(cpu Features, code *regalloc.Code, rt *emit.Runtime) {
	e.Start(code)
	e.cpu, e.rt, e.buf, e.Nop = cpu, rt, &e.Text, nop
	e.Walk(e)
}

func (e *emitter) align(n int32) {
	for e.PC()%n != 0 {
		e.Text = append(e.Text, nop...)
	}
}

func (e *emitter) call(fn *ir.Symbol) {
	e.Refer(object.Call, fn, 0)
	e.word(uint32(opBl))
}

func (e *emitter) address(r reg, sym *ir.Symbol, addend int64) {
	e.Refer(object.Address, sym, addend)
	e.word(opAdrp | orZero(r))
	e.addImm(opAdd, 8, r, r, 0)
}

func (e *emitter) AlignLoop()                  { e.align(loopAlign) }
func (e *emitter) Trap()                       { e.trap() }
func (e *emitter) Move(dst, src reg)           { e.move(dst, src) }
func (e *emitter) Spill(v *ir.Value, src reg)  { e.store(8, src, e.spillWord(v)) }
func (e *emitter) Reload(dst reg, v *ir.Value) { e.load(8, dst, e.spillWord(v)) }

// Make puts a floating value in r.
func (e *emitter) Make(r reg, v *ir.Value) {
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
		if l = e.NewLabel(); e.literals == nil {
			e.literals = make(map[int64]label)
		}
		e.literals[bits] = l
		e.Later(func() {
			e.align(8)
			e.Bind(l)
			e.word(uint32(bits))
			e.word(uint32(bits >> 32))
		})
	}
	return l
}

func (e *emitter) TestBarrier(on label) {
	e.address(scratch, e.rt.WriteBarrier, 0)
	e.Set(abi.PCUnsafe, abi.UnsafePoint)
	e.load(4, scratch, at(scratch, 0))
	e.jumpTo(whenZero(4, scratch).not(), on)
}

func (e *emitter) RecordStores(stores []inst) {
	for i := range stores {
		e.load(8, scratch, e.effective(&stores[i]))
	}
	e.call(e.rt.BarrierHelper(len(stores)))
	for i := range stores {
		e.load(8, scratch, e.effective(&stores[i]))
		e.pair(store, scratch, stores[i].Src[1], r25, 16*int64(i))
	}
}

// panicIf takes j to code that calls fn, after whatever setUp encodes.
func (e *emitter) panicIf(j relative, v *ir.Value, fn *ir.Symbol, setUp func()) {
	e.jumpTo(j, e.Failure(v, func() {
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
		e.Set(abi.PCSP, 0)
	}))
}

func (e *emitter) Control(in *inst, next *ir.Block) {
	v, b := in.V, in.V.Block
	jump := func(to *ir.Block) {
		if to != next {
			e.jumpTo(always, emit.BlockLabel(to))
		}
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
		e.jumpTo(j, emit.BlockLabel(taken))
		jump(otherwise)
	case ir.OpSwitch:
		table := e.NewLabel()
		e.refer(addressOf(scratch), table)
		e.access(loadSigned64, 4, temp, at(scratch, 0).indexed(in.Src[0], 2))
		e.alu(opAdd, 8, scratch, scratch, temp)
		e.jumpIndirect(scratch)
		e.Bind(table)
		for _, i := range b.Table {
			e.uses = append(e.uses, use{at: e.PC(), to: emit.BlockLabel(e.Succ(b, int(i))), table: e.Place(table)})
			e.word(0)
		}
	case ir.OpReturn:
		e.epilogue()
	case ir.OpExit:
		e.trap()
	}
}
