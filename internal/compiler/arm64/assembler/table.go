package assembler

import "sync"

// An encoder checks the operands of an instruction and emits it. Instructions that are written alike share one.
type encoder func(*assembler, *instruction)

// An opcode is what a mnemonic stands for.
type opcode struct {
	encode  encoder
	bits    uint32       // the encoding with all operands zero
	shapes  arrangements // that a vector instruction allows
	floats  bool         // its lanes are floats
	indexes bool         // it may have the suffix .P or .W
}

// A table holds the opcodes by mnemonic. Each family of instructions adds its own, next to its encoders, in terms of
// the fields in the "A64 instruction set encoding" chapter of Arm's Architecture Reference Manual.
type table map[string]opcode

// opcodes builds the table on first use, so that a program with no assembly does not pay for it.
var opcodes = sync.OnceValue(func() table {
	t := make(table, 700)
	t.addIntegers()
	t.addBitfields()
	t.addMoves()
	t.addPairs()
	t.addAtomics()
	t.addFloats()
	t.addVectors()
	t.addLanes()
	t.addStructures()
	t.addCrypto()
	t.addSystem()
	t.addBranches()
	t.addDirectives()
	return t
})

func (t table) add(name string, encode encoder, bits uint32) {
	t[name] = opcode{encode: encode, bits: bits}
}

// sized adds an instruction on 64 bits, and its form on 32, whose name ends in W.
func (t table) sized(name string, encode encoder, bits uint32) {
	t.add(name, encode, bits|uint32(wide))
	t.add(name+"W", encode, bits)
}

// indexing adds an instruction that can update its base register.
func (t table) indexing(name string, encode encoder, bits uint32) {
	t[name] = opcode{encode: encode, bits: bits, indexes: true}
}

// A writeback says whether a load or store adds its offset to its base register, and when.
type writeback uint8

const (
	noWriteback writeback = 0
	postIndex   writeback = 1 // .P: after the access
	preIndex    writeback = 3 // .W: before it
)

// An instruction is a parsed statement.
type instruction struct {
	opcode
	writeback writeback
	args      []operand
}

func (in *instruction) width() width { return width(in.bits) & wide }

// count fails unless the number of operands is from low to high.
func (in *instruction) count(low, high int) {
	switch have := len(in.args); {
	case low <= have && have <= high:
	case low == high:
		fail("wrong number of operands: want %d, have %d", low, have)
	default:
		fail("wrong number of operands: want %d or %d, have %d", low, high, have)
	}
}

func (in *instruction) last() *operand { return &in.args[len(in.args)-1] }

func (in *instruction) one() *operand {
	in.count(1, 1)
	return &in.args[0]
}

func (in *instruction) two() (_, _ *operand) {
	in.count(2, 2)
	return &in.args[0], &in.args[1]
}

func (in *instruction) three() (_, _, _ *operand) {
	in.count(3, 3)
	return &in.args[0], &in.args[1], &in.args[2]
}

func (in *instruction) four() (_, _, _, _ *operand) {
	in.count(4, 4)
	return &in.args[0], &in.args[1], &in.args[2], &in.args[3]
}

// binary returns the operands of dst = x op y, which is written "OP y, x, dst", or "OP y, dst" if x is dst.
func (in *instruction) binary() (y, x, dst *operand) {
	in.count(2, 3)
	return &in.args[0], &in.args[1], in.last()
}
