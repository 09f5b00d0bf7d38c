package assembler

import (
	"math"
	"math/bits"
)

// This file puts integers in registers. It picks the instructions that the toolchain picks, so that the two can be
// compared byte for byte.

// A width is the bit that selects 64-bit integers over 32-bit ones.
type width uint32

const (
	narrow width = 0
	wide   width = 1 << 31
)

func (w width) bits() int64 {
	if w == wide {
		return 64
	}
	return 32
}

// ones returns the largest value of the width.
func (w width) ones() uint64 { return math.MaxUint64 >> (64 - w.bits()) }

// The instructions that set 16 bits of a register.
const (
	opMovn = 0x12800000 // to their complement, and the rest to ones
	opMovz = 0x52800000 // and the rest to zeros
	opMovk = 0x72800000 // and keep the rest
)

// fitsAdd reports whether one ADD can hold c: it has 12 bits, which may be shifted left by 12.
func fitsAdd(c uint64) bool { return c&^0xfff == 0 || c&^0xfff000 == 0 }

// fitsTwoAdds reports whether c is the sum of two such constants.
func fitsTwoAdds(c uint64) bool { return c < 1<<24 }

// halfword returns the number of the 16 bits that hold all of c's ones, if there are such.
func halfword(c uint64) (index int, ok bool) {
	index = bits.TrailingZeros64(c) % 64 / 16
	return index, c>>(16*index) <= math.MaxUint16
}

// fitsMove reports whether one MOVZ or MOVN can make c.
func fitsMove(w width, c uint64) bool {
	_, plain := halfword(c)
	_, inverted := halfword(c ^ w.ones())
	return plain || inverted
}

// bitmask returns the fields that stand for c in a logical instruction. There are such if c repeats an element that
// is a rotated run of ones.
func bitmask(w width, c uint64) (fields uint32, ok bool) {
	if w == narrow {
		c |= c << 32
	}
	if c == 0 || c == math.MaxUint64 {
		return 0, false
	}
	// Rotate a run down to bit 0. The next one then starts an element later.
	start := bits.TrailingZeros64(c &^ bits.RotateLeft64(c, 1))
	aligned := bits.RotateLeft64(c, -start)
	ones := bits.TrailingZeros64(^aligned)
	element := bits.TrailingZeros64(aligned >> ones << ones)
	if bits.RotateLeft64(aligned, element) != aligned {
		return 0, false
	}
	rotation := -start & (element - 1)
	length := -2*element&63 | (ones - 1) // its leading ones give the element's size
	return uint32(element/64<<22 | rotation<<16 | length<<10), true
}

// loadConstant emits dst = c, in one to four instructions. Register 31 is ZR.
func (a *assembler) loadConstant(w width, dst register, c uint64) {
	_, isMask := bitmask(w, c)
	switch {
	case isMask && dst != r31 && (fitsAdd(c) || !fitsMove(w, c)):
		a.loadMask(w, dst, c)
	case w == narrow && !fitsMove(w, c):
		a.moveHalfword(opMovz, w, dst, c, 0)
		a.moveHalfword(opMovk, w, dst, c, 1)
	default:
		a.loadHalfwords(w, dst, c)
	}
}

// loadMask emits dst = c for a bitmask. Register 31 is RSP.
func (a *assembler) loadMask(w width, dst register, c uint64) {
	fields, _ := bitmask(w, c)
	a.emit(logicalImmediate | opOrr&variant | uint32(w) | fields | rn(r31) | rd(dst))
}

// loadHalfwords builds c 16 bits at a time, leaving out those that the first instruction gets right for free.
func (a *assembler) loadHalfwords(w width, dst register, c uint64) {
	count := int(w.bits() / 16)
	var zeros, ones int
	for i := range count {
		switch uint16(c >> (16 * i)) {
		case 0:
			zeros++
		case math.MaxUint16:
			ones++
		}
	}
	free := max(zeros, ones)
	if count-free > 2 && dst != r31 {
		if mask, index, ok := nearMask(c); ok {
			a.loadMask(w, dst, mask)
			a.moveHalfword(opMovk, w, dst, c, index)
			return
		}
	}

	op, fill := uint32(opMovz), uint16(0)
	if ones > zeros {
		op, fill = opMovn, math.MaxUint16
	}
	if free == count {
		a.moveHalfword(op, w, dst, c, 0)
		return
	}
	for i := range count {
		if uint16(c>>(16*i)) != fill {
			a.moveHalfword(op, w, dst, c, i)
			op = opMovk
		}
	}
}

// nearMask looks for a bitmask that differs from c only in the halfword at index. A bitmask repeats, so the
// candidates for that halfword are the others.
func nearMask(c uint64) (mask uint64, index int, ok bool) {
	for index := range 4 {
		hole := uint64(math.MaxUint16) << (16 * index)
		for _, distance := range [...]int{16, 32} {
			mask := c&^hole | bits.RotateLeft64(c, distance)&hole
			if _, ok := bitmask(wide, mask); ok {
				return mask, index, true
			}
		}
	}
	return 0, 0, false
}

// moveHalfword emits the MOVN, MOVZ or MOVK that gives dst the halfword of c at index.
func (a *assembler) moveHalfword(op uint32, w width, dst register, c uint64, index int) {
	if op == opMovn {
		c = ^c
	}
	half := uint16(c >> (16 * index))
	a.emit(op | uint32(w) | uint32(index)<<21 | uint32(half)<<5 | rd(dst))
}

// addImmediate emits dst = x op c, where op adds or subtracts and c fits one ADD.
func (a *assembler) addImmediate(op uint32, dst, x register, c uint64) {
	if c > 0xfff {
		const shiftedBy12 = 1 << 12
		c = shiftedBy12 | c>>12
	}
	a.emit(addSubImmediate | op&variant | uint32(c)<<10 | rn(x) | rd(dst))
}

// loadAddress emits dst = base + offset. Register 31 is RSP.
func (a *assembler) loadAddress(dst, base register, offset int64) {
	c := uint64(offset)
	switch {
	case fitsAdd(c):
		a.addImmediate(opAdd64, dst, base, c)
	case fitsAdd(-c):
		a.addImmediate(opSub64, dst, base, -c)
	case fitsTwoAdds(c):
		a.addImmediate(opAdd64, dst, base, c&^0xfff)
		a.addImmediate(opAdd64, dst, dst, c&0xfff)
	default:
		needTemp(base == temp)
		a.loadConstant(wide, temp, c)
		a.addExtended(opAdd64, dst, base, temp, uxtx, 0)
	}
}

// needTemp fails if the program has a value in R27 that the assembler is about to overwrite.
func needTemp(inUse bool) {
	if inUse {
		fail("cannot use R27 here: the assembler needs it for the constant or the address")
	}
}
