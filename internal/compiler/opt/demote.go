package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// Some changes to the graph, such as copying a loop, would break SSA form: a use is
// no longer dominated by its definition. A pass that makes one first demotes the
// values concerned to variables, which need no dominance, and afterwards has
// BuildSSA place the phis anew.

// buildSSA turns the variables that lowering made into values and phis.
func (j *Job) buildSSA() bool {
	j.F.BuildSSA()
	return true
}

// A demotion says which values have been given a variable. By value ID, it has the
// variable plus one, or zero for none.
type demotion []int32

func newDemotion(f *ir.Func) demotion { return make(demotion, f.NumValues()) }

// add gives v a new variable.
func (d demotion) add(f *ir.Func, v *ir.Value) { d[v.ID] = f.NewVar(v.Type) + 1 }

// has reports whether v has a variable. A value that is newer than d has none.
func (d demotion) has(v *ir.Value) bool { return int(v.ID) < len(d) && d[v.ID] != 0 }

func (d demotion) variable(v *ir.Value) int32 { return d[v.ID] - 1 }

// everyUse is the filter for rewriteUses that selects all uses.
func everyUse(*ir.Block, *ir.Value) bool { return true }

// rewriteUses makes each use of a demoted value that filter selects read the variable
// instead. The caller sets the variables.
func (d demotion) rewriteUses(f *ir.Func, filter func(use *ir.Block, v *ir.Value) bool) {
	rewriteArg := func(b *ir.Builder, user *ir.Value, i int) {
		if arg := user.Args[i]; d.has(arg) && filter(b.Block, arg) {
			user.Args[i] = b.Get(d.variable(arg))
		}
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if v.Op != ir.OpPhi {
			for i := range v.Args {
				rewriteArg(b, v, i)
			}
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	// A phi uses each argument at the end of the predecessor that it comes from.
	for _, block := range f.Blocks {
		for _, phi := range block.Phis() {
			for i, pred := range block.Preds {
				rewriteArg(atEnd(pred), phi, i)
			}
		}
	}
}

// atEnd returns a builder that adds values to b, just before its control.
func atEnd(b *ir.Block) *ir.Builder {
	return &ir.Builder{F: b.Func, Block: b, Pos: b.Control.Pos}
}

// endWithJump gives a new block its control.
func endWithJump(from, to *ir.Block, pos ir.Pos) {
	b := ir.Builder{F: from.Func, Block: from, Pos: pos}
	b.Jump(to)
}

// demoteValues passes the values of some blocks, which are no loop headers, to the other
// blocks in variables. Their phis become variables that the predecessors set.
func demoteValues(f *ir.Func, blocks []*ir.Block) {
	demoted := newDemotion(f)
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.Type != ir.Void {
				demoted.add(f, v)
			}
		}
	}
	demoted.rewriteUses(f, func(use *ir.Block, v *ir.Value) bool { return v.Op == ir.OpPhi || use != v.Block })
	for _, b := range blocks {
		phis := b.Phis()
		for _, phi := range phis {
			for i, pred := range b.Preds {
				atEnd(pred).Set(demoted.variable(phi), phi.Args[i])
			}
		}
		b.Values = slices.Delete(b.Values, 0, len(phis))
		for _, v := range b.Values {
			if demoted.has(v) {
				atEnd(b).Set(demoted.variable(v), v)
			}
		}
	}
}
