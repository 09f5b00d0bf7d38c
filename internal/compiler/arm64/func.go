package arm64

import (
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
)

type (
	inst  = regalloc.Inst
	label = emit.Label
)

// An emitter writes one function. It is the emit.Encoder for arm64.
type emitter struct {
	emit.Writer
	encoder // appends to the Writer's Text
	cpu     Features
	rt      *emit.Runtime

	frameSize int64 // how far the prologue moves SP; zero if there is no frame
	huge      bool  // the text exceeds nearReach, so only a B is sure to reach across it
	fixups    []fixup
	literals  map[int64]label
}

const (
	funcAlign = 16
	loopAlign = 16
)

var emitters = sync.Pool{New: func() any { return new(emitter) }}

// emitFunc encodes a function.
func (cpu Features) emitFunc(code *regalloc.Code, rt *emit.Runtime) *emit.Func {
	e := emitters.Get().(*emitter)
	e.write(cpu, code, rt)
	if e.PC() >= nearReach {
		// Few functions are this large, so it is simplest to find out by trying.
		e = &emitter{huge: true}
		e.write(cpu, code, rt)
	}
	e.applyFixups()
	fn := e.Finish(slices.Clone(e.Text), funcAlign, nil)

	// Keep only the buffers for the next function.
	*e = emitter{Writer: e.Writer, fixups: e.fixups[:0]}
	emitters.Put(e)
	return fn
}

// write writes the text of a function, but for the words that refer to labels.
func (e *emitter) write(cpu Features, code *regalloc.Code, rt *emit.Runtime) {
	e.cpu = cpu
	e.rt = rt
	e.buf = &e.Text

	e.Start(code)
	e.Nop = nop
	e.Walk(e)
}

func sizeOf(v *ir.Value) size { return size(v.Type.Size()) }

// align pads the text to a multiple of n.
func (e *emitter) align(n int32) {
	for e.PC()%n != 0 {
		e.Text = append(e.Text, nop...)
	}
}

func (e *emitter) AlignLoop()                  { e.align(loopAlign) }
func (e *emitter) Trap()                       { e.trap() }
func (e *emitter) Move(dst, src reg)           { e.move(dst, src) }
func (e *emitter) Spill(v *ir.Value, src reg)  { e.store(8, src, e.spillWord(v)) }
func (e *emitter) Reload(dst reg, v *ir.Value) { e.load(8, dst, e.spillWord(v)) }

// Remat puts a constant or a fixed address in r.
func (e *emitter) Remat(r reg, v *ir.Value) {
	switch {
	case v.Op == ir.OpAddr:
		e.loadAddress(r, v.Sym, v.Aux)
	case emit.IsFixedBase(v):
		e.lea(r, e.memoryAt(v, zr))
	case isFloat(r):
		e.loadFloatConst(r, v)
	default:
		e.movImm(sizeOf(v), r, v.Aux)
	}
}

// loadAddress encodes r = the address of sym, plus addend. The linker completes it with patch.
func (e *emitter) loadAddress(r reg, sym *ir.Symbol, addend int64) {
	e.AddReloc(object.Address, sym, addend)
	e.word(opAdrp | orZero(r))
	e.addImm(opAdd, 8, r, r, 0)
}

// loadFloatConst puts the floating-point constant v in r.
func (e *emitter) loadFloatConst(r reg, v *ir.Value) {
	n := sizeOf(v)
	_, isSmall := smallFloat(v.Float())
	switch {
	case v.Aux == 0:
		e.zeroVector(r)
	case isSmall:
		e.fmovImm(n, r, v.Float())
	case e.huge:
		// A literal might be out of reach, so the bits are built in an integer register.
		e.movImm(n, temp, v.Aux)
		e.cross(opFmovTo, n, n, r, temp)
	default:
		e.referTo(loadLiteral(r), e.literalLabel(v.Aux))
	}
}

// literalLabel returns the place of a constant that follows the code. A function has
// one copy of each.
func (e *emitter) literalLabel(bits int64) label {
	if l, ok := e.literals[bits]; ok {
		return l
	}
	if e.literals == nil {
		e.literals = make(map[int64]label)
	}
	l := e.NewLabel()
	e.literals[bits] = l
	e.Later(func() {
		e.align(8)
		e.Bind(l)
		e.word(uint32(bits))
		e.word(uint32(bits >> 32))
	})
	return l
}
