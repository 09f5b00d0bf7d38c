package amd64

import (
	"encoding/binary"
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

// An emitter writes one function. It is the emit.Encoder for amd64.
type emitter struct {
	emit.Writer
	encoder // appends to the Writer's Text
	relaxer
	cpu Features
	rt  *emit.Runtime

	hasFrame  bool
	frameSize int64 // from SP to BP
	literals  map[literal]label

	carryIsLive bool // a later value of this block may read the carry flag

	// tested is the latest And, Or or Xor of this block, whose code ends at testedAt.
	tested   *ir.Value
	testedAt int32
}

const (
	funcAlign = 32
	loopAlign = 32
)

var emitters = sync.Pool{New: func() any { return new(emitter) }}

// emitFunc encodes a function.
func (cpu Features) emitFunc(code *regalloc.Code, rt *emit.Runtime) *emit.Func {
	e := emitters.Get().(*emitter)
	e.cpu = cpu
	e.rt = rt
	e.buf = &e.Text

	e.Start(code)
	e.Nop = nop
	e.Walk(e)
	text := e.relax()
	fn := e.Finish(text, funcAlign, e.finalOffset)

	// Keep only the buffers for the next function.
	*e = emitter{
		Writer:  e.Writer,
		relaxer: relaxer{gaps: e.gaps[:0], firstGap: e.firstGap},
	}
	emitters.Put(e)
	return fn
}

func sizeOf(v *ir.Value) size { return size(v.Type.Size()) }

func (e *emitter) AlignLoop() { e.align(loopAlign) }
func (e *emitter) Trap()      { e.trap() }

func (e *emitter) Move(dst, src reg) {
	e.move(dst, src)
	e.releaseScratch(src)
}

// Spill stores no more than the value's size. The processor hands a store to a later load
// soonest if the two agree in size, and an instruction that reads the word reads that much.
func (e *emitter) Spill(v *ir.Value, src reg) {
	e.store(sizeOf(v), e.spillWord(v), src)
	e.releaseScratch(src)
}

func (e *emitter) Reload(dst reg, v *ir.Value) { e.load(sizeOf(v), dst, e.spillWord(v)) }

// releaseScratch follows a Move or a Spill from r. The allocator reads what it has put
// in a scratch register just once, so if r is X15, it can be zero again.
func (e *emitter) releaseScratch(r reg) {
	if r == floatScratch {
		e.restoreZeroReg()
	}
}

// restoreZeroReg ends a use of X15 as scratch.
func (e *emitter) restoreZeroReg() { e.zero(zeroReg) }

// zero clears a register of either class. For an integer register it changes the flags.
func (e *emitter) zero(r reg) {
	if isSSE(r) {
		e.inst(opXorps, 4, r, direct(r))
	} else {
		e.alu(aluXor, 4, r, direct(r))
	}
}

// Remat puts a constant or a fixed address in r.
func (e *emitter) Remat(r reg, v *ir.Value) {
	switch {
	case v.Op == ir.OpAddr:
		e.loadAddress(r, v.Sym, v.Aux)
	case emit.IsFixedBase(v):
		e.inst(opLea, 8, r, e.memoryAt(v, noReg))
	case v.Aux == 0 && (isSSE(r) || !e.carryIsLive):
		e.zero(r)
	case isSSE(r):
		e.withLiteral(literal{bits: v.Aux}, func(m operand) { e.load(8, r, m) })
	case v.Type == ir.I32:
		// Aux is sign-extended, but the upper half does not matter, and zeros there are shorter.
		e.movImm(r, int64(uint32(v.Aux)))
	default:
		e.movImm(r, v.Aux)
	}
}

// loadAddress encodes r = the address of sym, plus addend. The linker completes it with patch.
func (e *emitter) loadAddress(r reg, sym *ir.Symbol, addend int64) {
	e.AddReloc(object.Address, sym, addend)
	e.inst(opLea, 8, r, at(rip, 0))
}

// A literal is constant data that follows the code. SSE instructions have no immediates,
// so they read their constants from there.
type literal struct {
	bits int64
	wide bool // 16 bytes, aligned, with the bits in both halves
}

// withLiteral has encode write one instruction, which gets lit as its memory operand.
func (e *emitter) withLiteral(lit literal, encode func(operand)) {
	l := e.literalLabel(lit)
	encode(at(rip, 0))
	e.aimAt(l)
}

// literalLabel returns the place of lit. A function has one copy of each.
func (e *emitter) literalLabel(lit literal) label {
	if l, ok := e.literals[lit]; ok {
		return l
	}
	if e.literals == nil {
		e.literals = make(map[literal]label)
	}
	l := e.NewLabel()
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
	return l
}
