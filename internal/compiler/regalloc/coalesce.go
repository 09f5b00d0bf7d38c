package regalloc

import (
	"cmp"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file lets a phi share its spill word with its arguments. A variable that stays
// in memory across a merge, or around a loop, then needs no copy on the edges:
//
//	separate words                 one word
//	loop:  r0 = [v1]               loop:  r0 = [v1]
//	       r0 = add r0, 1                 r0 = add r0, 1
//	       [v2] = r0                      [v1] = r0
//	       ...                            ...
//	       [v1] = [v2]                    jump loop
//	       jump loop
//
// The values that share a word form a group, of which no two are ever live at once. So
// each finds its word as it left it. The first value of a group is its owner.

// maxGroup bounds the values that share a word, since each pair of them is compared.
const maxGroup = 64

// owner returns the value whose spill word v uses, which may be v.
func (a *Allocator) owner(v *ir.Value) *ir.Value {
	if owner := a.info(v).owner; owner != nil {
		return owner
	}
	return v
}

// coalesceSpills forms the groups. It runs once the blocks are allocated, when it is
// known which phis arrive in memory.
func (a *Allocator) coalesceSpills() {
	// Two candidates may exclude each other, so the edges that run most go first.
	type candidate struct {
		phi, arg *ir.Value
		depth    int
	}
	var candidates []candidate
	for _, b := range a.cfg.Order {
		for i, r := range a.out.Blocks[b.ID].Phis {
			if r != NoReg {
				continue
			}
			phi := b.Values[i]
			for j, arg := range phi.Args {
				pred := b.Preds[j]
				if !arg.Op.Floats() && expectsSpilled(a.blocks[pred.ID].exit, arg) {
					candidates = append(candidates, candidate{phi, arg, a.loopDepth(pred)})
				}
			}
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.depth, x.depth) })

	for _, c := range candidates {
		first, second := a.owner(c.phi), a.owner(c.arg)
		if first != second && a.canJoinGroups(first, second) {
			a.joinGroups(first, second)
		}
	}
}

// loopDepth returns the number of loops around b, or -1 if b is cold.
func (a *Allocator) loopDepth(b *ir.Block) int {
	if b.Cold {
		return -1
	}
	if l := a.cfg.Loop(b); l != nil {
		return l.Depth
	}
	return 0
}

// canJoinGroups reports whether the groups of two owners can share a word.
func (a *Allocator) canJoinGroups(first, second *ir.Value) bool {
	if a.info(first).guests+a.info(second).guests+2 > maxGroup {
		return false
	}
	for x := first; x != nil; x = a.info(x).nextInGroup {
		for y := second; y != nil; y = a.info(y).nextInGroup {
			if a.interfere(x, y) {
				return false
			}
		}
	}
	return true
}

// joinGroups moves the group of second into that of first.
func (a *Allocator) joinGroups(first, second *ir.Value) {
	group := a.info(first)
	for v := second; v != nil; {
		info := a.info(v)
		next := info.nextInGroup
		info.owner = first
		info.nextInGroup = group.nextInGroup
		group.nextInGroup = v
		group.guests++
		// The frame reserves a word for the interval of its owner.
		group.extendLife(info.liveFrom)
		group.extendLife(info.liveTo)
		v = next
	}
	a.requireSpillWord(first)
}

// interfere reports whether x and y are ever live at once. In SSA form that is so just if
// the one that is defined first is still live where the other is defined.
func (a *Allocator) interfere(x, y *ir.Value) bool {
	if a.info(x).def > a.info(y).def {
		x, y = y, x
	}
	b := y.Block
	if x.Block != b && !a.isLiveInto(x, b) {
		return false
	}
	if y.Op == ir.OpPhi {
		return true // x is live into the block, or is another of its phis.
	}
	uses := a.usesOf(x)
	next, _ := slices.BinarySearch(uses, a.info(y).def+1)
	if next < len(uses) && uses[next] <= a.blocks[b.ID].end {
		return true
	}
	return slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return a.isLiveInto(x, s) })
}

// isLiveInto reports whether v is live at the start of b.
func (a *Allocator) isLiveInto(v *ir.Value, b *ir.Block) bool {
	byDef := func(v *ir.Value, def position) int { return cmp.Compare(a.info(v).def, def) }
	_, found := slices.BinarySearchFunc(a.blocks[b.ID].liveIn, a.info(v).def, byDef)
	return found
}
