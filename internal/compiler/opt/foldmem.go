package opt

import (
	"encoding/binary"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This is the part of the fold pass that deals with addresses and with memory
// that never changes. Through it, calls of known closures and of the methods of
// known dynamic types become static:
//
//	v1 = load [&itab+24]
//	callcode v1, x           =>     call T.M, x

// access folds a Load, a Store or an Offset.
func (f folder) access(v *ir.Value) *ir.Value {
	f.mergeOffsets(v)
	base := v.Args[0]
	switch {
	case v.Op == ir.OpStore:
		// A narrow store does not look at the high bits.
		v.Args[1] = withoutExtension(v.Args[1], v.Width)
	case v.Op == ir.OpOffset && (v.Aux == 0 || isFloatingAddr(base)):
		return f.Offset(base, v.Aux)
	case v.Op == ir.OpLoad && base.Op == ir.OpBox:
		// A box holds its arguments for good.
		for i, p := range base.Sig.In {
			if p.Offset == v.Aux && p.Type == v.Type && p.Width == v.Width {
				return base.Args[i]
			}
		}
	case v.Op == ir.OpLoad && base.Op == ir.OpAddr && base.Sym.Flags&ir.ReadOnly != 0:
		v.Flags |= ir.Fixed
		if x := f.readConstant(v, base.Sym.Data, base.Aux+v.Aux); x != nil {
			return x
		}
	}
	return v
}

// isFloatingAddr reports whether v is the address of a symbol or a slot, plus its Aux.
func isFloatingAddr(v *ir.Value) bool { return v.Op == ir.OpAddr || v.Op == ir.OpSlotAddr }

// mergeOffsets moves a constant offset from the base of v into v itself. Accesses to
// one object then have the same base, so their offsets tell whether they overlap.
func (f folder) mergeOffsets(v *ir.Value) {
	base := v.Args[0]
	total := v.Aux + base.Aux
	switch {
	case !ir.FitsDisplacement(total):
		return
	case base.Op == ir.OpOffset && base.Flags == 0:
		v.Args[0] = base.Args[0]
		v.Aux = total
	case isFloatingAddr(base) && base.Aux != 0:
		v.Args[0] = f.F.Floating(base.Op, base.Type, base.Sym, base.Index, 0)
		v.Aux = total
	}
}

// readConstant returns what load finds at an offset in d, or nil if that is not known.
func (f folder) readConstant(load *ir.Value, d *ir.Data, off int64) *ir.Value {
	const maxRefs = 64 // they are searched for each load
	if len(d.Refs) > maxRefs {
		return nil
	}
	size := load.Width.Size(load.Type)
	for _, r := range d.Refs {
		if r.Offset == off && (load.Type == ir.I64 || load.Type == ir.Ptr) {
			return f.F.Floating(ir.OpAddr, load.Type, r.Sym, 0, r.Addend)
		}
		if r.Offset < off+size && off < r.Offset+wordSize {
			return nil // a part of an address, which only the linker knows
		}
	}
	if off < 0 || off+size > int64(len(d.Bytes)) {
		return nil
	}
	var word [wordSize]byte
	copy(word[:size], d.Bytes[off:])
	content := int64(binary.LittleEndian.Uint64(word[:]))
	return f.F.Const(load.Type, load.Width.Extend(content))
}

// devirtualize makes an indirect call static if its target is a constant.
func devirtualize(call *ir.Value) {
	target := call.Args[0]
	if target.Op != ir.OpAddr || target.Aux != 0 {
		return
	}
	fn := target.Sym
	if call.Op == ir.OpCallClosure {
		if fn.Flags&ir.Funcval == 0 {
			return
		}
		fn = fn.Data.Refs[0].Sym // the first word of a funcval is its code
	}
	sig := call.Sig
	call.Reset(ir.OpCall, call.Args[1:]...)
	call.Sym = fn
	call.Sig = sig
}
