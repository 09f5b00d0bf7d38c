package emit

import (
	"iter"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// An Encoder is what the walk needs of an ISA.
type Encoder interface {
	Prologue()
	AlignLoop()
	Move(dst, src regalloc.Reg)
	Spill(v *ir.Value, src regalloc.Reg)
	Reload(dst regalloc.Reg, v *ir.Value)
	Make(dst regalloc.Reg, floating *ir.Value)

	// These encode one value, by the class of its op.
	Call(*ir.Value)
	Check(*regalloc.Inst)
	Memory(*regalloc.Inst)
	Convert(*regalloc.Inst)
	FloatOp(*regalloc.Inst)
	IntOp(*regalloc.Inst)

	// Control ends a block. Next is the one that follows it in the text, or nil.
	Control(in *regalloc.Inst, next *ir.Block)
	Jump(Label)
	Trap()

	// TestBarrier jumps if write barriers are on. It starts an unsafe point before it reads the flag.
	TestBarrier(on Label)
	// RecordStores gives the collector the old and the new pointer of each store. An
	// address that faults must do so before the barrier's buffer has unfilled entries.
	RecordStores([]regalloc.Inst)
}

// Walk writes the function that has been started.
func (w *Writer) Walk(e Encoder) {
	e.Prologue()
	order := w.Code.Order
	for i, b := range order {
		var next *ir.Block
		if i+1 < len(order) {
			next = order[i+1]
		}
		code := &w.Code.Blocks[b.ID]
		if code.Align {
			e.AlignLoop()
		}
		w.Bind(BlockLabel(b))
		if len(b.Preds) == 1 && b.Preds[0].Control.Op == ir.OpDefer && b.Preds[0].Succs[1] == b {
			w.info.DeferReturn = w.PC()
		}
		w.insts(e, code.Insts)
		w.insts(e, code.Edge)
		if v := code.Control.V; v.Op != ir.OpJump {
			w.At(v.Pos)
		}
		e.Control(&code.Control, next)
	}
	for i := 0; i < len(w.later); i++ { // which may set more aside
		w.later[i]()
	}
	w.markInlinedCalls(e)
}

func (w *Writer) insts(e Encoder, insts []regalloc.Inst) {
	for i := 0; i < len(insts); i++ {
		switch in := &insts[i]; in.Kind {
		case regalloc.Move:
			e.Move(in.Dst, in.Src[0])
		case regalloc.Spill:
			e.Spill(in.V, in.Src[0])
		case regalloc.Reload:
			e.Reload(in.Dst, in.V)
		case regalloc.CopySpill:
			e.Reload(in.Dst, in.From)
			e.Spill(in.V, in.Dst)
		case regalloc.Make:
			e.Make(in.Dst, in.V)
		case regalloc.Exec:
			if w.At(in.V.Pos); in.V.Flags&ir.Barrier != 0 {
				i += w.barrierStores(e, insts[i:]) - 1
			} else {
				w.exec(e, in)
			}
		}
	}
}

func (w *Writer) exec(e Encoder, in *regalloc.Inst) {
	v := in.V
	switch op := v.Op; {
	case op.Arrives(), op == ir.OpVarDef, op == ir.OpKeepAlive:
	case op.IsCall():
		w.Set(abi.PCStackMap, w.Code.Frame.MapAt[v.ID])
		e.Call(v)
	case op.IsCheck():
		e.Check(in)
	case op >= ir.OpLoad:
		e.Memory(in)
	case op >= ir.OpExt:
		e.Convert(in)
	case v.Type.IsFloat():
		e.FloatOp(in)
	default:
		e.IntOp(in)
	}
}

// Failure returns the label of code, set aside, in which report ends the failed check v.
func (w *Writer) Failure(v *ir.Value, report func()) Label {
	fail := w.NewLabel()
	w.Later(func() {
		w.Bind(fail)
		w.At(v.Pos)
		w.Set(abi.PCStackMap, regalloc.PinnedMap)
		report()
	})
	return fail
}

// Succ returns the block to jump to for successor i of b.
func (w *Writer) Succ(b *ir.Block, i int) *ir.Block { return w.Code.Target(b.Succs[i]) }

// Orient chooses the successor of a branch that the conditional jump goes to,
// and says whether the condition must be negated for that. The other is the
// next block if possible, and otherwise the less likely one.
func (w *Writer) Orient(b, next *ir.Block) (taken, otherwise *ir.Block, negated bool) {
	yes, no := w.Succ(b, 0), w.Succ(b, 1)
	if backward := w.Place(BlockLabel(no)) >= 0; yes == next || no != next && !no.Cold && (yes.Cold || backward) {
		return no, yes, true
	}
	return yes, no, false
}

// Later sets aside code that rarely runs, or data, to follow the blocks.
func (w *Writer) Later(write func()) { w.later = append(w.later, write) }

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
		return r.Helpers[abi.Morestack]
	}
	return r.Helpers[abi.MorestackNoCtxt]
}

// OutOfBounds returns the condition under which a BoundsCheck fails.
func OutOfBounds(check *ir.Value) ir.Cond {
	if abi.Bounds(check.Aux) == abi.BoundsIndex {
		return ir.GeU
	}
	return ir.GtU
}

// SetBounds tells the next call of panicBounds what has failed, and which
// registers hold the operands.
func (w *Writer) SetBounds(check *ir.Value, x, y regalloc.Reg) {
	w.Set(abi.PCBounds, abi.Bounds(check.Aux).PCData(check.Flags&ir.Unsigned == 0, int(x), int(y)))
}

// InFrame reports whether the address v is a fixed register plus a constant.
func InFrame(v *ir.Value) bool { return v.Op.Floats() && v.Op != ir.OpConst && v.Op != ir.OpAddr }

// ClearsUpperHalf reports whether the register of the I32 v has zeros above it,
// as it has on every ISA after an instruction on 32 bits.
func ClearsUpperHalf(v *ir.Value) bool {
	return v.Op == ir.OpLoad || v.Op.IsPure() && v.Op != ir.OpTrunc
}
