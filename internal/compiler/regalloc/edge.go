package regalloc

import (
	"cmp"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A held is one register of a saved state.
type held struct {
	v     *ir.Value
	reg   Reg
	clean bool
}

func (a *Allocator) save() []held {
	first := len(a.saved)
	for r := range a.used.All {
		if v := a.holds[r]; !v.Op.Floats() {
			a.saved = append(a.saved, held{v, r, a.clean.Has(r)})
		}
	}
	return a.saved[first:]
}

func (a *Allocator) restore(regs []held) {
	a.release(a.used)
	for _, h := range regs {
		a.assign(h.v, h.reg, h.clean)
	}
}

// markLiveIn makes isLiveIn answer for b.
func (a *Allocator) markLiveIn(b *ir.Block) {
	a.stamp++
	for _, v := range a.blocks[b.ID].liveIn {
		a.info(v).mark = a.stamp
	}
}

func (a *Allocator) isLiveIn(v *ir.Value) bool { return a.info(v).mark == a.stamp }

// enter chooses the state in which b starts.
func (a *Allocator) enter(b *ir.Block) {
	a.pointers = a.pointers[:0]
	for _, v := range a.blocks[b.ID].liveIn {
		if v.Type == ir.Ptr {
			a.pointers = append(a.pointers, v)
		}
	}
	if len(b.Preds) == 0 {
		return
	}
	a.markLiveIn(b)
	best := a.bestPred(b)
	a.restore(a.blocks[b.Preds[best].ID].exit)

	// A phi inherits the register of its argument, if that dies on the edge.
	phis := b.Phis()
	regs := make([]Reg, len(phis))
	for i, phi := range phis {
		regs[i] = NoReg
		if arg := phi.Args[best]; !a.isLiveIn(arg) {
			regs[i] = a.info(arg).reg
			a.release(regs[i].Set())
		}
	}
	for r := range a.used.All {
		if !a.isLiveIn(a.holds[r]) {
			a.release(r.Set())
		}
	}
	if len(b.Preds) == 1 {
		return
	}
	// What another hot predecessor has not stored need not be stored now.
	for _, p := range b.Preds {
		for _, h := range a.blocks[p.ID].exit {
			if !h.clean && !p.Cold {
				a.clean &^= a.info(h.v).reg.Set()
			}
		}
	}
	l := a.cfg.Loop(b)
	isHeader := l != nil && l.Header == b
	if isHeader {
		a.makeRoomForLoop(l)
	}
	for i, phi := range phis {
		if regs[i] != NoReg {
			a.define(phi, regs[i])
		}
	}
	for i, phi := range phis {
		if regs[i] == NoReg {
			// A phi that is in memory on the best path may as well stay there.
			if arg := phi.Args[best]; isHeader || arg.Op.Floats() || a.info(arg).reg != NoReg || !a.info(arg).spilled || a.distance(phi) < 16 {
				regs[i] = a.roomFor(phi)
			}
			a.define(phi, regs[i])
		}
	}
	if isHeader {
		a.preloadLoop(l)
	}
	for i, phi := range phis {
		if regs[i] = a.info(phi).reg; regs[i] != NoReg {
			a.info(phi).hint = regs[i]
			continue
		}
		a.needsSpillWord(phi)
		for _, p := range b.Preds {
			a.info(phi).cover(a.blocks[p.ID].end)
		}
	}
	a.out.Blocks[b.ID].Phis = regs
}

// bestPred returns the index of the finished predecessor of b that has the most
// of b's values in registers, a hot one if possible.
func (a *Allocator) bestPred(b *ir.Block) int {
	best, most := 0, -1
	for i, p := range b.Preds {
		if a.cfg.Rank(p) >= a.cfg.Rank(b) {
			continue
		}
		score := 0
		for _, h := range a.blocks[p.ID].exit {
			if a.isLiveIn(h.v) {
				score++
			}
		}
		if !p.Cold {
			score += maxRegs
		}
		if score > most {
			best, most = i, score
		}
	}
	return best
}

// roomFor finds v a register at the start of a block, at the expense of a value
// that is needed later than v. The edges will store that value.
func (a *Allocator) roomFor(v *ir.Value) Reg {
	class := a.m.Class(v.Type)
	if free := class &^ a.used; free != 0 {
		return a.prefer(free, v)
	}
	victim, furthest := NoReg, a.distance(v)
	for r := range class.All {
		if d := a.distance(a.holds[r]); d > furthest {
			victim, furthest = r, d
		}
	}
	a.release(victim.Set())
	return victim
}

// spare returns how many registers of class c the loop leaves over when all
// values that it uses are in one. It is negative if they do not fit.
func (a *Allocator) spare(l *ir.Loop, c int) int {
	const temporaries = 1 // for constants and copies
	n := [...]RegSet{a.m.Int, a.m.Float}[c].Len() - int(a.loops[l.Index].pressure[c]) - temporaries
	for _, v := range a.blocks[l.Header.ID].liveIn {
		if class(v.Type) == c && !a.usedIn(v, l) {
			n++
		}
	}
	return n
}

func (a *Allocator) usedIn(v *ir.Value, l *ir.Loop) bool {
	_, end := a.span(l)
	return a.useWithin(v, l) <= end
}

// makeRoomForLoop stores, ahead of the loop, the values that it would evict.
func (a *Allocator) makeRoomForLoop(l *ir.Loop) {
	li := &a.loops[l.Index]
	if li.alwaysCalls {
		a.release(a.used)
		return
	}
	spare := [2]int{a.spare(l, 0), a.spare(l, 1)}
	for r := range a.used.All {
		v := a.holds[r]
		c := class(v.Type)
		switch {
		case a.usedIn(v, l):
			if li.calls || spare[c] < 0 {
				a.clean |= r.Set()
			}
		case li.calls || spare[c] <= 0:
			a.release(r.Set())
		default:
			spare[c]--
		}
	}
}

// preloadLoop loads, ahead of the loop, the values that can stay in a register.
func (a *Allocator) preloadLoop(l *ir.Loop) {
	if a.loops[l.Index].alwaysCalls {
		return
	}
	var wanted []*ir.Value
	for _, v := range a.blocks[l.Header.ID].liveIn {
		if a.info(v).reg == NoReg && a.usedIn(v, l) {
			wanted = append(wanted, v)
		}
	}
	slices.SortStableFunc(wanted, func(x, y *ir.Value) int { return cmp.Compare(a.useWithin(y, l), a.useWithin(x, l)) })
	spare := [2]int{a.spare(l, 0), a.spare(l, 1)}
	for _, v := range wanted {
		if c := class(v.Type); spare[c] < 0 {
			spare[c]++
		} else if free := a.m.Class(v.Type) &^ a.used; free != 0 {
			a.assign(v, a.prefer(free, v), true)
		}
	}
	for r := range a.used.All {
		a.info(a.holds[r]).hint = r
	}
}

// resolveEdges gives each predecessor of b the moves that lead to b's first state.
func (a *Allocator) resolveEdges(b *ir.Block) {
	a.markLiveIn(b)
	entry := a.blocks[b.ID].entry
	for i, p := range b.Preds {
		a.restore(a.blocks[p.ID].exit)
		first := len(a.insts)
		for r := range a.used.All {
			v := a.holds[r]
			if a.isLiveIn(v) && !slices.ContainsFunc(entry, func(h held) bool { return h.v == v && !h.clean }) {
				a.store(r)
			}
		}
		for _, h := range entry {
			if a.isLiveIn(h.v) {
				a.moves = append(a.moves, move{to: place{reg: h.reg}, from: a.placeOf(h.v)})
			}
		}
		for j, phi := range b.Phis() {
			a.moves = append(a.moves, move{to: place{a.out.Blocks[b.ID].Phis[j], phi}, from: a.placeOf(phi.Args[i])})
		}
		a.moveAll()
		a.out.Blocks[p.ID].Edge = a.insts[first:len(a.insts):len(a.insts)]
	}
}
