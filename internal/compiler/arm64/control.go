package arm64

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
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
		// The code address is the first word of the funcval. A nil function faults on this load.
		e.load(8, scratch, at(contextReg, 0))
		e.callIndirect(scratch)
	case ir.OpCallCode:
		e.callIndirect(contextReg)
	}
}

// call encodes a BL to fn. The linker completes it with patch.
func (e *emitter) call(fn *ir.Symbol) {
	e.AddReloc(object.Call, fn, 0)
	e.word(uint32(opBl))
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
}

// continueAt jumps to b, unless that is the next block anyway.
func (e *emitter) continueAt(b, next *ir.Block) {
	if b != next {
		e.jumpTo(always, emit.BlockLabel(b))
	}
}

// branch encodes a two-way branch.
func (e *emitter) branch(in *inst, next *ir.Block) {
	jump := e.testCondition(in)
	taken, otherwise, negated := e.BranchTargets(in.V.Block, next)
	if negated {
		jump = jump.not()
	}
	e.jumpTo(jump, emit.BlockLabel(taken))
	e.continueAt(otherwise, next)
}

// jumpTable encodes a Switch. The entries count from the table itself, so they need no
// relocation. The table follows at once, where ADR reaches it even in a huge function.
//
//	       adr   x16, table
//	       ldrsw x17, [x16, index, lsl #2]
//	       add   x16, x16, x17
//	       br    x16
//	table: .word case0 - table
//	       .word case1 - table
func (e *emitter) jumpTable(in *inst) {
	b := in.V.Block
	table := e.NewLabel()
	e.referTo(addressOf(scratch), table)
	e.access(loadSigned64, 4, temp, at(scratch, 0).indexed(in.Src[0], 2))
	e.alu(opAdd, 8, scratch, scratch, temp)
	e.jumpIndirect(scratch)

	e.Bind(table)
	for _, i := range b.Table {
		e.tableEntry(table, emit.BlockLabel(e.Succ(b, int(i))))
	}
}

var intConds = [...]cc{
	ir.Eq: ccEQ, ir.Ne: ccNE,
	ir.Lt: ccLT, ir.Le: ccLE, ir.Gt: ccGT, ir.Ge: ccGE,
	ir.LtU: ccLO, ir.LeU: ccLS, ir.GtU: ccHI, ir.GeU: ccHS,
}

// floatConds has codes of which only ccNE holds for a NaN, as Go requires. The signed
// ones for "less" would hold too.
var floatConds = [...]cc{ir.Eq: ccEQ, ir.Ne: ccNE, ir.Lt: ccMI, ir.Le: ccLS}

// compare sets the flags from the first two arguments, and returns the code for cond.
// Integers are compared by a subtraction whose result goes to the zero register.
func (e *emitter) compare(in *inst, cond ir.Cond) cc {
	args := in.V.Args
	x, y := in.Src[0], in.Src[1]
	n := sizeOf(args[0])
	switch {
	case isFloat(x):
		e.fcmp(n, x, y)
		return floatConds[cond]
	case x == zr:
		// Only the second operand can be an immediate, so the two change places.
		e.addImm(opSubs, n, zr, y, args[0].Aux)
		cond = cond.Swap()
	case y == zr:
		e.addImm(opSubs, n, zr, x, args[1].Aux)
	default:
		e.alu(opSubs, n, zr, x, y)
	}
	return intConds[cond]
}

// testCondition returns the jump that is taken if the condition of a Branch or a PanicIf
// holds. It encodes the comparison, unless the jump is a CBZ or CBNZ, which needs none.
func (e *emitter) testCondition(in *inst) relative {
	v, x := in.V, in.Src[0]
	if !isFloat(x) && v.Args[1].IsConst(0) {
		switch v.Cond {
		case ir.Eq:
			return whenZero(sizeOf(v.Args[0]), x)
		case ir.Ne:
			return whenZero(sizeOf(v.Args[0]), x).not()
		}
	}
	return when(e.compare(in, v.Cond))
}

// Check encodes a check. What it does on failure is set aside:
//
//	      cmp  index, length
//	      b.hs fail
//	      ...
//	fail: bl   runtime.panicBounds
func (e *emitter) Check(in *inst) {
	v := in.V
	switch v.Op {
	case ir.OpNilCheck:
		// Any read of nil faults, and the runtime turns that into the panic.
		e.load(1, temp, at(in.Src[0], 0))
	case ir.OpPanicIf:
		fails := e.testCondition(in)
		e.jumpTo(fails, e.FailureLabel(v, func() { e.callPanic(v.Sym) }))
	case ir.OpBoundsCheck:
		fails := when(e.compare(in, emit.OutOfBounds(v)))
		e.jumpTo(fails, e.FailureLabel(v, func() { e.panicBounds(in) }))
	}
}

// callPanic calls fn, which does not return, even from a function without a frame.
func (e *emitter) callPanic(fn *ir.Symbol) {
	if e.frameSize > 0 {
		e.call(fn)
		return
	}
	// The call would overwrite the only copy of the return address, so it needs a frame.
	e.openFrame(minFrame)
	e.call(fn)
	// The unwinder looks up the size of this frame at the instruction after the call.
	e.trap()
	e.Set(abi.PCSP, 0)
}

// panicBounds reports a failed check to the runtime. That saves only R0 to R15, so it
// first brings the operands there. Nothing else in those registers is needed again.
func (e *emitter) panicBounds(in *inst) {
	regs := in.Src
	for i, arg := range in.V.Args {
		if regs[i] <= r15 {
			continue
		}
		other := regs[1-i]
		free := (intRegs &^ other.Set()).First()
		if regs[i] == zr {
			e.movImm(8, free, arg.Aux)
		} else {
			e.move(free, regs[i])
		}
		regs[i] = free
	}
	e.SetBounds(in.V, regs[0], regs[1])
	e.callPanic(e.rt.Helpers[abi.PanicBounds])
}
