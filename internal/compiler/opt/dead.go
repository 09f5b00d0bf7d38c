package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// removeDead removes the values that no effect depends on.
func (j *Job) removeDead() (changed bool) {
	table := ir.Bools.Get(j.F.NumValues())
	defer table.Return()
	live := table.S
	work := make([]*ir.Value, 0, 32)
	for v := range j.F.All {
		if live[v.ID] || !v.HasEffect() {
			continue
		}
		live[v.ID], work = true, append(work, v)
		for len(work) > 0 {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			for _, arg := range v.Args {
				if !live[arg.ID] {
					live[arg.ID], work = true, append(work, arg)
				}
			}
		}
	}
	for _, b := range j.F.Blocks {
		n := len(b.Values)
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return !live[v.ID] })
		changed = changed || len(b.Values) < n
	}
	return changed
}
