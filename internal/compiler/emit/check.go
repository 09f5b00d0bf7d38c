package emit

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// FailureLabel sets aside the code that runs when the check v fails, and returns its
// label. That code is what callPanic writes, and it must not return.
//
// So the allocator does not treat a check as a call, and spills nothing for it. The frame
// goes on only if a deferred call recovers, and then it reads nothing but its pinned slots.
func (w *Writer) FailureLabel(v *ir.Value, callPanic func()) Label {
	fail := w.NewLabel()
	w.Later(func() {
		w.Bind(fail)
		w.SetPos(v.Pos)
		w.Set(abi.PCStackMap, regalloc.PinnedMap)
		callPanic()
	})
	return fail
}

// OutOfBounds returns the condition under which a BoundsCheck fails. It is unsigned, so
// that a negative index fails too.
func OutOfBounds(check *ir.Value) ir.Cond {
	if abi.Bounds(check.Aux) == abi.BoundsIndex {
		return ir.GeU
	}
	return ir.GtU
}

// SetBounds describes the failed check to the next call of runtime.panicBounds. That
// takes no arguments: it saves the registers, and a table says which two hold the operands.
func (w *Writer) SetBounds(check *ir.Value, x, y regalloc.Reg) {
	signed := check.Flags&ir.Unsigned == 0
	w.Set(abi.PCBounds, abi.Bounds(check.Aux).PCData(signed, int(x), int(y)))
}
