package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// placeObjects puts each object in the frame or on the heap, as escape analysis
// has decided, and fills in funcvals and boxes. It reports whether it omitted any.
func (j *Job) placeObjects() (omitted bool) {
	f := j.F
	if f.CFG(); !slices.ContainsFunc(f.Blocks, needsPlacing) {
		return false
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case v.Op.Allocates():
			omitted = omitted || f.Objects[v.Index].Placement == ir.Omitted && !f.Objects[v.Index].Scratch
			v.Replace(j.placeObject(b, v, f.Objects[v.Index]))
		case v.Op != ir.OpEscape && !v.IsControl():
			b.Append(v)
		}
	})
	f.ForwardPhis()
	return omitted
}

func needsPlacing(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op.Allocates() || v.Op == ir.OpEscape })
}

func (j *Job) placeObject(b *ir.Builder, v *ir.Value, o ir.Object) (addr *ir.Value) {
	pointer := []ir.Type{ir.Ptr}
	switch {
	case o.Placement == ir.Omitted:
		return b.Nil()
	case o.Placement == ir.InFrame:
		if addr = newSlot(b, o.Type.Layout); v.Op == ir.OpAlloc && !o.Scratch {
			b.Zero(o.Type, addr)
		}
	case v.Op == ir.OpBox && v.Sym != nil:
		args := v.Args
		if x := args[0]; x.Type.IsFloat() {
			args = []*ir.Value{b.Emit(ir.OpBits, x.Type-ir.F32+ir.I32, x)}
		}
		return b.CallScalars(v.Sym, pointer, args...)[0]
	default:
		addr = b.CallScalars(j.helper(abi.Mallocgc), pointer, b.Int(o.Type.Layout.Size), b.F.Addr(ir.I64, o.Type), b.Bool(true))[0]
	}
	if v.Op == ir.OpClosure {
		b.Store(ir.Full, addr, 0, b.F.Addr(ir.I64, v.Sym))
	}
	for i, x := range v.Args {
		b.Store(v.Sig.In[i].Width, addr, v.Sig.In[i].Offset, x)
	}
	return addr
}

// newSlot returns a slot that must be set in full before the next call.
func newSlot(b *ir.Builder, layout *object.Layout) *ir.Value {
	slot := b.F.NewSlot(ir.Slot{Layout: layout})
	b.Indexed(ir.OpVarDef, ir.Void, slot)
	return b.F.SlotAddr(slot)
}
