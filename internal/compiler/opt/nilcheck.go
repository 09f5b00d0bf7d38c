package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// lowerNilChecks lets an access of memory stand in for the nil check before it, as
// the runtime turns the fault into the same panic:
//
//	nilcheck p
//	v = load [p+8]      =>      v = load [p+8] (nil check)
//
// No later pass may move or remove such an access. On a target where the runtime does
// not turn a fault into a panic, each check becomes a comparison instead.
func (j *Job) lowerNilChecks() bool {
	if j.Target.ExplicitFaults {
		j.compareWithNil()
		return true
	}
	for _, b := range j.F.Blocks {
		for i, check := range b.Values {
			if check.Op != ir.OpNilCheck {
				continue
			}
			if access := faultingAccess(check.Args[0], b.Values[i+1:]); access != nil {
				access.Flags |= ir.Faults
				access.Pos = check.Pos
				check.Remove()
			}
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpNop })
	}
	return true
}

// compareWithNil puts a comparison in place of each nil check, and before each
// operation that otherwise relies on a fault.
func (j *Job) compareWithNil() {
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		isAtomic := v.Op >= ir.OpAtomicLoad && v.Op <= ir.OpAtomicCAS
		if v.Op == ir.OpNilCheck || v.Op == ir.OpCallClosure || isAtomic {
			p := v.Args[0]
			b.PanicIf(ir.Eq, p, j.F.Const(p.Type, 0), j.NilFail)
		}
		if v.Op != ir.OpNilCheck && !v.IsControl() {
			b.Append(v)
		}
	})
}

// faultingAccess returns an access among following that faults if p is nil, or nil.
// It must come before any effect, and before any address that would be invalid if p were nil.
func faultingAccess(p *ir.Value, following []*ir.Value) *ir.Value {
	const horizon = 12
	for _, v := range following[:min(len(following), horizon)] {
		throughP := (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Args[0] == p
		if throughP && v.Flags&ir.Indexed == 0 && uint64(v.Aux) < abi.MinFaultOffset {
			return v
		}
		if v.HasEffect() || slices.Contains(v.Args, p) {
			break
		}
	}
	return nil
}
