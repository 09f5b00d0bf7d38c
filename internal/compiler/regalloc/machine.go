package regalloc

import (
	"fmt"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A Reg is a register, numbered by its ISA package.
type Reg uint8

// NoReg is the register of an operand that needs none.
const NoReg Reg = 0xff

const maxRegs = 64

// A RegSet is a set of registers.
type RegSet uint64

// Regs returns the set of the given registers.
func Regs(regs ...Reg) (s RegSet) {
	for _, r := range regs {
		s |= r.Set()
	}
	return s
}

// Set returns the set that has only r, which is empty for NoReg.
func (r Reg) Set() RegSet { return 1 << r }

// Has reports whether r is in s.
func (s RegSet) Has(r Reg) bool { return s&r.Set() != 0 }

// Len returns the number of registers in s.
func (s RegSet) Len() int { return bits.OnesCount64(uint64(s)) }

// First returns the lowest register in s, which must not be empty.
func (s RegSet) First() Reg { return Reg(bits.TrailingZeros64(uint64(s))) }

// All yields the registers of s in order.
func (s RegSet) All(yield func(Reg) bool) {
	for ; s != 0 && yield(s.First()); s &= s - 1 {
	}
}

// A Machine describes a processor's registers to the allocator.
type Machine struct {
	Int, Float         RegSet // what may be allocated
	Contested          RegSet // those that some instructions insist on, to be used last
	IntArgs, FloatArgs []Reg
	Context            Reg // holds the target of a CallClosure or CallCode
	// The scratch registers are never allocated. They break cycles of moves.
	IntScratch, FloatScratch Reg

	// Constrain fills in c, which is zero, for a value that is not a call, a
	// return, a phi or a value that arrives.
	Constrain func(v *ir.Value, c *Constraint)
}

// Class returns the registers that can hold a value of type t.
func (m *Machine) Class(t ir.Type) RegSet {
	if t.IsFloat() {
		return m.Float
	}
	return m.Int
}

// ArgReg returns the register of a piece that is passed in one.
func (m *Machine) ArgReg(p ir.Piece) Reg {
	if p.Type.IsFloat() {
		return m.FloatArgs[p.Reg]
	}
	return m.IntArgs[p.Reg]
}

// MaxOperands is the most arguments that a constrained value has.
const MaxOperands = 4

// A Constraint says which registers an instruction can work with.
type Constraint struct {
	// In is empty for a floating argument that the instruction encodes itself.
	In  [MaxOperands]RegSet
	Out RegSet
	// Clobbers lose their contents. An argument that must outlast that has to
	// exclude them from its In.
	Clobbers RegSet

	Tied     bool // the result overwrites the register of argument TiedArg
	TiedArg  int8
	Commutes bool // the first two arguments may be exchanged to suit Tied
	Early    bool // the result is written before all arguments have been read
}

// An Inst is one step of allocated code.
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
	Make                  // Dst = V, a floating value; the flags may be lost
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
	case Make:
		return fmt.Sprintf("r%d = %v", in.Dst, in.V)
	case CopySpill:
		return fmt.Sprintf("[%v] = [%v]", in.V, in.From)
	}
	return fmt.Sprintf("r%d %v: %s", int8(in.Dst), in.Src[:min(len(in.V.Args), MaxOperands)], in.V.Describe())
}

// Code is a function whose values have registers and whose frame is laid out.
type Code struct {
	Func   *ir.Func
	Order  []*ir.Block // in which to lay the blocks out
	Blocks []BlockCode // by block ID
	Frame  Frame
}

// BlockCode is the code of one block.
type BlockCode struct {
	Insts   []Inst
	Edge    []Inst // after Insts: what the only successor expects to find in place
	Control Inst
	Phis    []Reg // where each phi arrives: NoReg stands for its spill word
	Align   bool  // the top of an innermost loop
}
