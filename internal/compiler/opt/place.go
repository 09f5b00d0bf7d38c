package opt

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// placeObjects puts each object where escape analysis has decided, and fills in
// funcvals and boxes. "p = alloc T" becomes one of
//
//	in the frame:    vardef #0; zero &slot0; p is &slot0
//	on the heap:     p = mallocgc(size, &T, true)
//	omitted:         p is nil
//
// It reports whether there are tests for nil to fold: if it has omitted an object other
// than a Scratch one, or the code branches on whether an object is there.
func (j *Job) placeObjects() (settled bool) {
	f := j.F
	f.CFG()
	if !anyValue(f, func(v *ir.Value) bool { return v.Op.Allocates() || v.Op == ir.OpEscape }) {
		return false
	}
	settled = anyValue(f, func(v *ir.Value) bool { return v.Op == ir.OpBranch && v.Args[0].Op.Allocates() })
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case v.Op.Allocates():
			o := f.Objects[v.Index]
			if o.Placement == ir.Omitted && !o.Scratch {
				settled = true
			}
			v.Replace(j.placeObject(b, v, o))
		case v.Op == ir.OpEscape:
			// It was only a note for escape analysis, and is dropped.
		case !v.IsControl():
			b.Append(v)
		}
	})
	f.ForwardPhis()
	return settled
}

// placeObject emits the code that makes o, the object of v, and returns its address.
func (j *Job) placeObject(b *ir.Builder, v *ir.Value, o ir.Object) (addr *ir.Value) {
	onePointer := []ir.Type{ir.Ptr}
	switch {
	case o.Placement == ir.Omitted:
		return b.Nil()
	case o.Placement == ir.InFrame:
		addr = newSlot(b, o.Type.Layout)
		if v.Op == ir.OpAlloc && !o.Scratch {
			b.Zero(o.Type, addr)
		}
	case v.Op == ir.OpBox && v.Sym != nil:
		// The box has a helper that makes and fills it. That takes a float as its bits.
		args := v.Args
		switch x := args[0]; x.Type {
		case ir.F32:
			args = []*ir.Value{b.Emit(ir.OpBits, ir.I32, x)}
		case ir.F64:
			args = []*ir.Value{b.Emit(ir.OpBits, ir.I64, x)}
		}
		return b.CallScalars(v.Sym, onePointer, args...)[0]
	default:
		size := b.Int(o.Type.Layout.Size)
		descriptor := b.F.Addr(ir.I64, o.Type)
		needZero := b.Bool(true)
		addr = b.CallScalars(j.helper(abi.Mallocgc), onePointer, size, descriptor, needZero)[0]
	}

	if v.Op == ir.OpClosure { // a funcval starts with the address of its code
		b.Store(ir.Full, addr, 0, b.F.Addr(ir.I64, v.Sym))
	}
	for i, x := range v.Args {
		piece := v.Sig.In[i]
		b.Store(piece.Width, addr, piece.Offset, x)
	}
	return addr
}

// newSlot returns the address of a new slot, which must be set in full before the next call.
func newSlot(b *ir.Builder, layout *object.Layout) *ir.Value {
	slot := b.F.NewSlot(ir.Slot{Layout: layout})
	b.Indexed(ir.OpVarDef, ir.Void, slot)
	return b.F.SlotAddr(slot)
}
