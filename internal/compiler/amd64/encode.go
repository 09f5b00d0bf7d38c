package amd64

import (
	"encoding/binary"
	"fmt"

	"github.com/graftgo/graft/internal/compiler/regalloc"
)

type reg = regalloc.Reg

// The registers, numbered as the processor does, with the SSE registers from 16 on.
const (
	ax reg = iota
	cx
	dx
	bx
	sp
	bp
	si
	di
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
	x0
	x14 = x0 + 14
	x15 = x0 + 15

	noReg = regalloc.NoReg
	rip   = noReg - 1 // as a base: the end of the instruction
)

func isSSE(r reg) bool { return x0 <= r && r <= x15 }

// An operand is what a ModRM byte can name: a register, or memory.
type operand struct {
	base, index reg
	scale       uint8 // a logarithm
	direct      bool  // the register base itself
	disp        int32
}

func direct(r reg) operand { return operand{base: r, index: noReg, direct: true} }

func at(base reg, disp int64) operand { return operand{base: base, index: noReg, disp: imm32(disp)} }

func (m operand) plus(off int64) operand {
	m.disp = imm32(int64(m.disp) + off)
	return m
}

func (m operand) indexed(index reg, scale uint8) operand {
	m.index, m.scale = index, scale
	return m
}

func fits8(x int64) bool  { return x == int64(int8(x)) }
func fits32(x int64) bool { return x == int64(int32(x)) }

func imm32(x int64) int32 {
	if !fits32(x) {
		panic(fmt.Sprintf("amd64: %d does not fit in 32 bits", x))
	}
	return int32(x)
}

// An opcode has its last byte, its escape bytes and its mandatory prefix.
type opcode struct{ prefix, escape, code byte }

// The escapes, numbered as in a VEX prefix.
const (
	plain = iota
	esc0F
	esc0F38
	esc0F3A
)

// A size is the size in bytes of an instruction's operands.
type size uint8

// Instructions with a register and an operand. The register is the destination
// unless the name says otherwise.
var (
	opStore8   = opcode{code: 0x88}
	opStore    = opcode{code: 0x89}
	opLoad     = opcode{code: 0x8b}
	opLea      = opcode{code: 0x8d}
	opTest8    = opcode{code: 0x84}
	opTest     = opcode{code: 0x85}
	opXchg     = opcode{code: 0x87}
	opMovsxd   = opcode{code: 0x63}
	opImul     = opcode{0, esc0F, 0xaf}
	opMovzx8   = opcode{0, esc0F, 0xb6}
	opMovzx16  = opcode{0, esc0F, 0xb7}
	opMovsx8   = opcode{0, esc0F, 0xbe}
	opMovsx16  = opcode{0, esc0F, 0xbf}
	opBsf      = opcode{0, esc0F, 0xbc}
	opBsr      = opcode{0, esc0F, 0xbd}
	opTzcnt    = opcode{0xf3, esc0F, 0xbc}
	opPopcnt   = opcode{0xf3, esc0F, 0xb8}
	opXadd     = opcode{0xf0, esc0F, 0xc1} // locked
	opCmpxchg  = opcode{0xf0, esc0F, 0xb1} // locked
	opMovups   = opcode{0, esc0F, 0x10}
	opMovupsTo = opcode{0, esc0F, 0x11}
	opMovaps   = opcode{0, esc0F, 0x28}
	opAndps    = opcode{0, esc0F, 0x54}
	opXorps    = opcode{0, esc0F, 0x57}
	opMovq     = opcode{0x66, esc0F, 0x6e}
	opMovqTo   = opcode{0x66, esc0F, 0x7e}
)

// A scalar is an SSE instruction that exists for both sizes of float.
type scalar byte

const (
	sseLoad    scalar = 0x10
	sseStore   scalar = 0x11
	sseFromInt scalar = 0x2a
	sseToInt   scalar = 0x2c // truncating
	sseSqrt    scalar = 0x51
	sseAdd     scalar = 0x58
	sseMul     scalar = 0x59
	sseResize  scalar = 0x5a // to the other size
	sseSub     scalar = 0x5c
	sseDiv     scalar = 0x5e
)

func (s scalar) of(n size) opcode {
	if n == 4 {
		return opcode{0xf3, esc0F, byte(s)}
	}
	return opcode{0xf2, esc0F, byte(s)}
}

func opUcomis(n size) opcode {
	if n == 4 {
		return opcode{0, esc0F, 0x2e}
	}
	return opcode{0x66, esc0F, 0x2e}
}

// An alu is one of the eight classic two-operand instructions.
type alu byte

const (
	aluAdd alu = 0
	aluOr  alu = 1
	aluAnd alu = 4
	aluSub alu = 5
	aluXor alu = 6
	aluCmp alu = 7
)

// A unary is an instruction of group 3.
type unary byte

const (
	unaryNot unary = iota + 2
	unaryNeg
	unaryMul
	unaryImul
	unaryDiv
	unaryIdiv
)

// A shift is an instruction of group 2.
type shift byte

const (
	shiftRol shift = 0
	shiftShl shift = 4
	shiftShr shift = 5
	shiftSar shift = 7
)

// A cc is a condition code.
type cc byte

const (
	ccB cc = iota + 2
	ccAE
	ccE
	ccNE
	ccBE
	ccA
	ccS
	ccNS
	ccP
	ccNP
	ccL
	ccGE
	ccLE
	ccG
	always
)

func (c cc) not() cc { return c ^ 1 }

// An encoder appends instructions to a buffer.
type encoder struct{ buf *[]byte }

func (e encoder) bytes(b ...byte) { *e.buf = append(*e.buf, b...) }
func (e encoder) int32(x int32)   { *e.buf = binary.LittleEndian.AppendUint32(*e.buf, uint32(x)) }

// extension returns the REX bits R, X and B for r and m.
func extension(r reg, m operand) (bits byte) {
	bits = byte(r&8) >> 1
	if m.index != noReg {
		bits |= byte(m.index&8) >> 2
	}
	if m.base != rip {
		bits |= byte(m.base&8) >> 3
	}
	return bits
}

// inst encodes op with r in the register field. Size 1 says that the registers
// are bytes; sizes 1 and 4 need no prefix.
func (e encoder) inst(op opcode, n size, r reg, m operand) {
	if n == 2 {
		e.bytes(0x66)
	}
	if op.prefix != 0 {
		e.bytes(op.prefix)
	}
	rex := extension(r, m)
	if n == 8 {
		rex |= 8
	}
	// Without a REX prefix, byte registers 4 to 7 are AH to BH.
	if rex != 0 || n == 1 && (r >= sp || m.direct && m.base >= sp) {
		e.bytes(0x40 | rex)
	}
	switch op.escape {
	case esc0F:
		e.bytes(0x0f)
	case esc0F38:
		e.bytes(0x0f, 0x38)
	case esc0F3A:
		e.bytes(0x0f, 0x3a)
	}
	e.bytes(op.code)
	e.modrm(r, m)
}

// vex encodes the three-operand form of op.
func (e encoder) vex(op opcode, wide bool, r, second reg, m operand) {
	last := ^byte(second) & 15 << 3
	switch op.prefix {
	case 0x66:
		last |= 1
	case 0xf3:
		last |= 2
	case 0xf2:
		last |= 3
	}
	inverted := ^extension(r, m) << 5
	if wide {
		e.bytes(0xc4, inverted|op.escape, 0x80|last)
	} else if op.escape != esc0F || inverted&0x60 != 0x60 {
		e.bytes(0xc4, inverted|op.escape, last)
	} else {
		e.bytes(0xc5, inverted&0x80|last)
	}
	e.bytes(op.code)
	e.modrm(r, m)
}

func (e encoder) modrm(r reg, m operand) {
	field, base := byte(r&7)<<3, byte(m.base&7)
	if m.direct {
		e.bytes(0xc0 | field | base)
		return
	}
	if m.base == rip {
		e.bytes(field | 5)
		e.int32(m.disp)
		return
	}
	var mod byte
	if m.disp != 0 || base == byte(bp) {
		if mod = 0x80; fits8(int64(m.disp)) {
			mod = 0x40
		}
	}
	switch {
	case m.index == sp:
		panic("amd64: SP cannot be an index")
	case m.index != noReg:
		e.bytes(mod|field|4, m.scale<<6|byte(m.index&7)<<3|base)
	case base == byte(sp):
		e.bytes(mod|field|4, 0x24)
	default:
		e.bytes(mod | field | base)
	}
	if mod == 0x40 {
		e.bytes(byte(m.disp))
	} else if mod == 0x80 {
		e.int32(m.disp)
	}
}

// alu encodes r = r op m.
func (e encoder) alu(op alu, n size, r reg, m operand) {
	e.inst(opcode{code: byte(op)<<3 | 3}, n, r, m)
}

// aluImm encodes m = m op x, for sizes 4 and 8.
func (e encoder) aluImm(op alu, n size, m operand, x int64) { e.withImm(0x81, 0x83, n, reg(op), m, x) }

// imulImm encodes r = m * x.
func (e encoder) imulImm(n size, r reg, m operand, x int64) { e.withImm(0x69, 0x6b, n, r, m, x) }

func (e encoder) withImm(long, short byte, n size, r reg, m operand, x int64) {
	if fits8(x) {
		e.inst(opcode{code: short}, n, r, m)
		e.bytes(byte(x))
		return
	}
	e.inst(opcode{code: long}, n, r, m)
	e.int32(imm32(x))
}

func (e encoder) unary(op unary, n size, r reg) { e.inst(opcode{code: 0xf7}, n, reg(op), direct(r)) }

// shiftCL encodes r = r op CL.
func (e encoder) shiftCL(op shift, n size, r reg) { e.inst(opcode{code: 0xd3}, n, reg(op), direct(r)) }

func (e encoder) shiftImm(op shift, n size, r reg, count int64) {
	e.inst(opcode{code: 0xc1}, n, reg(op), direct(r))
	e.bytes(byte(count) & byte(8*n-1))
}

// shiftx encodes BMI2's r = x op count.
func (e encoder) shiftx(op shift, n size, r, x, count reg) {
	prefix := [...]byte{shiftShl: 0x66, shiftShr: 0xf2, shiftSar: 0xf3}[op]
	e.vex(opcode{prefix, esc0F38, 0xf7}, n == 8, r, count, direct(x))
}

func (e encoder) bswap(n size, r reg) {
	if rex := byte(n&8) | byte(r)>>3; rex != 0 {
		e.bytes(0x40 | rex)
	}
	e.bytes(0x0f, 0xc8|byte(r&7))
}

func (e encoder) set(c cc, r reg) { e.inst(opcode{0, esc0F, 0x90 | byte(c)}, 1, 0, direct(r)) }

func (e encoder) cmov(c cc, n size, r, from reg) {
	e.inst(opcode{0, esc0F, 0x40 | byte(c)}, n, r, direct(from))
}

// signExtendAX encodes CDQ or CQO.
func (e encoder) signExtendAX(n size) {
	if n == 8 {
		e.bytes(0x48)
	}
	e.bytes(0x99)
}

// movImm encodes r = x in the fewest bytes that leave the flags alone.
func (e encoder) movImm(r reg, x int64) {
	switch {
	case x == int64(uint32(x)):
		if r >= r8 {
			e.bytes(0x41)
		}
		e.bytes(0xb8 | byte(r&7))
		e.int32(int32(x))
	case fits32(x):
		e.storeImm(8, direct(r), x)
	default:
		e.bytes(0x48|byte(r)>>3, 0xb8|byte(r&7))
		*e.buf = binary.LittleEndian.AppendUint64(*e.buf, uint64(x))
	}
}

// storeImm encodes m = x. For the sizes under 4 it stores the low bits of x.
func (e encoder) storeImm(n size, m operand, x int64) {
	switch n {
	case 1:
		e.inst(opcode{code: 0xc6}, n, 0, m)
		e.bytes(byte(x))
	case 2:
		e.inst(opcode{code: 0xc7}, n, 0, m)
		e.bytes(byte(x), byte(x>>8))
	default:
		e.inst(opcode{code: 0xc7}, n, 0, m)
		e.int32(imm32(x))
	}
}

// store encodes m = r, for a register of either class.
func (e encoder) store(n size, m operand, r reg) {
	switch {
	case n == 16:
		e.inst(opMovupsTo, 4, r, m)
	case isSSE(r):
		e.inst(sseStore.of(n), 4, r, m)
	case n == 1:
		e.inst(opStore8, n, r, m)
	default:
		e.inst(opStore, n, r, m)
	}
}

// load encodes r = m, extended with zeros, for a register of either class.
func (e encoder) load(n size, r reg, m operand) {
	switch {
	case n == 16:
		e.inst(opMovups, 4, r, m)
	case isSSE(r):
		e.inst(sseLoad.of(n), 4, r, m)
	case n == 1:
		e.inst(opMovzx8, 1, r, m)
	case n == 2:
		e.inst(opMovzx16, 4, r, m)
	default:
		e.inst(opLoad, n, r, m)
	}
}

// move copies a whole register to another of its class.
func (e encoder) move(dst, src reg) {
	if dst != src && isSSE(dst) {
		e.inst(opMovaps, 4, dst, direct(src))
	} else if dst != src {
		e.inst(opLoad, 8, dst, direct(src))
	}
}

// round encodes ROUNDSD with the given mode.
func (e encoder) round(dst, src reg, mode byte) {
	e.inst(opcode{0x66, esc0F3A, 0x0b}, 4, dst, direct(src))
	e.bytes(mode)
}

// fma encodes acc += x*y for float64.
func (e encoder) fma(acc, x, y reg) { e.vex(opcode{0x66, esc0F38, 0xb9}, true, acc, x, direct(y)) }

func (e encoder) callIndirect(m operand) { e.inst(opcode{code: 0xff}, 4, 2, m) }
func (e encoder) jumpIndirect(m operand) { e.inst(opcode{code: 0xff}, 4, 4, m) }
func (e encoder) callRelative()          { e.bytes(0xe8, 0, 0, 0, 0) }
func (e encoder) pushBP()                { e.bytes(0x55) }
func (e encoder) popBP()                 { e.bytes(0x5d) }
func (e encoder) ret()                   { e.bytes(0xc3) }
func (e encoder) trap()                  { e.bytes(int3) }

const int3 = 0xcc

// jump encodes a jump to distance bytes past its own end.
func (e encoder) jump(c cc, long bool, distance int32) {
	switch {
	case !long && !fits8(int64(distance)):
		panic("amd64: short jump out of range")
	case !long && c == always:
		e.bytes(0xeb, byte(distance))
	case !long:
		e.bytes(0x70|byte(c), byte(distance))
	case c == always:
		e.bytes(0xe9)
		e.int32(distance)
	default:
		e.bytes(0x0f, 0x80|byte(c))
		e.int32(distance)
	}
}

// nops pads with the longest instructions that every processor decodes at full speed.
func (e encoder) nops(n int32) {
	forms := [...]string{
		"\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
		"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00", "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
	}
	for n > 0 {
		form := forms[min(int(n), len(forms))-1]
		*e.buf = append(*e.buf, form...)
		n -= int32(len(form))
	}
}
