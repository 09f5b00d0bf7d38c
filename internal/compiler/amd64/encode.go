package amd64

import "encoding/binary"

// This file encodes single instructions. Most have this form, in which only the opcode
// and the ModRM byte are always there:
//
//	prefixes  REX  escape  opcode  ModRM  SIB  displacement  immediate
//
//	REX    0100 W R X B      W selects 64 bits; R, X and B are the top bits of reg, index and base
//	ModRM  mod reg rm        2, 3 and 3 bits: a register, and a register or the base of an address
//	SIB    scale index base  2, 3 and 3 bits: an address that rm cannot express
//
// For example, MOVQ 16(BX)(R9*8), AX is
//
//	4a  REX with W and X
//	8b  opLoad
//	44  modDisp8, AX, rmSIB
//	cb  scale 3, the low bits of R9, BX
//	10  the displacement

// The REX prefix and its bits.
const (
	rex  = 0x40
	rexW = 1 << 3
	rexR = 1 << 2
	rexX = 1 << 1
	rexB = 1 << 0
)

// The values of mod, in place.
const (
	modNoDisp = 0x00
	modDisp8  = 0x40
	modDisp32 = 0x80
	modDirect = 0xc0
)

// The numbers of SP and BP have other meanings in some fields.
const (
	rmSIB      = 4 // a SIB byte follows
	rmRIP      = 5 // with modNoDisp: RIP plus 32 bits
	sibNoIndex = 4
	sibNoBase  = 5 // with modNoDisp: 32 bits in place of the base
)

// An encoder appends instructions to a buffer. It panics if an operand does not fit.
type encoder struct{ buf *[]byte }

func (e encoder) bytes(b ...byte) { *e.buf = append(*e.buf, b...) }
func (e encoder) int32(x int32)   { *e.buf = binary.LittleEndian.AppendUint32(*e.buf, uint32(x)) }

// lowBits returns the three bits of r's number that ModRM and SIB have room for.
func lowBits(r reg) byte { return byte(r & 7) }

// highBit returns the fourth bit of r's number, which goes in a prefix.
func highBit(r reg) byte { return byte(r>>3) & 1 }

// rexBits returns the bits R, X and B for r and m.
func rexBits(r reg, m operand) byte {
	bits := highBit(r) * rexR
	if m.index != noReg {
		bits |= highBit(m.index) * rexX
	}
	if m.base != rip {
		bits |= highBit(m.base) * rexB
	}
	return bits
}

// inst encodes op with r in the register field. Size 1 says that the registers are bytes,
// and sizes 2 and 8 add the prefix that selects them. Size 4 adds nothing, so it also
// serves the SSE instructions, whose opcode says what size they work on.
func (e encoder) inst(op opcode, n size, r reg, m operand) {
	if n == 2 {
		const operandSizePrefix = 0x66
		e.bytes(operandSizePrefix)
	}
	if op.prefix != 0 {
		e.bytes(op.prefix)
	}

	bits := rexBits(r, m)
	if n == 8 {
		bits |= rexW
	}
	// Without a REX prefix, byte registers 4 to 7 are AH to BH.
	needsEmptyREX := n == 1 && (r >= sp || m.direct && m.base >= sp)
	if bits != 0 || needsEmptyREX {
		e.bytes(rex | bits)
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

// vex encodes the three-operand form of op: r = second op m. A VEX prefix takes the place
// of the opcode's prefix, REX and the escape. It has a long and a short form:
//
//	c4  R X B escape   W second L prefix      R, X, B and second are inverted
//	c5                 R second L prefix      if X, B and W are 0, and the escape is 0F
func (e encoder) vex(op opcode, wide bool, r, second reg, m operand) {
	const long, short, topBit = 0xc4, 0xc5, 0x80
	last := (^byte(second) & 15) << 3
	switch op.prefix {
	case 0x66:
		last |= 1
	case 0xf3:
		last |= 2
	case 0xf2:
		last |= 3
	}
	bits := rexBits(r, m)
	inverted := ^bits << 5
	switch {
	case wide:
		e.bytes(long, inverted|op.escape, topBit|last)
	case op.escape != esc0F || bits&(rexX|rexB) != 0:
		e.bytes(long, inverted|op.escape, last)
	default:
		e.bytes(short, inverted&topBit|last)
	}
	e.bytes(op.code)
	e.modrm(r, m)
}

// modrm encodes the ModRM byte for r and m, with the SIB byte and the displacement that m needs.
func (e encoder) modrm(r reg, m operand) {
	regField := lowBits(r) << 3
	base := lowBits(m.base)
	if m.direct {
		e.bytes(modDirect | regField | base)
		return
	}
	if m.base == rip {
		e.bytes(modNoDisp | regField | rmRIP)
		e.int32(m.disp)
		return
	}

	var mod byte
	switch {
	case m.disp == 0 && base != rmRIP: // BP and R13 need a displacement, even of zero.
		mod = modNoDisp
	case fits8(int64(m.disp)):
		mod = modDisp8
	default:
		mod = modDisp32
	}

	switch {
	case m.index == sp:
		panic("amd64: SP cannot be an index")
	case m.index != noReg:
		e.bytes(mod|regField|rmSIB, m.scale<<6|lowBits(m.index)<<3|base)
	case base == rmSIB: // SP and R12 can be a base only in a SIB byte.
		e.bytes(mod|regField|rmSIB, sibNoIndex<<3|base)
	default:
		e.bytes(mod | regField | base)
	}

	switch mod {
	case modDisp8:
		e.bytes(byte(m.disp))
	case modDisp32:
		e.int32(m.disp)
	}
}

// alu encodes r = r op m.
func (e encoder) alu(op alu, n size, r reg, m operand) {
	const intoRegister = 3 // Each operation has eight opcodes, and this is the one for r, m.
	e.inst(opcode{code: byte(op)<<3 | intoRegister}, n, r, m)
}

// aluImm encodes m = m op x, for sizes 4 and 8.
func (e encoder) aluImm(op alu, n size, m operand, x int64) { e.withImm(0x81, 0x83, n, reg(op), m, x) }

// imulImm encodes r = m * x.
func (e encoder) imulImm(n size, r reg, m operand, x int64) { e.withImm(0x69, 0x6b, n, r, m, x) }

// withImm encodes an instruction that has a long opcode for an immediate of 32 bits, and
// a short one for 8 bits.
func (e encoder) withImm(long, short byte, n size, r reg, m operand, x int64) {
	if fits8(x) {
		e.inst(opcode{code: short}, n, r, m)
		e.bytes(byte(x))
		return
	}
	e.inst(opcode{code: long}, n, r, m)
	e.int32(imm32(x))
}

// unary encodes op r. Multiplication and division also work on AX and DX.
func (e encoder) unary(op unary, n size, r reg) { e.inst(opcode{code: 0xf7}, n, reg(op), direct(r)) }

// shiftCL encodes r = r op CL.
func (e encoder) shiftCL(op shift, n size, r reg) { e.inst(opcode{code: 0xd3}, n, reg(op), direct(r)) }

// shiftImm encodes r = r op count, with the count taken modulo the size.
func (e encoder) shiftImm(op shift, n size, r reg, count int64) {
	e.inst(opcode{code: 0xc1}, n, reg(op), direct(r))
	e.bytes(byte(count) & byte(8*n-1))
}

// shiftx encodes BMI2's r = x op count.
func (e encoder) shiftx(op shift, n size, r, x, count reg) {
	prefix := [...]byte{shiftShl: 0x66, shiftShr: 0xf2, shiftSar: 0xf3}[op]
	e.vex(opcode{prefix, esc0F38, 0xf7}, n == 8, r, count, direct(x))
}

// rorx encodes BMI2's r = x rotated right by count, which is taken modulo the size.
func (e encoder) rorx(n size, r, x reg, count int64) {
	e.vex(opcode{0xf2, esc0F3A, 0xf0}, n == 8, r, 0, direct(x))
	e.bytes(byte(count) & byte(8*n-1))
}

// mulx encodes BMI2's high, low = DX * x.
func (e encoder) mulx(n size, high, low, x reg) {
	e.vex(opcode{0xf2, esc0F38, 0xf6}, n == 8, high, low, direct(x))
}

// rexForOpcodeReg encodes the REX prefix, if one is needed, of an instruction that has r
// in the low bits of its opcode.
func (e encoder) rexForOpcodeReg(n size, r reg) {
	bits := highBit(r) * rexB
	if n == 8 {
		bits |= rexW
	}
	if bits != 0 {
		e.bytes(rex | bits)
	}
}

// bswap reverses the bytes of r.
func (e encoder) bswap(n size, r reg) {
	e.rexForOpcodeReg(n, r)
	e.bytes(0x0f, 0xc8|lowBits(r))
}

// set makes the low byte of r 1 if c holds, and otherwise 0.
func (e encoder) set(c cc, r reg) { e.inst(opcode{0, esc0F, 0x90 | byte(c)}, 1, 0, direct(r)) }

// cmov encodes r = from if c holds.
func (e encoder) cmov(c cc, n size, r, from reg) {
	e.inst(opcode{0, esc0F, 0x40 | byte(c)}, n, r, direct(from))
}

// signExtendAX fills DX with the sign of AX: CDQ or CQO.
func (e encoder) signExtendAX(n size) {
	if n == 8 {
		e.bytes(rex | rexW)
	}
	e.bytes(0x99)
}

// movImm encodes r = x in the fewest bytes that leave the flags alone.
func (e encoder) movImm(r reg, x int64) {
	const opMovImm = 0xb8
	switch {
	case x == int64(uint32(x)):
		// Writing 32 bits clears the upper half.
		e.rexForOpcodeReg(4, r)
		e.bytes(opMovImm | lowBits(r))
		e.int32(int32(x))
	case fits32(x):
		e.storeImm(8, direct(r), x) // This extends the sign.
	default:
		e.rexForOpcodeReg(8, r)
		e.bytes(opMovImm | lowBits(r))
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
	switch {
	case dst == src:
	case isSSE(dst):
		e.inst(opMovaps, 4, dst, direct(src))
	default:
		e.inst(opLoad, 8, dst, direct(src))
	}
}

// round encodes ROUNDSD with the given mode.
func (e encoder) round(dst, src reg, mode roundMode) {
	e.inst(opcode{0x66, esc0F3A, 0x0b}, 4, dst, direct(src))
	e.bytes(byte(mode))
}

// fma encodes acc += x*y for float64.
func (e encoder) fma(acc, x, y reg) { e.vex(opcode{0x66, esc0F38, 0xb9}, true, acc, x, direct(y)) }

// The indirect CALL and JMP share an opcode, and differ in the register field.
func (e encoder) callIndirect(m operand) { e.inst(opcode{code: 0xff}, 4, 2, m) }
func (e encoder) jumpIndirect(m operand) { e.inst(opcode{code: 0xff}, 4, 4, m) }

// callRelative encodes a CALL whose displacement the linker fills in.
func (e encoder) callRelative() { e.bytes(0xe8, 0, 0, 0, 0) }

func (e encoder) pushBP() { e.bytes(0x55) }
func (e encoder) popBP()  { e.bytes(0x5d) }
func (e encoder) ret()    { e.bytes(0xc3) }
func (e encoder) trap()   { e.bytes(int3) }

const (
	int3 = 0xcc
	nop  = "\x90"
)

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

// nopForms has an instruction that does nothing for each length from 1 on, up to the
// longest that every processor decodes at full speed.
var nopForms = [...]string{
	nop,
	"\x66\x90",
	"\x0f\x1f\x00",
	"\x0f\x1f\x40\x00",
	"\x0f\x1f\x44\x00\x00",
	"\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00",
	"\x0f\x1f\x84\x00\x00\x00\x00\x00",
	"\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

// nops encodes n bytes of padding, in as few instructions as possible.
func (e encoder) nops(n int32) {
	for n > 0 {
		form := nopForms[min(int(n), len(nopForms))-1]
		*e.buf = append(*e.buf, form...)
		n -= int32(len(form))
	}
}
