package opt

import (
	"math/bits"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// cse is common subexpression elimination, by value numbering. It replaces each
// computation or check with an equal one that dominates it:
//
//	v1 = add x, y               v1 = add x, y
//	boundscheck v1, n     =>    boundscheck v1, n
//	v2 = add y, x               v2 is v1
//	boundscheck v2, n
//
// The walk of the dominator tree never comes back to what a block dominates once
// it has left that. So the table needs no scopes: an entry that does not dominate
// the present value is of no more use, and is overwritten.
func (j *Job) cse() (changed bool) {
	f := j.F
	cfg := f.CFG()
	count := 0
	for _, b := range f.Blocks {
		count += len(b.Values)
	}
	loan := ir.Values.Get(1 << bits.Len(uint(2*count)))
	defer loan.Return()
	table := valueTable(loan.S)

	enter := func(b *ir.Block) {
		for _, v := range b.Values {
			if !v.Op.IsPure() && !v.Op.IsCheck() && v.Flags&ir.Fixed == 0 {
				continue
			}
			v.Forward()
			entry := table.find(v)
			earlier := *entry
			if earlier == nil || !cfg.Dominates(earlier.Block, b) {
				*entry = v
				continue
			}
			if v.Type == ir.Void {
				v.Remove()
			} else {
				v.Replace(earlier)
			}
			changed = true
		}
	}
	cfg.Walk(enter, func(*ir.Block) {})
	if changed {
		f.Compact()
	}
	return changed
}

// A valueTable is a hash table with linear probing. Its size is a power of two, and
// it is never more than half full.
type valueTable []*ir.Value

// find returns the entry that has a value equivalent to v, or else the empty one where v belongs.
func (t valueTable) find(v *ir.Value) **ir.Value {
	mask := uint64(len(t) - 1)
	i := hashValue(v) & mask
	for t[i] != nil && !equivalent(t[i], v) {
		i = (i + 1) & mask
	}
	return &t[i]
}

// hashValue does not depend on the order of the arguments, so x+y and y+x meet.
func hashValue(v *ir.Value) uint64 {
	const multiplier = 0x9e3779b97f4a7c15 // 2**64 over the golden ratio
	h := uint64(v.Op) + uint64(v.Aux)<<8
	for _, arg := range v.Args {
		x := uint64(arg.ID+1) * multiplier
		h += x ^ x>>29
	}
	return h * multiplier >> 32
}

// equivalent reports whether v and w are the same operation on the same arguments.
func equivalent(v, w *ir.Value) bool {
	if v.Op != w.Op || v.Type != w.Type || v.Aux != w.Aux || v.Cond != w.Cond || v.Width != w.Width || v.Scale != w.Scale {
		return false
	}
	if slices.Equal(v.Args, w.Args) {
		return true
	}
	return v.Op.Commutes() && v.Args[0] == w.Args[1] && v.Args[1] == w.Args[0]
}
