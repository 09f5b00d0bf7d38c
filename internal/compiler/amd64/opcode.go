package amd64

// This file names the opcodes and the condition codes, with the numbers of Intel's manual.

// An opcode is the part of an instruction that says what it does.
type opcode struct {
	prefix byte // a prefix that is part of the opcode, or 0
	escape byte // which bytes select its opcode map
	code   byte // its number in that map
}

// The escapes, numbered as in a VEX prefix.
const (
	plain = iota
	esc0F
	esc0F38
	esc0F3A
)

// Instructions with a register and an operand. The register is the destination, except
// in the stores and where the name ends in To. TEST writes neither, XCHG and XADD write
// both, and CMPXCHG writes the operand or AX.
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

// of returns the form of s for floats of size n: that ending in SS, or in SD.
func (s scalar) of(n size) opcode {
	if n == 4 {
		return opcode{0xf3, esc0F, byte(s)}
	}
	return opcode{0xf2, esc0F, byte(s)}
}

// opUcomis returns the comparison for floats of size n.
func opUcomis(n size) opcode {
	if n == 4 {
		return opcode{0, esc0F, 0x2e}
	}
	return opcode{0x66, esc0F, 0x2e}
}

// A roundMode is the immediate of ROUNDSD.
type roundMode byte

const (
	roundToEven roundMode = iota
	roundDown
	roundUp
	roundToZero
)

// An alu is one of the eight classic two-operand instructions. Their forms with an
// immediate share opcodes, and have this number in the register field.
type alu byte

const (
	aluAdd alu = 0
	aluOr  alu = 1
	aluAdc alu = 2
	aluSbb alu = 3
	aluAnd alu = 4
	aluSub alu = 5
	aluXor alu = 6
	aluCmp alu = 7
)

// A unary is an instruction with one explicit operand. They share an opcode (the manual's
// group 3), and have this number in the register field.
type unary byte

const (
	unaryNot unary = iota + 2
	unaryNeg
	unaryMul
	unaryImul
	unaryDiv
	unaryIdiv
)

// A shift is a shift or a rotation. They share opcodes in the same way (group 2).
type shift byte

const (
	shiftRol shift = 0
	shiftShl shift = 4
	shiftShr shift = 5
	shiftSar shift = 7
)

// A cc is a condition code. Below and above are unsigned, less and greater are signed.
type cc byte

const (
	ccB cc = iota + 2 // below, which is also carry
	ccAE
	ccE
	ccNE
	ccBE
	ccA
	ccS // sign
	ccNS
	ccP // parity, which a comparison with a NaN sets
	ccNP
	ccL
	ccGE
	ccLE
	ccG
	always // not a code of the processor's: it stands for JMP
)

// not returns the opposite of c. The codes come in pairs.
func (c cc) not() cc { return c ^ 1 }
