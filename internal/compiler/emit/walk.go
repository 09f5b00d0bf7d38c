package emit

import (
	"iter"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// An Encoder is what the walk needs of a back end. Each method appends instructions
// to the Writer's text.
type Encoder interface {
	// Prologue checks the stack and opens the frame, as far as the function needs that.
	Prologue()
	// AlignLoop pads the text before the top of a loop.
	AlignLoop()

	// These encode the steps that the register allocator has added.
	Move(dst, src regalloc.Reg)
	Spill(v *ir.Value, src regalloc.Reg)
	StoreArg(home ir.Piece, src regalloc.Reg) // see arglive.go
	Reload(dst regalloc.Reg, v *ir.Value)
	Remat(dst regalloc.Reg, floating *ir.Value)

	// These encode one value, by the group of its op.
	Call(*ir.Value)
	Check(*regalloc.Inst)
	Memory(*regalloc.Inst)
	Convert(*regalloc.Inst) // also Cmp and Select
	FloatOp(*regalloc.Inst)
	IntOp(*regalloc.Inst)

	// Control ends a block. Next is the one that follows it in the text, or nil.
	Control(in *regalloc.Inst, next *ir.Block)
	Jump(Label)
	// Trap encodes an instruction that faults if it is ever reached.
	Trap()

	// TestBarrier jumps if write barriers are on. It starts an unsafe point before it reads the flag.
	TestBarrier(on Label)
	// RecordStores gives the collector the old and the new pointer of each store. An
	// address that faults must do so before the barrier's buffer has unfilled entries.
	RecordStores([]regalloc.Inst)
	// RecordCopy does so for the pointers at some offsets of what a Move or a Zero writes.
	RecordCopy(in *regalloc.Inst, offsets []int64)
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
		w.writeBlock(e, b, next)
	}
	// The list can grow on the way: what was set aside may set more aside.
	for i := 0; i < len(w.setAside); i++ {
		aside := w.setAside[i]
		w.setStoredArgs(aside.storedArgs)
		aside.write()
	}
	w.writeInlineMarks(e)
}

func (w *Writer) writeBlock(e Encoder, b, next *ir.Block) {
	code := &w.Code.Blocks[b.ID]
	if code.Align {
		e.AlignLoop()
	}
	w.Bind(BlockLabel(b))
	if w.args.atStart != nil {
		w.setStoredArgs(w.args.atStart[b.ID])
	}
	if resumesAfterRecover(b) {
		w.info.DeferReturn = w.PC()
	}
	w.writeInsts(e, code.Insts)
	w.writeInsts(e, code.Edge)
	if b.Control.Op == ir.OpJump {
		// The registers are as the target expects them, so its code can stand here too.
		if target := w.Succ(b, 0); target != next && !b.Cold && w.isWorthCopying(target) {
			code = &w.Code.Blocks[target.ID]
			w.writeInsts(e, code.Insts)
		}
	}
	if control := code.Control.V; control.Op != ir.OpJump {
		w.SetPos(control.Pos)
	}
	e.Control(&code.Control, next)
}

// isWorthCopying reports whether a jump to b had better be a copy of b. That is so if
// b is short, and either returns or is the test of a loop.
func (w *Writer) isWorthCopying(b *ir.Block) bool {
	const maxInsts = 3
	code := &w.Code.Blocks[b.ID]
	isCall := func(in regalloc.Inst) bool { return in.Kind == regalloc.Exec && in.V.Op.IsCall() }
	if len(code.Insts) > maxInsts || slices.ContainsFunc(code.Insts, isCall) {
		return false
	}
	loop := b.Func.CFG().Loop(b)
	return b.Control.Op == ir.OpReturn || b.Control.Op == ir.OpBranch && loop != nil && loop.Header == b
}

// resumesAfterRecover reports whether b is where the runtime resumes the frame when a
// deferred call has recovered. No jump leads there.
func resumesAfterRecover(b *ir.Block) bool {
	if len(b.Preds) != 1 {
		return false
	}
	pred := b.Preds[0]
	return pred.Control.Op == ir.OpDefer && pred.Succs[1] == b
}

func (w *Writer) writeInsts(e Encoder, insts []regalloc.Inst) {
	for len(insts) > 0 {
		in := &insts[0]
		written := 1
		switch in.Kind {
		case regalloc.Move:
			e.Move(in.Dst, in.Src[0])
		case regalloc.Spill:
			w.writeSpill(e, in)
		case regalloc.Reload:
			e.Reload(in.Dst, in.V)
		case regalloc.CopySpill:
			e.Reload(in.Dst, in.From)
			e.Spill(in.V, in.Dst)
		case regalloc.Remat:
			e.Remat(in.Dst, in.V)
		case regalloc.Exec:
			w.SetPos(in.V.Pos)
			switch {
			case in.V.Flags&ir.Barrier == 0:
				w.writeValue(e, in)
			case in.V.Op == ir.OpStore:
				written = w.writeBarrierStores(e, insts)
			default:
				w.writeBarrierCopy(e, insts)
			}
		}
		insts = insts[written:]
	}
}

// writeValue hands an Exec to the encoder's method for its group. It relies on the
// order in which package ir declares the ops: arithmetic, conversions, memory.
func (w *Writer) writeValue(e Encoder, in *regalloc.Inst) {
	v := in.V
	switch op := v.Op; {
	case op.Arrives(), op == ir.OpVarDef, op == ir.OpKeepAlive:
		// These only inform the allocator, and have no code.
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

// Succ returns the block to jump to for successor i of b, past any empty ones.
func (w *Writer) Succ(b *ir.Block, i int) *ir.Block { return w.Code.Target(b.Succs[i]) }

// BranchTargets chooses how to encode the Branch that ends b, given the block that
// follows it in the text:
//
//	jump to taken if the condition holds, or if negated, if it does not
//	jump to otherwise, unless that is next
func (w *Writer) BranchTargets(b, next *ir.Block) (taken, otherwise *ir.Block, negated bool) {
	yes, no := w.Succ(b, 0), w.Succ(b, 1)
	switch next {
	case yes:
		return no, yes, true
	case no:
		return yes, no, false
	}
	// It takes two jumps, so the likelier successor gets the first. That is the one in the inner loop.
	cfg := b.Func.CFG()
	yesLeavesLoop := !cfg.Loop(no).Contains(cfg.Loop(yes))
	if !no.Cold && (yes.Cold || yesLeavesLoop) {
		return no, yes, true
	}
	return yes, no, false
}

// RegisterArgs yields the parameters that arrive in registers, given the argument
// registers of each class in order.
func (w *Writer) RegisterArgs(ints, floats []regalloc.Reg) iter.Seq2[regalloc.Reg, ir.Piece] {
	m := regalloc.Machine{IntArgs: ints, FloatArgs: floats}
	return func(yield func(regalloc.Reg, ir.Piece) bool) {
		for _, p := range w.Code.Func.Sig.In {
			if p.Reg == ir.OnStack {
				continue
			}
			if !yield(m.ArgReg(p), p) {
				return
			}
		}
	}
}
