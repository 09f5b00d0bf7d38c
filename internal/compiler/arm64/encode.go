package arm64

import (
	"encoding/binary"
	"fmt"
)

// This file encodes the instructions that work on registers. Each is one word: an opcode
// with the operands or-ed in. Nearly all keep their registers in the same fields:
//
//	bit 31       selects 64-bit integers
//	bits 20-16   the second source
//	bits 14-10   the third source; many have an immediate from bit 10 on
//	bits 9-5     the first source, or the base of an address
//	bits 4-0     the destination
//
// So add x0, x1, x2 is opAdd | 1<<31 | 2<<16 | 1<<5 | 0.

const instSize = 4

// An encoder appends instructions to a buffer. It panics if an operand does not fit.
type encoder struct{ buf *[]byte }

func (e encoder) word(w uint32) { *e.buf = binary.LittleEndian.AppendUint32(*e.buf, w) }

// alu encodes dst = x op y.
func (e encoder) alu(op intOp, n size, dst, x, y reg) { e.shifted(op, n, dst, x, y, 0) }

// shifted encodes dst = x op y<<count, for the operations up to opOrn.
func (e encoder) shifted(op intOp, n size, dst, x, y reg, count uint8) {
	if int64(count) >= n.bits() {
		panic(fmt.Sprintf("arm64: cannot shift by %d", count))
	}
	e.word(uint32(op) | n.wide() | orZero(y)<<16 | uint32(count)<<10 | orZero(x)<<5 | orZero(dst))
}

// addSP encodes the 64-bit sum or difference dst = x op y, where x or dst may be SP.
func (e encoder) addSP(op intOp, dst, x, y reg) {
	const extendedRegister = 1<<31 | 1<<21 | 3<<13
	e.word(uint32(op) | extendedRegister | orZero(y)<<16 | orSP(x)<<5 | sumResult(op, dst))
}

// sumResult returns the number of dst as the result of op, which can be SP only if it sets no flags.
func sumResult(op intOp, dst reg) uint32 {
	if op&setsFlags != 0 {
		return orZero(dst)
	}
	return orSP(dst)
}

// addImm encodes the sum or difference dst = x op c.
func (e encoder) addImm(op intOp, n size, dst, x reg, c int64) {
	if !fitsAdd(c) {
		panic(fmt.Sprintf("arm64: cannot add %d in one instruction", c))
	}
	const addImmediate, shiftedBy12 = 0x11000000, 1 << 12
	if c < 0 {
		// The immediate has no sign. The opposite operation gives the same result and flags.
		op ^= subtracting
		c = -c
	}
	if c > maxImm12 {
		c = shiftedBy12 | c>>12
	}
	e.word(addImmediate | uint32(op&variantBits) | n.wide() | uint32(c)<<10 | orSP(x)<<5 | sumResult(op, dst))
}

// logicImm encodes dst = x op c for opAnd, opOrr and opEor.
func (e encoder) logicImm(op intOp, n size, dst, x reg, c int64) {
	field, ok := bitmask(n, c)
	if !ok {
		panic(fmt.Sprintf("arm64: %#x is no bitmask", c))
	}
	const logicImmediate = 0x12000000
	e.word(logicImmediate | uint32(op&variantBits) | n.wide() | field<<10 | orZero(x)<<5 | orSP(dst))
}

// bitfield encodes SBFM or UBFM, of which shifts and extensions are cases. They take the
// bits of x up to top, rotate them right, and extend the result with its sign or with zeros.
func (e encoder) bitfield(signed bool, n size, dst, x reg, rotation, top int64) {
	const ubfm, sbfm = 0x53000000, 0x13000000
	op := uint32(ubfm)
	if signed {
		op = sbfm
	}
	e.word(op | n.wide() | n.double() | uint32(rotation)<<16 | uint32(top)<<10 | orZero(x)<<5 | orZero(dst))
}

// shiftImm encodes dst = x op count, with the count taken modulo the size.
func (e encoder) shiftImm(op intOp, n size, dst, x reg, count int64) {
	last := n.bits() - 1
	count &= last
	switch op {
	case opLsl:
		// This rotates left the bits that are not shifted out.
		e.bitfield(false, n, dst, x, -count&last, last-count)
	case opRor:
		// EXTR takes bits from two registers side by side, which here are both x.
		const extr = 0x13800000
		e.word(extr | n.wide() | n.double() | orZero(x)<<16 | uint32(count)<<10 | orZero(x)<<5 | orZero(dst))
	default:
		e.bitfield(op == opAsr, n, dst, x, count, last)
	}
}

// unary encodes dst = op x.
func (e encoder) unary(op intOp, n size, dst, x reg) {
	if op == opRev && n == 8 {
		op |= 1 << 10 // Otherwise it would reverse each half.
	}
	e.alu(op, n, dst, x, r0) // R0 leaves the field of the second source as the opcode has it.
}

// msub encodes dst = from - x*y.
func (e encoder) msub(n size, dst, x, y, from reg) {
	const opMsub = 0x1b008000
	e.alu(intOp(opMsub|orZero(from)<<10), n, dst, x, y)
}

// csel encodes dst = x if c holds, and otherwise y.
func (e encoder) csel(c cc, n size, dst, x, y reg) {
	const opCsel = 0x1a800000
	e.alu(intOp(opCsel|c<<12), n, dst, x, y)
}

// cset encodes dst = 1 if c holds, and otherwise 0.
func (e encoder) cset(c cc, dst reg) {
	// CSINC adds one if its condition fails, so it gets the opposite of c.
	const opCsinc = 0x1a800400
	opposite := c ^ 1
	e.alu(intOp(opCsinc|opposite<<12), 4, dst, zr, zr)
}

// move copies 64 bits to another register of the same class.
func (e encoder) move(dst, src reg) {
	switch {
	case dst == src:
	case isFloat(dst):
		e.floatUnary(opFmov, 8, dst, src)
	case dst == sp || src == sp:
		e.addImm(opAdd, 8, dst, src, 0) // ORR would take SP for the zero register.
	default:
		e.alu(opOrr, 8, dst, zr, src)
	}
}

// float encodes dst = x op y.
func (e encoder) float(op floatOp, n size, dst, x, y reg) {
	e.word(uint32(op) | n.double() | orZero(y)<<16 | orZero(x)<<5 | orZero(dst))
}

// floatUnary encodes dst = op x.
func (e encoder) floatUnary(op floatOp, n size, dst, x reg) { e.float(op, n, dst, x, f0) }

// fma encodes dst = ±x*y ± addend, rounded once.
func (e encoder) fma(n size, dst, x, y, addend reg, negateProduct, negateAddend bool) {
	const fmadd, negateBoth, flipProduct = 0x1f000000, 1 << 21, 1 << 15
	op := floatOp(fmadd | orZero(addend)<<10)
	if negateAddend {
		op |= negateBoth
	}
	if negateAddend != negateProduct {
		op |= flipProduct
	}
	e.float(op, n, dst, x, y)
}

// fcmp sets the flags from x and y, which may be ZR.
func (e encoder) fcmp(n size, x, y reg) {
	const op, withZero = 0x1e202000, 8
	if y == zr {
		e.float(op|withZero, n, f0, x, f0)
	} else {
		e.float(op, n, f0, x, y)
	}
}

// fcvt converts the float x, of size from, to the other size.
func (e encoder) fcvt(from size, dst, x reg) {
	const toSingle, toDouble floatOp = 0x1e224000, 0x1e22c000
	op := toSingle
	if from == 4 {
		op = toDouble
	}
	e.floatUnary(op, from, dst, x)
}

// cross encodes dst = op x, for an integer and a float of the given sizes.
func (e encoder) cross(op crossOp, integer, float size, dst, x reg) {
	e.word(uint32(op) | integer.wide() | float.double() | orZero(x)<<5 | orZero(dst))
}

// fmovImm encodes dst = x, for an x that smallFloat accepts.
func (e encoder) fmovImm(n size, dst reg, x float64) {
	field, ok := smallFloat(x)
	if !ok {
		panic(fmt.Sprintf("arm64: FMOV cannot hold %v", x))
	}
	const fmovImmediate = 0x1e201000
	e.word(fmovImmediate | n.double() | field<<13 | orZero(dst))
}

// zeroVector clears all 16 bytes of a float register.
func (e encoder) zeroVector(r reg) {
	const moviZero = 0x2f00e400
	e.word(moviZero | orZero(r))
}

// countOnes replaces the low 8 bytes of a float register with their number of ones.
func (e encoder) countOnes(r reg) {
	// CNT counts within each byte, and ADDV adds the bytes up.
	const cnt, addv = 0x0e205800, 0x0e31b800
	e.word(cnt | orZero(r)<<5 | orZero(r))
	e.word(addv | orZero(r)<<5 | orZero(r))
}

func (e encoder) callIndirect(r reg) { e.word(0xd63f0000 | orZero(r)<<5) } // BLR
func (e encoder) jumpIndirect(r reg) { e.word(0xd61f0000 | orZero(r)<<5) } // BR
func (e encoder) ret()               { e.word(0xd65f03c0) }                // RET
func (e encoder) trap()              { e.word(0) }                         // UDF

const nop = "\x1f\x20\x03\xd5"
