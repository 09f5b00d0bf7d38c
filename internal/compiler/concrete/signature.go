package concrete

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file follows "Function call argument and result passing" in gc's abi-internal.md.
//
// Each parameter or result goes wholly into the next free registers, or if it does not
// fit there, wholly on the stack. The caller also reserves a spill area, where the callee
// can store its register arguments. On amd64:
//
//	func(s string, a [2]int, x float64) (int, [2]int)
//
//	offset  0   a                  stack arguments
//	       16   the second result  stack results
//	       32   s, in AX and BX    spill area
//	       48   x, in X0
//	            the first result is in AX, and has no place in memory

// maxArgSize is the size from which gc refuses a frame, and so a list of arguments.
const maxArgSize = 1 << 30

// Signature returns where the arguments and results of the function type t are passed.
func (t *Type) Signature() *ir.Signature {
	t = t.Under()
	if t.signature == nil {
		t.signature = t.makeSignature(t.u.argRegs())
	}
	return t.signature
}

// ABI0Signature is Signature for assembly, whose convention is the same but for having no registers.
func (t *Type) ABI0Signature() *ir.Signature {
	sig := t.Under().makeSignature(regCount{})
	sig.ABI0 = true
	return sig
}

// NumPieces returns how many pieces of a signature a value of t takes.
func (t *Type) NumPieces() int {
	if t.IsSplit() {
		return len(t.Parts())
	}
	return 1
}

// A regCount is a number of registers of each class.
type regCount struct{ ints, floats int }

// argRegs returns how many registers the target has for arguments.
func (u *Universe) argRegs() regCount {
	return regCount{ints: u.target.IntArgs, floats: u.target.FloatArgs}
}

// take counts one more register for a scalar of type t, and returns its rank in its class.
func (c *regCount) take(t ir.Type) int {
	count := &c.ints
	if t.IsFloat() {
		count = &c.floats
	}
	*count++
	return *count - 1
}

func (c regCount) fitsIn(limit regCount) bool {
	return c.ints <= limit.ints && c.floats <= limit.floats
}

// An argArea is the memory for the arguments of a call, as it is being laid out.
type argArea struct{ size int64 }

// place adds room for a value of type t, and moves the offsets of its pieces there.
func (area *argArea) place(t *Type, pieces []ir.Piece) {
	area.size = alignUp(area.size, t.Align())
	for i := range pieces {
		pieces[i].Offset += area.size
	}
	area.size += t.Size()
}

// endSection pads the area to a whole number of words.
func (area *argArea) endSection() { area.size = alignUp(area.size, abi.PtrSize) }

// makeSignature lays out a call of the function literal t, with the given argument registers.
func (t *Type) makeSignature(regs regCount) *ir.Signature {
	var area argArea
	params := area.assign(t.params, regs)
	results := area.assign(t.results, regs)

	// The spill area has room for each parameter that is passed in registers.
	rest := params
	for _, param := range t.params {
		pieces := rest[:param.NumPieces()]
		rest = rest[len(pieces):]
		if len(pieces) > 0 && pieces[0].Reg != ir.OnStack {
			area.place(param, pieces)
		}
	}
	area.endSection()

	if area.size >= maxArgSize {
		refuse("stack frame too large (>1GB): the arguments of %v", t)
	}
	return &ir.Signature{In: params, Out: results, Size: area.size, ArgInfo: argInfo(t.params, params)}
}

// assign returns the pieces of a list of parameters or results. It gives registers to
// the values that fit in them, and room in the area to the others.
func (area *argArea) assign(list []*Type, regs regCount) (pieces []ir.Piece) {
	var used regCount
	for _, t := range list {
		first := len(pieces)
		if !t.IsSplit() {
			pieces = append(pieces, ir.Piece{Type: ir.Ptr, Reg: ir.OnStack, Block: t.Layout()})
			area.place(t, pieces[first:])
			continue
		}
		pieces = append(pieces, t.Parts()...)
		own := pieces[first:]

		// Try the registers. A value of size zero counts as being on the stack, where it
		// may still add padding.
		needed := used
		for i := range own {
			own[i].Reg = int8(needed.take(own[i].Type))
		}
		if t.Size() > 0 && needed.fitsIn(regs) {
			used = needed
			continue
		}
		for i := range own {
			own[i].Reg = ir.OnStack
		}
		area.place(t, own)
	}
	area.endSection()
	return pieces
}
