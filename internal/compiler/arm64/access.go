package arm64

import "fmt"

// This file encodes the instructions that read and write memory.

// An address is base + index<<scale + disp. An access of n bytes can hold only these:
//
//	[base, #disp]            scaled: disp is n times a number from 0 to 4095
//	[base, #disp]            unscaled: disp is from -256 to 255
//	[base, index, lsl #s]    1<<s is 1 or n
//
// The method transfer takes any address, and works out the rest beforehand.
type address struct {
	base, index reg // the index is ZR if there is none
	scale       uint8
	disp        int64
}

// unscaledBits is the width of an unscaled displacement, which is signed.
const unscaledBits = 9

// at returns the memory at base + disp.
func at(base reg, disp int64) address { return address{base: base, index: zr, disp: disp} }

// plus returns the memory off bytes after m.
func (m address) plus(off int64) address {
	m.disp += off
	return m
}

// indexed returns the memory index<<scale bytes after m, which has no index yet.
func (m address) indexed(index reg, scale uint8) address {
	m.index = index
	m.scale = scale
	return m
}

// fits reports whether an access of n bytes can hold m.
func (m address) fits(n size) bool {
	if m.index != zr {
		return m.disp == 0 && (m.scale == 0 || m.scale == n.log())
	}
	return m.isScaled(n) || fitsSigned(m.disp, unscaledBits)
}

// isScaled reports whether m's displacement has the scaled form for an access of n bytes.
func (m address) isScaled(n size) bool { return m.disp&^(maxImm12<<n.log()) == 0 }

// A transfer is the direction of an access, and how it extends what it reads.
type transfer uint32

const (
	store        transfer = iota
	load                  // extends with zeros
	loadSigned64          // extends the sign to 64 bits
	loadSigned32          // extends the sign to 32 bits
)

// The bits that select the form of an access's address. The unscaled form has none.
const (
	scaledForm    = 1 << 24
	indexedForm   = 0x206800
	preIndexForm  = 3 << 10 // unscaled, and the base gets the address
	postIndexForm = 1 << 10 // the address is the base, which then gets the displacement added
)

// opcode returns a transfer of n bytes to or from r, without its address.
func (t transfer) opcode(n size, r reg) uint32 {
	const loadStore, floatReg, wholeVector = 0x38000000, 1 << 26, 1 << 23
	// The field for the size has two bits. For 16 bytes it overflows to 0, and another bit is set.
	op := loadStore | uint32(n.log())<<30 | uint32(t)<<22 | orZero(r)
	if isFloat(r) {
		op |= floatReg
		if n == 16 {
			op |= wholeVector
		}
	}
	return op
}

// access moves n bytes between m and a register of either class, in one instruction.
func (e encoder) access(t transfer, n size, r reg, m address) {
	op := t.opcode(n, r) | orSP(m.base)<<5
	switch {
	case !m.fits(n):
		panic(fmt.Sprintf("arm64: an access of %d bytes cannot hold %+v", n, m))
	case m.index != zr:
		isShifted := uint32(min(m.scale, 1))
		e.word(op | indexedForm | orZero(m.index)<<16 | isShifted<<12)
	case m.isScaled(n):
		e.word(op | scaledForm | uint32(m.disp>>n.log())<<10)
	default:
		e.word(op | unscaledField(m.disp))
	}
}

func unscaledField(disp int64) uint32 { return signedField(disp, 1, unscaledBits) << 12 }

// maxPush is the most that push and pop can move SP, which stays a multiple of 16.
const maxPush = 240

// push lowers SP by n and stores r there.
func (e encoder) push(r reg, n int64) {
	e.word(store.opcode(8, r) | preIndexForm | unscaledField(-n) | orSP(sp)<<5)
}

// pop loads r from SP and raises that by n.
func (e encoder) pop(r reg, n int64) {
	e.word(load.opcode(8, r) | postIndexForm | unscaledField(n) | orSP(sp)<<5)
}

// pair loads or stores two whole registers at base + disp: 16 bytes of integers or 32 of floats.
func (e encoder) pair(t transfer, first, second, base reg, disp int64) {
	const intPair, floatPair = 0xa9000000, 0xad000000
	op, regSize := uint32(intPair), int64(8)
	if isFloat(first) {
		op, regSize = floatPair, 16
	}
	op |= uint32(t)<<22 | signedField(disp, regSize, 7)<<15
	e.word(op | orZero(second)<<10 | orSP(base)<<5 | orZero(first))
}

// An orderedOp is an access that acquires if it reads and releases if it writes.
// Together they are sequentially consistent.
type orderedOp uint32

const (
	opLdar  orderedOp = 0x08dffc00 // loads r
	opLdaxr orderedOp = 0x085ffc00 // loads r, and starts an exclusive access
	opStlxr orderedOp = 0x0800fc00 // stores r if the access is still exclusive, and then sets s to 0

	// These need LSE.
	opSwpal   orderedOp = 0x38e08000 // stores s, and leaves the old value in r
	opLdaddal orderedOp = 0x38e00000 // adds s, and leaves the old value in r
	opCasal   orderedOp = 0x08e0fc00 // stores r if s is there, and leaves the old value in s
)

// ordered encodes op at the address in base. The loads have ZR for s.
func (e encoder) ordered(op orderedOp, n size, s, r, base reg) {
	e.word(uint32(op) | uint32(n.log())<<30 | orZero(s)<<16 | orSP(base)<<5 | orZero(r))
}

// addOffset encodes dst = base + disp, for any disp. If that takes a constant in a
// register, dst holds it, or temp if dst is the base.
func (e encoder) addOffset(dst, base reg, disp int64) {
	low := disp % (maxImm12 + 1)
	switch {
	case disp == 0:
		e.move(dst, base)
	case fitsAdd(disp):
		e.addImm(opAdd, 8, dst, base, disp)
	case fitsAdd(disp - low):
		e.addImm(opAdd, 8, dst, base, disp-low)
		e.addImm(opAdd, 8, dst, dst, low)
	default:
		via := dst
		if dst == base {
			via = temp
		}
		e.movImm(8, via, disp)
		e.addSP(opAdd, dst, base, via)
	}
}

// lea loads the effective address m into dst, for any m. It may use temp.
func (e encoder) lea(dst reg, m address) {
	if m.index == zr {
		e.addOffset(dst, m.base, m.disp)
		return
	}
	// The ADD of a shifted register has no displacement, and cannot read SP.
	if m.disp != 0 || m.base == sp {
		e.addOffset(temp, m.base, m.disp)
		m.base = temp
	}
	e.shifted(opAdd, 8, dst, m.base, m.index, m.scale)
}

// transfer is access for any m. It may use temp.
func (e encoder) transfer(t transfer, n size, r reg, m address) {
	if !m.fits(n) {
		m = e.splitAddress(n, m)
	}
	e.access(t, n, r, m)
}

// splitAddress computes part of m into temp, and returns the rest, which an access of n
// bytes can hold. That is the index or the low bits of the displacement, if they fit:
//
//	ldr x0, [x1, #0x12340]       add x17, x1, #0x12000
//	                             ldr x0, [x17, #0x340]
func (e encoder) splitAddress(n size, m address) address {
	rest := at(temp, m.disp%(maxImm12+1))
	if m.index != zr {
		rest = at(temp, 0).indexed(m.index, m.scale)
	}
	if rest.fits(n) {
		e.addOffset(temp, m.base, m.disp-rest.disp)
		return rest
	}
	e.lea(temp, m)
	return at(temp, 0)
}

// load encodes r = m, extended with zeros.
func (e encoder) load(n size, r reg, m address) { e.transfer(load, n, r, m) }

// store encodes m = r.
func (e encoder) store(n size, r reg, m address) { e.transfer(store, n, r, m) }
