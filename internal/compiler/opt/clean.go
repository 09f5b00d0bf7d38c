package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// clean simplifies the graph. It removes branches whose way is known, the blocks
// that this cuts off, phis that have only one value, and needless jumps. It
// reports whether that may let more be folded.
func (j *Job) clean() (changed bool) {
	f := j.F
	for _, b := range f.Blocks {
		changed = cleanControl(b) || changed
	}
	f.CFG()
	removed := false
	for again := true; again; {
		again = false
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				if v.Op == ir.OpPhi {
					again = removePhi(v) || again
				} else if v.Op != ir.OpCopy {
					break
				}
			}
		}
		removed = removed || again
	}
	if removed {
		f.Compact()
	}
	for _, b := range f.Blocks {
		for b.Control.Op == ir.OpJump && len(b.Succs[0].Preds) == 1 && b.Succs[0] != b {
			absorb(b, b.Succs[0])
		}
	}
	for _, b := range f.Blocks {
		if len(b.Values) == 0 && b.Control.Op == ir.OpJump {
			bypass(b)
		}
	}
	f.CFG()
	return changed || removed
}

func cleanControl(b *ir.Block) bool {
	switch v := b.Control; v.Op {
	case ir.OpBranch:
		// A comparison of floats has no opposite, but the successors can trade places.
		if x := v.Args[0]; x.Op == ir.OpCmp && v.Args[1].IsConst(0) && v.Cond <= ir.Ne {
			if v.Cond == ir.Eq {
				slices.Reverse(b.Succs)
			}
			v.Cond, v.Args[0], v.Args[1] = x.Cond, x.Args[0], x.Args[1]
		}
		if holds, known := decide(v.Cond, v.Args[0], v.Args[1]); known {
			b.JumpTo(successor(b, holds))
			return true
		}
	case ir.OpSwitch:
		if i := v.Args[0]; i.Op == ir.OpConst && uint64(i.Aux) < uint64(len(b.Table)) {
			b.JumpTo(b.Succs[b.Table[i.Aux]])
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

// removePhi replaces a phi that has one value besides itself with that value.
func removePhi(phi *ir.Value) bool {
	var only *ir.Value
	phi.Forward()
	for _, arg := range phi.Args {
		if arg != phi && arg != only {
			if only != nil {
				return false
			}
			only = arg
		}
	}
	phi.Replace(only)
	return true
}

// absorb appends to b its only successor, which has no other predecessor.
func absorb(b, next *ir.Block) {
	for _, v := range next.Values {
		v.Block = b
	}
	b.Values, next.Values = append(b.Values, next.Values...), next.Values[:0]
	b.Cold = b.Cold || next.Cold
	exit := b.Control.Reset(ir.OpExit)
	b.RemoveEdge(next)
	next.MoveExit(b)
	next.Control, exit.Block = exit, next
}

// bypass sends the predecessors of an empty block straight to its successor,
// except where that would make two edges alike.
func bypass(b *ir.Block) {
	to := b.Succs[0]
	if to == b {
		return
	}
	phis, edge := to.Phis(), -1
	if len(phis) > 0 {
		edge = to.PredIndex(b)
	}
	for _, p := range slices.Backward(b.Preds) {
		if to.PredIndex(p) >= 0 || b.Cold && !p.Cold && !to.Cold {
			continue
		}
		p.Redirect(b, to)
		for _, phi := range phis {
			phi.Args = append(phi.Args, phi.Args[edge])
		}
	}
}
