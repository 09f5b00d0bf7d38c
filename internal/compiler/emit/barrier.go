package emit

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// barrierStores encodes the stores at the head of insts that share a test of the
// barrier flag, and returns their number. From the test to the last store the
// collector's phase must not change, nor the P whose buffer is in use.
func (w *Writer) barrierStores(e Encoder, insts []regalloc.Inst) int {
	run, barriers := barrierRun(insts)
	slow := w.NewLabel()
	e.TestBarrier(slow)
	back := w.Here()
	for i := range run {
		e.Memory(&run[i])
	}
	w.Set(abi.PCUnsafe, abi.SafePoint)

	w.Later(func() {
		w.Bind(slow)
		w.At(run[0].V.Pos)
		w.Set(abi.PCUnsafe, abi.UnsafePoint)
		e.RecordStores(barriers)
		e.Jump(back)
		w.Set(abi.PCUnsafe, abi.SafePoint)
	})
	return len(run)
}

// maxBarrierStores is the most stores that one call of the runtime's barrier serves.
const maxBarrierStores = 4

// barrierRun returns the instructions at the head of insts that can share one
// test of the barrier flag: stores alone, so no register changes among them.
// It also returns those of them that need the barrier, of which the first is one.
func barrierRun(insts []regalloc.Inst) (run, barriers []regalloc.Inst) {
	for i, in := range insts {
		if in.Kind != regalloc.Exec || in.V.Op != ir.OpStore || in.V.Flags&ir.Faults != 0 && i > 0 || len(barriers) == maxBarrierStores {
			break
		}
		if in.V.Flags&ir.Barrier != 0 {
			run, barriers = insts[:i+1], append(barriers, in)
		}
	}
	return run, barriers
}

// BarrierHelper returns the function that reserves buffer entries for n stores, two for each.
func (r *Runtime) BarrierHelper(n int) *ir.Symbol {
	return r.Helpers[abi.WriteBarrier2+abi.Helper(n-1)]
}
