package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file turns a parallel move into a sequence. The arguments of a call and the
// phis of a block must seem to get their values all at once, so no place may be
// written while some move has yet to read it.
//
// Each place is written by at most one move, so the moves form chains and cycles. A
// chain is done from its far end. A cycle is broken with a scratch register:
//
//	r1, r2 = r0, r1       r2 = r1; r1 = r0
//	r0, r1 = r1, r0       scratch = r1; r1 = r0; r0 = scratch

// A place is a register or else, if reg is NoReg, the spill word of v. A floating v
// has no spill word, and is rematerialised instead.
type place struct {
	reg Reg
	v   *ir.Value // may be nil for a register that is written
}

// samePlace reports whether p and q are one register or one word.
func (a *Allocator) samePlace(p, q place) bool { return a.pendingAt(p) == a.pendingAt(q) }

// A move is one part of a parallel move.
type move struct{ to, from place }

// pendingMoves is what the parallel move has yet to do with one place. It is zero
// again when the parallel move is complete.
type pendingMoves struct {
	readers int32 // the number of moves from it
	writer  int32 // 1 + the index in Allocator.moves of the move to it, or 0
}

func (a *Allocator) pendingAt(p place) *pendingMoves {
	if p.reg != NoReg {
		return &a.pending[p.reg]
	}
	return &a.info(a.owner(p.v)).pending
}

// addMove adds to the next parallel move one that takes v from where it is now.
func (a *Allocator) addMove(to place, v *ir.Value) {
	from := place{reg: a.info(v).reg, v: v}
	if to.reg == NoReg && a.clean.Has(from.reg) && a.owner(to.v) == a.owner(v) {
		return // The word holds v already.
	}
	a.moves = append(a.moves, move{to: to, from: from})
}

// emitParallelMove emits the moves that have been added, in time linear in their
// number. It does not update the state of the registers.
func (a *Allocator) emitParallelMove() {
	a.moves = slices.DeleteFunc(a.moves, func(m move) bool { return a.samePlace(m.to, m.from) })
	for i, m := range a.moves {
		a.pendingAt(m.from).readers++
		a.pendingAt(m.to).writer = int32(i + 1)
	}
	for _, m := range a.moves {
		a.emitChain(m.to)
	}
	// The moves that are left form cycles.
	for i := range a.moves {
		if m := &a.moves[i]; a.pendingAt(m.to).writer != 0 {
			a.emitCycle(m)
		}
	}
	a.moves = a.moves[:0]
}

// emitChain emits the move to p, unless p has yet to be read. That may free the
// move's source to be written in its turn, and so on.
func (a *Allocator) emitChain(p place) {
	pending := a.pendingAt(p)
	for pending.writer != 0 && pending.readers == 0 {
		m := a.moves[pending.writer-1]
		pending.writer = 0
		a.emitMove(m)

		pending = a.pendingAt(m.from)
		pending.readers--
	}
}

// emitCycle emits the cycle that m is part of. Once m reads from a copy in the
// scratch register, the cycle is a chain that starts by overwriting m's old source.
func (a *Allocator) emitCycle(m *move) {
	source := m.from
	scratch, _ := a.scratchRegs(source.v.Type)
	saved := place{reg: scratch, v: source.v}
	a.emitMove(move{to: saved, from: source})

	m.from = saved
	a.pendingAt(saved).readers++
	a.pendingAt(source).readers--
	a.inCycle = true
	a.emitChain(source)
	a.inCycle = false
}

// scratchRegs returns the scratch register of t's class, and that of the other class.
func (a *Allocator) scratchRegs(t ir.Type) (own, other Reg) {
	if t.IsFloat() {
		return a.m.FloatScratch, a.m.IntScratch
	}
	return a.m.IntScratch, a.m.FloatScratch
}

// emitMove emits a single move between places of any kind.
func (a *Allocator) emitMove(m move) {
	to, from := m.to, m.from
	switch {
	case to.reg != NoReg && from.reg != NoReg:
		a.emit(Move, from.v, to.reg, from.reg)
	case to.reg != NoReg && from.v.Op.Floats():
		a.emit(Remat, from.v, to.reg, NoReg)
	case to.reg != NoReg:
		a.emit(Reload, from.v, to.reg, NoReg)
	case from.reg != NoReg:
		a.emit(Spill, to.v, NoReg, from.reg)
	case from.v.Op.Floats():
		// Such a move is part of no cycle, so the scratch register is free.
		via, _ := a.scratchRegs(from.v.Type)
		a.emit(Remat, from.v, via, NoReg)
		a.emit(Spill, to.v, NoReg, via)
	default:
		// From memory to memory. A cycle occupies the scratch register of its own class.
		// Only one is open at a time, so the other is free, and any register can carry the bits.
		via, other := a.scratchRegs(from.v.Type)
		if a.inCycle {
			via = other
		}
		a.insts = append(a.insts, Inst{Kind: CopySpill, V: to.v, From: from.v, Dst: via})
	}
}
