package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// maxThreaded is the most values, besides phis, of a block that an edge may skip. They are copied.
const maxThreaded = 6

// threadJumps lets an edge skip the branch of a block that merges values and tests one
// of them, if the value that the edge brings decides the test. Inlining a
// function that returns a bool or an error leaves such blocks:
//
//	b1: jump b3                          b1: store [p], y; jump b4
//	b2: jump b3                    =>    b2: jump b3
//	b3: v = phi 0, x                     b3: store [p], y
//	    store [p], y                         branch x == 0 -> b4, b5
//	    branch v == 0 -> b4, b5
func (j *Job) threadJumps() bool {
	f := j.F
	cfg := f.CFG()
	if cfg.Irreducible {
		return false
	}
	var joins []*ir.Block
	for _, b := range cfg.Order {
		if canBeSkipped(cfg, b) {
			joins = append(joins, b)
		}
	}
	if len(joins) == 0 {
		return false
	}

	// Each edge gets a block of its own, so that the shortcuts do not interfere.
	for _, b := range joins {
		for i := range b.Preds {
			b.SplitEdge(i)
		}
		for _, s := range slices.Clone(b.Succs) {
			s.SplitEdge(s.PredIndex(b))
		}
	}
	// The edges that decide a branch the same way share one copy of its block.
	type shortcut struct {
		from    []*ir.Block
		via, to *ir.Block
	}
	var shortcuts []shortcut
	for _, b := range joins {
		for _, to := range b.Succs {
			s := shortcut{via: b, to: to}
			for i, p := range b.Preds {
				if holds, known := decideOnEdge(b, i); known && successor(b, holds) == to {
					s.from = append(s.from, p)
				}
			}
			if s.from != nil {
				shortcuts = append(shortcuts, s)
			}
		}
	}

	// A block that is skipped no longer dominates the uses of its values.
	demoteValues(f, joins)
	for _, s := range shortcuts {
		bypass := copyValues(s.via)
		endWithJump(bypass, s.to, s.via.Control.Pos)
		for _, p := range s.from {
			p.Redirect(s.via, bypass)
		}
	}
	f.BuildSSA()
	return true
}

// canBeSkipped reports whether b is small and ends in a branch, which some edge into it decides.
func canBeSkipped(cfg *ir.CFG, b *ir.Block) bool {
	phis := len(b.Phis())
	if b.Control.Op != ir.OpBranch || phis == 0 || len(b.Values) > phis+maxThreaded {
		return false
	}
	if l := cfg.Loop(b); l != nil && l.Header == b {
		return false // skipping it would give the loop a second way in
	}
	canBeCopied := func(v *ir.Value) bool {
		return v.Op.IsPure() || v.Op.IsCheck() || v.Op == ir.OpLoad || v.Op == ir.OpStore
	}
	for _, v := range b.Values[phis:] {
		if !canBeCopied(v) {
			return false
		}
	}
	for i := range b.Preds {
		if _, known := decideOnEdge(b, i); known {
			return true
		}
	}
	return false
}

// decideOnEdge decides the branch of b for those who come from its i'th predecessor.
func decideOnEdge(b *ir.Block, i int) (holds, known bool) {
	branch := b.Control
	x, y := onEdge(branch.Args[0], b, i), onEdge(branch.Args[1], b, i)
	if x == nil || y == nil {
		return false, false
	}
	return decide(branch.Cond, x, y)
}

// onEdge returns what v is in b for those who come from the i'th predecessor, or nil if
// that takes more than a look.
func onEdge(v *ir.Value, b *ir.Block, i int) *ir.Value {
	switch {
	case v.Block != b:
		return v
	case v.Op == ir.OpPhi:
		return v.Args[i]
	case v.Op == ir.OpExt: // as of the bool that an inlined function returns
		if x := onEdge(v.Args[0], b, i); x != nil && isConst(x) {
			return b.Func.Const(v.Type, v.Width.Extend(x.Aux))
		}
	}
	return nil
}

// copyValues returns a new block, with no control yet, that does what the values of b do.
// They have been demoted, so they use one another only within b.
func copyValues(b *ir.Block) *ir.Block {
	to := b.Func.NewBlock()
	to.Cold = b.Cold
	for _, v := range b.Values {
		c := b.Func.CopyValue(v, to)
		for i, arg := range c.Args {
			if arg.Block == b {
				c.Args[i] = to.Values[slices.Index(b.Values, arg)]
			}
		}
		to.Values = append(to.Values, c)
	}
	return to
}
