package arm64

import (
	"fmt"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/regalloc"
)

type reg = regalloc.Reg

// The registers, whose low five bits are the processor's number for them.
const (
	r0  reg = 0
	r3  reg = 3
	r15 reg = 15
	r16 reg = 16
	r17 reg = 17
	r25 reg = 25
	r26 reg = 26
	r28 reg = 28
	fp  reg = 29
	lr  reg = 30
	f0  reg = 32
	f30     = f0 + 30
	f31     = f0 + 31

	// Number 31 is SP in some fields of an instruction and zero in the others.
	sp reg = 64 + 31
	// The zero register is also what the allocator gives an argument that needs none. So
	// that reads as zero, unless the encoder makes it an immediate or a fixed address.
	zr = regalloc.NoReg
)

func isFloat(r reg) bool { return f0 <= r && r <= f31 }

// orZero returns the number of r for a field in which 31 is zero.
func orZero(r reg) uint32 {
	if r == sp {
		panic("arm64: SP cannot be this operand")
	}
	return uint32(r & 31)
}

// orSP returns the number of r for a field in which 31 is SP.
func orSP(r reg) uint32 {
	if r == zr {
		panic("arm64: ZR cannot be this operand")
	}
	return uint32(r & 31)
}

// fitsSigned reports whether x is a signed number of the given width in bits.
func fitsSigned(x int64, width int) bool { return -1<<(width-1) <= x && x < 1<<(width-1) }

// signedField returns x/unit as a field of the given width. It panics if that loses any bits.
func signedField(x, unit int64, width int) uint32 {
	if x%unit != 0 || !fitsSigned(x/unit, width) {
		panic(fmt.Sprintf("arm64: %d is not %d times a number of %d bits", x, unit, width))
	}
	return uint32(x/unit) & (1<<width - 1)
}

// A size is the size in bytes of an instruction's operands.
type size uint8

func (n size) log() uint8  { return uint8(bits.TrailingZeros8(uint8(n))) }
func (n size) bits() int64 { return 8 * int64(n) }

// wide returns the bit that selects 64-bit integers if n is 8, and otherwise 0.
func (n size) wide() uint32 { return uint32(n/8) << 31 }

// double returns the bit that selects double precision if n is 8, and otherwise 0. The
// 64-bit forms of the bit-field instructions must set the same bit.
func (n size) double() uint32 { return uint32(n/8) << 22 }
