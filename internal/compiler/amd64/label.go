package amd64

import (
	"encoding/binary"

	"github.com/graftgo/graft/internal/compiler/emit"
)

type label = emit.Label

// Jumps are written short, and padding as one byte. When the function is
// complete they get their true sizes, and everything else moves along.

// A stretch is a jump or padding.
type stretch struct {
	at     int32 // in the unstretched text
	size   int32
	growth int32 // of all stretches before this one
	to     label
	cond   cc
	align  int32 // nonzero for padding
}

func (s *stretch) written() int32 {
	if s.align != 0 {
		return 1
	}
	return 2
}

// A span is a 32-bit field that holds the distance between two labels.
type span struct {
	at       int32
	from, to label
}

// labels lays out the jumps of one function.
type labels struct {
	stretches []stretch
	spans     []span
	growth    int32
	granules  []int32 // the first stretch from each granule on
}

const granule = 32 // bytes of unstretched text

func (e *emitter) Jump(to label) { e.jumpTo(always, to) }

func (e *emitter) jumpTo(c cc, to label) {
	e.stretches = append(e.stretches, stretch{at: e.PC(), size: 2, to: to, cond: c})
	e.bytes(0, 0)
}

func (e *emitter) align(n int32) {
	e.stretches = append(e.stretches, stretch{at: e.PC(), align: n})
	e.bytes(0)
}

// nearby returns the operand of an instruction, which must have no immediate,
// for the data at l. The result must be called right after that instruction.
func (e *emitter) nearby(l label) (operand, func()) {
	return at(rip, 0), func() { e.spans = append(e.spans, span{e.PC() - 4, e.Here(), l}) }
}

// final maps an offset in the unstretched text to one in the finished text.
func (l *labels) final(off int32) int32 {
	// Few stretches start within one granule, so an index of the granules makes the search short.
	i := int(l.granules[off/granule])
	for i < len(l.stretches) && l.stretches[i].at < off {
		i++
	}
	if i == len(l.stretches) {
		return off + l.growth
	}
	return off + l.stretches[i].growth
}

func (e *emitter) distance(s *stretch) int32 {
	return e.final(e.Place(s.to)) - (s.at + s.growth + s.size)
}

// stretch returns the finished form of the text. Jumps only ever grow, so it ends.
func (e *emitter) stretch() []byte {
	text := e.Text
	e.granules = e.granules[:0]
	for g, i := 0, 0; g <= len(text)/granule; g++ {
		for i < len(e.stretches) && int(e.stretches[i].at) < g*granule {
			i++
		}
		e.granules = append(e.granules, int32(i))
	}
	for changed := true; changed; {
		changed, e.growth = false, 0
		for i := range e.stretches {
			s := &e.stretches[i]
			if s.growth = e.growth; s.align != 0 {
				s.size = -(s.at + s.growth) & (s.align - 1)
			}
			e.growth += s.size - s.written()
		}
		for i := range e.stretches {
			if s := &e.stretches[i]; s.align == 0 && s.size == 2 && !fits8(int64(e.distance(s))) {
				if s.size, changed = 6, true; s.cond == always {
					s.size = 5
				}
			}
		}
	}
	out := make([]byte, 0, int32(len(text))+e.growth)
	enc, done := encoder{&out}, int32(0)
	for i := range e.stretches {
		s := &e.stretches[i]
		out, done = append(out, text[done:s.at]...), s.at+s.written()
		if s.align != 0 {
			enc.nops(s.size)
		} else {
			enc.jump(s.cond, s.size > 2, e.distance(s))
		}
	}
	out = append(out, text[done:]...)
	for _, s := range e.spans {
		binary.LittleEndian.PutUint32(out[e.final(s.at):], uint32(e.final(e.Place(s.to))-e.final(e.Place(s.from))))
	}
	return out
}
