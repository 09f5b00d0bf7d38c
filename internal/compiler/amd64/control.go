package amd64

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file encodes what may transfer control: calls, the ends of blocks and checks,
// with the comparisons that they depend on.

// Call encodes a call, whose arguments are in place.
func (e *emitter) Call(v *ir.Value) {
	switch v.Op {
	case ir.OpCall:
		e.call(v.Sym)
	case ir.OpCallClosure:
		// The code address is the first word of the funcval. A nil function faults
		// on this load, where the runtime can tell which frame it is in.
		e.load(8, scratch, at(contextReg, 0))
		e.callIndirect(direct(scratch))
	case ir.OpCallCode:
		e.callIndirect(direct(contextReg))
	}
	if v.Sig.ABI0 {
		e.restoreFixedRegs() // The callee was assembly.
	}
}

// call encodes a CALL of fn. The linker completes it with patch.
func (e *emitter) call(fn *ir.Symbol) {
	e.AddReloc(object.Call, fn, 0)
	e.callRelative()
}

// Control ends a block. Next is the one that follows it in the text, or nil.
func (e *emitter) Control(in *inst, next *ir.Block) {
	switch in.V.Op {
	case ir.OpJump, ir.OpDefer:
		e.continueAt(e.Succ(in.V.Block, 0), next)
	case ir.OpBranch:
		e.branch(in, next)
	case ir.OpSwitch:
		e.jumpTable(in)
	case ir.OpReturn:
		e.epilogue()
	case ir.OpExit:
		e.trap()
	}
	// The next block may be entered from elsewhere, with any flags.
	e.carryIsLive = false
	e.tested = nil
}

// continueAt jumps to b, unless that is the next block anyway.
func (e *emitter) continueAt(b, next *ir.Block) {
	if b != next {
		e.jumpTo(always, emit.BlockLabel(b))
	}
}

// branch encodes a two-way branch.
//
//	compare x, y
//	JPS  yes or no    only for == and != of floats
//	Jcc  taken
//	JMP  otherwise    unless that is next
func (e *emitter) branch(in *inst, next *ir.Block) {
	b := in.V.Block
	cond := e.compare(in)
	if in.V.Args[0].Type.IsFloat() {
		// A NaN looks equal in the zero flag, so it is dealt with first.
		switch cond {
		case ccE:
			e.jumpTo(ccP, emit.BlockLabel(e.Succ(b, 1)))
		case ccNE:
			e.jumpTo(ccP, emit.BlockLabel(e.Succ(b, 0)))
		}
	}
	taken, otherwise, negated := e.BranchTargets(b, next)
	if negated {
		cond = cond.not()
	}
	e.jumpTo(cond, emit.BlockLabel(taken))
	e.continueAt(otherwise, next)
}

// jumpTable encodes a Switch. The entries count from the table itself, so they need no relocation.
//
//	       LEAQ    table(RIP), R12
//	       MOVLQSX (R12)(x*4), R11
//	       ADDQ    R12, R11
//	       JMP     R11
//	       ...
//	table: LONG    $case0-table
//	       LONG    $case1-table
func (e *emitter) jumpTable(in *inst) {
	b := in.V.Block
	table := e.NewLabel()
	e.inst(opLea, 8, scratch, at(rip, 0))
	e.aimAt(table)
	e.inst(opMovsxd, 8, r11, at(scratch, 0).indexed(in.Src[0], 2))
	e.alu(aluAdd, 8, r11, direct(scratch))
	e.jumpIndirect(direct(r11))

	e.Later(func() {
		e.align(4)
		e.Bind(table)
		for _, i := range b.Table {
			e.labelDistance(table, emit.BlockLabel(e.Succ(b, int(i))))
		}
	})
}

var intConds = [...]cc{
	ir.Eq: ccE, ir.Ne: ccNE,
	ir.Lt: ccL, ir.Le: ccLE, ir.Gt: ccG, ir.Ge: ccGE,
	ir.LtU: ccB, ir.LeU: ccBE, ir.GtU: ccA, ir.GeU: ccAE,
}

// floatConds is for operands that have been exchanged: x < y is tested as y > x. A NaN
// sets the flags for "below", "equal" and "parity" at once. So ccA and ccAE are false for
// it, as Go requires, where ccB and ccBE would be true.
var floatConds = [...]cc{ir.Eq: ccE, ir.Ne: ccNE, ir.Lt: ccA, ir.Le: ccAE}

// compare sets the flags from the first two arguments, and returns the code for the
// value's condition. If that is ccE or ccNE of floats, the caller must heed ccP too.
func (e *emitter) compare(in *inst) cc {
	v := in.V
	x, y := in.Src[0], in.Src[1]
	n := sizeOf(v.Args[0])
	if isSSE(x) {
		e.inst(opUcomis(n), 4, y, direct(x))
		return floatConds[v.Cond]
	}
	withZero := y == noReg && v.Args[1].Aux == 0
	switch {
	case withZero && e.hasJustTested(v.Args[0]):
		// The flags are set already.
	case withZero:
		e.inst(opTest, n, x, direct(x)) // This is shorter than CMP, with the same effect.
	default:
		e.aluSecondArg(aluCmp, n, x, in)
	}
	return intConds[v.Cond]
}

// hasJustTested reports whether the last instruction made x, and set the flags as a TEST of x would.
func (e *emitter) hasJustTested(x *ir.Value) bool { return e.tested == x && e.testedAt == e.PC() }

// setFromCompare encodes a Cmp, whose result is 0 or 1.
//
//	compare x, y
//	SETcc   dst
//	SETPC   R12; ANDL R12, dst    for == of floats
//	SETPS   R12; ORL  R12, dst    for != of floats
//	MOVBLZX dst, dst
func (e *emitter) setFromCompare(in *inst) {
	dst := in.Dst
	cond := e.compare(in)
	e.set(cond, dst)
	if isSSE(in.Src[0]) {
		switch cond {
		case ccE:
			e.set(ccNP, scratch)
			e.alu(aluAnd, 4, dst, direct(scratch))
		case ccNE:
			e.set(ccP, scratch)
			e.alu(aluOr, 4, dst, direct(scratch))
		}
	}
	e.load(1, dst, direct(dst))
}

// Check encodes a check. What it does on failure is set aside.
func (e *emitter) Check(in *inst) {
	v := in.V
	switch v.Op {
	case ir.OpNilCheck:
		// Any read of nil faults, and the runtime turns that into the panic.
		e.inst(opTest8, 1, ax, at(in.Src[0], 0))
	case ir.OpPanicIf:
		fails := e.compare(in)
		e.jumpTo(fails, e.FailureLabel(v, func() { e.call(v.Sym) }))
	case ir.OpBoundsCheck:
		e.boundsCheck(in)
	}
}

// boundsCheck encodes a BoundsCheck, of which one operand may be an immediate.
//
//	      CMPQ index, length
//	      JCC  fail
//	      ...
//	fail: MOVQ $immediate, R12    if there is one
//	      CALL runtime.panicBounds
func (e *emitter) boundsCheck(in *inst) {
	v := in.V
	fails := emit.OutOfBounds(v)
	if in.Src[0] == noReg {
		// Only the second operand of CMP can be an immediate.
		e.aluImm(aluCmp, 8, direct(in.Src[1]), v.Args[0].Aux)
		fails = fails.Swap()
	} else {
		e.aluSecondArg(aluCmp, 8, in.Src[0], in)
	}
	e.jumpTo(intConds[fails], e.FailureLabel(v, func() { e.panicBounds(in) }))
}

// panicBounds reports a failed check to the runtime, with both operands in registers.
func (e *emitter) panicBounds(in *inst) {
	regs := in.Src
	for i, arg := range in.V.Args {
		switch regs[i] {
		case noReg:
			regs[i] = scratch
			e.movImm(scratch, arg.Aux)
		case regalloc.InSpillWord:
			regs[i] = scratch
			e.Reload(scratch, arg)
		}
	}
	e.SetBounds(in.V, regs[0], regs[1])
	e.call(e.rt.Helpers[abi.PanicBounds])
}
