// Package assembler is the amd64 half of Go's assembler: an [asm.ISA] that gives the
// machine code that go tool asm gives, or in a few cases code with the same effect.
//
// A function goes through these steps, each of which has a file:
//
//	operand.go    tokens become registers, constants and addresses
//	statement.go  pseudo-instructions and Go's rewrites become real instructions
//	frame.go      the stack check, the prologue and the epilogues are added
//	match.go      an instruction takes the first form in the table that fits it
//	encode.go     the form and the operands become bytes
//	layout.go     jumps and padding get their sizes, and everything its offset
//
// For example,
//
//	TEXT ·f(SB), NOSPLIT, $16-8      PUSHQ BP           55
//	                                 MOVQ  SP, BP       48 89 e5
//	                                 SUBQ  $16, SP      48 83 ec 10
//	    MOVQ $x+0(FP), AX            LEAQ  32(SP), AX   48 8d 44 24 20
//	    RET                          ADDQ  $16, SP      48 83 c4 10
//	                                 POPQ  BP           5d
//	                                 RET                c3
//
// Where the toolchain would silently drop bits of a constant or encode another
// register than the one written, this package reports a mistake.
package assembler

import "github.com/graftgo/graft/internal/compiler/asm"

//go:generate go run ./gen

// New returns the instruction set of amd64. The operating system decides how
// thread-local storage is reached.
func New(goos string) asm.ISA { return isa{goos: goos} }

type isa struct{ goos string }

// An assembler holds the state of one function.
type assembler struct {
	isa
	fn        *asm.Func
	statement *asm.Statement // the one being assembled, or a stand-in for the TEXT line
	frame     frame
	code      draft
	operands  []operand // room for those of one statement

	// The instruction that was last looked up.
	lastOp    string
	lastForms []form
}

func (arch isa) Assemble(fn *asm.Func) *asm.Code {
	const usualLength = 6
	a := &assembler{isa: arch, fn: fn}
	a.code.text = make([]byte, 0, usualLength*len(fn.Body))
	a.code.marks = make([]mark, firstStatement+len(fn.Body))
	textLine := &asm.Statement{Pos: fn.Pos, Op: "TEXT"}

	a.statement = textLine
	a.prologue()
	for i := range fn.Body {
		a.statement = &fn.Body[i]
		a.code.define(statementLabel(i))
		a.assembleStatement(i)
	}
	a.statement = textLine
	a.code.define(tailLabel)
	a.growStack()

	code := a.code.layOut()
	code.WritesSP = a.frame.writesSP
	return code
}

// failf reports a mistake in the current statement. It does not return.
func (a *assembler) failf(format string, args ...any) { a.statement.Failf(format, args...) }
