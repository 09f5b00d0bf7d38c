package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// removeStores removes the writes to a slot that nothing reads, and the clearing
// of one that is overwritten at once.
func (j *Job) removeStores() (changed bool) {
	f := j.F
	if len(f.Slots) == 0 {
		return false
	}
	read := make([]bool, len(f.Slots))
	for v := range f.All {
		for i, arg := range v.Args {
			if arg.Op == ir.OpSlotAddr && (i > 0 || !isWrite(v)) {
				read[arg.Index] = true
			}
		}
	}
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			if !isWrite(v) || v.Args[0].Op != ir.OpSlotAddr || f.Slots[v.Args[0].Index].Pinned {
				continue
			}
			if !read[v.Args[0].Index] || v.Op == ir.OpZero && i > 0 && b.Values[i-1].Op == ir.OpVarDef && isOverwritten(v, b.Values[i+1:]) {
				v.Remove()
				changed = true
			}
		}
	}
	if changed {
		f.Compact()
	}
	return changed
}

func isWrite(v *ir.Value) bool { return v.Op == ir.OpStore || v.Op == ir.OpMove || v.Op == ir.OpZero }

// isOverwritten reports whether the values that follow set all of the slot that
// zero has just brought to life, before anything can look at it.
func isOverwritten(zero *ir.Value, following []*ir.Value) bool {
	const horizon = 64
	slot, size := zero.Args[0].Index, zero.Sym.Layout.Size
	mentions := func(v *ir.Value) bool { return v.Op == ir.OpSlotAddr && v.Index == slot }
	covered := int64(0) // a prefix
	for _, v := range following[:min(len(following), horizon)] {
		if v.Op.IsCall() || len(v.Args) > 0 && (slices.ContainsFunc(v.Args[1:], mentions) || mentions(v.Args[0]) && !isWrite(v)) {
			return false
		}
		if isWrite(v) && mentions(v.Args[0]) && v.Args[0].Aux+v.Aux == covered {
			if covered += accessSize(v); covered >= size {
				return true
			}
		}
	}
	return false
}
