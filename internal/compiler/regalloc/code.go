package regalloc

import (
	"fmt"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// Code is the allocator's result: a function whose values have registers and whose
// frame is laid out. Package emit turns it into machine code.
type Code struct {
	Func   *ir.Func
	Order  []*ir.Block // the blocks that need code, in the order of the text
	Blocks []BlockCode // by block ID
	Frame  Frame
}

// BlockCode is the code of one block. Insts run first, then Edge, then Control.
type BlockCode struct {
	Insts   []Inst
	Edge    []Inst // the moves that put values where the only successor expects them
	Control Inst
	Phis    []Reg // where each phi arrives; NoReg stands for its spill word
	Align   bool  // the block is the top of an innermost loop
}

// An Inst is one step of allocated code: a value of the IR with its registers, or
// a move that the allocator has added.
type Inst struct {
	Kind Kind
	Dst  Reg
	Src  [MaxOperands]Reg
	V    *ir.Value
	From *ir.Value // of a CopySpill
}

// A Kind is a kind of Inst.
type Kind uint8

const (
	Exec      Kind = iota // Dst = V, from its arguments in Src
	Move                  // Dst = Src[0], which holds V
	Spill                 // V's spill word = Src[0]
	Reload                // Dst = V's spill word
	Remat                 // Dst = V, a constant or a fixed address; this may change the flags, unless they hold a carry
	CopySpill             // V's spill word = From's, through the scratch register Dst
)

func (in Inst) String() string {
	switch in.Kind {
	case Move:
		return fmt.Sprintf("r%d = r%d (%v)", in.Dst, in.Src[0], in.V)
	case Spill:
		return fmt.Sprintf("[%v] = r%d", in.V, in.Src[0])
	case Reload:
		return fmt.Sprintf("r%d = [%v]", in.Dst, in.V)
	case Remat:
		return fmt.Sprintf("r%d = %v", in.Dst, in.V)
	case CopySpill:
		return fmt.Sprintf("[%v] = [%v]", in.V, in.From)
	}
	operands := in.Src[:min(len(in.V.Args), MaxOperands)]
	return fmt.Sprintf("r%d %v: %s", int8(in.Dst), operands, in.V.Describe()) // NoReg shows as r-1.
}
