package amd64

import "encoding/binary"

// This file does branch relaxation: it gives each jump the shortest form that reaches.
//
// A jump takes 2 bytes if its target is near, and otherwise 5 or 6. That depends on the
// sizes of the jumps in between, and so does the padding before a loop. So the emitter
// first writes a draft, with a gap for each jump and each padding. When the function is
// complete, relax finds their true sizes and copies the draft into the final text:
//
//	draft                     final
//	  0  CMPQ AX, BX            0  CMPQ AX, BX
//	  3  (gap of 2 bytes)       3  JEQ  done        6 bytes: the text grows by 4
//	  5  ...                    9  ...
//	300  done:                304  done:
//
// Labels, relocations and the runtime's tables all have offsets in the draft, which
// finalOffset translates.

// The sizes of jumps.
const (
	shortJumpSize    = 2
	longJumpSize     = 5
	longCondJumpSize = 6
)

// A gap stands for a jump or for padding in the draft.
type gap struct {
	at    int32 // in the draft
	size  int32 // in the final text, as far as it is known
	shift int32 // how much the gaps before this one have grown in all

	to    label // of a jump
	cond  cc
	align int32 // of padding; zero for a jump
}

func (g *gap) isPadding() bool { return g.align != 0 }

// draftSize returns the size of g in the draft. Padding takes a byte there, so that a
// label before it and a label after it have different offsets.
func (g *gap) draftSize() int32 {
	if g.isPadding() {
		return 1
	}
	return shortJumpSize
}

// A fixup is a 32-bit field that is to hold the distance between two labels.
type fixup struct {
	at       int32 // in the draft
	from, to label
}

// A relaxer has what is still open in the draft of one function.
type relaxer struct {
	gaps   []gap // in order
	fixups []fixup
	growth int32 // of all gaps

	// firstGap has, for each bucket of the draft, the index of the first gap from there
	// on. Few gaps start within one bucket, so this makes the search for an offset short.
	firstGap []int32
}

const bucketSize = 32 // bytes of the draft

func (e *emitter) Jump(to label) { e.jumpTo(always, to) }

// jumpTo jumps to a label if c holds.
func (e *emitter) jumpTo(c cc, to label) {
	e.gaps = append(e.gaps, gap{at: e.PC(), size: shortJumpSize, to: to, cond: c})
	e.bytes(0, 0)
}

// align pads the final text to a multiple of n, which is a power of two.
func (e *emitter) align(n int32) {
	e.gaps = append(e.gaps, gap{at: e.PC(), align: n})
	e.bytes(0)
}

// aimAt makes the last instruction refer to the data at l. That instruction must have
// the operand at(rip, 0) and no immediate, so that it ends in the displacement.
func (e *emitter) aimAt(l label) {
	e.fixups = append(e.fixups, fixup{at: e.PC() - 4, from: e.Here(), to: l})
}

// labelDistance writes 32 bits of data: the distance between two labels.
func (e *emitter) labelDistance(from, to label) {
	e.fixups = append(e.fixups, fixup{at: e.PC(), from: from, to: to})
	e.int32(0)
}

// relax returns the final text.
func (e *emitter) relax() []byte {
	e.indexGaps(len(e.Text))

	// All jumps start short. One that grows can put others out of reach, so this
	// repeats. No jump ever shrinks again, so it ends.
	e.placeGaps()
	for e.growJumps() {
		e.placeGaps()
	}

	text := e.fillGaps()
	for _, f := range e.fixups {
		distance := e.finalLabel(f.to) - e.finalLabel(f.from)
		binary.LittleEndian.PutUint32(text[e.finalOffset(f.at):], uint32(distance))
	}
	return text
}

// indexGaps fills in firstGap, for a draft of the given size.
func (r *relaxer) indexGaps(draftSize int) {
	r.firstGap = r.firstGap[:0]
	i := 0
	for start := 0; start <= draftSize; start += bucketSize {
		for i < len(r.gaps) && int(r.gaps[i].at) < start {
			i++
		}
		r.firstGap = append(r.firstGap, int32(i))
	}
}

// placeGaps works out the shifts and the padding from the present sizes of the jumps.
func (r *relaxer) placeGaps() {
	r.growth = 0
	for i := range r.gaps {
		g := &r.gaps[i]
		g.shift = r.growth
		if g.isPadding() {
			start := g.at + g.shift
			g.size = -start & (g.align - 1)
		}
		r.growth += g.size - g.draftSize()
	}
}

// growJumps makes long each short jump that does not reach, and reports whether there was one.
func (e *emitter) growJumps() (grown bool) {
	for i := range e.gaps {
		g := &e.gaps[i]
		if g.isPadding() || g.size != shortJumpSize || fits8(int64(e.jumpDistance(g))) {
			continue
		}
		if g.cond == always {
			g.size = longJumpSize
		} else {
			g.size = longCondJumpSize
		}
		grown = true
	}
	return grown
}

// fillGaps returns a copy of the draft with the jumps and the padding in place.
func (e *emitter) fillGaps() []byte {
	draft := e.Text
	text := make([]byte, 0, int32(len(draft))+e.growth)
	out := encoder{&text}
	copied := int32(0)
	for i := range e.gaps {
		g := &e.gaps[i]
		text = append(text, draft[copied:g.at]...)
		copied = g.at + g.draftSize()
		if g.isPadding() {
			out.nops(g.size)
		} else {
			out.jump(g.cond, g.size > shortJumpSize, e.jumpDistance(g))
		}
	}
	return append(text, draft[copied:]...)
}

// finalOffset maps an offset in the draft to one in the final text.
func (r *relaxer) finalOffset(offset int32) int32 {
	// The offset moves as far as the next gap does.
	i := int(r.firstGap[offset/bucketSize])
	for i < len(r.gaps) && r.gaps[i].at < offset {
		i++
	}
	if i == len(r.gaps) {
		return offset + r.growth
	}
	return offset + r.gaps[i].shift
}

// finalLabel returns the offset of l in the final text.
func (e *emitter) finalLabel(l label) int32 { return e.finalOffset(e.Offset(l)) }

// jumpDistance returns the distance from the end of the jump g to its target.
func (e *emitter) jumpDistance(g *gap) int32 {
	end := g.at + g.shift + g.size
	return e.finalLabel(g.to) - end
}
