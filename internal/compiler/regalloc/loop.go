package regalloc

import (
	"cmp"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file keeps spills and reloads out of loops.
//
// A greedy allocator spills a value when it runs out of registers, and reloads it
// when it is used. If that happens inside a loop, the back edge has to undo it, and
// each iteration pays. So the header's entry state is chosen with the whole loop in
// mind, and the edge into the loop pays once. Here the loop uses y, and not x:
//
//	without looking ahead         with
//	                                     [x] = r0     spillBeforeLoop
//	                                     r0 = [y]     reloadBeforeLoop
//	loop:  [x] = r0               loop:  use r0
//	       r0 = [y]                      jump loop
//	       use r0
//	       r0 = [x]
//	       jump loop

// A regClass is one of the two kinds of register.
type regClass int

const (
	intClass regClass = iota
	floatClass
	numClasses
)

func classOf(t ir.Type) regClass {
	if t.IsFloat() {
		return floatClass
	}
	return intClass
}

// classCounts has a number of values or registers for each class.
type classCounts [numClasses]int32

// raiseTo raises each count to at least that in other.
func (counts *classCounts) raiseTo(other classCounts) {
	for c, n := range other {
		counts[c] = max(counts[c], n)
	}
}

// A loopInfo describes the hot blocks of a loop, with those of the loops in it.
type loopInfo struct {
	pressure    classCounts // the most values that are live at once
	mayCall     bool
	alwaysCalls bool // every iteration makes a call, so no value can stay in a register
	hasInner    bool
}

// measureLoops fills in a.loops.
func (a *Allocator) measureLoops() {
	a.loops = zeroed(a.loops, len(a.cfg.Loops))
	for _, b := range a.cfg.Order {
		l := a.cfg.Loop(b)
		if l == nil || b.Cold {
			continue
		}
		info := &a.loops[l.Index]
		info.pressure.raiseTo(a.pressure(b))
		if a.blocks[b.ID].hasCall {
			info.mayCall = true
			info.alwaysCalls = info.alwaysCalls || a.runsInEveryIteration(b, l)
		}
	}

	// Inner loops come first, so each is complete before it is added to its parent.
	for _, l := range a.cfg.Loops {
		if l.Parent == nil {
			continue
		}
		inner, outer := &a.loops[l.Index], &a.loops[l.Parent.Index]
		outer.hasInner = true
		outer.pressure.raiseTo(inner.pressure)
		outer.mayCall = outer.mayCall || inner.mayCall
		if inner.alwaysCalls && !outer.alwaysCalls {
			outer.alwaysCalls = a.runsInEveryIteration(l.Header, l.Parent)
		}
	}
}

// runsInEveryIteration reports whether b dominates each hot back edge of l.
func (a *Allocator) runsInEveryIteration(b *ir.Block, l *ir.Loop) bool {
	for _, p := range l.Header.Preds {
		isHotBackEdge := !p.Cold && a.cfg.Dominates(l.Header, p)
		if isHotBackEdge && !a.cfg.Dominates(b, p) {
			return false
		}
	}
	return true
}

// pressure returns the most values of each class that are live at once in b.
func (a *Allocator) pressure(b *ir.Block) classCounts {
	a.findLastUses(b)
	var live classCounts
	for _, v := range a.blocks[b.ID].liveIn {
		live[classOf(v.Type)]++
	}
	most := live
	at := a.blocks[b.ID].start
	for _, v := range b.Values {
		at++
		for _, arg := range v.Args {
			info := a.info(arg)
			if v.Op != ir.OpPhi && info.lastUse == at && !arg.Op.Floats() {
				live[classOf(arg.Type)]--
				info.lastUse = 0 // It dies only once, even if v uses it twice.
			}
		}
		if a.info(v).lastUse > at {
			c := classOf(v.Type)
			live[c]++
			most[c] = max(most[c], live[c])
		}
	}
	return most
}

// spareRegs returns how many registers of each class l leaves over when all the
// values that it uses are in one. The number is negative if they do not fit.
func (a *Allocator) spareRegs(l *ir.Loop) classCounts {
	const temporaries = 1 // for constants and copies
	pressure := a.loops[l.Index].pressure
	spare := classCounts{
		intClass:   int32(a.m.Int.Len()) - pressure[intClass] - temporaries,
		floatClass: int32(a.m.Float.Len()) - pressure[floatClass] - temporaries,
	}
	// A value that only lives through the loop is part of the pressure, but needs no register.
	for _, v := range a.blocks[l.Header.ID].liveIn {
		if !a.isUsedInLoop(v, l) {
			spare[classOf(v.Type)]++
		}
	}
	return spare
}

// spillBeforeLoop changes the entry state of l's header so that the values which the
// loop would evict are in their spill words already. The edges emit the stores.
func (a *Allocator) spillBeforeLoop(l *ir.Loop) {
	loop := &a.loops[l.Index]
	if loop.alwaysCalls {
		a.release(a.used)
		return
	}
	spare := a.spareRegs(l)
	for r := range a.used.All {
		v := a.holds[r]
		c := classOf(v.Type)
		switch {
		case a.isUsedInLoop(v, l):
			// It keeps its register. If it may lose that, being clean saves the store.
			if loop.mayCall || spare[c] < 0 {
				a.clean |= r.Set()
			}
		case loop.mayCall || spare[c] <= 0:
			a.release(r.Set())
		default:
			// The loop has no use for v, nor for its register.
			spare[c]--
		}
	}
}

// reloadBeforeLoop adds to the entry state of l's header the spilled values that the
// loop uses, as far as they can stay in a register. The edges emit the loads.
func (a *Allocator) reloadBeforeLoop(l *ir.Loop) {
	if a.loops[l.Index].alwaysCalls {
		return
	}
	var wanted []*ir.Value
	for _, v := range a.blocks[l.Header.ID].liveIn {
		if a.info(v).reg == NoReg && a.isUsedInLoop(v, l) {
			wanted = append(wanted, v)
		}
	}

	// If the loop is short of registers, the values that it uses last go without.
	slices.SortStableFunc(wanted, func(x, y *ir.Value) int {
		return cmp.Compare(a.firstUseFromLoop(y, l), a.firstUseFromLoop(x, l))
	})
	spare := a.spareRegs(l)
	for _, v := range wanted {
		if c := classOf(v.Type); spare[c] < 0 {
			spare[c]++
			continue
		}
		if free := a.m.Class(v.Type) &^ a.used; free != 0 {
			a.assign(v, a.preferredReg(free, v), true)
		}
	}

	// A value that is evicted in the loop should come back to where the header expects it.
	for r := range a.used.All {
		a.info(a.holds[r]).hint = r
	}
}
