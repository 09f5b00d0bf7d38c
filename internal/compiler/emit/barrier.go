package emit

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// maxBarrierStores is the most stores that one call of the runtime's barrier serves.
const maxBarrierStores = 4

// writeBarrierStores encodes the store at the head of insts, which needs a write
// barrier, together with those after it that can share its test of the flag. It returns
// how many instructions that covers.
//
//	        if writeBarrier is on, jump to slow
//	stores: *p = x
//	        *q = y
//	        ...
//	slow:   buf = gcWriteBarrier4()
//	        buf[0], buf[1] = *p, x
//	        buf[2], buf[3] = *q, y
//	        jump to stores
//
// From the test to the last store, the collector's phase must not change, nor the P
// whose buffer is in use. So all of it is an unsafe point, where the runtime does not preempt.
func (w *Writer) writeBarrierStores(e Encoder, insts []regalloc.Inst) int {
	group, barriers := barrierGroup(insts)
	w.writeWithBarrier(e, group, func() { e.RecordStores(barriers) })
	return len(group)
}

// writeBarrierCopy encodes a Move or a Zero that needs write barriers, in the same way.
func (w *Writer) writeBarrierCopy(e Encoder, insts []regalloc.Inst) {
	in := &insts[0]
	w.writeWithBarrier(e, insts[:1], func() {
		pointers := slices.Collect(in.V.Sym.Layout.Pointers)
		for offsets := range slices.Chunk(pointers, maxBarrierStores) {
			e.RecordCopy(in, offsets)
		}
	})
}

// writeWithBarrier encodes some writes, and sets aside what record encodes, to run before them if barriers are on.
func (w *Writer) writeWithBarrier(e Encoder, group []regalloc.Inst, record func()) {
	slow := w.NewLabel()
	e.TestBarrier(slow)
	stores := w.Here()
	for i := range group {
		e.Memory(&group[i])
	}
	w.Set(abi.PCUnsafe, abi.SafePoint)

	w.Later(func() {
		w.Bind(slow)
		w.SetPos(group[0].V.Pos)
		w.Set(abi.PCUnsafe, abi.UnsafePoint)
		record()
		e.Jump(stores)
		w.Set(abi.PCUnsafe, abi.SafePoint)
	})
}

// barrierGroup returns the instructions at the head of insts that can share one test of
// the flag, and those among them that need the barrier. The first and the last do.
func barrierGroup(insts []regalloc.Inst) (group, barriers []regalloc.Inst) {
	for i, in := range insts {
		// The slow path reads the operands of all the stores before any of them runs.
		// So no register may change among them, and only stores qualify.
		if in.Kind != regalloc.Exec || in.V.Op != ir.OpStore {
			break
		}
		// A store that stands in for a nil check must fault after the earlier ones have
		// happened, and at its own position.
		if i > 0 && in.V.Flags&ir.Faults != 0 {
			break
		}
		if len(barriers) == maxBarrierStores {
			break
		}
		if in.V.Flags&ir.Barrier != 0 {
			group = insts[:i+1]
			barriers = append(barriers, in)
		}
	}
	return group, barriers
}
