package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// expandCalls makes explicit what is passed in memory: stack arguments and results,
// and the captures in a funcval. Only the pieces in registers remain arguments.
// If y and the result are passed on the stack:
//
//	v1 = call f, x, y              store [outargs], y
//	v2 = result #0, v1      =>     v1 = call f, x
//	                               v2 = load [outargs+8]
//
// The collector never sees the memory in which results and outgoing arguments are
// passed, so that is written just before the call or the return, and read just after.
func (j *Job) expandCalls() bool {
	f := j.F
	// Values that arrive in registers must stay together, at the entry or directly
	// after their call. So those that arrive in memory wait here to be loaded.
	var inMemory []*ir.Value
	var context *ir.Value // the funcval, once a capture needs it
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if v.Op == ir.OpContext { // the guards have needed it already
			context = v
			b.Append(v)
			return
		}
		if v.Op == ir.OpCapture && context == nil {
			context = b.Emit(ir.OpContext, ir.Ptr)
		}
		if v.Op.Arrives() {
			if v.Op == ir.OpCapture || pieceOf(f, v).Reg == ir.OnStack {
				inMemory = append(inMemory, v)
			} else {
				b.Append(v)
			}
			return
		}

		for _, w := range inMemory {
			w.Replace(loadPiece(b, w, context))
		}
		inMemory = inMemory[:0]
		v.Forward() // v may use what has just been replaced

		switch {
		case v.Op == ir.OpReturn:
			v.Args = storeStackPieces(b, f.Base(ir.OpInArgs), v.Args, f.Sig.Out)
		case v.Op.IsCall():
			targets := len(v.Args) - len(v.CallArgs()) // 1 for an indirect call
			inRegisters := storeStackPieces(b, f.Base(ir.OpOutArgs), v.CallArgs(), v.Sig.In)
			v.Args = v.Args[:targets+len(inRegisters)]
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	f.Compact()
	return true
}

// pieceOf returns the piece that a Param, a Capture or a Result stands for.
func pieceOf(f *ir.Func, v *ir.Value) ir.Piece {
	switch v.Op {
	case ir.OpParam:
		return f.Sig.In[v.Index]
	case ir.OpCapture:
		return f.Captures[v.Index]
	}
	return v.Args[0].Sig.Out[v.Index]
}

// loadPiece reads a parameter, a capture or a result that is in memory. For a block
// piece it returns an address.
func loadPiece(b *ir.Builder, v, context *ir.Value) *ir.Value {
	piece := pieceOf(b.F, v)
	base := context
	switch v.Op {
	case ir.OpParam:
		base = b.F.Base(ir.OpInArgs)
	case ir.OpResult:
		base = b.F.Base(ir.OpOutArgs)
	}
	if piece.Block == nil {
		return b.Load(piece.Type, piece.Width, base, piece.Offset)
	}
	if v.Op == ir.OpParam {
		// A parameter is the callee's own, so it is used where it lies.
		return b.F.Floating(ir.OpInArgs, ir.Ptr, nil, 0, piece.Offset)
	}
	// The next call would overwrite a result, so it is copied out.
	slot := newSlot(b, piece.Block.Layout)
	b.Move(piece.Block, slot, b.F.Floating(ir.OpOutArgs, ir.I64, nil, 0, piece.Offset))
	return slot
}

// storeStackPieces stores those of args that are passed in memory. It moves the
// others to the front of args, and returns that part.
func storeStackPieces(b *ir.Builder, base *ir.Value, args []*ir.Value, pieces []ir.Piece) []*ir.Value {
	for i, p := range pieces {
		if p.Block != nil {
			b.Move(p.Block, b.F.Floating(base.Op, ir.I64, nil, 0, p.Offset), args[i])
		} else if p.Reg == ir.OnStack {
			b.Store(p.Width, base, p.Offset, args[i])
		}
		if p.Reg == ir.OnStack {
			args[i] = nil
		}
	}
	return slices.DeleteFunc(args, func(v *ir.Value) bool { return v == nil })
}
