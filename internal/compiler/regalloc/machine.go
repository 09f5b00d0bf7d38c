package regalloc

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A Reg is a register, numbered by its ISA package.
type Reg uint8

// NoReg is the register of an operand that needs none.
const NoReg Reg = 0xff

// InSpillWord is the register of an operand that the instruction reads from its spill word.
const InSpillWord Reg = 0xf0

// maxRegs is the number of bits in a RegSet.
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
	for s != 0 {
		if !yield(s.First()) {
			return
		}
		s &= s - 1 // This clears the lowest bit.
	}
}

// A Machine describes a processor's registers to the allocator.
type Machine struct {
	Int, Float RegSet // the registers that may be allocated

	// Contested are registers that some instructions insist on. Other values get them
	// last, since they might soon have to move out again.
	Contested RegSet

	IntArgs, FloatArgs []Reg // carry arguments and results, in the order of the ABI
	Context            Reg   // holds the target of a CallClosure or CallCode

	// The scratch registers are never allocated. They break cycles of moves.
	IntScratch, FloatScratch Reg

	// Constrain fills in c, which is zero, for the instruction that computes v. It is not
	// asked about calls, returns and values that arrive, which follow the ABI, nor about phis.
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
	// In has the registers allowed for each argument. It is empty for one that needs
	// none, such as a constant that the instruction holds as an immediate.
	In [MaxOperands]RegSet
	// Out has those allowed for the result. It is empty if there is no result.
	Out RegSet
	// Clobbers are the registers that the instruction destroys. If that may happen
	// before it has read an argument, the In of that argument must exclude them.
	Clobbers RegSet

	Tied         bool // the result overwrites the register of argument TiedArg
	TiedArg      int8
	Commutes     bool // the first two arguments may be exchanged to suit Tied
	ReadsMemory  bool // the second argument, if it needs a register, may be InSpillWord instead
	EarlyClobber bool // the result is written before all arguments have been read
}
