package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file orders the moves that must seem to happen at once: those of the
// arguments of a call, and those on an edge.

// A place is a register or else, if reg is NoReg, the spill word of v. For a
// floating v it is nowhere.
type place struct {
	reg Reg
	v   *ir.Value
}

func (p place) is(q place) bool { return p.reg == q.reg && (p.reg != NoReg || p.v == q.v) }

func (a *Allocator) placeOf(v *ir.Value) place { return place{a.info(v).reg, v} }

type move struct{ to, from place }

// traffic is what the moves in progress have yet to do with one place.
type traffic struct {
	readers int32
	writer  int32 // 1 + its index in Allocator.moves, or 0
}

func (a *Allocator) trafficOf(p place) *traffic {
	if p.reg != NoReg {
		return &a.traffic[p.reg]
	}
	return &a.info(p.v).traffic
}

// moveAll performs a.moves as if all at once. A place is written as soon as
// nothing more needs to read it, so the time is linear in the number of moves.
func (a *Allocator) moveAll() {
	a.moves = slices.DeleteFunc(a.moves, func(m move) bool { return m.to.is(m.from) })
	for i, m := range a.moves {
		a.trafficOf(m.from).readers++
		a.trafficOf(m.to).writer = int32(i + 1)
	}
	for _, m := range a.moves {
		a.moveChain(m.to)
	}
	// Only cycles are left. Setting one source aside turns its cycle into a chain.
	for i := range a.moves {
		m := &a.moves[i]
		if a.trafficOf(m.to).writer == 0 {
			continue
		}
		source := m.from
		m.from.reg, _ = a.scratch(source.v.Type)
		a.move(move{to: m.from, from: source})
		a.trafficOf(m.from).readers++
		a.trafficOf(source).readers--
		a.moveChain(source)
	}
	a.moves = a.moves[:0]
}

// moveChain performs the move to p, unless p has yet to be read. That may free
// the move's source to be written in its turn, and so on.
func (a *Allocator) moveChain(p place) {
	for t := a.trafficOf(p); t.writer != 0 && t.readers == 0; {
		m := a.moves[t.writer-1]
		t.writer = 0
		a.move(m)
		t = a.trafficOf(m.from)
		t.readers--
	}
}

// scratch returns the scratch register of t's class, and the other one.
func (a *Allocator) scratch(t ir.Type) (own, other Reg) {
	if t.IsFloat() {
		return a.m.FloatScratch, a.m.IntScratch
	}
	return a.m.IntScratch, a.m.FloatScratch
}

func (a *Allocator) move(m move) {
	switch to, from := m.to, m.from; {
	case to.reg != NoReg && from.reg != NoReg:
		a.emit(Move, from.v, to.reg, from.reg)
	case to.reg != NoReg && from.v.Op.Floats():
		a.emit(Make, from.v, to.reg, NoReg)
	case to.reg != NoReg:
		a.emit(Reload, from.v, to.reg, NoReg)
	case from.reg != NoReg:
		a.emit(Spill, to.v, NoReg, from.reg)
	case from.v.Op.Floats():
		// Such a move is part of no cycle, so the scratch register is free.
		via, _ := a.scratch(from.v.Type)
		a.emit(Make, from.v, via, NoReg)
		a.emit(Spill, to.v, NoReg, via)
	default:
		// One cycle is open at a time, and it may be using the scratch register of its own class.
		_, via := a.scratch(from.v.Type)
		a.insts = append(a.insts, Inst{Kind: CopySpill, V: to.v, From: from.v, Dst: via})
	}
}
