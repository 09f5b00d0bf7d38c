package arm64

import "encoding/binary"

// This file encodes the instructions that refer to a label. Each is one word whatever
// the distance, so nothing moves once it is written. The word is left empty, and
// applyFixups fills it in when all the labels are bound.

// A relative is an instruction that refers to a place by its distance, which is not yet filled in.
type relative uint32

const (
	always relative = 0x14000000 // B
	opBl   relative = 0x94000000

	opBCond           relative = 0x54000000
	opCbz             relative = 0x34000000
	opAdr             relative = 0x10000000
	opLdrLiteral      relative = 0x58000000
	opLdrFloatLiteral relative = 0x5c000000
)

// nearReach is the reach in bytes of every relative other than B and BL.
const nearReach = 1 << 20

// when returns the jump that is taken if the flags satisfy c.
func when(c cc) relative { return opBCond | relative(c) }

// whenZero returns the jump that is taken if the low n bytes of r are zero.
func whenZero(n size, r reg) relative { return opCbz | relative(n.wide()|orZero(r)) }

// addressOf returns the instruction that puts the place's address in dst.
func addressOf(dst reg) relative { return opAdr | relative(orZero(dst)) }

// loadLiteral returns the instruction that loads 8 bytes from the place into a register of either class.
func loadLiteral(dst reg) relative {
	if isFloat(dst) {
		return opLdrFloatLiteral | relative(orZero(dst))
	}
	return opLdrLiteral | relative(orZero(dst))
}

// not returns the conditional jump that is taken when j is not.
func (j relative) not() relative {
	const (
		condField = 15
		nonZero   = 1 << 24 // turns CBZ into CBNZ
	)
	if j&^condField == opBCond {
		return j ^ 1 // Condition codes come in pairs.
	}
	return j ^ nonZero
}

// to completes j, for a place that is distance bytes from its start.
func (j relative) to(distance int64) uint32 {
	if j == always || j == opBl {
		return uint32(j) | signedField(distance, instSize, 26)
	}
	return uint32(j) | signedField(distance, instSize, 19)<<5
}

// A fixup is a word that depends on where a label is.
type fixup struct {
	at    int32
	to    label
	inst  relative // or zero, for an entry of a jump table
	table int32    // the offset from which such an entry counts
}

// referTo encodes inst, with the distance to a label.
func (e *emitter) referTo(inst relative, to label) {
	e.fixups = append(e.fixups, fixup{at: e.PC(), to: to, inst: inst})
	e.word(0)
}

// tableEntry writes a word of data: the distance from table, which is bound, to a label.
func (e *emitter) tableEntry(table, to label) {
	e.fixups = append(e.fixups, fixup{at: e.PC(), to: to, table: e.Offset(table)})
	e.word(0)
}

func (e *emitter) Jump(to label) { e.jumpTo(always, to) }

// jumpTo encodes the jump j to a label at any distance. In a huge function a conditional
// jump might not reach, so its opposite skips a B:
//
//	b.eq far        b.ne .+8
//	                b    far
func (e *emitter) jumpTo(j relative, to label) {
	if e.huge && j != always {
		e.word(j.not().to(2 * instSize))
		j = always
	}
	e.referTo(j, to)
}

// applyFixups completes the words that refer to labels, all of which are now bound.
func (e *emitter) applyFixups() {
	for _, f := range e.fixups {
		target := e.Offset(f.to)
		var word uint32
		if f.inst == 0 {
			word = uint32(target - f.table)
		} else {
			word = f.inst.to(int64(target - f.at))
		}
		binary.LittleEndian.PutUint32(e.Text[f.at:], word)
	}
}
