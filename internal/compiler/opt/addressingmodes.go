package opt

import "github.com/graftgo/graft/internal/compiler/ir"

// addressingModes moves the arithmetic of indexing into the address of a load or a
// store, where the target can do it for nothing:
//
//	load [add (offset p, 16), (shl (add i, 1), 3)]    =>    load [p+i*8+24]
//
// The arithmetic that this leaves unused is for deadcode to remove.
func (j *Job) addressingModes() (changed bool) {
	uses := j.F.Uses()
	defer uses.Return()
	for v := range j.F.All {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore {
			continue
		}
		sum := v.Args[0]
		if sum.Op != ir.OpAdd || !isWorthIndexing(sum, uses.S[sum.ID]) {
			continue
		}
		if j.useIndex(v, sum, true) {
			changed = true
		}
	}

	// An address that is needed as a value can at least be one shift-and-add.
	for v := range j.F.All {
		if v.Op != ir.OpAdd || v.Type != ir.Ptr || v.Args[1].Op != ir.OpShl {
			continue
		}
		// The target may refuse, so this is tried on a copy.
		offset := *v
		offset.Op = ir.OpOffset
		offset.Args = []*ir.Value{v}
		if j.useIndex(&offset, v, false) {
			v.Reset(ir.OpOffset, offset.Args...)
			v.Aux = offset.Aux
			v.Scale = offset.Scale
			v.Flags = offset.Flags
			changed = true
		}
	}
	return changed
}

// isWorthIndexing reports whether an access should work out the address sum for
// itself. A sum with many uses is the better base, unless indexing saves a shift.
func isWorthIndexing(sum *ir.Value, uses int32) bool {
	const maxUses, maxScale = 2, 3
	_, shift, scaled := withConst(sum.Args[1], ir.OpShl)
	return scaled && shift <= maxScale || uses <= maxUses
}

// useIndex gives v, whose address is sum, an indexed address instead, and reports
// whether it could.
func (j *Job) useIndex(v, sum *ir.Value, allowUnscaled bool) bool {
	base, index := sum.Args[0], sum.Args[1]
	disp := v.Aux
	var scale uint8
	if unshifted, n, ok := withConst(index, ir.OpShl); ok && j.Target.CanIndex(v, uint8(n), disp) {
		index = unshifted
		scale = uint8(n)
	} else if !allowUnscaled || isConst(index) || !j.Target.CanIndex(v, 0, disp) {
		return false
	}

	// Constants that are added to the index or to the base join the displacement.
	canAdd := func(off int64) bool {
		return ir.FitsDisplacement(off) && ir.FitsDisplacement(disp+off) && j.Target.CanIndex(v, scale, disp+off)
	}
	if i, c, ok := withConst(index, ir.OpAdd); ok && ir.FitsDisplacement(c) && canAdd(c<<scale) {
		disp += c << scale
		index = i
	}
	if base.Op == ir.OpOffset && base.Flags == 0 && canAdd(base.Aux) {
		disp += base.Aux
		base = base.Args[0]
	}

	v.Args[0] = base
	v.Args = append(v.Args, index)
	v.Aux = disp
	v.Scale = scale
	v.Flags |= ir.Indexed
	return true
}
