package assembler

import "math"

// double is the bit that selects 64-bit floats over 32-bit ones.
const double = 1 << 22

// The encodings of FMOV, for 32 bits.
const (
	opFmov          = 0x1e204000
	opFmovImmediate = 0x1e201000
	opFmovToGeneral = 0x1e260000
	opFmovToFloat   = 0x1e270000
)

// addFloats adds the instructions on F registers, but for loads and stores.
func (t table) addFloats() {
	both := func(name string, encode encoder, bits uint32) {
		t.add(name+"S", encode, bits)
		t.add(name+"D", encode, bits|double)
	}

	// These lists are in the order of the opcode field.
	for i, name := range [...]string{"FMUL", "FDIV", "FADD", "FSUB", "FMAX", "FMIN", "FMAXNM", "FMINNM", "FNMUL"} {
		both(name, floatBinary, 0x1e200800|uint32(i)<<12)
	}
	for i, name := range [...]string{1: "FABS", "FNEG", "FSQRT", 8: "FRINTN", "FRINTP", "FRINTM", "FRINTZ", "FRINTA", 14: "FRINTX", "FRINTI"} {
		if name != "" {
			both(name, floatUnary, opFmov|uint32(i)<<15)
		}
	}
	precisions := [...]string{0: "S", 1: "D", 3: "H"}
	for i, from := range precisions {
		for j, to := range precisions {
			if from != "" && to != "" && from != to {
				t.add("FCVT"+from+to, floatUnary, opFmov|uint32(i)<<22|uint32(4+j)<<15)
			}
		}
	}

	const fmadd, negated, subtracts = 0x1f000000, 1 << 21, 1 << 15
	both("FMADD", floatMultiplyAdd, fmadd)
	both("FMSUB", floatMultiplyAdd, fmadd|subtracts)
	both("FNMADD", floatMultiplyAdd, fmadd|negated)
	both("FNMSUB", floatMultiplyAdd, fmadd|negated|subtracts)

	const fcmp, fccmp, signalsNaN = 0x1e202000, 0x1e200400, 1 << 4
	both("FCMP", floatCompare, fcmp)
	both("FCMPE", floatCompare, fcmp|signalsNaN)
	both("FCCMP", floatCompareIf, fccmp)
	both("FCCMPE", floatCompareIf, fccmp|signalsNaN)
	both("FCSEL", floatSelect, 0x1e200c00)

	// A conversion's name gives the size of its source before that of its result.
	for i, sign := range [...]string{"S", "U"} {
		const fcvtzs, scvtf = 0x1e380000, 0x1e220000
		unsigned := uint32(i) << 16
		t.sized("FCVTZ"+sign+"S", floatToInteger, fcvtzs|unsigned)
		t.sized("FCVTZ"+sign+"D", floatToInteger, fcvtzs|unsigned|double)
		both(sign+"CVTF", integerToFloat, scvtf|unsigned|uint32(wide))
		both(sign+"CVTFW", integerToFloat, scvtf|unsigned)
	}
}

// floatBinary encodes "OP Fm, [Fn,] Fd".
func floatBinary(a *assembler, in *instruction) {
	y, x, dst := in.binary()
	a.emit(in.bits | rm(y.as(floating)) | rn(x.as(floating)) | rd(dst.as(floating)))
}

// floatUnary encodes "OP Fn, Fd".
func floatUnary(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.bits | rn(x.as(floating)) | rd(dst.as(floating)))
}

// floatMultiplyAdd encodes "OP Fm, Fa, Fn, Fd".
func floatMultiplyAdd(a *assembler, in *instruction) {
	y, addend, x, dst := in.four()
	a.emit(in.bits | rm(y.as(floating)) | ra(addend.as(floating)) | rn(x.as(floating)) | rd(dst.as(floating)))
}

// floatCompare encodes "OP Fm, Fn" and "OP $0.0, Fn".
func floatCompare(a *assembler, in *instruction) {
	y, x := in.two()
	if y.kind != float {
		a.emit(in.bits | rm(y.as(floating)) | rn(x.as(floating)))
		return
	}
	y.wantFloatZero()
	const withZero = 1 << 3
	a.emit(in.bits | withZero | rn(x.as(floating)))
}

func (o *operand) wantFloatZero() {
	if o.float() != 0 {
		o.fail("the only constant to compare with is 0.0")
	}
}

// floatCompareIf encodes "OP cond, Fm, Fn, $flags".
func floatCompareIf(a *assembler, in *instruction) {
	cond, y, x, flags := in.four()
	a.emit(in.bits | uint32(cond.condition())<<12 | rm(y.as(floating)) | rn(x.as(floating)) | flags.between(0, 15))
}

// floatSelect encodes "OP cond, Fn, Fm, Fd".
func floatSelect(a *assembler, in *instruction) {
	cond, x, y, dst := in.four()
	a.emit(in.bits | uint32(cond.condition())<<12 | rn(x.as(floating)) | rm(y.as(floating)) | rd(dst.as(floating)))
}

// floatToInteger encodes "OP Fn, Rd".
func floatToInteger(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.bits | rn(x.as(floating)) | rd(dst.orZero()))
}

// integerToFloat encodes "OP Rn, Fd".
func integerToFloat(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.bits | rn(x.orZero()) | rd(dst.as(floating)))
}

// moveFloat emits an FMOVS or FMOVD that has no operand in memory.
func (a *assembler) moveFloat(t transfer, src, dst *operand) {
	var precision, w uint32
	if t.size() == 8 {
		precision, w = double, uint32(wide)
	}
	switch {
	case src.kind == float:
		a.loadFloat(t, dst.as(floating), src.float())
	case src.kind != floating:
		a.emit(opFmovToFloat | precision | w | rn(src.orZero()) | rd(dst.as(floating)))
	case dst.kind != floating:
		a.emit(opFmovToGeneral | precision | w | rn(src.reg) | rd(dst.orZero()))
	default:
		a.emit(opFmov | precision | rn(src.reg) | rd(dst.reg))
	}
}

// loadFloat emits dst = x, rounded to the size of the transfer.
func (a *assembler) loadFloat(t transfer, dst register, x float64) {
	bits := uint64(math.Float32bits(float32(x)))
	var precision, w uint32
	if t.size() == 8 {
		bits = math.Float64bits(x)
		precision, w = double, uint32(wide)
	}
	field, small := smallFloat(x)
	switch {
	case small:
		a.emit(opFmovImmediate | precision | field<<13 | rd(dst))
	case bits == 0:
		a.emit(opFmovToFloat | precision | w | rn(r31) | rd(dst))
	default:
		a.loadLiteral(dst, literal{size: t.size(), low: bits})
	}
}

// smallFloat returns the field for x if FMOV can hold it: it has four bits of fraction, and an exponent from -3 to 4.
func smallFloat(x float64) (field uint32, ok bool) {
	bits := math.Float64bits(x)
	exponent := int(bits>>52&0x7ff) - 1023
	return uint32(bits>>63<<7 | bits>>48&0x7f), bits<<16 == 0 && -3 <= exponent && exponent <= 4
}
