package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// simplifyCFG simplifies the control-flow graph. It removes branches whose way is
// known, the blocks that this cuts off, phis that have only one value, and needless jumps:
//
//	b1: branch 1 < 2 -> b2, b3
//	b2: jump b4                      =>     b1: return x
//	b3: jump b4
//	b4: v = phi x, y; return v
//
// It reports whether it removed a branch or a phi, which may let more be folded.
func (j *Job) simplifyCFG() (changed bool) {
	f := j.F
	for _, b := range f.Blocks {
		if foldControl(b) {
			changed = true
		}
	}
	f.CFG() // removes the unreachable blocks, and their arguments of phis
	if phielim(f) {
		changed = true
	}
	for _, b := range f.Blocks {
		for b.Control.Op == ir.OpJump && len(b.Succs[0].Preds) == 1 && b.Succs[0] != b {
			mergeBlocks(b, b.Succs[0])
		}
	}
	for _, b := range f.Blocks {
		if len(b.Values) == 0 && b.Control.Op == ir.OpJump {
			bypassEmptyBlock(b)
		}
	}
	f.CFG() // removes the blocks that were merged or bypassed
	return changed
}

// foldControl turns a branch or a switch whose way is known into a jump, and reports whether it did.
func foldControl(b *ir.Block) bool {
	v := b.Control
	switch v.Op {
	case ir.OpBranch:
		// A branch on the result of a comparison makes that comparison itself.
		if cmp := v.Args[0]; cmp.Op == ir.OpCmp && v.Args[1].IsConst(0) && isEquality(v.Cond) {
			if v.Cond == ir.Eq {
				// A comparison of floats has no opposite, but the successors can trade places.
				slices.Reverse(b.Succs)
			}
			setComparison(v, cmp.Cond, cmp.Args[0], cmp.Args[1])
		}
		if holds, known := decide(v.Cond, v.Args[0], v.Args[1]); known {
			b.JumpTo(successor(b, holds))
			return true
		}
	case ir.OpSwitch:
		if index := v.Args[0]; isConst(index) && uint64(index.Aux) < uint64(len(b.Table)) {
			b.JumpTo(b.Succs[b.Table[index.Aux]])
			return true
		}
	}
	return false
}

// successor returns where a branch goes if its condition holds, or does not.
func successor(b *ir.Block, holds bool) *ir.Block {
	if holds {
		return b.Succs[0]
	}
	return b.Succs[1]
}

// phielim removes the phis that have only one value, and reports whether there were any.
func phielim(f *ir.Func) (changed bool) {
	// Removing one phi may leave another with only one value.
	for again := true; again; {
		again = false
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				if v.Op == ir.OpCopy { // it was a phi
					continue
				}
				if v.Op != ir.OpPhi {
					break
				}
				v.Forward()
				if only, ok := onlyValue(v); ok {
					v.Replace(only)
					again = true
					changed = true
				}
			}
		}
	}
	if changed {
		f.Compact()
	}
	return changed
}

// onlyValue returns the one value that phi has besides itself, if it has no other.
func onlyValue(phi *ir.Value) (only *ir.Value, ok bool) {
	for _, arg := range phi.Args {
		if arg == phi || arg == only {
			continue
		}
		if only != nil {
			return nil, false
		}
		only = arg
	}
	return only, true
}

// mergeBlocks appends to b its only successor, which has no other predecessor.
func mergeBlocks(b, next *ir.Block) {
	for _, v := range next.Values {
		v.Block = b
	}
	b.Values = append(b.Values, next.Values...)
	next.Values = next.Values[:0]
	b.Cold = b.Cold || next.Cold

	// Next needs a control until it is removed, and b's jump is free to be that.
	exit := b.Control.Reset(ir.OpExit)
	b.RemoveEdge(next)
	next.MoveExit(b)
	next.Control = exit
	exit.Block = next
}

// bypassEmptyBlock sends the predecessors of an empty block straight to its successor.
func bypassEmptyBlock(b *ir.Block) {
	to := b.Succs[0]
	if to == b {
		return
	}
	phis := to.Phis()
	edge := -1
	if len(phis) > 0 {
		edge = to.PredIndex(b)
	}
	for _, p := range slices.Backward(b.Preds) {
		if to.PredIndex(p) >= 0 {
			continue // no two edges of a block may go to the same place
		}
		if b.Cold && !p.Cold && !to.Cold {
			continue // b is all that says that this way is rare
		}
		p.Redirect(b, to)
		for _, phi := range phis {
			phi.Args = append(phi.Args, phi.Args[edge])
		}
	}
}
