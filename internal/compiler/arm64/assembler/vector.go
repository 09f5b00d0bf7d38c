package assembler

import "strings"

// An arrangement says how a vector is divided into lanes. Its low bit is the field Q, set if the vector has 128 bits
// and not 64. The rest is the field size, the logarithm of a lane's bytes.
type arrangement uint8

const (
	b8 arrangement = iota
	b16
	h4
	h8
	s2
	s4
	d1
	d2
	_
	q1
)

var arrangementNames = [...]string{b8: "B8", b16: "B16", h4: "H4", h8: "H8", s2: "S2", s4: "S4", d1: "D1", d2: "D2", q1: "Q1"}

func (s arrangement) size() uint32     { return uint32(s >> 1) }
func (s arrangement) laneBits() int64  { return 8 << s.size() }
func (s arrangement) bytes() int64     { return 8 << (s & 1) }
func (s arrangement) q() uint32        { return uint32(s&1) << 30 }
func (s arrangement) qAndSize() uint32 { return s.q() | s.size()<<22 }

// widened returns the arrangement of a full vector whose lanes are twice as large.
func (s arrangement) widened() arrangement { return (s + 2) | 1 }

// arrangements is a set.
type arrangements uint16

const (
	byteLanes   arrangements = 1<<b8 | 1<<b16
	smallLanes               = byteLanes | 1<<h4 | 1<<h8
	narrowLanes              = smallLanes | 1<<s2 | 1<<s4 // which can be widened
	anyLanes                 = narrowLanes | 1<<d2
	floatLanes  arrangements = 1<<s2 | 1<<s4 | 1<<d2
	manyLanes                = smallLanes | 1<<s4 // four or more
	halfVectors arrangements = 1<<b8 | 1<<h4 | 1<<s2 | 1<<d1
)

func (set arrangements) String() string {
	var names []string
	for s, name := range arrangementNames {
		if set>>s&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// oneOf returns the arrangement of a vector, which must be in the set.
func (o *operand) oneOf(set arrangements) arrangement {
	o.want(vector)
	if set>>o.shape&1 == 0 {
		o.fail("want arrangement %v, have %s", set, arrangementNames[o.shape])
	}
	return o.shape
}

// arranged returns the register of a vector that must have arrangement s.
func (o *operand) arranged(s arrangement) register {
	o.oneOf(1 << s)
	return o.reg
}

// The groups of Advanced SIMD encodings. Within one, an instruction is known by its opcode field and the bit U.
func threeSame(opcode uint32) uint32        { return 0x0e200400 | opcode<<11 }
func threeDifferent(opcode uint32) uint32   { return 0x0e200000 | opcode<<12 }
func twoRegister(opcode uint32) uint32      { return 0x0e200800 | opcode<<12 }
func acrossLanes(opcode uint32) uint32      { return 0x0e300800 | opcode<<12 }
func shiftByImmediate(opcode uint32) uint32 { return 0x0f000400 | opcode<<11 }
func permute(opcode uint32) uint32          { return 0x0e000800 | opcode<<12 }

const (
	u = 1 << 29 // the bit U, which mostly means unsigned

	// Floats need only the low bit of the size field. The high one is part of the opcode.
	alternate = 1 << 23
)

func (t table) vector(name string, encode encoder, bits uint32, shapes arrangements) {
	t[name] = opcode{encode: encode, bits: bits, shapes: shapes}
}

// halves adds an instruction that reads or writes a vector of 64 bits, and its form whose name ends in 2, which uses
// the upper half of a full one.
func (t table) halves(name string, encode encoder, bits uint32, shapes arrangements) {
	t.vector(name, encode, bits, shapes&halfVectors)
	t.vector(name+"2", encode, bits, shapes&^halfVectors)
}

// addVectors adds the arithmetic of Advanced SIMD.
func (t table) addVectors() {
	t.addIntegerVectors()
	t.addFloatVectors()

	// For these, the size field is part of the opcode.
	for size, name := range [...]string{"VAND", "VBIC", "VORR", "VORN"} {
		t.vector(name, sameLanes, threeSame(3)|uint32(size)<<22, byteLanes)
	}
	for size, name := range [...]string{"VEOR", "VBSL", "VBIT", "VBIF"} {
		t.vector(name, sameLanes, threeSame(3)|u|uint32(size)<<22, byteLanes)
	}
	t.vector("VCNT", eachLane, twoRegister(5), byteLanes)
	t.vector("VNOT", eachLane, twoRegister(5)|u, byteLanes)
	t.vector("VRBIT", eachLane, twoRegister(5)|u|1<<22, byteLanes)

	t.vector("VREV64", eachLane, twoRegister(0), narrowLanes)
	t.vector("VREV32", eachLane, twoRegister(0)|u, smallLanes)
	t.vector("VREV16", eachLane, twoRegister(1), byteLanes)
	for i, name := range [...]string{"VUZP", "VTRN", "VZIP"} {
		t.vector(name+"1", sameLanes, permute(1+uint32(i)), anyLanes)
		t.vector(name+"2", sameLanes, permute(5+uint32(i)), anyLanes)
	}
}

func (t table) addIntegerVectors() {
	for i, prefix := range [...]string{"VS", "VU"} {
		sign := uint32(i) * u
		t.vector(prefix+"HADD", sameLanes, threeSame(0)|sign, narrowLanes)
		t.vector(prefix+"QADD", sameLanes, threeSame(1)|sign, anyLanes)
		t.vector(prefix+"RHADD", sameLanes, threeSame(2)|sign, narrowLanes)
		t.vector(prefix+"QSUB", sameLanes, threeSame(5)|sign, anyLanes)
		t.vector(prefix+"SHL", sameLanes, threeSame(8)|sign, anyLanes)
		t.vector(prefix+"QSHL", orConstant(shiftLeft, shiftByImmediate(14)|sign), threeSame(9)|sign, anyLanes)
		t.vector(prefix+"MAX", sameLanes, threeSame(12)|sign, narrowLanes)
		t.vector(prefix+"MIN", sameLanes, threeSame(13)|sign, narrowLanes)
		t.vector(prefix+"MAXP", sameLanes, threeSame(20)|sign, narrowLanes)
		t.vector(prefix+"MINP", sameLanes, threeSame(21)|sign, narrowLanes)
		t.vector(prefix+"MAXV", reduce, acrossLanes(10)|sign, manyLanes)
		t.vector(prefix+"MINV", reduce, acrossLanes(26)|sign, manyLanes)
		t.vector(prefix+"SHR", shiftRight, shiftByImmediate(0)|sign, anyLanes)
		t.halves(prefix+"MLAL", long, threeDifferent(8)|sign, narrowLanes)
		t.halves(prefix+"MLSL", long, threeDifferent(10)|sign, narrowLanes)
		t.halves(prefix+"MULL", long, threeDifferent(12)|sign, narrowLanes)
		t.halves(prefix+"SHLL", shiftLeftLong, shiftByImmediate(20)|sign, narrowLanes)
		t.halves(prefix+"XTL", extendLanes, shiftByImmediate(20)|sign, narrowLanes)
		t.halves(prefix+"QXTN", narrowing, twoRegister(20)|sign, narrowLanes)
	}

	t.vector("VADD", orScalar, threeSame(16), anyLanes)
	t.vector("VSUB", orScalar, threeSame(16)|u, anyLanes)
	t.vector("VMLA", sameLanes, threeSame(18), narrowLanes)
	t.vector("VMLS", sameLanes, threeSame(18)|u, narrowLanes)
	t.vector("VMUL", sameLanes, threeSame(19), narrowLanes)
	t.vector("VADDP", sameLanes, threeSame(23), anyLanes)
	t.vector("VADDV", reduce, acrossLanes(27), manyLanes)
	t.vector("VUADDLV", reduce, acrossLanes(3)|u, manyLanes)
	t.halves("VUADDW", addWide, threeDifferent(1)|u, narrowLanes)
	t.halves("VPMULL", long, threeDifferent(14), byteLanes|1<<d1|1<<d2)

	t.vector("VCMHI", sameLanes, threeSame(6)|u, anyLanes)
	t.vector("VCMHS", sameLanes, threeSame(7)|u, anyLanes)
	t.vector("VCMTST", sameLanes, threeSame(17), anyLanes)
	t.vector("VCMGT", orConstant(compareWithZero, twoRegister(8)), threeSame(6), anyLanes)
	t.vector("VCMGE", orConstant(compareWithZero, twoRegister(8)|u), threeSame(7), anyLanes)
	t.vector("VCMEQ", orConstant(compareWithZero, twoRegister(9)), threeSame(17)|u, anyLanes)
	t.vector("VCMLE", compareWithZero, twoRegister(9)|u, anyLanes)
	t.vector("VCMLT", compareWithZero, twoRegister(10), anyLanes)

	t.vector("VCLS", eachLane, twoRegister(4), narrowLanes)
	t.vector("VCLZ", eachLane, twoRegister(4)|u, narrowLanes)
	t.vector("VSQABS", eachLane, twoRegister(7), anyLanes)
	t.vector("VSQNEG", eachLane, twoRegister(7)|u, anyLanes)
	t.vector("VABS", eachLane, twoRegister(11), anyLanes)
	t.vector("VNEG", eachLane, twoRegister(11)|u, anyLanes)
	t.halves("VXTN", narrowing, twoRegister(18), narrowLanes)
	t.halves("VSQXTUN", narrowing, twoRegister(18)|u, narrowLanes)

	t.vector("VUSRA", shiftRight, shiftByImmediate(2)|u, anyLanes)
	t.vector("VSRSHR", shiftRight, shiftByImmediate(4), anyLanes)
	t.vector("VSRI", shiftRight, shiftByImmediate(8)|u, anyLanes)
	t.vector("VSHL", shiftLeft, shiftByImmediate(10), anyLanes)
	t.vector("VSLI", shiftLeft, shiftByImmediate(10)|u, anyLanes)
	t.halves("VSHRN", shiftRightNarrow, shiftByImmediate(16), narrowLanes)
}

func (t table) addFloatVectors() {
	add := func(name string, encode encoder, bits uint32) {
		t[name] = opcode{encode: encode, bits: bits, shapes: floatLanes, floats: true}
	}
	for i, prefix := range [...]string{"VFMAX", "VFMIN"} {
		which := uint32(i) * alternate
		add(prefix, sameLanes, threeSame(30)|which)
		add(prefix+"P", sameLanes, threeSame(30)|which|u)
		add(prefix+"NM", sameLanes, threeSame(24)|which)
		add(prefix+"NMP", sameLanes, threeSame(24)|which|u)
		t[prefix+"V"] = opcode{encode: reduce, bits: acrossLanes(15) | which | u, shapes: 1 << s4, floats: true}
		t[prefix+"NMV"] = opcode{encode: reduce, bits: acrossLanes(12) | which | u, shapes: 1 << s4, floats: true}
	}
	add("VFMLA", sameLanes, threeSame(25))
	add("VFMLS", sameLanes, threeSame(25)|alternate)
	add("VFADD", sameLanes, threeSame(26))
	add("VFSUB", sameLanes, threeSame(26)|alternate)
	add("VFADDP", sameLanes, threeSame(26)|u)
	add("VFMUL", sameLanes, threeSame(27)|u)
	add("VFDIV", sameLanes, threeSame(31)|u)

	add("VFCMGT", orConstant(compareWithZero, twoRegister(12)|alternate), threeSame(28)|u|alternate)
	add("VFCMGE", orConstant(compareWithZero, twoRegister(12)|alternate|u), threeSame(28)|u)
	add("VFCMEQ", orConstant(compareWithZero, twoRegister(13)|alternate), threeSame(28))
	add("VFCMLE", compareWithZero, twoRegister(13)|alternate|u)
	add("VFCMLT", compareWithZero, twoRegister(14)|alternate)

	add("VFABS", eachLane, twoRegister(15)|alternate)
	add("VFNEG", eachLane, twoRegister(15)|alternate|u)
	add("VFSQRT", eachLane, twoRegister(31)|alternate|u)
	add("VFRINTN", eachLane, twoRegister(24))
	add("VFRINTP", eachLane, twoRegister(24)|alternate)
	add("VFRINTM", eachLane, twoRegister(25))
	add("VFRINTZ", eachLane, twoRegister(25)|alternate)
	add("VFCVTZS", eachLane, twoRegister(27)|alternate)
	add("VFCVTZU", eachLane, twoRegister(27)|alternate|u)
	add("VSCVTF", eachLane, twoRegister(29))
	add("VUCVTF", eachLane, twoRegister(29)|u)
	t.halves("VFCVTN", narrowFloats, twoRegister(22)|double, 1<<s2|1<<s4)
	t.halves("VFCVTL", widenFloats, twoRegister(23)|double, 1<<s2|1<<s4)
}

// withShape returns the instruction's encoding for lanes arranged as s.
func (in *instruction) withShape(s arrangement) uint32 {
	if in.floats {
		return in.bits | s.qAndSize()&^alternate
	}
	return in.bits | s.qAndSize()
}

// sameLanes encodes "OP Vm.T, Vn.T, Vd.T".
func sameLanes(a *assembler, in *instruction) {
	y, x, dst := in.three()
	s := y.oneOf(in.shapes)
	a.emit(in.withShape(s) | rm(y.reg) | rn(x.arranged(s)) | rd(dst.arranged(s)))
}

// orScalar is sameLanes, and also encodes "OP Vm, [Vn,] Vd", on the low 64 bits.
func orScalar(a *assembler, in *instruction) {
	y, x, dst := in.binary()
	if y.kind != scalar {
		sameLanes(a, in)
		return
	}
	const scalarForm = 0x50c00000
	a.emit(in.bits | scalarForm | rm(y.reg) | rn(x.as(scalar)) | rd(dst.as(scalar)))
}

// orConstant returns an encoder that is sameLanes, but turns to another if the first operand is a constant.
func orConstant(encode encoder, bits uint32) encoder {
	return func(a *assembler, in *instruction) {
		y, _, _ := in.three()
		if y.kind != integer && y.kind != float {
			sameLanes(a, in)
			return
		}
		in.bits = bits
		encode(a, in)
	}
}

// eachLane encodes "OP Vn.T, Vd.T".
func eachLane(a *assembler, in *instruction) {
	x, dst := in.two()
	s := x.oneOf(in.shapes)
	a.emit(in.withShape(s) | rn(x.reg) | rd(dst.arranged(s)))
}

// compareWithZero encodes "OP $0, Vn.T, Vd.T".
func compareWithZero(a *assembler, in *instruction) {
	y, x, dst := in.three()
	if in.floats {
		y.wantFloatZero()
	} else {
		y.between(0, 0)
	}
	s := x.oneOf(in.shapes)
	a.emit(in.withShape(s) | rn(x.reg) | rd(dst.arranged(s)))
}

// reduce encodes "OP Vn.T, Vd".
func reduce(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.withShape(x.oneOf(in.shapes)) | rn(x.reg) | rd(dst.as(scalar)))
}

// long encodes "OP Vm.T, Vn.T, Vd.Wide".
func long(a *assembler, in *instruction) {
	y, x, dst := in.three()
	s := y.oneOf(in.shapes)
	a.emit(in.withShape(s) | rm(y.reg) | rn(x.arranged(s)) | rd(dst.arranged(s.widened())))
}

// addWide encodes "OP Vm.T, Vn.Wide, Vd.Wide".
func addWide(a *assembler, in *instruction) {
	y, x, dst := in.three()
	s := y.oneOf(in.shapes)
	a.emit(in.withShape(s) | rm(y.reg) | rn(x.arranged(s.widened())) | rd(dst.arranged(s.widened())))
}

// narrowing encodes "OP Vn.Wide, Vd.T".
func narrowing(a *assembler, in *instruction) {
	x, dst := in.two()
	s := dst.oneOf(in.shapes)
	a.emit(in.withShape(s) | rn(x.arranged(s.widened())) | rd(dst.reg))
}

// narrowFloats encodes "OP Vn.D2, Vd.T".
func narrowFloats(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.bits | rn(x.arranged(d2)) | dst.oneOf(in.shapes).q() | rd(dst.reg))
}

// widenFloats encodes "OP Vn.T, Vd.D2".
func widenFloats(a *assembler, in *instruction) {
	x, dst := in.two()
	a.emit(in.bits | x.oneOf(in.shapes).q() | rn(x.reg) | rd(dst.arranged(d2)))
}

// leftBy and rightBy return the fields of a shift. Its count shares one with the size of the lanes, which the
// highest bit that is set gives.
func leftBy(s arrangement, count *operand) uint32 {
	return s.q() | (uint32(s.laneBits())+count.between(0, s.laneBits()-1))<<16
}

func rightBy(s arrangement, count *operand) uint32 {
	return s.q() | (uint32(2*s.laneBits())-count.between(1, s.laneBits()))<<16
}

// shiftLeft encodes "OP $count, Vn.T, Vd.T".
func shiftLeft(a *assembler, in *instruction) {
	count, x, dst := in.three()
	s := x.oneOf(in.shapes)
	a.emit(in.bits | leftBy(s, count) | rn(x.reg) | rd(dst.arranged(s)))
}

// shiftRight encodes "OP $count, Vn.T, Vd.T".
func shiftRight(a *assembler, in *instruction) {
	count, x, dst := in.three()
	s := x.oneOf(in.shapes)
	a.emit(in.bits | rightBy(s, count) | rn(x.reg) | rd(dst.arranged(s)))
}

// shiftLeftLong encodes "OP $count, Vn.T, Vd.Wide".
func shiftLeftLong(a *assembler, in *instruction) {
	count, x, dst := in.three()
	s := x.oneOf(in.shapes)
	a.emit(in.bits | leftBy(s, count) | rn(x.reg) | rd(dst.arranged(s.widened())))
}

// extendLanes encodes "OP Vn.T, Vd.Wide", which is shiftLeftLong by zero.
func extendLanes(a *assembler, in *instruction) {
	x, dst := in.two()
	in.args = []operand{{kind: integer}, *x, *dst}
	shiftLeftLong(a, in)
}

// shiftRightNarrow encodes "OP $count, Vn.Wide, Vd.T".
func shiftRightNarrow(a *assembler, in *instruction) {
	count, x, dst := in.three()
	s := dst.oneOf(in.shapes)
	a.emit(in.bits | rightBy(s, count) | rn(x.arranged(s.widened())) | rd(dst.reg))
}
