package assembler

import (
	"math"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// A register is the processor's number for a register, from 0 to 31.
type register uint32

// The registers that Go's conventions give a job.
const (
	r3   register = 3  // carries the return address to morestack
	r16  register = 16 // scratch in the stack check
	r17  register = 17 // likewise
	r20  register = 20 // scratch in the prologue of a large frame
	temp register = 27 // the assembler's own, for what one instruction cannot hold
	g    register = 28
	fp   register = 29
	lr   register = 30

	// Number 31 is the stack pointer in some fields of an instruction, and zero in the others.
	r31 register = 31
)

// The fields that hold registers, under the architecture's names for them.
func rd(r register) uint32 { return uint32(r) }
func rn(r register) uint32 { return uint32(r) << 5 }
func ra(r register) uint32 { return uint32(r) << 10 }
func rm(r register) uint32 { return uint32(r) << 16 }

// A kind is the form in which an operand is written.
type kind uint8

const (
	general       kind = iota // R1, g, LR
	zero                      // ZR
	stackPointer              // RSP
	floating                  // F1
	scalar                    // V1
	vector                    // V1.S4
	lane                      // V1.S[3]
	list                      // [V1.S4, V2.S4]
	generalPair               // (R1, R2)
	floatingPair              // (F1, F2)
	shifted                   // R1<<3, R1>>3, R1->3, R1@>3
	extended                  // R1.UXTW<<2
	integer                   // $8
	float                     // $1.5
	memory                    // 8(R1), x+8(FP), x-8(SP)
	indexed                   // (R1)(R2), (R1)(R2<<3), (R1)(R2.SXTW)
	address                   // $8(R1), $x+8(FP)
	global                    // table<>+8(SB)
	globalAddress             // $table<>+8(SB)
	relative                  // 2(PC)
	identifier                // a label, a condition, a system register, PLDL1KEEP, ...
)

// kindNames describes the kinds in errors.
var kindNames = [...]string{
	general:       "a general register",
	zero:          "ZR",
	stackPointer:  "RSP",
	floating:      "an F register",
	scalar:        "a V register with no arrangement",
	vector:        "a V register with an arrangement",
	lane:          "a lane of a V register",
	list:          "a list of V registers",
	generalPair:   "a pair of general registers",
	floatingPair:  "a pair of F registers",
	shifted:       "a shifted register",
	extended:      "an extended register",
	integer:       "an integer constant",
	float:         "a floating-point constant",
	memory:        "memory at a register plus an offset",
	indexed:       "memory at the sum of two registers",
	address:       "an address",
	global:        "a symbol",
	globalAddress: "the address of a symbol",
	relative:      "an offset from PC",
	identifier:    "a name",
}

// A shift is the field that says how a register operand is shifted.
type shift uint8

const (
	lsl shift = iota
	lsr
	asr
	ror
)

// An extension is the field that says which part of a register is used, and whether it has a sign.
type extension uint8

const (
	uxtb extension = iota
	uxth
	uxtw
	uxtx
	sxtb
	sxth
	sxtw
	sxtx
)

// An operand is one parsed operand. Its kind says which fields count.
type operand struct {
	kind     kind
	position uint8 // in its statement, from 1
	pseudo   bool  // the address was written with FP or SP, which stand for offsets from RSP
	shift    shift
	extend   extension   // of an extended register or an index
	shape    arrangement // of a vector or a list; for a lane, that of a full register of such lanes

	reg    register // the register, the base of an address, or the first of a pair or list
	second register // of a pair, or the index

	// A constant, the bits of a float64, an offset, the count of a shift, the number of a lane, or a list's length.
	value int64

	name   string // of an identifier
	symbol asm.Symbol
}

// want fails unless the operand is of kind k.
func (o *operand) want(k kind) {
	if o.kind != k {
		o.mismatch(kindNames[k])
	}
}

func (o *operand) mismatch(wanted string) {
	have := kindNames[o.kind]
	if o.kind == identifier {
		have = o.name
	}
	o.fail("want %s, have %s", wanted, have)
}

func (o *operand) fail(format string, args ...any) {
	fail("operand %d: "+format, append([]any{o.position}, args...)...)
}

// orZero returns the register for a field in which 31 is ZR.
func (o *operand) orZero() register {
	if o.kind != zero {
		o.want(general)
	}
	return o.reg
}

// orSP returns the register for a field in which 31 is RSP.
func (o *operand) orSP() register {
	if o.kind != stackPointer {
		o.want(general)
	}
	return o.reg
}

// as returns the register of an operand that must be of kind k.
func (o *operand) as(k kind) register {
	o.want(k)
	return o.reg
}

// uses reports whether the operand is the general register r, or a pair that includes it.
func (o *operand) uses(r register) bool {
	switch o.kind {
	case general, zero:
		return o.reg == r
	case generalPair:
		return o.reg == r || o.second == r
	}
	return false
}

// between returns an integer constant, which must lie from low to high.
func (o *operand) between(low, high int64) uint32 {
	o.want(integer)
	if o.value < low || o.value > high {
		o.fail("%d is out of range %d to %d", o.value, low, high)
	}
	return uint32(o.value)
}

// constant returns an integer constant for an operation of the given width, extended with zeros.
func (o *operand) constant(w width) uint64 {
	o.want(integer)
	if w == wide {
		return uint64(o.value)
	}
	// Expressions have 64 bits, so the complement of a 32-bit value has ones above.
	if high := o.value >> 32; high != 0 && high != -1 {
		o.fail("%#x does not fit in 32 bits", o.value)
	}
	return uint64(uint32(o.value))
}

func (o *operand) float() float64 {
	o.want(float)
	return math.Float64frombits(uint64(o.value))
}

// zeroAsRegister turns $0 into ZR, for the instructions that take one for the other.
func (o *operand) zeroAsRegister() {
	if o.kind == integer && o.value == 0 {
		o.kind, o.reg = zero, r31
	}
}

// base returns the register of a memory operand that may have no offset.
func (o *operand) base() register {
	o.want(memory)
	if o.value != 0 {
		o.fail("the address can have no offset")
	}
	return o.reg
}

// A condition is the field that says which flags an instruction tests.
type condition uint32

const (
	lower       condition = 3
	lowerOrSame condition = 9
	always      condition = 14
)

// conditionNames is in the order of the field. Neighbours are each other's opposite, up to AL.
var conditionNames = [...]string{"EQ", "NE", "HS", "LO", "MI", "PL", "VS", "VC", "HI", "LS", "GE", "LT", "GT", "LE", "AL", "NV"}

func (o *operand) condition() condition {
	name := o.name
	switch name {
	case "CS":
		name = "HS"
	case "CC":
		name = "LO"
	}
	for c, known := range conditionNames {
		if o.kind == identifier && name == known {
			return condition(c)
		}
	}
	o.mismatch("a condition")
	return 0
}
