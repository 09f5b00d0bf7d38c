package opt

import "github.com/graftgo/graft/internal/compiler/ir"

// foldAddresses moves the arithmetic of indexing into the address of a load or a
// store, where the target can do it for nothing:
//
//	load [add (offset p, 16), (shl (add i, 1), 3)]    =>    load [p+i*8+24]
func (j *Job) foldAddresses() (changed bool) {
	uses := j.F.Uses()
	defer uses.Return()
	for v := range j.F.All {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore {
			continue
		}
		sum := v.Args[0]
		if sum.Op != ir.OpAdd {
			continue
		}
		// A sum that is needed anyway is the better base, unless that saves a shift.
		if _, _, scaled := withConst(sum.Args[1], ir.OpShl); scaled && sum.Args[1].Args[1].Aux <= 3 || uses.S[sum.ID] <= 2 {
			changed = j.index(v, sum, true) || changed
		}
	}
	for v := range j.F.All {
		if v.Op == ir.OpAdd && v.Type == ir.Ptr && v.Args[1].Op == ir.OpShl {
			offset := *v
			if offset.Op, offset.Args = ir.OpOffset, []*ir.Value{v}; j.index(&offset, v, false) {
				v.Reset(ir.OpOffset, offset.Args...)
				v.Aux, v.Scale, v.Flags, changed = offset.Aux, offset.Scale, offset.Flags, true
			}
		}
	}
	return changed
}

// index gives v, whose address is sum, an indexed address instead.
func (j *Job) index(v, sum *ir.Value, evenUnscaled bool) bool {
	base, index, scale, disp := sum.Args[0], sum.Args[1], uint8(0), v.Aux
	if i, n, ok := withConst(index, ir.OpShl); ok && j.Target.CanIndex(v, uint8(n), disp) {
		index, scale = i, uint8(n)
	} else if !evenUnscaled || isConst(index) || !j.Target.CanIndex(v, 0, disp) {
		return false
	}
	absorb := func(off int64) bool {
		ok := ir.FitsDisplacement(off) && ir.FitsDisplacement(disp+off) && j.Target.CanIndex(v, scale, disp+off)
		if ok {
			disp += off
		}
		return ok
	}
	if i, c, ok := withConst(index, ir.OpAdd); ok && ir.FitsDisplacement(c) && absorb(c<<scale) {
		index = i
	}
	if base.Op == ir.OpOffset && base.Flags == 0 && absorb(base.Aux) {
		base = base.Args[0]
	}
	v.Args[0] = base
	v.Args = append(v.Args, index)
	v.Aux, v.Scale, v.Flags = disp, scale, v.Flags|ir.Indexed
	return true
}
