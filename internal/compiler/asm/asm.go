// Package asm is the part of Go's assembler that no instruction set owns: the
// lexer, the preprocessor, constant expressions, and the directives TEXT, DATA,
// GLOBL, PCDATA and FUNCDATA. It turns one .s file into an [Object], which is
// plain data and has no address in it.
//
//	text -> tokens -> preprocessor -> statements -> ISA.Assemble -> Object
//
// An [ISA] gets one [Func] at a time. Given
//
//	TEXT ·twice(SB), NOSPLIT, $0-16
//		MOVQ n+0(FP), AX
//	again:	SHLQ $1, AX
//		RET
//
// it sees three statements and the label "again" at the second. Each operand is
// still a list of tokens, because the syntax of registers differs from one
// instruction set to the next; [Operand] has methods for the parts that do not.
// The ISA adds what the toolchain's cmd/internal/obj adds, such as the prologue
// and the stack check, and returns [Code].
//
// A mistake in the source is reported by calling Failf on the statement or the
// operand, which panics. The panic is caught here, and becomes an [Error].
package asm

import (
	"fmt"
	"strings"
)

// An ISA encodes the functions of one instruction set. It is safe for concurrent use.
type ISA interface {
	Assemble(fn *Func) *Code
}

// A Pos is a line of a file. What a macro expands to has the position of its use.
type Pos struct {
	File string
	Line int32
}

// Failf ends the assembly of the current function or directive with an error at p.
func (p Pos) Failf(format string, args ...any) {
	panic(&Error{Pos: p, Msg: fmt.Sprintf(format, args...)})
}

// An Error is a mistake in the source.
type Error struct {
	Pos Pos
	Msg string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Pos.File, e.Pos.Line, e.Msg) }

// An ErrorList is the mistakes of one file.
type ErrorList []*Error

func (list ErrorList) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// A Symbol names a function or a datum as the linker does, such as "runtime.memmove".
type Symbol struct {
	Name   string
	Static bool // written with <>, and so private to its file
}

func (s Symbol) String() string {
	if s.Static {
		return s.Name + "<>"
	}
	return s.Name
}

// Flags are the attributes of a TEXT or a GLOBL, which textflag.h names.
type Flags uint32

const (
	DupOK    Flags = 1 << 1  // the symbol may be defined more than once
	NoSplit  Flags = 1 << 2  // the function has no stack check
	ReadOnly Flags = 1 << 3  // the datum never changes
	NoPtr    Flags = 1 << 4  // the collector need not scan the datum
	Wrapper  Flags = 1 << 5  // the function is hidden from tracebacks and recover
	NeedCtxt Flags = 1 << 6  // the function is given a funcval in the context register
	TLSBSS   Flags = 1 << 8  // the datum is local to a thread
	NoFrame  Flags = 1 << 9  // the function saves neither frame pointer nor link register
	TopFrame Flags = 1 << 11 // unwinding stops at the function
)

// A Func is the source of one function, from its TEXT line to the next.
type Func struct {
	Pos
	Symbol    Symbol
	Flags     Flags
	FrameSize int64 // as written, so it may be negative
	Body      []Statement

	// Labels gives, for each label, the index in Body of the statement that follows it.
	Labels map[string]int
}

// A Statement is one instruction. A PCDATA or a FUNCDATA appears as a NOP without
// operands: it has no code, but an operand such as 2(PC) counts it.
type Statement struct {
	Pos
	Op       string   // such as "VADDPD"
	Suffixes []string // what follows Op after dots, such as "BCST" and "Z"
	Operands []Operand
}

// Code is an encoded function.
type Code struct {
	Text   []byte
	Align  int // what the entry must be a multiple of, if PCALIGN or a literal asks for more than usual
	Relocs []Reloc

	// Starts has the offset in Text of each statement of the body. The prologue
	// lies before the first.
	Starts []int32
	// Tail is the offset of what follows the last statement, such as the call of
	// morestack. It has the position of the TEXT line, and the first stack map.
	Tail int32

	// SP says how far the stack pointer is below its value on entry, from each
	// offset on. It starts with {0, 0}.
	SP []PCValue
	// WritesSP says that the function sets the stack pointer in a way that SP
	// cannot describe, so that the runtime must not unwind through it.
	WritesSP bool
}

// A PCValue says that a table has Value from offset PC on.
type PCValue struct{ PC, Value int32 }

// A Reloc is a place in code or data that refers to a symbol, plus Addend.
//
// The linker keeps every datum and variable of the loaded program within 2 GB
// of its code. The host may be further away, and then only Call and Address reach it.
// The symbols of the stack check are runtime.morestack and runtime.morestack_noctxt.
type Reloc struct {
	Offset int32
	Kind   RelocKind
	Symbol Symbol
	Addend int64
}

// A RelocKind says how an instruction or a datum holds the address of a symbol.
type RelocKind uint8

const (
	// Call is a call or a jump, which goes through a veneer if the symbol is far.
	// Offset is that of a CALL or JMP of five bytes on amd64, or of a BL or B on arm64.
	Call RelocKind = iota

	// Address puts the address in a register, and becomes a load if the symbol is far.
	// Offset is that of a LEAQ of seven bytes on amd64, or of an ADRP and the ADD after
	// it on arm64. A load or a store on arm64 gets the address this way, in R27.
	Address

	// Relative is the displacement of any other operand on amd64. The four bytes
	// at Offset become the distance from their own end to the symbol, plus Addend.
	// So Addend is less by the size of any immediate that follows them.
	Relative

	// ThreadLocal has no symbol. On amd64, the four bytes at Offset become the offset
	// of g from the base of the thread's segment, plus Addend. The segment is FS on
	// Linux and GS elsewhere.
	ThreadLocal

	// Pointer is a whole address of eight bytes, in a datum or a DWORD.
	Pointer
)

// An Object is an assembled file.
type Object struct {
	Texts []*Text
	Data  []*Datum
}

// A Text is an assembled function.
type Text struct {
	Code
	Pos     Pos
	Symbol  Symbol
	Flags   Flags
	ArgSize int32 // or ArgSizeUnknown

	Lines     []Line
	StackMaps []PCValue // which of the maps applies, as PCDATA says

	// The symbols that FUNCDATA names as the stack maps, or zero. Besides a datum,
	// they may be GoArgs or NoPointers.
	ArgMaps, LocalMaps Symbol
}

// ArgSizeUnknown is the ArgSize of a function whose TEXT line has none.
const ArgSizeUnknown = -1 << 31

// The stack maps that funcdata.h names, and nobody defines.
var (
	GoArgs     = Symbol{Name: "go_args_stackmap"}     // those of the function's Go declaration
	NoPointers = Symbol{Name: "no_pointers_stackmap"} // nothing to scan
)

// A Line says that the code from offset PC on comes from Pos.
type Line struct {
	PC  int32
	Pos Pos
}

// A Datum is what a GLOBL declares and its DATA lines fill in.
type Datum struct {
	Pos    Pos
	Symbol Symbol
	Flags  Flags
	Size   int64
	Bytes  []byte  // may be shorter than Size: the rest is zero
	Relocs []Reloc // all of kind Pointer, in order
}
