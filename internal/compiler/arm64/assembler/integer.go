package assembler

// The encodings that the assembler uses by itself, in their 32-bit forms unless the name says otherwise.
const (
	opAdd  = 0x0b000000
	opSub  = 0x4b000000
	opAnd  = 0x0a000000
	opOrr  = 0x2a000000
	opEor  = 0x4a000000
	opMsub = 0x1b008000
	opSbfm = 0x13000000
	opBfm  = 0x33000000
	opUbfm = 0x53000000
	opExtr = 0x13800000

	opAdd64  = opAdd | uint32(wide)
	opSub64  = opSub | uint32(wide)
	opSubs64 = opSub64 | setsFlags

	setsFlags = 1 << 29 // in ADD, SUB, ADC and SBC
	opAnds    = opAnd | 3<<29
	inverts   = 1 << 21 // in a logical instruction: the first operand is complemented

	// An operation's form with a constant is one of these, with the variant bits of its form with registers.
	addSubImmediate  = 0x11000000
	logicalImmediate = 0x12000000
	variant          = 7 << 29
)

// addIntegers adds the instructions on general registers.
func (t table) addIntegers() {
	t.sized("ADD", addSub, opAdd)
	t.sized("ADDS", addSub, opAdd|setsFlags)
	t.sized("SUB", addSub, opSub)
	t.sized("SUBS", addSub, opSub|setsFlags)
	t.sized("CMN", discarding(addSub), opAdd|setsFlags)
	t.sized("CMP", discarding(addSub), opSub|setsFlags)
	t.sized("NEG", fromZero(addSub), opSub)
	t.sized("NEGS", fromZero(addSub), opSub|setsFlags)

	const adc, sbc = 0x1a000000, 0x5a000000
	t.sized("ADC", withCarry, adc)
	t.sized("ADCS", withCarry, adc|setsFlags)
	t.sized("SBC", withCarry, sbc)
	t.sized("SBCS", withCarry, sbc|setsFlags)
	t.sized("NGC", fromZero(twoSources), sbc)
	t.sized("NGCS", fromZero(twoSources), sbc|setsFlags)

	t.sized("AND", logical, opAnd)
	t.sized("ORR", logical, opOrr)
	t.sized("EOR", logical, opEor)
	t.sized("ANDS", logical, opAnds)
	t.sized("BIC", logical, opAnd|inverts)
	t.sized("ORN", logical, opOrr|inverts)
	t.sized("EON", logical, opEor|inverts)
	t.sized("BICS", logical, opAnds|inverts)
	t.sized("TST", discarding(logical), opAnds)
	t.sized("MVN", fromZero(logical), opOrr|inverts)

	const twoSource = 0x1ac00000
	t.sized("UDIV", twoSources, twoSource|2<<10)
	t.sized("SDIV", twoSources, twoSource|3<<10)
	t.sized("UREM", remainder, twoSource|2<<10)
	t.sized("REM", remainder, twoSource|3<<10)
	for s, name := range [...]string{lsl: "LSL", lsr: "LSR", asr: "ASR", ror: "ROR"} {
		t.sized(name, shiftBy, twoSource|(8+uint32(s))<<10)
	}
	for size, bits := range [...]uint32{0, 1 << 10, 2 << 10, 3<<10 | uint32(wide)} {
		suffix := "BHWX"[size : size+1]
		t.add("CRC32"+suffix, twoSources, twoSource|16<<10|bits)
		t.add("CRC32C"+suffix, twoSources, twoSource|20<<10|bits)
	}

	const oneSource = 0x5ac00000
	t.sized("RBIT", unary, oneSource)
	t.sized("REV16", unary, oneSource|1<<10)
	t.add("REVW", unary, oneSource|2<<10)
	t.add("REV32", unary, oneSource|2<<10|uint32(wide))
	t.add("REV", unary, oneSource|3<<10|uint32(wide))
	t.sized("CLZ", unary, oneSource|4<<10)
	t.sized("CLS", unary, oneSource|5<<10)

	// A plain product is one that is added to ZR.
	const madd, subtracts, toZero = 0x1b000000, 1 << 15, 31 << 10
	t.sized("MADD", multiplyAdd, madd)
	t.sized("MSUB", multiplyAdd, madd|subtracts)
	t.sized("MUL", twoSources, madd|toZero)
	t.sized("MNEG", twoSources, madd|subtracts|toZero)
	for unsigned, sign := range [...]string{"S", "U"} {
		op := madd | uint32(wide) | uint32(unsigned)<<23
		const long, high = 1 << 21, 2 << 21
		t.add(sign+"MADDL", multiplyAdd, op|long)
		t.add(sign+"MSUBL", multiplyAdd, op|long|subtracts)
		t.add(sign+"MULL", twoSources, op|long|toZero)
		t.add(sign+"MNEGL", twoSources, op|long|subtracts|toZero)
		t.add(sign+"MULH", twoSources, op|high|toZero)
	}

	t.sized("MOVN", moveWide, opMovn)
	t.sized("MOVZ", moveWide, opMovz)
	t.sized("MOVK", moveWide, opMovk)

	// The choice that is not taken may be incremented, inverted, or both, which negates it.
	const csel, increment, invert = 0x1a800000, 1 << 10, 1 << 30
	t.sized("CSEL", selectEither, csel)
	t.sized("CSINC", selectEither, csel|increment)
	t.sized("CSINV", selectEither, csel|invert)
	t.sized("CSNEG", selectEither, csel|invert|increment)
	t.sized("CINC", changeIf, csel|increment)
	t.sized("CINV", changeIf, csel|invert)
	t.sized("CNEG", changeIf, csel|invert|increment)
	t.sized("CSET", setIf, csel|increment)
	t.sized("CSETM", setIf, csel|invert)
	t.sized("CCMN", compareIf, 0x3a400000)
	t.sized("CCMP", compareIf, 0x7a400000)
}

// discarding makes "OP y, x" of the encoder of "OP y, x, dst": the result goes to ZR.
func discarding(encode encoder) encoder {
	return func(a *assembler, in *instruction) {
		y, x := in.two()
		in.args = []operand{*y, *x, {kind: zero, reg: r31}}
		encode(a, in)
	}
}

// fromZero makes "OP [y,] dst" of the encoder of "OP y, x, dst": x is ZR.
func fromZero(encode encoder) encoder {
	return func(a *assembler, in *instruction) {
		in.count(1, 2)
		y, dst := &in.args[0], in.last()
		if y.kind != shifted {
			y.orZero()
		}
		dst.orZero()
		in.args = []operand{*y, {kind: zero, reg: r31}, *dst}
		encode(a, in)
	}
}

// addSub encodes "OP y, [x,] dst", where y is a constant or a register that may be shifted or extended.
func addSub(a *assembler, in *instruction) {
	y, x, dst := in.binary()
	if y.kind == integer {
		a.addConstant(in.bits, dst, x, y.constant(in.width()))
		// A function can lower and raise RSP by a constant, and still be unwound.
		if dst.kind == stackPointer && in.bits == opAdd64 {
			a.setSP(a.spDelta - y.value)
		} else if dst.kind == stackPointer && in.bits == opSub64 {
			a.setSP(a.spDelta + y.value)
		}
		return
	}
	if y.kind != extended && x.kind != stackPointer && dst.kind != stackPointer {
		if y.kind == shifted && y.shift == ror {
			y.fail("only a logical instruction can rotate its operand")
		}
		a.emit(in.bits | shiftedRegister(in.width(), y) | rn(x.orZero()) | rd(dst.orZero()))
		return
	}

	// Only the form that extends a register can name RSP. An extension from the full width changes nothing.
	extend, count := wholeRegister(in.width()), y.value
	switch {
	case y.kind == extended:
		extend = y.extend
	case y.kind != shifted:
		y.orZero()
	case y.shift != lsl:
		y.fail("beside RSP, a register can be shifted only to the left")
	}
	if count > 4 {
		y.fail("shift %d is out of range 0 to 4", count)
	}
	a.addExtended(in.bits, sumRegister(in.bits, dst), x.orSP(), y.reg, extend, count)
}

func wholeRegister(w width) extension {
	if w == wide {
		return uxtx
	}
	return uxtw
}

// sumRegister returns the destination of an addition in a form that can name RSP. It cannot if it sets the flags.
func sumRegister(op uint32, dst *operand) register {
	if op&setsFlags != 0 {
		return dst.orZero()
	}
	return dst.orSP()
}

// addExtended emits dst = x op extend(y)<<count.
func (a *assembler) addExtended(op uint32, dst, x, y register, extend extension, count int64) {
	const extendedRegister = 1 << 21
	a.emit(op | extendedRegister | rm(y) | uint32(extend)<<13 | uint32(count)<<10 | rn(x) | rd(dst))
}

// addConstant emits dst = x op c.
func (a *assembler) addConstant(op uint32, dst, x *operand, c uint64) {
	w := width(op) & wide
	flags := op&setsFlags != 0

	// The form with a constant takes register 31 for RSP, unless it is where a comparison's result goes.
	if x.kind != zero && (dst.kind != zero || flags) {
		if fitsAdd(c) {
			a.addImmediate(op, sumRegister(op, dst), x.orSP(), c)
			return
		}
		// Two additions would leave the wrong flags, and gain nothing where one instruction loads the constant.
		_, isMask := bitmask(w, c)
		if fitsTwoAdds(c) && !flags && !isMask && !fitsMove(w, c) {
			a.addImmediate(op, dst.orSP(), x.orSP(), c&0xfff)
			a.addImmediate(op, dst.reg, dst.reg, c&^0xfff)
			return
		}
	}

	needTemp(x.uses(temp))
	a.loadConstant(w, temp, c)
	if x.kind == stackPointer || dst.kind == stackPointer {
		a.addExtended(op, sumRegister(op, dst), x.orSP(), temp, wholeRegister(w), 0)
	} else {
		a.emit(op | rm(temp) | rn(x.orZero()) | rd(dst.orZero()))
	}
}

// shiftedRegister returns the fields for a general register that may be shifted.
func shiftedRegister(w width, y *operand) uint32 {
	if y.kind != shifted {
		return rm(y.orZero())
	}
	if y.value >= w.bits() {
		y.fail("shift %d is out of range 0 to %d", y.value, w.bits()-1)
	}
	return uint32(y.shift)<<22 | rm(y.reg) | uint32(y.value)<<10
}

// logical encodes "OP y, [x,] dst", where y is a constant or a register that may be shifted.
func logical(a *assembler, in *instruction) {
	y, x, dst := in.binary()
	w := in.width()
	if y.kind != integer {
		a.emit(in.bits | shiftedRegister(w, y) | rn(x.orZero()) | rd(dst.orZero()))
		return
	}

	// The toolchain defines a 32-bit logical instruction to use the low half of any constant.
	c := y.constant(wide) & w.ones()
	mask := c
	if in.bits&inverts != 0 {
		mask ^= w.ones() // the form with a constant cannot invert
	}
	fields, isMask := bitmask(w, mask)
	op := logicalImmediate | in.bits&variant | fields
	switch {
	case isMask && in.bits&opAnds == opAnds:
		a.emit(op | rn(x.orZero()) | rd(dst.orZero()))
	case isMask && dst.kind != zero:
		a.emit(op | rn(x.orZero()) | rd(dst.orSP()))
	default:
		needTemp(x.uses(temp))
		a.loadConstant(w, temp, c)
		a.emit(in.bits | rm(temp) | rn(x.orZero()) | rd(dst.orZero()))
	}
}

// twoSources encodes "OP Rm, [Rn,] Rd".
func twoSources(a *assembler, in *instruction) {
	y, x, dst := in.binary()
	a.emit(in.bits | rm(y.orZero()) | rn(x.orZero()) | rd(dst.orZero()))
}

// withCarry is twoSources, with $0 allowed for ZR.
func withCarry(a *assembler, in *instruction) {
	y, _, _ := in.binary()
	y.zeroAsRegister()
	twoSources(a, in)
}

// unary encodes "OP Rn, Rd".
func unary(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.bits | rn(x.orZero()) | rd(dst.orZero()))
}

// multiplyAdd encodes "OP Rm, Ra, Rn, Rd".
func multiplyAdd(a *assembler, in *instruction) {
	y, addend, x, dst := in.four()
	a.emit(in.bits | rm(y.orZero()) | ra(addend.orZero()) | rn(x.orZero()) | rd(dst.orZero()))
}

// remainder encodes "OP y, [x,] dst" as x - x/y*y, as the processor has no such instruction.
func remainder(a *assembler, in *instruction) {
	y, x, dst := in.binary()
	needTemp(x.uses(temp) || y.uses(temp))
	a.emit(in.bits | rm(y.orZero()) | rn(x.orZero()) | rd(temp))
	a.emit(opMsub | uint32(in.width()) | rm(y.reg) | ra(x.reg) | rn(temp) | rd(dst.orZero()))
}

// moveWide encodes "OP $(c<<shift), Rd".
func moveWide(a *assembler, in *instruction) {
	c, dst := in.two()
	c.want(integer)
	if c.value == 0 {
		c.fail("zero does not say which 16 bits to set")
	}
	index, ok := halfword(uint64(c.value))
	if !ok || int64(16*index) >= in.width().bits() {
		c.fail("%#x is not 16 bits at a multiple of 16 in the register", uint64(c.value))
	}
	half := uint16(c.value >> (16 * index))
	a.emit(in.bits | uint32(index)<<21 | uint32(half)<<5 | rd(dst.orZero()))
}

// selectEither encodes "OP cond, Rn, Rm, Rd".
func selectEither(a *assembler, in *instruction) {
	cond, x, y, dst := in.four()
	a.emit(in.bits | uint32(cond.condition())<<12 | rn(x.orZero()) | rm(y.orZero()) | rd(dst.orZero()))
}

// changeIf encodes "OP cond, Rn, Rd", which selects Rn as it is if the condition fails.
func changeIf(a *assembler, in *instruction) {
	cond, x, dst := in.three()
	a.emit(in.bits | opposite(cond)<<12 | rn(x.orZero()) | rm(x.reg) | rd(dst.orZero()))
}

// setIf encodes "OP cond, Rd", which is changeIf of ZR.
func setIf(a *assembler, in *instruction) {
	cond, dst := in.two()
	a.emit(in.bits | opposite(cond)<<12 | rn(r31) | rm(r31) | rd(dst.orZero()))
}

func opposite(cond *operand) uint32 {
	c := cond.condition()
	if c >= always {
		cond.fail("condition %s has no opposite", cond.name)
	}
	return uint32(c ^ 1)
}

// compareIf encodes "OP cond, Rn, y, $flags", where y is a register or a small constant.
func compareIf(a *assembler, in *instruction) {
	cond, x, y, flags := in.four()
	word := in.bits | uint32(cond.condition())<<12 | rn(x.orZero()) | flags.between(0, 15)
	if y.kind == integer {
		const immediate = 1 << 11
		a.emit(word | immediate | y.between(0, 31)<<16)
	} else {
		a.emit(word | rm(y.orZero()))
	}
}
