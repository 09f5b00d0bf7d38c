package arm64

import (
	"encoding/binary"

	"github.com/graftgo/graft/internal/compiler/emit"
)

type label = emit.Label

// A relative is an instruction that refers to a place by its distance, which is not yet filled in.
type relative uint32

const (
	always relative = 0x14000000 // B
	opBl   relative = 0x94000000
)

// nearReach is the reach of every relative other than B and BL.
const nearReach = 1 << 20

func when(c cc) relative                 { return 0x54000000 | relative(c) }
func whenZero(n size, r reg) relative    { return relative(0x34000000 | n.wide() | orZero(r)) }
func addressOf(dst reg) relative         { return relative(0x10000000 | orZero(dst)) }
func (j relative) isUnconditional() bool { return j == always || j == opBl }

// literalOf loads 8 bytes into a register of either class.
func literalOf(dst reg) relative {
	if isFloat(dst) {
		return relative(0x5c000000 | orZero(dst))
	}
	return relative(0x58000000 | orZero(dst))
}

// not returns the conditional jump that is taken when j is not.
func (j relative) not() relative {
	if j&^15 == when(0) {
		return j ^ 1
	}
	return j ^ 1<<24
}

// to completes j, for a place that is distance bytes from its start.
func (j relative) to(distance int64) uint32 {
	if j.isUnconditional() {
		return uint32(j) | signed(distance, 4, 26)
	}
	return uint32(j) | signed(distance, 4, 19)<<5
}

// A use is a word that depends on where a label is.
type use struct {
	at    int32
	to    label
	inst  relative // or zero, for an entry of a jump table
	table int32    // what such an entry counts from
}

func (e *emitter) Jump(to label) { e.jumpTo(always, to) }

func (e *emitter) refer(inst relative, to label) {
	e.uses = append(e.uses, use{at: e.PC(), to: to, inst: inst})
	e.word(0)
}

// jumpTo encodes j. In a huge function, a conditional jump only skips a B.
func (e *emitter) jumpTo(j relative, to label) {
	if e.huge && j != always {
		e.word(j.not().to(8))
		j = always
	}
	e.refer(j, to)
}

// resolve completes the uses of labels, all of which are now bound.
func (e *emitter) resolve() {
	for _, u := range e.uses {
		word := uint32(e.Place(u.to) - u.table)
		if u.inst != 0 {
			word = u.inst.to(int64(e.Place(u.to) - u.at))
		}
		binary.LittleEndian.PutUint32(e.Text[u.at:], word)
	}
}
