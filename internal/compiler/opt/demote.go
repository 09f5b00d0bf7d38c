package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// readVariables makes each use of a value that has a variable read the variable
// instead, in the blocks that affected selects. The caller sets the variables,
// changes the graph in ways that SSA form would not survive, and calls BuildSSA.
//
// The variable of a value is variables[v.ID] - 1.
func readVariables(f *ir.Func, variables []int32, affected func(use *ir.Block, v *ir.Value) bool) {
	read := func(b *ir.Builder, arg **ir.Value) {
		if v := *arg; int(v.ID) < len(variables) && variables[v.ID] != 0 && affected(b.Block, v) {
			*arg = b.Get(variables[v.ID] - 1)
		}
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		for i := 0; i < len(v.Args) && v.Op != ir.OpPhi; i++ {
			read(b, &v.Args[i])
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	for _, block := range f.Blocks {
		for _, phi := range block.Phis() {
			for i, p := range block.Preds {
				read(&ir.Builder{F: f, Block: p, Pos: p.Control.Pos}, &phi.Args[i])
			}
		}
	}
}

// demotePhis turns all the phis of some blocks, which are no loop headers, into
// variables that the predecessors set.
func demotePhis(f *ir.Func, blocks []*ir.Block) {
	variables := make([]int32, f.NumValues())
	for _, b := range blocks {
		for _, phi := range b.Phis() {
			variables[phi.ID] = f.NewVar(phi.Type) + 1
		}
	}
	readVariables(f, variables, func(*ir.Block, *ir.Value) bool { return true })
	for _, b := range blocks {
		phis := b.Phis()
		for _, phi := range phis {
			for i, p := range b.Preds {
				(&ir.Builder{F: f, Block: p, Pos: p.Control.Pos}).Set(variables[phi.ID]-1, phi.Args[i])
			}
		}
		b.Values = slices.Delete(b.Values, 0, len(phis))
	}
}
