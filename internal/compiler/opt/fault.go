package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// checkByFault lets an access of memory stand in for the nil check before it, as
// the runtime turns the fault into the same panic. On a target where it does not,
// each check becomes a comparison instead.
func (j *Job) checkByFault() bool {
	f := j.F
	if j.Target.ExplicitFaults {
		f.Rewrite(func(b *ir.Builder, v *ir.Value) {
			if v.Op == ir.OpNilCheck || v.Op == ir.OpCallClosure || v.Op >= ir.OpAtomicLoad && v.Op <= ir.OpAtomicCAS {
				b.PanicIf(ir.Eq, v.Args[0], f.Const(v.Args[0].Type, 0), j.NilFail)
			}
			if v.Op != ir.OpNilCheck && !v.IsControl() {
				b.Append(v)
			}
		})
		return true
	}
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			if v.Op == ir.OpNilCheck && faultsInstead(v, b.Values[i+1:]) {
				v.Remove()
			}
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpNop })
	}
	return true
}

// faultsInstead looks for an access through the checked pointer that comes before
// any effect, and before any address that would be invalid if it were nil.
func faultsInstead(check *ir.Value, following []*ir.Value) bool {
	const horizon = 12
	p := check.Args[0]
	for _, v := range following[:min(len(following), horizon)] {
		if (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Args[0] == p && v.Flags&ir.Indexed == 0 && uint64(v.Aux) < abi.MinFaultOffset {
			v.Flags, v.Pos = v.Flags|ir.Faults, check.Pos
			return true
		}
		if v.HasEffect() || slices.Contains(v.Args, p) {
			break
		}
	}
	return false
}
