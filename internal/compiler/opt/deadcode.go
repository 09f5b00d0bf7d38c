package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// deadcode removes the values that no effect depends on. It marks what the effects
// use and sweeps the rest, so a cycle of phis that only feed each other goes too.
func (j *Job) deadcode() (changed bool) {
	table := ir.Bools.Get(j.F.NumValues())
	defer table.Return()
	live := table.S

	work := make([]*ir.Value, 0, 32)
	for root := range j.F.All {
		if live[root.ID] || !root.HasEffect() {
			continue
		}
		live[root.ID] = true
		work = append(work, root)
		for len(work) > 0 {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			for _, arg := range v.Args {
				if !live[arg.ID] {
					live[arg.ID] = true
					work = append(work, arg)
				}
			}
		}
	}

	for _, b := range j.F.Blocks {
		before := len(b.Values)
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return !live[v.ID] })
		if len(b.Values) < before {
			changed = true
		}
	}
	return changed
}
