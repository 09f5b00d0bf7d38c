// Package assembler is the arm64 half of Go's assembler. Package asm reads a file and hands over one function at a
// time; this package parses the operands, encodes the instructions, and adds the frame and the stack check.
//
// A statement is not always one instruction. Like the toolchain, the assembler builds in R27 what an instruction
// cannot hold:
//
//	ADD $0x12345678, R1        MOVZ $0x5678, R27
//	                           MOVK $(0x1234<<16), R27
//	                           ADD  R27, R1, R1
//
// It overwrites no register that the toolchain's code would keep, and mostly emits the same bytes. It differs in
// having no pool of offsets, in keeping floating-point and vector constants behind the function, in always forming a
// symbol's whole address, and in refusing operands that the toolchain would cut short. SVE is left out, as it is in
// the toolchain without an experiment.
//
// [opcodes] maps each mnemonic to an encoder and the bits of its encoding. Operands come in Go's order, the
// destination last, and comments name them as Arm's manual does.
package assembler

import (
	"encoding/binary"
	"fmt"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// ISA is the instruction set arm64. Its code is the same for each operating system.
type ISA struct{}

// Assemble encodes a function.
func (ISA) Assemble(fn *asm.Func) *asm.Code {
	// Most branches and literals are in reach of one instruction. If some turn out not to be, their statements get a
	// longer form, which may push others out of reach. After a few rounds all get it, which bounds the work.
	const patientRounds = 4
	far := make([]bool, len(fn.Body)+1)
	for round := 1; ; round++ {
		a := &assembler{fn: fn, opcodes: opcodes(), frame: layOutFrame(fn), far: far}
		if a.encodeFunction() {
			return &a.code
		}
		if round == patientRounds {
			for i := range far {
				far[i] = true
			}
		}
	}
}

// An assembler holds one attempt to encode a function.
type assembler struct {
	fn      *asm.Func
	opcodes table
	frame   frame
	code    asm.Code

	current int    // the index of the statement that is being encoded, or the body's length for any other code
	far     []bool // by that index: the statement's branch or literal needs the long form

	spDelta  int64 // how far RSP is below its value on entry
	jumps    []jump
	literals []literalUse

	// These serve each statement in turn, to save allocations.
	parser      parser
	instruction instruction
	operands    [maxOperands]operand
}

// maxText is the reach of an unconditional branch, and so the limit on a function's size.
const maxText = 1 << 27

// encodeFunction fills in the code. It reports false if it has marked more statements as far, and must be run again.
func (a *assembler) encodeFunction() bool {
	defer a.locateMistake()
	body := a.fn.Body
	a.code.Text = make([]byte, 0, 4*len(body)+64)
	a.code.Starts = make([]int32, len(body))
	a.code.SP = []asm.PCValue{{}}

	a.current = len(body)
	a.prologue()
	for i := range body {
		a.current = i
		a.code.Starts[i] = a.pc()
		a.encodeStatement(&body[i])
		if a.pc() >= maxText {
			fail("the function has more than %d MB of code", maxText>>20)
		}
	}

	a.current = len(body)
	a.code.Tail = a.pc()
	// A body that runs off its end stops here. If it ends in a call, this gives the return address the right frame.
	a.emit(opUndefined)
	if a.frame.checked {
		a.growStack()
	}
	literalsReach := a.placeLiterals()
	jumpsReach := a.resolveJumps()
	return literalsReach && jumpsReach
}

func (a *assembler) encodeStatement(s *asm.Statement) {
	op, ok := a.opcodes[s.Op]
	if !ok {
		s.Failf("unknown instruction %s", s.Op)
	}
	in := &a.instruction
	*in = instruction{opcode: op, writeback: parseSuffixes(op, s.Suffixes), args: a.parseOperands(s.Operands)}
	before := a.spDelta
	op.encode(a, in)

	// Any change of RSP that the encoder has not accounted for leaves the size of the frame unknown.
	if len(in.args) > 0 && in.last().kind == stackPointer && a.spDelta == before && s.Op != "NOP" {
		a.code.WritesSP = true
	}
}

// A mistake is what is wrong with the current statement. Encoders panic with it, and need not know where they are.
type mistake string

func fail(format string, args ...any) { panic(mistake(fmt.Sprintf(format, args...))) }

// locateMistake is deferred, and passes a mistake on to package asm with its position.
func (a *assembler) locateMistake() {
	switch cause := recover().(type) {
	case nil:
	case mistake:
		if a.current == len(a.fn.Body) {
			a.fn.Failf("%s", cause)
		}
		s := &a.fn.Body[a.current]
		s.Failf("%s: %s", s.Op, cause)
	default:
		panic(cause)
	}
}

func (a *assembler) pc() int32 { return int32(len(a.code.Text)) }

func (a *assembler) emit(word uint32) {
	a.code.Text = binary.LittleEndian.AppendUint32(a.code.Text, word)
}

// patch sets bits in an instruction that has been emitted.
func (a *assembler) patch(pc int32, bits uint32) {
	word := a.code.Text[pc:]
	binary.LittleEndian.PutUint32(word, binary.LittleEndian.Uint32(word)|bits)
}

// relocate notes that the next instruction refers to a symbol.
func (a *assembler) relocate(kind asm.RelocKind, symbol asm.Symbol, addend int64) {
	a.code.Relocs = append(a.code.Relocs, asm.Reloc{Offset: a.pc(), Kind: kind, Symbol: symbol, Addend: addend})
}
