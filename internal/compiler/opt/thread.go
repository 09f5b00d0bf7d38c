package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// thread lets an edge skip a block that only merges values and branches on one
// of them, if the branch is decided by the value that the edge brings. Inlining a
// function that returns a bool or an error leaves such blocks:
//
//	b1: jump b3                          b1: jump b4
//	b2: jump b3                    =>    b2: jump b3
//	b3: v = phi 0, x                     b3: branch x == 0 -> b4, b5
//	    branch v == 0 -> b4, b5
func (j *Job) thread() bool {
	f, cfg := j.F, j.F.CFG()
	var merges []*ir.Block
	for _, b := range cfg.Order {
		if l := cfg.Loop(b); cfg.Irreducible || b.Control.Op != ir.OpBranch || len(b.Values) == 0 ||
			len(b.Phis()) < len(b.Values) || l != nil && l.Header == b {
			continue
		}
		for i := range b.Preds {
			if _, known := decideOnEdge(b, i); known {
				merges = append(merges, b)
				break
			}
		}
	}
	if len(merges) == 0 {
		return false
	}
	// Each edge gets a block of its own, so that the shortcuts do not interfere.
	for _, b := range merges {
		for i := range b.Preds {
			b.SplitEdge(i)
		}
		for _, s := range slices.Clone(b.Succs) {
			s.SplitEdge(s.PredIndex(b))
		}
	}
	type shortcut struct{ from, via, to *ir.Block }
	var shortcuts []shortcut
	for _, b := range merges {
		for i, p := range b.Preds {
			if holds, known := decideOnEdge(b, i); known {
				shortcuts = append(shortcuts, shortcut{p, b, successor(b, holds)})
			}
		}
	}
	demotePhis(f, merges)
	for _, s := range shortcuts {
		s.from.Redirect(s.via, s.to)
	}
	f.BuildSSA()
	return true
}

// decideOnEdge decides the branch of b for those who come from its i'th predecessor.
func decideOnEdge(b *ir.Block, i int) (holds, known bool) {
	incoming := func(v *ir.Value) *ir.Value {
		if v.Block == b {
			return v.Args[i]
		}
		return v
	}
	return decide(b.Control.Cond, incoming(b.Control.Args[0]), incoming(b.Control.Args[1]))
}
