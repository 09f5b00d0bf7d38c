package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A slot that holds pointers is in the stack map from its VarDef to the last
// mention of its address. If that address is also kept somewhere, the slot is a
// stack object too, and the collector scans it for as long as a live pointer
// reaches it. This is gc's scheme; see liveness/plive.go and runtime/mgcstack.go.

type slotInfo struct {
	used    bool
	exposed bool        // its address is more than the base of an access
	reads   []*ir.Block // mention it before any VarDef
	defs    []*ir.Block
}

// mentions calls visit for each slot whose address v takes as an argument.
func mentions(v *ir.Value, visit func(slot int32, exposes bool)) {
	for i, arg := range v.Args {
		if arg.Op == ir.OpSlotAddr {
			isBase := v.Op == ir.OpMove || i == 0 && (v.Op == ir.OpLoad || v.Op == ir.OpStore || v.Op == ir.OpZero)
			visit(arg.Index, !isBase)
		}
	}
}

func (a *Allocator) findSlotUses() []slotInfo {
	slots := make([]slotInfo, len(a.f.Slots))
	if len(slots) == 0 {
		return nil
	}
	endsWith := func(list []*ir.Block, b *ir.Block) bool { return len(list) > 0 && list[len(list)-1] == b }
	for _, b := range a.cfg.Order {
		mention := func(slot int32, exposes bool) {
			s := &slots[slot]
			s.used, s.exposed = true, s.exposed || exposes
			if !endsWith(s.defs, b) && !endsWith(s.reads, b) {
				s.reads = append(s.reads, b)
			}
		}
		for _, v := range b.Values {
			if v.Op == ir.OpVarDef {
				slots[v.Index].defs = append(slots[v.Index].defs, b)
			} else if v.Op != ir.OpPhi {
				mentions(v, mention)
			}
		}
		mentions(b.Control, mention)
		edgeSlots(b, mention)
	}
	if a.f.OpenDefers >= 0 {
		slots[a.f.OpenDefers].used = true
	}
	return slots
}

func edgeSlots(b *ir.Block, visit func(slot int32, exposes bool)) {
	edgeArgs(b, func(_, arg *ir.Value) {
		if arg.Op == ir.OpSlotAddr {
			visit(arg.Index, true)
		}
	})
}

// findLiveSlots fills in the slots of each safe point.
func (a *Allocator) findLiveSlots(slots []slotInfo) {
	tracked := func(slot int32) bool { s := a.f.Slots[slot]; return s.Layout.HasPointers() && !s.Pinned }
	if len(slots) == 0 || len(a.calls) == 0 {
		return
	}
	liveOut := make([][]int32, a.f.NumBlocks())
	stop := make([]int32, a.f.NumBlocks()) // 1 + the slot, if the walk need not go above the block
	for i, s := range slots {
		slot := int32(i)
		if !tracked(slot) {
			continue
		}
		for _, b := range slices.Concat(s.defs, s.reads) {
			stop[b.ID] = slot + 1
		}
		for work := s.reads; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if len(b.Preds) == 0 {
				panic("a slot is live on entry")
			}
			for _, p := range b.Preds {
				if out := liveOut[p.ID]; len(out) == 0 || out[len(out)-1] != slot {
					liveOut[p.ID] = append(out, slot)
				}
				if stop[p.ID] != slot+1 {
					stop[p.ID] = slot + 1
					work = append(work, p)
				}
			}
		}
	}

	next := len(a.calls) - 1
	for _, b := range slices.Backward(a.cfg.Order) {
		if !a.blocks[b.ID].hasCall {
			continue
		}
		live := liveOut[b.ID]
		mention := func(slot int32, _ bool) {
			if tracked(slot) && !slices.Contains(live, slot) {
				live = append(live, slot)
			}
		}
		edgeSlots(b, mention)
		mentions(b.Control, mention)
		for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
			switch {
			case v.Op == ir.OpVarDef:
				live = slices.DeleteFunc(live, func(slot int32) bool { return slot == v.Index })
			case v.Op.IsCall():
				if v.Op == ir.OpCall && v.Sym.Flags&ir.Runtime != 0 {
					mentions(v, mention)
				}
				a.calls[next].slots = slices.Clone(live)
				next--
			}
			mentions(v, mention)
		}
	}
}
