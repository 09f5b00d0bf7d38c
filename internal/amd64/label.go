package amd64

import "encoding/binary"

// A label is a place in a function's text.
type label int32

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
	places    []int32
	stretches []stretch
	spans     []span
	growth    int32
	granules  []int32 // the first stretch from each granule on
}

const granule = 32 // bytes of unstretched text

func (e *emitter) newLabel() label {
	e.places = append(e.places, -1)
	return label(len(e.places) - 1)
}

func (e *emitter) bind(l label) { e.places[l] = e.PC() }

func (e *emitter) here() label {
	l := e.newLabel()
	e.bind(l)
	return l
}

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
	return at(rip, 0), func() { e.spans = append(e.spans, span{e.PC() - 4, e.here(), l}) }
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

func (l *labels) distance(s *stretch) int32 {
	return l.final(l.places[s.to]) - (s.at + s.growth + s.size)
}

// stretch returns the finished form of text. Jumps only ever grow, so it ends.
func (l *labels) stretch(text []byte) []byte {
	l.granules = make([]int32, len(text)/granule+1)
	for g, i := 0, 0; g < len(l.granules); g++ {
		for i < len(l.stretches) && int(l.stretches[i].at) < g*granule {
			i++
		}
		l.granules[g] = int32(i)
	}
	for changed := true; changed; {
		changed, l.growth = false, 0
		for i := range l.stretches {
			s := &l.stretches[i]
			if s.growth = l.growth; s.align != 0 {
				s.size = -(s.at + s.growth) & (s.align - 1)
			}
			l.growth += s.size - s.written()
		}
		for i := range l.stretches {
			if s := &l.stretches[i]; s.align == 0 && s.size == 2 && !fits8(int64(l.distance(s))) {
				if s.size, changed = 6, true; s.cond == always {
					s.size = 5
				}
			}
		}
	}
	out := make([]byte, 0, int32(len(text))+l.growth)
	enc, done := encoder{&out}, int32(0)
	for i := range l.stretches {
		s := &l.stretches[i]
		out, done = append(out, text[done:s.at]...), s.at+s.written()
		if s.align != 0 {
			enc.nops(s.size)
		} else {
			enc.jump(s.cond, s.size > 2, l.distance(s))
		}
	}
	out = append(out, text[done:]...)
	for _, s := range l.spans {
		binary.LittleEndian.PutUint32(out[l.final(s.at):], uint32(l.final(l.places[s.to])-l.final(l.places[s.from])))
	}
	return out
}
