package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// maxInlineCopy is the size past which the runtime's routines copy and clear faster.
const maxInlineCopy = 1024

// inFrame reports whether the address v is known to lie in the stack.
func inFrame(v *ir.Value) bool {
	op := origin(v).Op
	return op == ir.OpSlotAddr || op == ir.OpInArgs || op == ir.OpOutArgs
}

// addBarriers marks the stores of pointers that need a write barrier, and hands
// large copies, and those that need barriers, to the runtime.
//
// The barrier shades the old and the new pointer. A store can do without it if
// it is to the stack, or if both pointers are nil or never freed, as the old one
// is in memory that has just been allocated.
func (j *Job) addBarriers() bool {
	var fresh *ir.Value // the last allocation, until something unknown may have written to it
	var written []int64
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case v.IsControl():
			fresh = nil
			return
		case v.Op == ir.OpResult && v.Args[0].Sym == j.helper(abi.Mallocgc):
			fresh, written = v, written[:0]
		case v.Op == ir.OpStore:
			x := v.Args[1]
			untouched := v.Args[0] == fresh && !slices.ContainsFunc(written, func(off int64) bool { return off-8 < v.Aux && v.Aux < off+8 })
			if untouched && x.IsConst(0) {
				return
			} else if v.Args[0] == fresh && len(written) < maxCells {
				written = append(written, v.Aux)
			} else {
				fresh = nil
			}
			if x.Type == ir.Ptr && !inFrame(v.Args[0]) && !(untouched && x.Op == ir.OpAddr) {
				v.Flags |= ir.Barrier
			}
		case v.Op.Writes():
			if fresh = nil; (v.Op == ir.OpMove || v.Op == ir.OpZero) && j.delegateCopy(b, v) {
				return
			}
		}
		b.Append(v)
	})
	return true
}

// delegateCopy has the runtime do a Move or a Zero, if it must or should.
func (j *Job) delegateCopy(b *ir.Builder, v *ir.Value) bool {
	layout, dst := v.Sym.Layout, v.Args[0]
	call := func(h abi.Helper, args ...*ir.Value) { b.CallScalars(j.helper(h), nil, args...) }
	// A call would overwrite the arguments of another, and the results have no stack map.
	isArgs := func(p *ir.Value) bool { return p.Op == ir.OpOutArgs || p.Op == ir.OpInArgs && p.Type == ir.I64 }
	switch barrier := layout.HasPointers() && !inFrame(dst); {
	case barrier && v.Op == ir.OpMove:
		call(abi.TypedMemmove, b.F.Addr(ir.I64, v.Sym), dst, v.Args[1])
	case barrier:
		call(abi.MemclrPointers, dst, b.Int(layout.Size))
	case layout.Size <= maxInlineCopy || slices.ContainsFunc(v.Args, isArgs):
		return false
	case v.Op == ir.OpMove:
		call(abi.Memmove, dst, v.Args[1], b.Int(layout.Size))
	default:
		call(abi.Memclr, dst, b.Int(layout.Size))
	}
	return true
}
