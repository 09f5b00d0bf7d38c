package arm64

import "fmt"

// This file encodes the instructions that read and write memory.

// An address is base + index<<scale + disp. One instruction can hold only some
// addresses; see fits.
type address struct {
	base, index reg // the index is ZR if there is none
	scale       uint8
	disp        int64
}

func at(base reg, disp int64) address { return address{base: base, index: zr, disp: disp} }

func (m address) plus(off int64) address {
	m.disp += off
	return m
}

func (m address) indexed(index reg, scale uint8) address {
	m.index, m.scale = index, scale
	return m
}

// fits reports whether an access of n bytes can hold m.
func (m address) fits(n size) bool {
	if m.index != zr {
		return m.disp == 0 && (m.scale == 0 || m.scale == n.log())
	}
	return m.isScaled(n) || fitsSigned(m.disp, 9)
}

func (m address) isScaled(n size) bool { return m.disp&^(0xfff<<n.log()) == 0 }

// A transfer is the direction of an access, and how it extends what it reads.
type transfer uint32

const (
	store transfer = iota
	load
	loadSigned64
	loadSigned32
)

func (t transfer) opcode(n size, r reg) uint32 {
	op := 0x38000000 | uint32(n.log())<<30 | uint32(t)<<22 | orZero(r)
	if isFloat(r) {
		op |= 1<<26 | uint32(n/16)<<23
	}
	return op
}

// access moves n bytes between m and a register of either class.
func (e encoder) access(t transfer, n size, r reg, m address) {
	op := t.opcode(n, r) | orSP(m.base)<<5
	switch {
	case !m.fits(n):
		panic(fmt.Sprintf("arm64: an access of %d bytes cannot hold %+v", n, m))
	case m.index != zr:
		e.word(op | 0x206800 | orZero(m.index)<<16 | uint32(min(m.scale, 1))<<12)
	case m.isScaled(n):
		e.word(op | 1<<24 | uint32(m.disp>>n.log())<<10)
	default:
		e.word(op | signed(m.disp, 1, 9)<<12)
	}
}

// maxPush is the most that push and pop can move SP, which stays a multiple of 16.
const maxPush = 240

// push lowers SP by n and stores r there.
func (e encoder) push(r reg, n int64) {
	e.word(store.opcode(8, r) | signed(-n, 1, 9)<<12 | 3<<10 | orSP(sp)<<5)
}

// pop loads r from SP and raises that by n.
func (e encoder) pop(r reg, n int64) {
	e.word(load.opcode(8, r) | signed(n, 1, 9)<<12 | 1<<10 | orSP(sp)<<5)
}

// pair loads or stores two whole registers at base + disp: 16 bytes of integers or 32 of floats.
func (e encoder) pair(t transfer, first, second, base reg, disp int64) {
	op, unit := uint32(0xa9000000), int64(8)
	if isFloat(first) {
		op, unit = 0xad000000, 16
	}
	e.word(op | uint32(t)<<22 | signed(disp, unit, 7)<<15 | orZero(second)<<10 | orSP(base)<<5 | orZero(first))
}

// An orderedOp is an access that acquires if it reads and releases if it writes.
// Together they are sequentially consistent.
type orderedOp uint32

const (
	opLdar  orderedOp = 0x08dffc00
	opLdaxr orderedOp = 0x085ffc00
	opStlxr orderedOp = 0x0800fc00 // of r, with s set to 0 if it succeeds

	// These need LSE.
	opSwpal   orderedOp = 0x38e08000 // of s, with the old value left in r
	opLdaddal orderedOp = 0x38e00000 // likewise
	opCasal   orderedOp = 0x08e0fc00 // of r if s is there, with the old value left in s
)

// ordered encodes op at the address in base. The loads have ZR for s.
func (e encoder) ordered(op orderedOp, n size, s, r, base reg) {
	e.word(uint32(op) | uint32(n.log())<<30 | orZero(s)<<16 | orSP(base)<<5 | orZero(r))
}

// offset encodes dst = base + disp, for any disp. If that takes a constant in a
// register, dst holds it, or R17 if dst is the base.
func (e encoder) offset(dst, base reg, disp int64) {
	switch low := disp % (1 << 12); {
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

// compute encodes dst = m, for any m.
func (e encoder) compute(dst reg, m address) {
	if m.index == zr {
		e.offset(dst, m.base, m.disp)
		return
	}
	if m.disp != 0 || m.base == sp {
		e.offset(temp, m.base, m.disp)
		m.base = temp
	}
	e.shifted(opAdd, 8, dst, m.base, m.index, m.scale)
}

// transfer is access for any m. What the instruction cannot hold goes to R17.
func (e encoder) transfer(t transfer, n size, r reg, m address) {
	if !m.fits(n) {
		rest := at(temp, m.disp%(1<<12))
		if m.index != zr {
			rest = at(temp, 0).indexed(m.index, m.scale)
		}
		if rest.fits(n) {
			e.offset(temp, m.base, m.disp-rest.disp)
		} else {
			rest = at(temp, 0)
			e.compute(temp, m)
		}
		m = rest
	}
	e.access(t, n, r, m)
}

// load encodes r = m, extended with zeros.
func (e encoder) load(n size, r reg, m address) { e.transfer(load, n, r, m) }

// store encodes m = r.
func (e encoder) store(n size, r reg, m address) { e.transfer(store, n, r, m) }
