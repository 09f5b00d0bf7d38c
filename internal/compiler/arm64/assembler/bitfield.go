package assembler

// Shifts by a constant, extensions and moves of fields are all cases of three instructions: SBFM, BFM and UBFM.
// Each takes the bits of its source up to a top one, and rotates them to the right.

// addBitfields adds those instructions and their aliases.
func (t table) addBitfields() {
	t.sized("SBFM", bitfieldMove, opSbfm)
	t.sized("BFM", bitfieldMove, opBfm)
	t.sized("UBFM", bitfieldMove, opUbfm)
	t.sized("SBFIZ", insertField, opSbfm)
	t.sized("BFI", insertField, opBfm)
	t.sized("UBFIZ", insertField, opUbfm)
	t.sized("SBFX", extractField, opSbfm)
	t.sized("BFXIL", extractField, opBfm)
	t.sized("UBFX", extractField, opUbfm)
	t.sized("EXTR", extractFromPair, opExtr)

	t.sized("SXTB", extendLow, opSbfm|7<<10)
	t.sized("SXTH", extendLow, opSbfm|15<<10)
	t.add("SXTW", extendLow, opSbfm|31<<10|uint32(wide))
	t.sized("UXTB", extendLow, opUbfm|7<<10)
	t.sized("UXTH", extendLow, opUbfm|15<<10)
	t.add("UXTW", extendLow, opUbfm|31<<10|uint32(wide))
}

// bitfield emits one of the three, or EXTR, whose second source takes the place of the rotation.
func (a *assembler) bitfield(op uint32, dst, x register, rotation, top uint32) {
	repeatedWidth := op >> 31 << 22
	a.emit(op | repeatedWidth | rotation<<16 | top<<10 | rn(x) | rd(dst))
}

// bitfieldMove encodes "OP $rotation, Rn, $top, Rd".
func bitfieldMove(a *assembler, in *instruction) {
	rotation, x, top, dst := in.four()
	last := in.width().bits() - 1
	a.bitfield(in.bits, dst.orZero(), x.orZero(), rotation.between(0, last), top.between(0, last))
}

// insertField encodes "OP $start, Rn, $length, Rd", which moves the low bits of Rn to start.
func insertField(a *assembler, in *instruction) {
	start, x, length, dst := in.four()
	size := in.width().bits()
	rotation := -start.between(0, size-1) % uint32(size)
	a.bitfield(in.bits, dst.orZero(), x.orZero(), rotation, length.between(1, size)-1)
}

// extractField encodes "OP $start, Rn, $length, Rd", which moves the bits of Rn at start to the bottom.
func extractField(a *assembler, in *instruction) {
	start, x, length, dst := in.four()
	size := in.width().bits()
	rotation := start.between(0, size-1)
	top := rotation + length.between(1, size-start.value) - 1
	a.bitfield(in.bits, dst.orZero(), x.orZero(), rotation, top)
}

// extractFromPair encodes "EXTR $start, Rm, Rn, Rd".
func extractFromPair(a *assembler, in *instruction) {
	start, low, high, dst := in.four()
	a.bitfield(in.bits, dst.orZero(), high.orZero(), uint32(low.orZero()), start.between(0, in.width().bits()-1))
}

// extendLow encodes "OP Rn, Rd". The top bit is part of the opcode.
func extendLow(a *assembler, in *instruction) {
	x, dst := in.two()
	if x.kind == zero {
		a.moveRegister(narrow, dst.orZero(), r31)
		return
	}
	a.bitfield(in.bits, dst.orZero(), x.orZero(), 0, 0)
}

// shiftBy encodes "OP count, [Rn,] Rd". The opcode is that of the form with the count in a register.
func shiftBy(a *assembler, in *instruction) {
	count, x, dst := in.binary()
	if count.kind != integer {
		twoSources(a, in)
		return
	}
	w, last := uint32(in.width()), uint32(in.width().bits()-1)
	n := count.between(0, int64(last))
	switch shift(in.bits >> 10 & 3) {
	case lsl:
		a.bitfield(opUbfm|w, dst.orZero(), x.orZero(), -n&last, last-n)
	case lsr:
		a.bitfield(opUbfm|w, dst.orZero(), x.orZero(), n, last)
	case asr:
		a.bitfield(opSbfm|w, dst.orZero(), x.orZero(), n, last)
	case ror:
		a.bitfield(opExtr|w, dst.orZero(), x.orZero(), uint32(x.reg), n)
	}
}
