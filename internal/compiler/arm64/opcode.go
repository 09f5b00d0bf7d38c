package arm64

// This file names the opcodes and the condition codes, as Arm's manual does. An opcode is
// a whole instruction whose operand fields are zero.

// An intOp is an instruction on integer registers, in its 32-bit form if it has one.
type intOp uint32

const (
	// These can shift their second operand.
	opAdd  intOp = 0x0b000000
	opAdds intOp = 0x2b000000
	opSub  intOp = 0x4b000000
	opSubs intOp = 0x6b000000
	opAnd  intOp = 0x0a000000
	opOrr  intOp = 0x2a000000
	opEor  intOp = 0x4a000000
	opOrn  intOp = 0x2a200000

	opAdcs  intOp = 0x3a000000
	opSbcs  intOp = 0x7a000000
	opUdiv  intOp = 0x1ac00800
	opSdiv  intOp = 0x1ac00c00
	opLsl   intOp = 0x1ac02000
	opLsr   intOp = 0x1ac02400
	opAsr   intOp = 0x1ac02800
	opRor   intOp = 0x1ac02c00
	opMul   intOp = 0x1b007c00
	opSmull intOp = 0x9b207c00
	opUmull intOp = 0x9ba07c00
	opSmulh intOp = 0x9b407c00
	opUmulh intOp = 0x9bc07c00

	// These have one source.
	opRbit intOp = 0x5ac00000
	opRev  intOp = 0x5ac00800
	opClz  intOp = 0x5ac01000

	// These bits tell the additions apart, and the logical operations. Their forms with an
	// immediate have the same ones.
	variantBits intOp = 3 << 29
	subtracting intOp = 1 << 30
	setsFlags   intOp = 1 << 29
)

// A floatOp is an instruction on float registers, in its single-precision form.
type floatOp uint32

const (
	opFmul floatOp = 0x1e200800
	opFdiv floatOp = 0x1e201800
	opFadd floatOp = 0x1e202800
	opFsub floatOp = 0x1e203800

	// These have one source.
	opFmov   floatOp = 0x1e204000
	opFabs   floatOp = 0x1e20c000
	opFneg   floatOp = 0x1e214000
	opFsqrt  floatOp = 0x1e21c000
	opFrintn floatOp = 0x1e244000
	opFrintp floatOp = 0x1e24c000
	opFrintm floatOp = 0x1e254000
	opFrintz floatOp = 0x1e25c000
)

// A crossOp is an instruction from one class of register to the other.
type crossOp uint32

const (
	opScvtf    crossOp = 0x1e220000
	opUcvtf    crossOp = 0x1e230000
	opFcvtzs   crossOp = 0x1e380000
	opFcvtzu   crossOp = 0x1e390000
	opFmovFrom crossOp = 0x1e260000 // copies the bits from a float register
	opFmovTo   crossOp = 0x1e270000 // copies them to one
)

// A cc is a condition code. Higher and lower are unsigned, greater and less are signed.
type cc uint32

const (
	ccEQ cc = iota
	ccNE
	ccHS
	ccLO
	ccMI // minus
	_    // PL
	_    // VS
	_    // VC
	ccHI
	ccLS
	ccGE
	ccLT
	ccGT
	ccLE
)
