package amd64

import (
	"fmt"

	"github.com/graftgo/graft/internal/compiler/regalloc"
)

type reg = regalloc.Reg

// The registers, numbered as the processor does, with the SSE registers from 16 on.
const (
	ax reg = iota
	cx
	dx
	bx
	sp
	bp
	si
	di
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
	x0
	x14 = x0 + 14
	x15 = x0 + 15

	noReg = regalloc.NoReg
	rip   = noReg - 1 // as a base: the end of the instruction
)

func isSSE(r reg) bool { return x0 <= r && r <= x15 }

// A size is the size in bytes of an instruction's operands.
type size uint8

// An operand is what a ModRM byte can name: a register, or the memory at
// base + index<<scale + disp.
type operand struct {
	base, index reg // the index is noReg if there is none
	scale       uint8
	direct      bool // the operand is the register base itself
	disp        int32
}

// direct returns the register r as an operand.
func direct(r reg) operand { return operand{base: r, index: noReg, direct: true} }

// at returns the memory at base + disp.
func at(base reg, disp int64) operand { return operand{base: base, index: noReg, disp: imm32(disp)} }

// plus returns the memory off bytes after m.
func (m operand) plus(off int64) operand {
	m.disp = imm32(int64(m.disp) + off)
	return m
}

// indexed returns the memory index<<scale bytes after m, which has no index yet.
func (m operand) indexed(index reg, scale uint8) operand {
	m.index = index
	m.scale = scale
	return m
}

func fits8(x int64) bool  { return x == int64(int8(x)) }
func fits32(x int64) bool { return x == int64(int32(x)) }

// imm32 returns x as an immediate or a displacement. It panics if x does not fit.
func imm32(x int64) int32 {
	if !fits32(x) {
		panic(fmt.Sprintf("amd64: %d does not fit in 32 bits", x))
	}
	return int32(x)
}
