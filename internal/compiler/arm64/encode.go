package arm64

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/regalloc"
)

type reg = regalloc.Reg

// The registers, whose low five bits are the processor's number for them.
const (
	r0  reg = 0
	r3  reg = 3
	r15 reg = 15
	r16 reg = 16
	r17 reg = 17
	r25 reg = 25
	r26 reg = 26
	r28 reg = 28
	fp  reg = 29
	lr  reg = 30
	f0  reg = 32
	f30     = f0 + 30
	f31     = f0 + 31

	// Number 31 is SP in some fields of an instruction and zero in the others.
	sp reg = 64 + 31
	// An argument that needs no register reads as zero, unless it is an immediate.
	zr = regalloc.NoReg
)

func isFloat(r reg) bool { return f0 <= r && r <= f31 }

// orZero returns the number of r for a field in which 31 is zero.
func orZero(r reg) uint32 {
	if r == sp {
		panic("arm64: SP cannot be this operand")
	}
	return uint32(r & 31)
}

// orSP returns the number of r for a field in which 31 is SP.
func orSP(r reg) uint32 {
	if r == zr {
		panic("arm64: ZR cannot be this operand")
	}
	return uint32(r & 31)
}

func fitsSigned(x int64, width int) bool { return -1<<(width-1) <= x && x < 1<<(width-1) }

// signed returns x/unit as a field of the given width.
func signed(x, unit int64, width int) uint32 {
	if x%unit != 0 || !fitsSigned(x/unit, width) {
		panic(fmt.Sprintf("arm64: %d is not %d times a number of %d bits", x, unit, width))
	}
	return uint32(x/unit) & (1<<width - 1)
}

// A size is the size in bytes of an instruction's operands.
type size uint8

func (n size) log() uint8  { return uint8(bits.TrailingZeros8(uint8(n))) }
func (n size) bits() int64 { return 8 * int64(n) }

// wide and double return the bit that selects 64-bit integers, or floats.
func (n size) wide() uint32   { return uint32(n/8) << 31 }
func (n size) double() uint32 { return uint32(n/8) << 22 }

// An intOp is an instruction on integer registers, in its 32-bit form if it has one.
type intOp uint32

const (
	opAdd  intOp = 0x0b000000
	opAdds intOp = 0x2b000000
	opSub  intOp = 0x4b000000
	opSubs intOp = 0x6b000000
	opAnd  intOp = 0x0a000000
	opOrr  intOp = 0x2a000000
	opEor  intOp = 0x4a000000
	opOrn  intOp = 0x2a200000

	opUdiv  intOp = 0x1ac00800
	opSdiv  intOp = 0x1ac00c00
	opLsl   intOp = 0x1ac02000
	opLsr   intOp = 0x1ac02400
	opAsr   intOp = 0x1ac02800
	opRor   intOp = 0x1ac02c00
	opMul   intOp = 0x1b007c00
	opSmull intOp = 0x9b207c00
	opUmull intOp = 0x9ba07c00
	opSmulh intOp = 0x9b407c00
	opUmulh intOp = 0x9bc07c00

	// These have one source.
	opRbit intOp = 0x5ac00000
	opRev  intOp = 0x5ac00800
	opClz  intOp = 0x5ac01000

	variant     intOp = 3 << 29 // the bits that an operation's immediate form has too
	subtracting intOp = 1 << 30
	setsFlags   intOp = 1 << 29
)

// A floatOp is an instruction on float registers, in its single-precision form.
type floatOp uint32

const (
	opFmul floatOp = 0x1e200800
	opFdiv floatOp = 0x1e201800
	opFadd floatOp = 0x1e202800
	opFsub floatOp = 0x1e203800

	// These have one source.
	opFmov   floatOp = 0x1e204000
	opFabs   floatOp = 0x1e20c000
	opFneg   floatOp = 0x1e214000
	opFsqrt  floatOp = 0x1e21c000
	opFrintn floatOp = 0x1e244000
	opFrintp floatOp = 0x1e24c000
	opFrintm floatOp = 0x1e254000
	opFrintz floatOp = 0x1e25c000
)

// A crossOp is an instruction from one class of register to the other.
type crossOp uint32

const (
	opScvtf    crossOp = 0x1e220000
	opUcvtf    crossOp = 0x1e230000
	opFcvtzs   crossOp = 0x1e380000
	opFcvtzu   crossOp = 0x1e390000
	opFmovFrom crossOp = 0x1e260000 // a float register
	opFmovTo   crossOp = 0x1e270000
)

// A cc is a condition code.
type cc uint32

const (
	ccEQ cc = iota
	ccNE
	ccHS
	ccLO
	ccMI
	_
	_
	_
	ccHI
	ccLS
	ccGE
	ccLT
	ccGT
	ccLE
)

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
	e.word(uint32(op) | extendedRegister | orZero(y)<<16 | orSP(x)<<5 | sum(op, dst))
}

// sum returns the number of dst as the result of op, which can be SP only if it sets no flags.
func sum(op intOp, dst reg) uint32 {
	if op&setsFlags != 0 {
		return orZero(dst)
	}
	return orSP(dst)
}

// fitsAdd reports whether addImm can take c.
func fitsAdd(c int64) bool {
	c = max(c, -c)
	return c&^0xfff == 0 || c&^0xfff000 == 0
}

// addImm encodes the sum or difference dst = x op c.
func (e encoder) addImm(op intOp, n size, dst, x reg, c int64) {
	if !fitsAdd(c) {
		panic(fmt.Sprintf("arm64: cannot add %d in one instruction", c))
	}
	if c < 0 {
		op, c = op^subtracting, -c // which leaves the same flags
	}
	if c > 0xfff {
		c = 1<<12 | c>>12
	}
	e.word(0x11000000 | uint32(op&variant) | n.wide() | uint32(c)<<10 | orSP(x)<<5 | sum(op, dst))
}

// bitmask returns the field that stands for c in a logical instruction. There is
// one if c repeats an element that is a run of ones, rotated.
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
	return uint32(element/64<<12 | -start&(element-1)<<6 | -2*element&63 | (ones - 1)), true
}

// logicImm encodes dst = x op c for opAnd, opOrr and opEor.
func (e encoder) logicImm(op intOp, n size, dst, x reg, c int64) {
	field, ok := bitmask(n, c)
	if !ok {
		panic(fmt.Sprintf("arm64: %#x is no bitmask", c))
	}
	e.word(0x12000000 | uint32(op&variant) | n.wide() | field<<10 | orZero(x)<<5 | orSP(dst))
}

// bitfield encodes SBFM or UBFM, of which shifts and extensions are cases.
func (e encoder) bitfield(signed bool, n size, dst, x reg, rotation, top int64) {
	op := uint32(0x53000000)
	if signed {
		op = 0x13000000
	}
	e.word(op | n.wide() | n.double() | uint32(rotation)<<16 | uint32(top)<<10 | orZero(x)<<5 | orZero(dst))
}

// shiftImm encodes dst = x op count, with the count taken modulo the size.
func (e encoder) shiftImm(op intOp, n size, dst, x reg, count int64) {
	last := n.bits() - 1
	switch count &= last; op {
	case opLsl:
		e.bitfield(false, n, dst, x, -count&last, last-count)
	case opRor:
		const extr = 0x13800000
		e.word(extr | n.wide() | n.double() | orZero(x)<<16 | uint32(count)<<10 | orZero(x)<<5 | orZero(dst))
	default:
		e.bitfield(op == opAsr, n, dst, x, count, last)
	}
}

// unary encodes dst = op x.
func (e encoder) unary(op intOp, n size, dst, x reg) {
	if op == opRev && n == 8 {
		op |= 1 << 10 // or it would reverse each half
	}
	e.alu(op, n, dst, x, r0)
}

// msub encodes dst = from - x*y.
func (e encoder) msub(n size, dst, x, y, from reg) {
	e.alu(intOp(0x1b008000|orZero(from)<<10), n, dst, x, y)
}

// csel encodes dst = x if c holds, and otherwise y.
func (e encoder) csel(c cc, n size, dst, x, y reg) { e.alu(intOp(0x1a800000|c<<12), n, dst, x, y) }

// cset encodes dst = 1 if c holds, and otherwise 0.
func (e encoder) cset(c cc, dst reg) { e.alu(intOp(0x1a800400|(c^1)<<12), 4, dst, zr, zr) }

// movImm encodes dst = c in one to four instructions.
func (e encoder) movImm(n size, dst reg, c int64) {
	const movn, movz, movk = 0x12800000, 0x52800000, 0x72800000
	if c >= 0 && c <= math.MaxUint32 {
		n = 4
	}
	halves := []uint16{uint16(c), uint16(c >> 16), uint16(c >> 32), uint16(c >> 48)}[:n/2]
	var zeros, ones int
	for _, h := range halves {
		if h == 0 {
			zeros++
		} else if h == math.MaxUint16 {
			ones++
		}
	}
	if _, ok := bitmask(n, c); ok && max(zeros, ones) < len(halves)-1 {
		e.logicImm(opOrr, n, dst, zr, c)
		return
	}
	// The first instruction also fills the other halves.
	op, fill := uint32(movz), uint16(0)
	if ones > zeros {
		op, fill = movn, math.MaxUint16
	}
	for i, h := range halves {
		if h == fill && (i > 0 || max(zeros, ones) < len(halves)) {
			continue
		}
		if op == movn {
			h = ^h
		}
		e.word(op | n.wide() | uint32(i)<<21 | uint32(h)<<5 | orZero(dst))
		op = movk
	}
}

// move copies 64 bits to another register of the same class.
func (e encoder) move(dst, src reg) {
	switch {
	case dst == src:
	case isFloat(dst):
		e.floatUnary(opFmov, 8, dst, src)
	case dst == sp || src == sp:
		e.addImm(opAdd, 8, dst, src, 0)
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
	op := floatOp(0x1f000000 | orZero(addend)<<10)
	if negateAddend {
		op |= 1 << 21
	}
	if negateAddend != negateProduct {
		op |= 1 << 15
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
	e.floatUnary(0x1e224000|floatOp(from&4)<<13, from, dst, x)
}

// cross encodes dst = op x, for an integer and a float of the given sizes.
func (e encoder) cross(op crossOp, integer, float size, dst, x reg) {
	e.word(uint32(op) | integer.wide() | float.double() | orZero(x)<<5 | orZero(dst))
}

// smallFloat returns the field for x if FMOV can hold it: it has four bits of
// fraction, and an exponent from -3 to 4.
func smallFloat(x float64) (field uint32, ok bool) {
	b := math.Float64bits(x)
	exponent := int(b>>52&0x7ff) - 1023
	return uint32(b>>63<<7 | b>>48&0x7f), b<<16 == 0 && -3 <= exponent && exponent <= 4
}

// fmovImm encodes dst = x.
func (e encoder) fmovImm(n size, dst reg, x float64) {
	field, ok := smallFloat(x)
	if !ok {
		panic(fmt.Sprintf("arm64: FMOV cannot hold %v", x))
	}
	e.word(0x1e201000 | n.double() | field<<13 | orZero(dst))
}

// zeroVector clears all 16 bytes of a float register.
func (e encoder) zeroVector(r reg) { e.word(0x2f00e400 | orZero(r)) }

// countOnes replaces the low 8 bytes of a float register with their number of ones.
func (e encoder) countOnes(r reg) {
	const cnt, addv = 0x0e205800, 0x0e31b800
	e.word(cnt | orZero(r)<<5 | orZero(r))
	e.word(addv | orZero(r)<<5 | orZero(r))
}

func (e encoder) callIndirect(r reg) { e.word(0xd63f0000 | orZero(r)<<5) }
func (e encoder) jumpIndirect(r reg) { e.word(0xd61f0000 | orZero(r)<<5) }
func (e encoder) ret()               { e.word(0xd65f03c0) }
func (e encoder) trap()              { e.word(0) }

const nop = "\x1f\x20\x03\xd5"
