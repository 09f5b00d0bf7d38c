package assembler

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// An encoding is an instruction whose operands have been dealt out to the fields
// of its form. Its bytes are, in order and as far as it has them:
//
//	segment, prefixes, REX | VEX | EVEX, opcode, ModRM, SIB, displacement, immediate
//
// A register's number has up to five bits. ModRM, SIB or the opcode holds the
// low three, and REX, VEX or EVEX the rest.
type encoding struct {
	form     *form
	suffixes suffixSet

	rm                        *operand // nil if there is no ModRM
	reg, vvvv, mask, inOpcode uint8

	immediate     int64
	immediateSize int

	// Numbers 4 to 7 of the byte registers mean SPB to DIB with a REX prefix, and AH to BH without.
	needsREX, forbidsREX bool
}

// encode appends the bytes of in.
func (a *assembler) encode(in *instruction) {
	e := encoding{form: a.match(in), suffixes: in.suffixes}
	e.reg = e.form.digit
	for i := range in.operands {
		e.place(&e.form.params[i], &in.operands[i])
	}
	if e.rm != nil && e.rm.kind&anyMemory != 0 {
		a.beginMemoryAccess(in, &e)
	}

	start := a.code.here()
	switch e.form.scheme {
	case legacy:
		a.putLegacyPrefixes(&e)
	case vex:
		a.putVEX(&e)
	case evex:
		a.checkSuffixes(&e)
		a.putEVEX(&e)
	}
	a.code.put(e.form.opcode...)
	if e.inOpcode != 0 {
		a.code.text[len(a.code.text)-1] += e.inOpcode & 7
	}
	if e.rm != nil {
		a.putModRM(&e)
		a.relocate(in, &e, start)
	}
	a.code.putInt(e.immediate, e.immediateSize)
}

// place puts x in the field that p names.
func (e *encoding) place(p *param, x *operand) {
	number := x.reg.number
	switch p.field {
	case inReg:
		e.reg = number
	case inRM:
		e.rm = x
	case inRegAndRM:
		e.reg, e.rm = number, x
	case inOpcode:
		e.inOpcode = number
	case inVVVV:
		e.vvvv = number
	case inMask:
		e.mask = number
	case inImmediate:
		e.immediate, e.immediateSize = x.value, p.size
	case inIs4:
		e.immediate, e.immediateSize = int64(number)<<4, 1
	}
	switch {
	case x.kind == highByte:
		e.forbidsREX = true
	case p.accepts&x.kind&(general|lowByte) != 0 && p.accepts&lowByte != 0 && number >= 4:
		e.needsREX = true
	}
}

// segmentPrefixes is indexed by the number of a segment register.
var segmentPrefixes = [...]byte{0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65}

// beginMemoryAccess checks the address in e, and appends the prefix of its segment.
func (a *assembler) beginMemoryAccess(in *instruction, e *encoding) {
	x := e.rm
	// LEAL computes modulo 2³², so its displacement may be any constant of a hash function.
	isArithmetic := in.op == "LEAL" && x.origin == noOrigin
	if !isArithmetic && x.origin != literalOrigin {
		a.checkOffset(x.value)
	}
	if x.kind != memory {
		a.checkGather(in, e)
	}
	if x.segment.kind == segment {
		a.code.put(segmentPrefixes[x.segment.number])
	}
}

func (a *assembler) checkOffset(offset int64) {
	if offset != int64(int32(offset)) {
		a.failf("offset too large for 32 bits: %s", a.source())
	}
}

// bit returns bit n of a register's number.
func bit(number uint8, n int) uint8 { return number >> n & 1 }

func flag(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

// rxb returns the fourth bits of the registers in ModRM.reg, in the index, and
// in the base or ModRM.rm or the opcode. Every scheme has them in that order.
func (e *encoding) rxb() uint8 {
	index, base := uint8(0), e.inOpcode
	if e.rm != nil {
		index, base = e.rm.index.number, e.rm.reg.number
	}
	return bit(e.reg, 3)<<2 | bit(index, 3)<<1 | bit(base, 3)
}

// putLegacyPrefixes appends the prefixes of the form and then, if it is needed, REX: 0100WRXB.
func (a *assembler) putLegacyPrefixes(e *encoding) {
	a.code.put(e.form.prefixes...)
	rex := flag(e.form.wide)<<3 | e.rxb()
	if rex == 0 && !e.needsREX {
		return
	}
	if e.forbidsREX {
		a.failf("AH, BH, CH and DH cannot be used with 64 bits, R8 to R15, or the low byte of SP, BP, SI or DI: %s", a.source())
	}
	a.code.put(0x40 | rex)
}

// putVEX appends C4 RXBmmmmm WvvvvLpp, or C5 RvvvvLpp where that says the same.
// The bits of registers are inverted.
func (a *assembler) putVEX(e *encoding) {
	f := e.form
	rxb := ^e.rxb() & 7
	last := (^e.vvvv&15)<<3 | f.length<<2 | f.impliedPrefix
	if rxb&3 == 3 && f.opcodeMap == 1 && !f.wide {
		a.code.put(0xc5, rxb>>2<<7|last)
		return
	}
	a.code.put(0xc4, rxb<<5|f.opcodeMap, flag(f.wide)<<7|last)
}

// putEVEX appends 62 RXBR'00mm Wvvvv1pp zL'LbV'aaa. The bits of registers other than the mask are inverted.
func (a *assembler) putEVEX(e *encoding) {
	f, s := e.form, e.suffixes
	// The fifth bit of a register in ModRM.rm borrows X, and that of an index borrows V'.
	rxb := e.rxb() | bit(e.rm.reg.number, 4)<<1
	highV := bit(e.vvvv, 4) | bit(e.rm.index.number, 4)
	registers := rxb<<1 | bit(e.reg, 4)

	length := f.length
	if s.rounding {
		length = s.mode
	}
	b := flag(s.broadcast || s.rounding || s.sae)
	a.code.put(
		0x62,
		^registers<<4|f.opcodeMap,
		flag(f.wide)<<7|(^e.vvvv&15)<<3|1<<2|f.impliedPrefix,
		flag(s.zeroing)<<7|length<<5|b<<4|(highV^1)<<3|e.mask,
	)
}

// The values of ModRM.mod.
const (
	modNoDisp = iota
	modDisp8
	modDisp32
	modRegister
)

// Register numbers that mean something else in ModRM and SIB.
const (
	rmHasSIB = 4 // in ModRM.rm
	noIndex  = 4 // in SIB.index
	noBase   = 5 // with modNoDisp: in SIB.base, only a disp32; in ModRM.rm, a disp32 from the next instruction
)

// pack packs the fields of a ModRM or a SIB.
func pack(high, middle, low uint8) byte { return high<<6 | middle&7<<3 | low&7 }

// putModRM appends ModRM, SIB and the displacement.
func (a *assembler) putModRM(e *encoding) {
	x := e.rm
	scale, index := uint8(0), uint8(noIndex)
	if x.scale != 0 {
		scale, index = uint8(bits.TrailingZeros8(x.scale)), x.index.number
	}
	switch {
	case x.kind&anyMemory == 0:
		a.code.put(pack(modRegister, e.reg, x.reg.number))
	case x.origin == symbolOrigin, x.origin == literalOrigin:
		a.code.put(pack(modNoDisp, e.reg, noBase))
		a.code.putInt(0, 4)
	case x.origin == threadOrigin:
		a.code.put(pack(modNoDisp, e.reg, rmHasSIB), pack(0, noIndex, noBase))
		a.code.putInt(0, 4)
	case x.reg == register{}:
		a.code.put(pack(modNoDisp, e.reg, rmHasSIB), pack(scale, index, noBase))
		a.code.putInt(x.value, 4)
	default:
		mod, disp, size := e.displacement()
		if x.scale != 0 || x.reg.number&7 == rmHasSIB {
			a.code.put(pack(mod, e.reg, rmHasSIB), pack(scale, index, x.reg.number))
		} else {
			a.code.put(pack(mod, e.reg, x.reg.number))
		}
		a.code.putInt(int64(disp), size)
	}
}

// displacement returns the shortest way to encode the displacement of an address that has a base.
func (e *encoding) displacement() (mod uint8, disp int32, size int) {
	disp = int32(e.rm.value)
	if disp == 0 && e.rm.reg.number&7 != noBase {
		return modNoDisp, 0, 0
	}
	// EVEX counts a short displacement in operands, not in bytes.
	unit := max(e.form.dispUnit, 1)
	if e.suffixes.broadcast {
		unit = e.form.broadcastUnit
	}
	if short := disp / unit; disp%unit == 0 && short == int32(int8(short)) {
		return modDisp8, short, 1
	}
	return modDisp32, disp, 4
}

// relocate records what the displacement that was just appended refers to. The instruction began at start.
func (a *assembler) relocate(in *instruction, e *encoding, start mark) {
	x := e.rm
	displacement := a.code.here()
	displacement.offset -= 4
	switch {
	case x.origin == symbolOrigin && in.op == "LEAQ":
		a.code.addReloc(start, asm.Address, x.symbol, x.value)
	case x.origin == symbolOrigin:
		a.code.addReloc(displacement, asm.Relative, x.symbol, x.value-int64(e.immediateSize))
	case x.origin == threadOrigin:
		a.code.addReloc(displacement, asm.ThreadLocal, asm.Symbol{}, x.value)
	case x.origin == literalOrigin:
		a.code.addLiteral(displacement, x.value)
	}
}
