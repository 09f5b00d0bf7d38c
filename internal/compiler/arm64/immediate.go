package arm64

import (
	"math"
	"math/bits"
)

// An instruction has little room for a constant, and each kind uses that room in its own
// way. This file says which constants fit, and builds the others in a register.

// maxImm12 is the largest immediate of an addition, and the largest scaled displacement.
const maxImm12 = 1<<12 - 1

// fitsAdd reports whether addImm can take c: 12 bits that may be shifted left by 12, with either sign.
func fitsAdd(c int64) bool {
	c = max(c, -c)
	return c&^maxImm12 == 0 || c&^(maxImm12<<12) == 0
}

// bitmask returns the field that stands for c in a logical instruction. There is one if c
// repeats an element of 2, 4, 8, 16, 32 or 64 bits that is a run of ones, rotated. For
// example, 0x0ff00ff00ff00ff0 has elements of 16 bits, with 8 ones from bit 4 on.
func bitmask(n size, c int64) (field uint32, ok bool) {
	x := uint64(c)
	if n == 4 {
		x = x<<32 | x&math.MaxUint32
	}
	if x == 0 || x == math.MaxUint64 {
		return 0, false
	}

	// Rotate a run down to bit 0. The next one then starts an element later.
	start := bits.TrailingZeros64(x &^ bits.RotateLeft64(x, 1))
	y := bits.RotateLeft64(x, -start)
	ones := bits.TrailingZeros64(^y)
	element := bits.TrailingZeros64(y >> ones << ones)
	if bits.RotateLeft64(y, element) != y {
		return 0, false
	}

	// The field has three parts. The manual calls them N, immr and imms.
	isWhole := element / 64
	rotateRight := -start & (element - 1)
	sizeMark := (-2 * element) & 63 // The more leading ones, the smaller the element.
	return uint32(isWhole<<12 | rotateRight<<6 | sizeMark | (ones - 1)), true
}

// movImm encodes dst = c in one to four instructions, each of which sets 16 bits. The
// first also fills the rest, with zeros or with ones, so halfwords like that cost nothing:
//
//	0x0000_1234_0000_5678      movz dst, #0x5678
//	                           movk dst, #0x1234, lsl #32
//	0xffff_ffff_ffff_fffe      movn dst, #1
func (e encoder) movImm(n size, dst reg, c int64) {
	const movn, movz, movk = 0x12800000, 0x52800000, 0x72800000
	if 0 <= c && c <= math.MaxUint32 {
		n = 4 // Writing 32 bits clears the upper half.
	}
	halfwords := []uint16{uint16(c), uint16(c >> 16), uint16(c >> 32), uint16(c >> 48)}[:n/2]
	var zeros, ones int
	for _, h := range halfwords {
		switch h {
		case 0:
			zeros++
		case math.MaxUint16:
			ones++
		}
	}
	needed := len(halfwords) - max(zeros, ones)
	if _, ok := bitmask(n, c); ok && needed > 1 {
		e.logicImm(opOrr, n, dst, zr, c)
		return
	}

	op, fill := uint32(movz), uint16(0)
	if ones > zeros {
		op, fill = movn, math.MaxUint16
	}
	if needed == 0 {
		e.word(op | n.wide() | orZero(dst)) // The fill is all there is.
		return
	}
	for i, h := range halfwords {
		if h == fill {
			continue
		}
		if op == movn {
			h = ^h
		}
		e.word(op | n.wide() | uint32(i)<<21 | uint32(h)<<5 | orZero(dst))
		op = movk
	}
}

// smallFloat returns the field for x if FMOV can hold it: it has four bits of
// fraction, and an exponent from -3 to 4.
func smallFloat(x float64) (field uint32, ok bool) {
	const exponentBias = 1023
	b := math.Float64bits(x)
	sign := b >> 63
	exponent := int(b>>52&0x7ff) - exponentBias
	restOfFraction := b << 16

	// The field has the sign, the low three bits of the exponent, and the top four of the fraction.
	field = uint32(sign<<7 | b>>48&0x7f)
	return field, restOfFraction == 0 && -3 <= exponent && exponent <= 4
}
