package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// deadstore removes the writes to a slot that nothing reads, and the clearing
// of one that is overwritten at once:
//
//	vardef #0                       vardef #0
//	zero 16 bytes, &slot0     =>    store [&slot0], x
//	store [&slot0], x               store [&slot0+8], y
//	store [&slot0+8], y
func (j *Job) deadstore() (changed bool) {
	f := j.F
	if len(f.Slots) == 0 {
		return false
	}
	// Any use of a slot's address but as the target of a write may lead to a read.
	mayBeRead := make([]bool, len(f.Slots))
	for v := range f.All {
		for i, arg := range v.Args {
			if arg.Op == ir.OpSlotAddr && (i > 0 || !isPlainWrite(v)) {
				mayBeRead[arg.Index] = true
			}
		}
	}
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			if !isPlainWrite(v) || v.Args[0].Op != ir.OpSlotAddr {
				continue
			}
			slot := v.Args[0].Index
			if f.Slots[slot].Pinned { // the runtime may read it
				continue
			}
			clearsNewSlot := v.Op == ir.OpZero && i > 0 && b.Values[i-1].Op == ir.OpVarDef
			if !mayBeRead[slot] || clearsNewSlot && isOverwritten(v, b.Values[i+1:]) {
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

// isOverwritten reports whether the values that follow set all of the slot that
// zero has just brought to life, before anything can look at it.
func isOverwritten(zero *ir.Value, following []*ir.Value) bool {
	const horizon = 64
	slot := zero.Args[0].Index
	isSlot := func(v *ir.Value) bool { return v.Op == ir.OpSlotAddr && v.Index == slot }
	var covered int64 // the slot is set from its start up to here
	for _, v := range following[:min(len(following), horizon)] {
		if v.Op.IsCall() { // the collector may scan the slot
			return false
		}
		if len(v.Args) == 0 {
			continue
		}
		if slices.ContainsFunc(v.Args[1:], isSlot) {
			return false
		}
		addr := v.Args[0]
		if !isSlot(addr) {
			continue
		}
		if !isPlainWrite(v) {
			return false
		}
		if addr.Aux+v.Aux == covered {
			covered += accessSize(v)
			if covered >= zero.Sym.Layout.Size {
				return true
			}
		}
	}
	return false
}
