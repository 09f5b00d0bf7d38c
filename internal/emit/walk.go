package emit

import (
	"iter"

	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/ir"
	"github.com/graftgo/graft/internal/regalloc"
)

// Blocks yields each block in the order of the text, with the one that follows it or nil.
func (w *Writer) Blocks(yield func(b, next *ir.Block) bool) {
	order := w.Code.Order
	w.entered = make([]bool, len(w.Code.Blocks))
	for i, b := range order {
		var next *ir.Block
		if i+1 < len(order) {
			next = order[i+1]
		}
		if w.entered[b.ID] = true; !yield(b, next) {
			return
		}
	}
}

// Succ returns the block to jump to for successor i of b.
func (w *Writer) Succ(b *ir.Block, i int) *ir.Block { return w.Code.Target(b.Succs[i]) }

// Orient chooses the successor of a branch that the conditional jump goes to,
// and says whether the condition must be negated for that. The other is the
// next block if possible, and otherwise the less likely one.
func (w *Writer) Orient(b, next *ir.Block) (taken, otherwise *ir.Block, negated bool) {
	yes, no := w.Succ(b, 0), w.Succ(b, 1)
	if backward := w.entered[no.ID]; yes == next || no != next && !no.Cold && (yes.Cold || backward) {
		return no, yes, true
	}
	return yes, no, false
}

// Later sets aside code that rarely runs, or data, to follow the blocks.
func (w *Writer) Later(write func()) { w.later = append(w.later, write) }

// WriteLater writes what has been set aside, which may set more aside.
func (w *Writer) WriteLater() {
	for i := 0; i < len(w.later); i++ {
		w.later[i]()
	}
}

// RegisterArgs yields the parameters that arrive in registers, given those of each class in order.
func (w *Writer) RegisterArgs(ints, floats []regalloc.Reg) iter.Seq2[regalloc.Reg, ir.Piece] {
	m := regalloc.Machine{IntArgs: ints, FloatArgs: floats}
	return func(yield func(regalloc.Reg, ir.Piece) bool) {
		for _, p := range w.Code.Func.Sig.In {
			if p.Reg != ir.OnStack && !yield(m.ArgReg(p), p) {
				return
			}
		}
	}
}

// Morestack returns the function that grows the stack, and keeps the funcval if there is one.
func (r *Runtime) Morestack(context bool) *ir.Symbol {
	if context {
		return r.Helpers[goabi.Morestack]
	}
	return r.Helpers[goabi.MorestackNoCtxt]
}

// OutOfBounds returns the condition under which a BoundsCheck fails.
func OutOfBounds(check *ir.Value) ir.Cond {
	if goabi.Bounds(check.Aux) == goabi.BoundsIndex {
		return ir.GeU
	}
	return ir.GtU
}

// SetBounds tells the next call of panicBounds what has failed, and which
// registers hold the operands.
func (w *Writer) SetBounds(check *ir.Value, x, y regalloc.Reg) {
	w.Set(goabi.PCBounds, goabi.Bounds(check.Aux).PCData(check.Flags&ir.Unsigned == 0, int(x), int(y)))
}

// InFrame reports whether the address v is a fixed register plus a constant.
func InFrame(v *ir.Value) bool { return v.Op.Floats() && v.Op != ir.OpConst && v.Op != ir.OpAddr }

// ClearsUpperHalf reports whether the register of the I32 v has zeros above it,
// as it has on every ISA after an instruction on 32 bits.
func ClearsUpperHalf(v *ir.Value) bool {
	return v.Op == ir.OpLoad || v.Op.IsPure() && v.Op != ir.OpTrunc
}
