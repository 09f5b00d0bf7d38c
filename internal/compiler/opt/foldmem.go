package opt

import (
	"encoding/binary"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This is the part of the fold pass that deals with addresses and with memory
// that never changes. Through it, calls of known closures and of the methods of
// known dynamic types become static.

// access folds a Load, a Store or an Offset.
func (f folder) access(v *ir.Value) *ir.Value {
	if base := v.Args[0]; base.Op == ir.OpOffset && base.Flags == 0 && ir.FitsDisplacement(v.Aux+base.Aux) {
		v.Args[0], v.Aux = base.Args[0], v.Aux+base.Aux
	} else if (base.Op == ir.OpAddr || base.Op == ir.OpSlotAddr) && base.Aux != 0 && ir.FitsDisplacement(v.Aux+base.Aux) {
		v.Args[0], v.Aux = f.F.Floating(base.Op, base.Type, base.Sym, base.Index, 0), v.Aux+base.Aux
	}
	switch base := v.Args[0]; {
	case v.Op == ir.OpStore:
		v.Args[1] = withoutExtension(v.Args[1], v.Width)
	case v.Op == ir.OpOffset && (v.Aux == 0 || base.Op == ir.OpAddr || base.Op == ir.OpSlotAddr):
		return f.Offset(base, v.Aux)
	case v.Op == ir.OpLoad && base.Op == ir.OpBox:
		for i, p := range base.Sig.In {
			if p.Offset == v.Aux && p.Type == v.Type && p.Width == v.Width {
				return base.Args[i]
			}
		}
	case v.Op == ir.OpLoad && base.Op == ir.OpAddr && base.Sym.Flags&ir.ReadOnly != 0:
		v.Flags |= ir.Fixed
		if x := f.fixedContent(v, base.Sym.Data, base.Aux+v.Aux); x != nil {
			return x
		}
	}
	return v
}

// fixedContent returns what the load v finds at an offset in d, or nil.
func (f folder) fixedContent(v *ir.Value, d *ir.Data, off int64) *ir.Value {
	const searched = 64
	size := v.Width.Size(v.Type)
	if len(d.Refs) > searched {
		return nil
	}
	for _, r := range d.Refs {
		if r.Offset == off && (v.Type == ir.I64 || v.Type == ir.Ptr) {
			return f.F.Floating(ir.OpAddr, v.Type, r.Sym, 0, r.Addend)
		} else if r.Offset < off+size && off < r.Offset+8 {
			return nil
		}
	}
	if off < 0 || off+size > int64(len(d.Bytes)) {
		return nil
	}
	var word [8]byte
	copy(word[:size], d.Bytes[off:])
	return f.F.Const(v.Type, v.Width.Extend(int64(binary.LittleEndian.Uint64(word[:]))))
}

// resolveCall makes an indirect call static if its target is a constant.
func resolveCall(v *ir.Value) {
	target := v.Args[0]
	if target.Op != ir.OpAddr || target.Aux != 0 {
		return
	}
	fn := target.Sym
	if v.Op == ir.OpCallClosure {
		if fn.Flags&ir.Funcval == 0 {
			return
		}
		fn = fn.Data.Refs[0].Sym
	}
	sig := v.Sig
	v.Reset(ir.OpCall, v.Args[1:]...)
	v.Sym, v.Sig = fn, sig
}
