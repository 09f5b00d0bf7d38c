package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// threadJumps lets an edge skip a block that only merges values and branches on one
// of them, if the branch is decided by the value that the edge brings. Inlining a
// function that returns a bool or an error leaves such blocks:
//
//	b1: jump b3                          b1: jump b4
//	b2: jump b3                    =>    b2: jump b3
//	b3: v = phi 0, x                     b3: branch x == 0 -> b4, b5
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
	type shortcut struct{ from, via, to *ir.Block }
	var shortcuts []shortcut
	for _, b := range joins {
		for i, p := range b.Preds {
			if holds, known := decideOnEdge(b, i); known {
				shortcuts = append(shortcuts, shortcut{p, b, successor(b, holds)})
			}
		}
	}

	// A block that is skipped no longer dominates the uses of its phis.
	demotePhis(f, joins)
	for _, s := range shortcuts {
		s.from.Redirect(s.via, s.to)
	}
	f.BuildSSA()
	return true
}

// canBeSkipped reports whether b has only phis and a branch, which some edge into it decides.
func canBeSkipped(cfg *ir.CFG, b *ir.Block) bool {
	if b.Control.Op != ir.OpBranch || len(b.Values) == 0 || len(b.Phis()) < len(b.Values) {
		return false
	}
	if l := cfg.Loop(b); l != nil && l.Header == b {
		return false // skipping it would give the loop a second way in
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
	incoming := func(v *ir.Value) *ir.Value {
		if v.Block == b { // and so it is a phi
			return v.Args[i]
		}
		return v
	}
	branch := b.Control
	return decide(branch.Cond, incoming(branch.Args[0]), incoming(branch.Args[1]))
}
