package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file joins the blocks. chooseEntryState says what a block expects to find in
// the registers, and emits no code. Later, when every block has been allocated,
// resolveEdges makes each predecessor meet that expectation:
//
//	b1 ends with     r0: x, r1: y         no moves: b3 has taken b1's state
//	b2 ends with     r0: z, r1: x         r2 = r1; r1 = r0; r0 = r2    (r2 is scratch)
//	b3 starts with   r0: x, r1: phi(y, z)
//
// So any entry state is correct, and the choice only decides which edges pay.

// chooseEntryState sets the state in which b starts, and gives its phis their places.
func (a *Allocator) chooseEntryState(b *ir.Block) {
	a.pointers = a.pointers[:0]
	for _, v := range a.blocks[b.ID].liveIn {
		if v.Type == ir.Ptr {
			a.pointers = append(a.pointers, v)
		}
	}
	if len(b.Preds) == 0 {
		return
	}

	// Start from the state of the best predecessor, less what dies on the edge.
	a.markLiveIn(b)
	best := a.bestPred(b)
	a.restoreState(a.blocks[b.Preds[best].ID].exit)
	phiRegs := a.inheritPhiRegs(b, best)
	for r := range a.used.All {
		if !a.isLiveIn(a.holds[r]) {
			a.release(r.Set())
		}
	}
	if len(b.Preds) == 1 {
		return
	}
	a.mergeClean(b)

	loop := a.cfg.Loop(b)
	isHeader := loop != nil && loop.Header == b
	if isHeader {
		a.spillBeforeLoop(loop)
	}
	a.definePhis(b, phiRegs, best, isHeader)
	if isHeader {
		a.reloadBeforeLoop(loop)
	}
	a.recordPhis(b, phiRegs)
}

// bestPred returns the index of the predecessor whose state b should take: among
// those that have been allocated, a hot one with the most of b's values in registers.
func (a *Allocator) bestPred(b *ir.Block) int {
	best, bestScore := 0, -1
	for i, p := range b.Preds {
		if a.cfg.Rank(p) >= a.cfg.Rank(b) {
			continue // It has no state yet.
		}
		score := 0
		for _, s := range a.blocks[p.ID].exit {
			if a.isLiveIn(s.v) {
				score++
			}
		}
		if !p.Cold {
			score += maxRegs // Being hot outweighs any number of registers.
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// inheritPhiRegs returns, for each phi of b, the register of its argument from
// predecessor pred if that argument dies on the edge, and otherwise NoReg. It frees
// those registers, so no two phis get the same one.
func (a *Allocator) inheritPhiRegs(b *ir.Block, pred int) []Reg {
	phis := b.Phis()
	regs := make([]Reg, len(phis))
	for i, phi := range phis {
		regs[i] = NoReg
		if arg := phi.Args[pred]; !a.isLiveIn(arg) {
			regs[i] = a.info(arg).reg
			a.release(regs[i].Set())
		}
	}
	return regs
}

// mergeClean stops counting on a spill that some hot predecessor of b has not made.
// Otherwise that edge would have to store a value which may never be reloaded.
func (a *Allocator) mergeClean(b *ir.Block) {
	for _, p := range b.Preds {
		if p.Cold {
			continue
		}
		for _, s := range a.blocks[p.ID].exit {
			if !s.clean {
				a.clean &^= a.info(s.v).reg.Set()
			}
		}
	}
}

// definePhis adds the phis of b to the state. Those that have inherited a register go
// first, so that the others do not take it.
func (a *Allocator) definePhis(b *ir.Block, inherited []Reg, bestPred int, isHeader bool) {
	phis := b.Phis()
	for i, phi := range phis {
		if inherited[i] != NoReg {
			a.define(phi, inherited[i])
		}
	}
	for i, phi := range phis {
		if inherited[i] != NoReg {
			continue
		}
		r := NoReg
		if isHeader || !a.canStayInMemory(phi, phi.Args[bestPred]) {
			r = a.allocPhiReg(phi)
		}
		a.define(phi, r)
	}
}

// canStayInMemory reports whether a phi may as well arrive in its spill word: its
// argument on the best path is only in memory, and it is not needed soon.
func (a *Allocator) canStayInMemory(phi, arg *ir.Value) bool {
	const soon = 16 // instructions
	info := a.info(arg)
	inMemory := !arg.Op.Floats() && info.reg == NoReg && info.spilled
	return inMemory && a.distance(phi) >= soon
}

// allocPhiReg returns a free register for phi, if need be at the expense of a value
// that is needed later. The edges will spill that value. If all are needed sooner
// than phi, it returns NoReg.
func (a *Allocator) allocPhiReg(phi *ir.Value) Reg {
	class := a.m.Class(phi.Type)
	if free := class &^ a.used; free != 0 {
		return a.preferredReg(free, phi)
	}
	victim := NoReg
	furthest := a.distance(phi)
	for r := range class.All {
		if d := a.distance(a.holds[r]); d > furthest {
			victim, furthest = r, d
		}
	}
	a.release(victim.Set())
	return victim
}

// recordPhis notes in b's code where its phis have ended up, using the memory of regs.
// One may have lost its register to another since it was defined.
func (a *Allocator) recordPhis(b *ir.Block, regs []Reg) {
	for i, phi := range b.Phis() {
		info := a.info(phi)
		regs[i] = info.reg
		if info.reg != NoReg {
			info.hint = info.reg // This steers the arguments that are yet to be computed.
			continue
		}
		// Each edge writes the phi's spill word, so no other value may share that there.
		a.requireSpillWord(phi)
		for _, p := range b.Preds {
			info.extendLife(a.blocks[p.ID].end)
		}
	}
	a.out.Blocks[b.ID].Phis = regs
}

// resolveEdges gives each predecessor of b the code that turns its last state into
// b's first.
func (a *Allocator) resolveEdges(b *ir.Block) {
	a.markLiveIn(b)
	entry := a.blocks[b.ID].entry
	phiRegs := a.out.Blocks[b.ID].Phis
	for i, p := range b.Preds {
		a.restoreState(a.blocks[p.ID].exit)
		firstInst := len(a.insts)

		// Spill first, while the registers are still intact.
		for r := range a.used.All {
			if v := a.holds[r]; a.isLiveIn(v) && expectsSpilled(entry, v) {
				a.spill(r)
			}
		}
		for _, s := range entry {
			if a.isLiveIn(s.v) { // The rest are phis.
				a.addMove(place{reg: s.reg}, s.v)
			}
		}
		for j, phi := range b.Phis() {
			a.addMove(place{reg: phiRegs[j], v: phi}, phi.Args[i])
		}
		a.emitParallelMove()
		a.out.Blocks[p.ID].Edge = slices.Clip(a.insts[firstInst:])
	}
}

// expectsSpilled reports whether a state counts on the live value v being in its spill word.
func expectsSpilled(state []savedReg, v *ir.Value) bool {
	for _, s := range state {
		if s.v == v && !s.clean {
			return false
		}
	}
	return true
}
