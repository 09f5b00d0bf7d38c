package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// allocateInst chooses the registers of an ordinary value or control, within the
// machine's constraints. It emits the moves, spills and reloads that must come
// first, and returns the instruction itself.
//
// For example, division on amd64 wants its dividend in AX, leaves the quotient
// there, and clobbers DX. If x is in BX, y in CX, and z in DX is needed later:
//
//	q = div x, y      AX = BX           place the operands
//	                  SI = DX           evict what would be clobbered
//	                  AX = div AX, CX
func (a *Allocator) allocateInst(v *ir.Value) Inst {
	c := &a.constraint // A local variable would escape through Constrain.
	*c = Constraint{}
	a.m.Constrain(v, c)
	in := Inst{V: v, Dst: NoReg, Src: [MaxOperands]Reg{NoReg, NoReg, NoReg, NoReg}}

	if c.ReadsMemory {
		a.leaveOperandInMemory(&in, c)
	}
	a.placeOperands(&in, c)
	if c.Tied {
		a.placeTiedResult(&in, c)
	}

	// Save the values that the instruction would destroy. They also keep out of the
	// lowest register of Out, since that may be the only one that the result can have.
	lowestOut := c.Out & -c.Out
	for r := range (c.Clobbers & a.used).All {
		if a.liveAfter(a.holds[r]) {
			a.evict(r, c.Clobbers|lowestOut)
		}
	}

	// Free the operands that die here first, so that the result can reuse a register.
	for _, arg := range v.Args {
		if !a.liveAfter(arg) {
			a.release(a.info(arg).reg.Set())
		}
	}
	if c.Out != 0 && !c.Tied {
		a.placeResult(&in, c)
	}

	a.locked = 0
	if in.Dst != NoReg {
		a.define(v, in.Dst)
	}
	return in
}

// leaveOperandInMemory has the instruction read its second operand from the spill word,
// if that is where it is and a register for it would not pay.
func (a *Allocator) leaveOperandInMemory(in *Inst, c *Constraint) {
	args := in.V.Args
	if c.In[0] == 0 || c.In[1] == 0 || args[0] == args[1] {
		return
	}
	isInMemory := func(v *ir.Value) bool { return !v.Op.Floats() && a.info(v).reg == NoReg }
	if c.Commutes && isInMemory(args[0]) && !isInMemory(args[1]) && !a.liveAfter(args[1]) {
		args[0], args[1] = args[1], args[0]
	}
	operand := args[1]
	if !isInMemory(operand) || slices.Contains(args[2:], operand) {
		return
	}
	hasFreeReg := c.In[1]&^a.used != 0
	if !hasFreeReg || !a.liveAfter(operand) {
		in.Src[1] = InSpillWord
		c.In[1] = 0
		c.Commutes = false
	}
}

// placeOperands fills in in.Src, and locks those registers.
func (a *Allocator) placeOperands(in *Inst, c *Constraint) {
	args := in.V.Args

	// Operands that have no choice of register go first.
	for i, arg := range args {
		if c.In[i].Len() == 1 {
			in.Src[i] = a.placeOperand(arg, c.In[i], c.Clobbers)
		}
	}
	// Lock those that are in a suitable register already, so that no other evicts them.
	for i, arg := range args {
		if home := a.info(arg).reg; c.In[i].Has(home) {
			a.locked |= home.Set()
		}
	}
	for i, arg := range args {
		if c.In[i].Len() > 1 {
			in.Src[i] = a.placeOperand(arg, c.In[i], c.Clobbers)
		}
	}
}

// placeOperand brings v into a register of allowed, and locks that. If v is at home
// in an unsuitable register, it stays there, and the result is a copy that lasts only
// for this instruction.
func (a *Allocator) placeOperand(v *ir.Value, allowed, clobbers RegSet) Reg {
	home := a.info(v).reg
	a.locked |= home.Set()
	if allowed.Has(home) {
		return home
	}
	r := a.allocReg(allowed&^a.locked, v, clobbers)
	a.copyToReg(v, r)
	if home == NoReg {
		a.assign(v, r, true) // It has been reloaded or rematerialised, so r is clean.
	}
	a.locked |= r.Set()
	return r
}

// placeResult chooses in.Dst for a result that is not tied to an operand.
func (a *Allocator) placeResult(in *Inst, c *Constraint) {
	allowed := c.Out
	if c.EarlyClobber {
		allowed &^= a.locked
	}
	// The register of a dying operand is as good as any, and often saves a move.
	if info := a.info(in.V); info.hint == NoReg && info.phi == nil {
		info.hint = in.Src[0]
	}
	in.Dst = a.allocReg(allowed, in.V, c.Clobbers)
}

// placeTiedResult chooses in.Dst for a two-address instruction, whose result
// overwrites an operand. If that operand is needed later, the instruction gets a copy:
//
//	z = sub x, y      r2 = r0           x stays in r0
//	                  r2 = sub r2, r1
func (a *Allocator) placeTiedResult(in *Inst, c *Constraint) {
	tied := &in.Src[c.TiedArg]
	if c.Commutes && a.shouldSwap(in.V, *tied, in.Src[1]) {
		*tied, in.Src[1] = in.Src[1], *tied
	}
	in.Dst = *tied
	if a.canOverwrite(*tied) {
		return
	}

	// The operand is needed later. Just drop it if it can be rematerialised, or if it is
	// in its spill word already and a copy would evict something else.
	operand := a.holds[*tied]
	free := c.Out &^ (a.used | a.locked)
	if operand.Op.Floats() || free == 0 && a.clean.Has(*tied) {
		a.release(tied.Set())
		return
	}
	in.Dst = a.allocReg(c.Out&^a.locked, in.V, c.Clobbers)
	a.emit(Move, operand, in.Dst, *tied)
	*tied = in.Dst
	a.locked |= in.Dst.Set()
}

// shouldSwap reports whether the commutative v had better overwrite its other
// operand than the tied one.
func (a *Allocator) shouldSwap(v *ir.Value, tied, other Reg) bool {
	if other == NoReg || !a.canOverwrite(other) {
		return false
	}
	if !a.canOverwrite(tied) {
		return true // That saves a copy.
	}
	// Either will do, so take the one that saves a move on the way to a phi.
	return a.info(v).phi != nil && a.preferredReg(Regs(tied, other), v) == other
}

// canOverwrite reports whether the operand in r is a copy, or dies at this instruction.
func (a *Allocator) canOverwrite(r Reg) bool {
	return !a.used.Has(r) || !a.liveAfter(a.holds[r])
}

// allocateArrival defines a value that a caller or a callee has put in its register.
// Such values come first in the function or right after a call, so the register is free.
func (a *Allocator) allocateArrival(v *ir.Value) {
	r := a.m.Context
	switch v.Op {
	case ir.OpParam:
		r = a.m.ArgReg(a.f.Sig.In[v.Index])
	case ir.OpResult:
		call := v.Args[0]
		r = a.m.ArgReg(call.Sig.Out[v.Index])
	}
	a.insts = append(a.insts, Inst{V: v, Dst: r})
	a.define(v, r)
}

// allocateCall spills all that outlives the call v, and moves its arguments into place.
// Afterwards every register is free.
func (a *Allocator) allocateCall(v *ir.Value) {
	for r := range a.used.All {
		if a.liveAfter(a.holds[r]) {
			a.spill(r)
		}
	}
	if v.Op != ir.OpCall {
		// The target of an indirect call joins the parallel move of the arguments.
		a.addMove(place{reg: a.m.Context}, v.Args[0])
	}
	a.passInRegs(v.CallArgs(), v.Sig.In)
	a.release(a.used)
	a.insts = append(a.insts, Inst{V: v, Dst: NoReg})
	a.recordSafePoint(v)
}

// passInRegs moves the arguments of a call or a return into their registers. There is
// one for each piece that is not passed on the stack.
func (a *Allocator) passInRegs(args []*ir.Value, pieces []ir.Piece) {
	for _, p := range pieces {
		if p.Reg != ir.OnStack {
			a.addMove(place{reg: a.m.ArgReg(p)}, args[0])
			args = args[1:]
		}
	}
	a.emitParallelMove()
}

// recordSafePoint notes which pointers are live across a call, for its stack map.
func (a *Allocator) recordSafePoint(call *ir.Value) {
	live := a.pointers[:0]
	for _, p := range a.pointers {
		if a.liveAfter(p) {
			live = append(live, p)
		}
	}
	a.pointers = live

	// Calls in a row often have the same list, and then they share it.
	point := safePoint{call: call}
	if n := len(a.safePoints); n > 0 && slices.Equal(a.safePoints[n-1].pointers, live) {
		point.pointers = a.safePoints[n-1].pointers
	} else {
		point.pointers = slices.Clone(live)
	}
	a.safePoints = append(a.safePoints, point)
}
