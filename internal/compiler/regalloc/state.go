package regalloc

import (
	"fmt"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file keeps track of what the registers hold, and decides which one a value
// gets and which value loses its own.

// A regState says what the registers hold.
type regState struct {
	holds [maxRegs]*ir.Value
	used  RegSet // those for which holds is not nil

	// A used register is clean if it can be freed without a store: its value is in
	// its spill word too, or can be rematerialised.
	clean RegSet
}

// A savedReg is one used register of a saved regState.
type savedReg struct {
	v     *ir.Value
	reg   Reg
	clean bool
}

// saveState returns the current state, without the floating values, which do not
// live across blocks.
func (a *Allocator) saveState() []savedReg {
	first := len(a.saved)
	for r := range a.used.All {
		if v := a.holds[r]; !v.Op.Floats() {
			a.saved = append(a.saved, savedReg{v: v, reg: r, clean: a.clean.Has(r)})
		}
	}
	return a.saved[first:]
}

// restoreState makes a saved state the current one. It emits no code.
func (a *Allocator) restoreState(state []savedReg) {
	a.release(a.used)
	for _, s := range state {
		a.assign(s.v, s.reg, s.clean)
	}
}

// define records that v has just been computed into r. For a phi that arrives in
// its spill word, r is NoReg.
func (a *Allocator) define(v *ir.Value, r Reg) {
	if !a.liveAfter(v) {
		return // Nothing uses v, so r stays free.
	}
	if v.Type == ir.Ptr {
		a.pointers = append(a.pointers, v)
	}
	if r == NoReg {
		return
	}
	a.assign(v, r, false)

	// If v feeds a phi, the phi and its other arguments do well to use r too.
	if phi := a.info(v).phi; phi != nil && a.info(phi).hint == NoReg {
		a.info(phi).hint = r
	}
}

// assign makes the free register r the home of v. It emits no code.
func (a *Allocator) assign(v *ir.Value, r Reg, clean bool) {
	a.holds[r] = v
	a.info(v).reg = r
	a.used |= r.Set()
	if clean {
		a.clean |= r.Set()
	} else {
		a.clean &^= r.Set()
	}
}

// release frees the registers of set without saving their values.
func (a *Allocator) release(set RegSet) {
	for r := range (set & a.used).All {
		a.info(a.holds[r]).reg = NoReg
		a.holds[r] = nil
	}
	a.used &^= set
}

// emit adds a Move, Spill, Reload or Remat of v to the code.
func (a *Allocator) emit(kind Kind, v *ir.Value, dst, src Reg) {
	a.insts = append(a.insts, Inst{Kind: kind, V: v, Dst: dst, Src: [MaxOperands]Reg{src}})
	if kind == Spill {
		a.requireSpillWord(v)
	}
}

// requireSpillWord notes that the frame must have a word for v.
func (a *Allocator) requireSpillWord(v *ir.Value) {
	if info := a.info(v); !info.spilled {
		info.spilled = true
		a.spills = append(a.spills, v)
	}
}

// spill makes sure that the value in r is in its spill word too.
func (a *Allocator) spill(r Reg) {
	if !a.clean.Has(r) {
		a.emit(Spill, a.holds[r], NoReg, r)
		a.clean |= r.Set()
	}
}

// evict frees r without losing its value. That moves to a free register outside
// avoid if there is one, and otherwise to its spill word.
func (a *Allocator) evict(r Reg, avoid RegSet) {
	v := a.holds[r]
	free := a.m.Class(v.Type) &^ (a.used | a.locked | avoid)
	if free == 0 || v.Op.Floats() {
		a.spill(r) // A floating value is always clean, so it is just dropped.
		a.release(r.Set())
		return
	}
	to := a.preferredReg(free, v)
	clean := a.clean.Has(r)
	a.emit(Move, v, to, r)
	a.release(r.Set())
	a.assign(v, to, clean)
}

// preferredReg picks the register of free that suits v best.
func (a *Allocator) preferredReg(free RegSet, v *ir.Value) Reg {
	// Try v's own hint, then that of the phi that it feeds, then that of the phi
	// that this feeds. Phis can form a cycle, so the search is bounded.
	const maxHints = 3
	for range maxHints {
		info := a.info(v)
		if free.Has(info.hint) {
			return info.hint
		}
		if info.phi == nil {
			break
		}
		v = info.phi
	}
	if uncontested := free &^ a.m.Contested; uncontested != 0 {
		return uncontested.First()
	}
	return free.First()
}

// allocReg returns a free register of allowed for v, evicting another value if it
// must. The evicted value does not move to clobbers, which are about to be destroyed.
func (a *Allocator) allocReg(allowed RegSet, v *ir.Value, clobbers RegSet) Reg {
	if free := allowed &^ a.used; free != 0 {
		return a.preferredReg(free, v)
	}
	if allowed == 0 {
		panic(fmt.Sprintf("no register is left for %v", v))
	}
	victim := allowed.First()
	furthest := position(-1)
	for r := range allowed.All {
		d := a.distance(a.holds[r])
		if a.holds[r].Op.Floats() {
			// Getting this one back takes no spill, so it counts as much further away.
			d = 4 * (min(d, far) + 4)
		}
		if d > furthest {
			victim, furthest = r, d
		}
	}
	a.evict(victim, allowed|clobbers)
	return victim
}

// copyToReg emits the code that puts v in the free register r, from wherever it is.
// It does not make r the home of v.
func (a *Allocator) copyToReg(v *ir.Value, r Reg) {
	switch home := a.info(v).reg; {
	case home != NoReg:
		a.emit(Move, v, r, home)
	case v.Op.Floats():
		a.emit(Remat, v, r, NoReg)
	default:
		a.emit(Reload, v, r, NoReg)
	}
}
