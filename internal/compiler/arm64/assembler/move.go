package assembler

import "github.com/graftgo/graft/internal/compiler/asm"

// A transfer is the encoding of a load or a store of one register, with no addressing mode yet.
type transfer uint32

// The loads. Those with a sign extend it to 64 bits.
const (
	unsignedByte transfer = 0x38400000
	signedByte   transfer = 0x38800000
	unsignedHalf          = unsignedByte | 1<<30
	signedHalf            = signedByte | 1<<30
	unsignedWord          = unsignedByte | 2<<30
	signedWord            = signedByte | 2<<30
	doubleword            = unsignedByte | 3<<30
	prefetchHint          = signedByte | 3<<30

	floatRegister transfer = 1 << 26
	floatWord              = unsignedWord | floatRegister
	floatDouble            = doubleword | floatRegister
	floatQuad              = unsignedByte | floatRegister | 1<<23
)

func (t transfer) isFloat() bool { return t&floatRegister != 0 }
func (t transfer) isLoad() bool  { return t != t.store() }

// store returns the store of the same size.
func (t transfer) store() transfer {
	if t.isFloat() {
		return t &^ (1 << 22)
	}
	return t &^ (3 << 22)
}

// size returns the number of bytes that are moved.
func (t transfer) size() int64 {
	if t.store() == floatQuad.store() {
		return 16
	}
	return 1 << (t >> 30)
}

// addMoves adds the instructions that move one value. Each is a load, a store or neither, by its operands.
func (t table) addMoves() {
	t.indexing("MOVB", move, uint32(signedByte))
	t.indexing("MOVBU", move, uint32(unsignedByte))
	t.indexing("MOVH", move, uint32(signedHalf))
	t.indexing("MOVHU", move, uint32(unsignedHalf))
	t.indexing("MOVW", move, uint32(signedWord))
	t.indexing("MOVWU", move, uint32(unsignedWord))
	t.indexing("MOVD", move, uint32(doubleword))
	t.indexing("FMOVS", move, uint32(floatWord))
	t.indexing("FMOVD", move, uint32(floatDouble))
	t.indexing("FMOVQ", move, uint32(floatQuad))
}

func (o *operand) inMemory() bool { return o.kind == memory || o.kind == indexed || o.kind == global }

// move encodes "OP src, dst".
func move(a *assembler, in *instruction) {
	t := transfer(in.bits)
	src, dst := in.two()
	if dst.kind != identifier {
		src.zeroAsRegister()
	}
	switch {
	case src.inMemory():
		t.check(dst)
		a.access(t, in.writeback, dst, src)
	case dst.inMemory():
		t.check(src)
		a.access(t.store(), in.writeback, src, dst)
	case in.writeback != noWriteback || t == floatQuad:
		fail("one operand must be in memory")
	case t.isFloat():
		a.moveFloat(t, src, dst)
	case t == doubleword:
		a.moveDoubleword(in, src, dst)
	case src.kind == integer && t.size() == 4:
		// As in the toolchain, MOVW does not extend the sign of a constant.
		a.moveConstant(narrow, src, dst)
	default:
		a.moveLow(t, dst.orZero(), src.orZero())
	}
}

// check fails unless the operand is a register that the transfer can load or store.
func (t transfer) check(r *operand) {
	if t.isFloat() {
		r.want(floating)
	} else {
		r.orZero()
	}
}

// moveDoubleword emits a MOVD that has no operand in memory.
func (a *assembler) moveDoubleword(in *instruction, src, dst *operand) {
	switch {
	case src.kind == identifier:
		readSystem(a, in)
	case dst.kind == identifier:
		writeSystem(a, in)
	case src.kind == integer:
		a.moveConstant(wide, src, dst)
	case src.kind == address:
		a.loadAddress(dst.orSP(), src.reg, src.value)
	case src.kind == globalAddress:
		a.loadSymbol(dst.as(general), src)
	case src.kind == stackPointer || dst.kind == stackPointer:
		a.loadAddress(dst.orSP(), src.orSP(), 0)
	default:
		a.moveRegister(wide, dst.orZero(), src.orZero())
	}
}

func (a *assembler) moveConstant(w width, src, dst *operand) {
	c := src.constant(w)
	if _, isMask := bitmask(w, c); isMask && dst.kind == stackPointer {
		a.loadMask(w, r31, c)
		return
	}
	a.loadConstant(w, dst.orZero(), c)
}

// moveRegister emits dst = src. Register 31 is ZR.
func (a *assembler) moveRegister(w width, dst, src register) {
	a.emit(opOrr | uint32(w) | rm(src) | rn(r31) | rd(dst))
}

// moveLow emits a move that extends the low bytes of src as the load t would.
func (a *assembler) moveLow(t transfer, dst, src register) {
	top := uint32(8*t.size() - 1)
	switch {
	case t == unsignedWord || src == r31:
		a.moveRegister(narrow, dst, src)
	case t == unsignedByte || t == unsignedHalf:
		a.bitfield(opUbfm|uint32(wide), dst, src, 0, top)
	default:
		a.bitfield(opSbfm|uint32(wide), dst, src, 0, top)
	}
}

// loadSymbol emits dst = the address of a symbol.
func (a *assembler) loadSymbol(dst register, o *operand) {
	const adrp = 0x90000000
	if !fitsSigned(o.value, 32) {
		o.fail("offset %d is out of range", o.value)
	}
	a.relocate(asm.Address, o.symbol, o.value)
	a.emit(adrp | rd(dst))
	a.addImmediate(opAdd64, dst, dst, 0)
}

func fitsSigned(x int64, bits int) bool { return -1<<(bits-1) <= x && x < 1<<(bits-1) }

// access emits the load or the store t of the register r.
func (a *assembler) access(t transfer, wb writeback, r, place *operand) {
	switch {
	case wb != noWriteback:
		place.wantUpdatable()
		place.wantOwnBase(r)
		if !fitsSigned(place.value, 9) {
			place.fail("offset %d is out of range -256 to 255", place.value)
		}
		a.accessUnscaled(t, wb, r.reg, place.reg, place.value)
	case place.kind == indexed:
		scaled := place.value != 0
		if scaled && 1<<place.value != t.size() {
			place.fail("the index can be shifted only to multiply it by the size, %d", t.size())
		}
		a.accessIndexed(t, r.reg, place.reg, place.second, place.extend, scaled)
	case place.kind == global:
		needTemp(!t.isLoad() && r.uses(temp))
		a.loadSymbol(temp, place)
		a.accessDirectly(t, r.reg, temp, 0)
	default:
		if !a.accessDirectly(t, r.reg, place.reg, place.value) {
			needTemp(!t.isLoad() && r.uses(temp))
			a.accessFar(t, r.reg, place.reg, place.value)
		}
	}
}

// wantUpdatable fails unless the operand is memory whose base can be updated.
func (o *operand) wantUpdatable() {
	o.want(memory)
	if o.pseudo {
		o.fail("FP and SP are not real registers, and cannot be updated")
	}
}

// wantOwnBase fails if the base of an address, which is about to be updated, is also among the registers r.
func (o *operand) wantOwnBase(r *operand) {
	if o.reg != r31 && r.uses(o.reg) {
		o.fail("the outcome is unpredictable if the base that is updated is also loaded or stored")
	}
}

// accessDirectly emits a load or a store as one instruction. It reports false if none can hold the offset.
func (a *assembler) accessDirectly(t transfer, r, base register, offset int64) bool {
	const unsignedOffset = 1 << 24
	switch units := offset / t.size(); {
	case offset >= 0 && offset%t.size() == 0 && units <= 0xfff:
		a.emit(uint32(t) | unsignedOffset | uint32(units)<<10 | rn(base) | rd(r))
	case fitsSigned(offset, 9):
		a.accessUnscaled(t, noWriteback, r, base, offset)
	default:
		return false
	}
	return true
}

func (a *assembler) accessUnscaled(t transfer, wb writeback, r, base register, offset int64) {
	a.emit(uint32(t) | uint32(offset)&0x1ff<<12 | uint32(wb)<<10 | rn(base) | rd(r))
}

func (a *assembler) accessIndexed(t transfer, r, base, index register, extend extension, scaled bool) {
	const registerOffset = 1<<21 | 2<<10
	word := uint32(t) | registerOffset | rm(index) | uint32(extend)<<13 | rn(base) | rd(r)
	if scaled {
		word |= 1 << 12
	}
	a.emit(word)
}

// accessFar emits a load or a store whose offset, or a part of it, goes through R27.
func (a *assembler) accessFar(t transfer, r, base register, offset int64) {
	if -0xfff <= offset && offset <= 0xfff {
		a.loadAddress(temp, base, offset)
		a.accessDirectly(t, r, temp, 0)
		return
	}
	if added, rest, ok := splitOffset(offset, t.size()); ok {
		a.loadAddress(temp, base, added)
		a.accessDirectly(t, r, temp, rest)
		return
	}
	needTemp(base == temp)
	a.loadConstant(wide, temp, uint64(offset))
	a.accessIndexed(t, r, base, temp, uxtx, false)
}

// splitOffset divides an offset into what one ADD can hold, and what an access of the given size can.
func splitOffset(offset, size int64) (added, rest int64, ok bool) {
	reach := 0xfff * size
	if offset < 0 {
		return 0, 0, false
	}
	if offset%size != 0 {
		// Only an ADD with no shift can supply the odd bytes.
		added = max(offset-reach, offset%size)
		return added, offset - added, added <= 0xfff && (offset-added)%size == 0
	}
	added = min(offset-offset&reach, 0xfff000)
	return added, offset - added, offset-added <= reach
}
