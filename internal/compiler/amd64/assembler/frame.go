package assembler

import (
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/object/abi"
)

// A frame is the stack frame of a function, as the toolchain's preprocess lays it out:
//
//	arguments and results   x+0(FP) and up
//	return address          the stack pointer on entry
//	caller's BP             unless the function is NOFRAME, or a leaf without locals
//	locals                  x-8(SP) and down
//	what has been pushed    0(SP) and up
type frame struct {
	savedBP int64 // the size of that word: 8 or 0
	locals  int64
	checked bool // the function begins with a stack check

	// depth is how far the stack pointer is below its value on entry. Like the
	// toolchain, it follows the text from top to bottom and ignores jumps.
	depth    int64
	writesSP bool
}

const wordSize = 8

func (f *frame) size() int64 { return f.savedBP + f.locals }

// argumentsOffset returns the offset of the pseudo-register FP from the stack pointer.
func (f *frame) argumentsOffset() int64 { return f.depth + wordSize }

// localsOffset returns the offset of the pseudo-register SP from the stack pointer.
func (f *frame) localsOffset() int64 { return f.depth - f.savedBP }

// prologue lays out the frame, and assembles what comes before the first statement.
func (a *assembler) prologue() {
	if len(a.fn.Body) == 0 {
		return
	}
	f := &a.frame
	f.locals = max(a.fn.FrameSize, 0)
	if f.locals%wordSize != 0 {
		a.failf("the frame size %d is not a multiple of %d", f.locals, wordSize)
	}
	calls := slices.ContainsFunc(a.fn.Body, func(s asm.Statement) bool { return s.Op == "CALL" })
	if a.fn.Flags&asm.NoFrame == 0 && (calls || f.locals > 0) {
		f.savedBP = wordSize
	}
	// A small leaf fits in the room that the runtime keeps below the stack guard.
	f.checked = a.fn.Flags&asm.NoSplit == 0 && (calls || f.size() >= abi.StackSmall)

	if f.checked {
		a.checkStack()
	}
	if f.savedBP != 0 {
		a.emit("PUSHQ", registerOperand(regBP))
		a.moveSP(wordSize)
		a.emit("MOVQ", registerOperand(regSP), registerOperand(regBP))
	}
	a.adjustSP(f.locals)
}

// checkStack jumps to the tail if the frame does not fit on the stack.
func (a *assembler) checkStack() {
	sp, scratch := registerOperand(regSP), registerOperand(regR12)
	guard := memoryOperand(regG, abi.GStackGuard0)
	tail := operand{kind: target, label: tailLabel}
	excess := a.frame.size() - abi.StackSmall

	a.loadG()
	switch {
	case excess <= 0:
		a.emit("CMPQ", sp, guard)
	case a.frame.size() <= abi.StackBig:
		a.emit("LEAQ", memoryOperand(regSP, -excess), scratch)
		a.emit("CMPQ", scratch, guard)
	default:
		// So large a frame could reach below address zero.
		a.emit("MOVQ", sp, scratch)
		a.emit("SUBQ", constantOperand(excess), scratch)
		a.emit("JCS", tail)
		a.emit("CMPQ", scratch, guard)
	}
	a.emit("JLS", tail)
}

// growStack assembles the tail, which gets a larger stack and starts the function again.
func (a *assembler) growStack() {
	if !a.frame.checked {
		return
	}
	morestack := asm.Symbol{Name: "runtime.morestack_noctxt"}
	if a.fn.Flags&asm.NeedCtxt != 0 {
		morestack.Name = "runtime.morestack"
	}
	a.moveSP(-a.frame.depth)
	a.emit("CALL", operand{kind: target, origin: symbolOrigin, symbol: morestack})
	a.emit("JMP", operand{kind: target, label: entryLabel})
}

// leave assembles the epilogue, and then the instruction that leaves the function.
func (a *assembler) leave(op string, operands ...operand) {
	f := &a.frame
	if f.depth != f.size() {
		a.failf("unbalanced PUSH/POP: RET finds the stack pointer moved by %d bytes", f.size()-f.depth)
	}
	a.adjustSP(-f.locals)
	if f.savedBP != 0 {
		a.emit("POPQ", registerOperand(regBP))
		a.moveSP(-wordSize)
	}
	a.emit(op, operands...)
	// What follows is reached by a jump, with the frame still in place.
	a.moveSP(f.size())
}

// maxDepth bounds the stack that one function uses.
const maxDepth = 1<<30 + wordSize

// adjustSP moves the stack pointer down by n bytes.
func (a *assembler) adjustSP(n int64) {
	sp := registerOperand(regSP)
	switch {
	case n == 0:
		return
	case n < -maxDepth || n > maxDepth:
		a.failf("the stack pointer cannot move by %d bytes: the limit is 1 GB", n)
	case n == 128, n < 0 && n != -128:
		// The constant is positive, except that -128 fits in a byte and 128 does not.
		a.emit("ADDQ", constantOperand(-n), sp)
	default:
		a.emit("SUBQ", constantOperand(n), sp)
	}
	a.moveSP(n)
}

// moveSP records that the last instruction moved the stack pointer down by n bytes.
func (a *assembler) moveSP(n int64) {
	if n == 0 {
		return
	}
	a.frame.depth += n
	if a.frame.depth < -maxDepth || a.frame.depth > maxDepth {
		a.failf("the stack pointer has moved by more than 1 GB")
	}
	a.code.setDepth(int32(a.frame.depth))
}

// stackEffect returns how far an instruction moves the stack pointer down.
func stackEffect(op string) int64 {
	switch op {
	case "PUSHQ", "PUSHFQ":
		return 8
	case "PUSHW", "PUSHFW":
		return 2
	case "POPQ", "POPFQ":
		return -8
	case "POPW", "POPFW":
		return -2
	}
	return 0
}

// noteStackPointer records whether in has the stack pointer as its destination.
func (a *assembler) noteStackPointer(in *instruction) {
	n := len(in.operands)
	if n == 0 || in.operands[n-1] != registerOperand(regSP) {
		return
	}
	if n > 1 {
		a.frame.writesSP = a.frame.writesSP || in.op != "CMPL" && in.op != "CMPQ"
		return
	}
	// The only operand of any other instruction is a source.
	for _, family := range []string{"INC", "DEC", "NEG", "NOT", "BSWAP", "SET", "RD"} {
		if strings.HasPrefix(in.op, family) {
			a.frame.writesSP = true
		}
	}
}
