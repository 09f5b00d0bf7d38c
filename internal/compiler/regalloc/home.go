package regalloc

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A parameter that arrives in a register has a home in the spill area, which its caller has
// reserved. That is where a traceback looks for it. So if it must be spilled, it goes there:
// usually its home is its spill word, and otherwise package emit stores it in both.

// ArgsOffset is the distance from varp up to a function's arguments, on every instruction set.
const ArgsOffset = 2 * abi.PtrSize

// Home returns the piece of the parameters that v is, if that has a home that the body can
// address. In a function without calls, which may have no frame, none has.
func (c *Code) Home(v *ir.Value) (ir.Piece, bool) {
	param := v
	if v.Op == ir.OpExt { // A narrow parameter is used only after this.
		param = v.Args[0]
	}
	if param.Op != ir.OpParam || !c.Frame.Calls {
		return ir.Piece{}, false
	}
	piece := c.Func.Sig.In[param.Index]
	keepsBits := v == param || v.Width.Size(v.Type) >= piece.Width.Size(piece.Type)
	return piece, piece.Reg != ir.OnStack && keepsBits
}

// SpillsToHome reports whether the spill word of v is its home.
func (frame *Frame) SpillsToHome(v *ir.Value) bool { return frame.Spills[v.ID] > 0 }

// placeHomes makes the home of a parameter its spill word, if it is a whole word that no other value shares.
func (a *Allocator) placeHomes() {
	for _, v := range a.spills {
		if v.Op != ir.OpParam || v.Type.Size() != abi.PtrSize || a.owner(v) != v || a.info(v).guests > 0 {
			continue
		}
		if piece, ok := a.out.Home(v); ok {
			a.out.Frame.Spills[v.ID] = int32(ArgsOffset + piece.Offset)
		}
	}
}
