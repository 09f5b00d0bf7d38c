package opt

import (
	"math/bits"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// number replaces each computation or check with an equal one that dominates it.
//
// The walk of the dominator tree never comes back to what a block dominates once
// it has left that. So the table needs no scopes: an entry that does not dominate
// the present value is of no more use, and is overwritten.
func (j *Job) number() (changed bool) {
	f, cfg := j.F, j.F.CFG()
	count := 0
	for _, b := range f.Blocks {
		count += len(b.Values)
	}
	loan := ir.Values.Get(1 << bits.Len(uint(2*count)))
	defer loan.Return()
	table := loan.S
	mask := uint64(len(table) - 1)
	cfg.Walk(func(b *ir.Block) {
		for _, v := range b.Values {
			if !v.Op.IsPure() && !v.Op.IsCheck() && v.Flags&ir.Fixed == 0 {
				continue
			}
			v.Forward()
			i := hash(v) & mask
			for table[i] != nil && !equal(table[i], v) {
				i = (i + 1) & mask
			}
			if earlier := table[i]; earlier == nil || !cfg.Dominates(earlier.Block, b) {
				table[i] = v
			} else if changed = true; v.Type == ir.Void {
				v.Remove()
			} else {
				v.Replace(earlier)
			}
		}
	}, func(*ir.Block) {})
	if changed {
		f.Compact()
	}
	return changed
}

func hash(v *ir.Value) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h := uint64(v.Op) + uint64(v.Aux)<<8
	for _, arg := range v.Args { // in any order
		x := uint64(arg.ID+1) * odd
		h += x ^ x>>29
	}
	return h * odd >> 32
}

func equal(v, w *ir.Value) bool {
	if v.Op != w.Op || v.Type != w.Type || v.Aux != w.Aux || v.Cond != w.Cond || v.Width != w.Width || v.Scale != w.Scale {
		return false
	}
	return slices.Equal(v.Args, w.Args) || v.Op.Commutes() && v.Args[0] == w.Args[1] && v.Args[1] == w.Args[0]
}
