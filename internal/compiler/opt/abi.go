package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// expandABI makes explicit what is passed in memory: stack arguments and results,
// and the captures in a funcval. Only the pieces in registers remain arguments.
//
// The collector never sees the memory in which results and outgoing arguments are
// passed, so that is written just before the call or the return, and read just after.
func (j *Job) expandABI() bool {
	f := j.F
	// Values that arrive in registers come first, so the rest wait here.
	var waiting []*ir.Value
	var context *ir.Value
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if v.Op == ir.OpCapture && context == nil {
			context = b.Emit(ir.OpContext, ir.Ptr)
		}
		if v.Op.Arrives() && (v.Op == ir.OpCapture || pieceOf(f, v).Reg == ir.OnStack) {
			waiting = append(waiting, v)
			return
		} else if !v.Op.Arrives() {
			for _, w := range waiting {
				w.Replace(fetch(b, w, context))
			}
			waiting = waiting[:0]
			v.Forward()
		}
		switch {
		case v.Op == ir.OpReturn:
			v.Args = storeStackPieces(b, f.Base(ir.OpInArgs), v.Args, f.Sig.Out)
		case v.Op.IsCall():
			target := len(v.Args) - len(v.CallArgs())
			v.Args = v.Args[:target+len(storeStackPieces(b, f.Base(ir.OpOutArgs), v.CallArgs(), v.Sig.In))]
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	f.Compact()
	return true
}

func pieceOf(f *ir.Func, v *ir.Value) ir.Piece {
	switch v.Op {
	case ir.OpParam:
		return f.Sig.In[v.Index]
	case ir.OpCapture:
		return f.Captures[v.Index]
	}
	return v.Args[0].Sig.Out[v.Index]
}

// fetch reads a parameter, a capture or a result that is in memory.
func fetch(b *ir.Builder, v, context *ir.Value) *ir.Value {
	p, base := pieceOf(b.F, v), context
	if v.Op == ir.OpParam {
		base = b.F.Base(ir.OpInArgs)
	} else if v.Op == ir.OpResult {
		base = b.F.Base(ir.OpOutArgs)
	}
	switch {
	case p.Block == nil:
		return b.Load(p.Type, p.Width, base, p.Offset)
	case v.Op == ir.OpParam:
		return b.F.Floating(ir.OpInArgs, ir.Ptr, nil, 0, p.Offset)
	}
	slot := newSlot(b, p.Block.Layout)
	b.Move(p.Block, slot, b.F.Floating(ir.OpOutArgs, ir.I64, nil, 0, p.Offset))
	return slot
}

// storeStackPieces stores those of args that are passed in memory, and leaves the others in the slice.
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
