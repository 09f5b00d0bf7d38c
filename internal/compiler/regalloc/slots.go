package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file finds out when the collector must scan a slot: a variable in the frame
// that is reached by address. It is gc's scheme; see liveness/plive.go in the compiler
// and mgcstack.go in the runtime.
//
// A slot that holds pointers is in the stack maps from its VarDef to the last use of
// its address. Before the VarDef it holds rubbish, which the collector must not see.
//
// If the address is also kept somewhere, the slot may be reached after its last
// visible use. It is then a stack object too, and the collector scans it for as long
// as a live pointer leads to it:
//
//	vardef s
//	store &s, p
//	call f()      s is in the stack map, as a use follows
//	call g(&s)    it is not, but g's frame points to the stack object
//	call h()      s is dead

// A slotInfo says how a slot is used.
type slotInfo struct {
	used         bool
	addressTaken bool        // its address is more than the base of an access
	defs         []*ir.Block // these have a VarDef of it
	liveIn       []*ir.Block // these use it before any VarDef
}

// A slotVisitor is told of a use of a slot's address, and whether that may keep the address.
type slotVisitor func(slot int32, takesAddress bool)

// eachSlotArg visits the slots whose addresses are arguments of v.
func eachSlotArg(v *ir.Value, visit slotVisitor) {
	for i, arg := range v.Args {
		if arg.Op == ir.OpSlotAddr {
			visit(arg.Index, !isAccessBase(v, i))
		}
	}
}

// isAccessBase reports whether argument i only says where v reads or writes.
func isAccessBase(v *ir.Value, i int) bool {
	switch v.Op {
	case ir.OpMove:
		return true
	case ir.OpLoad, ir.OpStore, ir.OpZero:
		return i == 0
	}
	return false
}

// eachSlotOnEdge visits the slots whose addresses b hands to phis.
func eachSlotOnEdge(b *ir.Block, visit slotVisitor) {
	eachPhiArg(b, func(_, arg *ir.Value) {
		if arg.Op == ir.OpSlotAddr {
			visit(arg.Index, true)
		}
	})
}

// findSlotUses returns a slotInfo for each slot of the function.
func (a *Allocator) findSlotUses() []slotInfo {
	if len(a.f.Slots) == 0 {
		return nil
	}
	slots := make([]slotInfo, len(a.f.Slots))
	for _, b := range a.cfg.Order {
		use := func(slot int32, takesAddress bool) {
			s := &slots[slot]
			s.used = true
			s.addressTaken = s.addressTaken || takesAddress
			if !endsWith(s.defs, b) && !endsWith(s.liveIn, b) {
				s.liveIn = append(s.liveIn, b)
			}
		}
		for _, v := range b.Values {
			switch v.Op {
			case ir.OpVarDef:
				slots[v.Index].defs = append(slots[v.Index].defs, b)
			case ir.OpPhi:
				// Its arguments are used on the edges.
			default:
				eachSlotArg(v, use)
			}
		}
		eachSlotArg(b.Control, use)
		eachSlotOnEdge(b, use)
	}
	if a.f.OpenDefers >= 0 {
		slots[a.f.OpenDefers].used = true // The runtime reads it, even if the code does not.
	}
	return slots
}

// needsLiveness reports whether a slot is in some stack maps and not in others. One
// without pointers is in none, and a pinned one is live throughout.
func needsLiveness(s ir.Slot) bool { return s.Layout.HasPointers() && !s.Pinned }

// findLiveSlots fills in the slots of each safe point.
func (a *Allocator) findLiveSlots(slots []slotInfo) {
	if len(slots) == 0 || len(a.safePoints) == 0 {
		return
	}
	liveOut := a.findLiveOutSlots(slots)

	// Walk backward through the function, which meets the safe points last to first.
	next := len(a.safePoints) - 1
	for _, b := range slices.Backward(a.cfg.Order) {
		if !a.blocks[b.ID].hasCall {
			continue
		}
		live := liveOut[b.ID]
		use := func(slot int32, _ bool) {
			if needsLiveness(a.f.Slots[slot]) && !slices.Contains(live, slot) {
				live = append(live, slot)
			}
		}
		eachSlotOnEdge(b, use)
		eachSlotArg(b.Control, use)
		for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
			switch {
			case v.Op == ir.OpVarDef:
				live = slices.DeleteFunc(live, func(slot int32) bool { return slot == v.Index })
			case v.Op.IsCall():
				// A callee keeps alive what its arguments point to, but the runtime may
				// hide them from the collector. So those slots are live during the call.
				if v.Op == ir.OpCall && v.Sym.Flags&ir.Runtime != 0 {
					eachSlotArg(v, use)
				}
				a.safePoints[next].slots = slices.Clone(live)
				next--
			}
			eachSlotArg(v, use)
		}
	}
}

// findLiveOutSlots returns the slots that are live at the end of each block, by block
// ID. For one slot at a time, it walks up from the uses until it meets a VarDef.
func (a *Allocator) findLiveOutSlots(slots []slotInfo) [][]int32 {
	liveOut := make([][]int32, a.f.NumBlocks())

	// A block has the current slot's stamp if it need not be added to the work: it
	// defines the slot, or has been added already.
	stamps := make([]int32, a.f.NumBlocks())
	for i, s := range slots {
		if !needsLiveness(a.f.Slots[i]) {
			continue
		}
		slot := int32(i)
		stamp := slot + 1
		for _, b := range slices.Concat(s.defs, s.liveIn) {
			stamps[b.ID] = stamp
		}
		work := s.liveIn
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if len(b.Preds) == 0 {
				panic("a slot is live on entry") // Some path to a use has no VarDef.
			}
			for _, p := range b.Preds {
				if !endsWith(liveOut[p.ID], slot) {
					liveOut[p.ID] = append(liveOut[p.ID], slot)
				}
				if stamps[p.ID] != stamp {
					stamps[p.ID] = stamp
					work = append(work, p)
				}
			}
		}
	}
	return liveOut
}
