// Package amd64 is the back end for x86-64. It tells the register allocator which
// registers each operation can use, and encodes allocated code.
//
// There is no separate instruction selection. Each value of the IR becomes one
// instruction or a short fixed sequence, and two places must agree on which: constrain
// asks for the registers, and the method that encodes the value relies on having them.
// An argument that gets no register is an immediate, a literal or a place in the frame:
//
//	IR                  constraint                        code
//	v3 = sub v1, 8      tied to v1; no register for 8     SUBQ $8, AX
//	v4 = divu v3, v2    v3 in AX; clobbers AX and DX      XORL DX, DX; DIVQ BX
//
// Comments show instructions as Go's assembler writes them, with the destination last.
//
// # Registers
//
// The code follows Go's internal ABI, in which a call preserves no register:
//
//	AX BX CX DI SI R8-R11    integer arguments and results
//	X0-X14                   floating-point arguments and results
//	DX                       the funcval, in a call of a closure
//	R14                      the goroutine, g
//	X15                      zero
//	SP, BP                   the frame; see frame.go
//	R12                      scratch
//
// Every other SSE register can carry an argument, so X15 doubles as the scratch register
// for floats. Whatever borrows it must set it to zero again.
//
// Only a carry is live in the flags from one value to the next; see carry.go. A
// comparison is part of the branch, select or check that uses it.
package amd64

import (
	"encoding/binary"
	"fmt"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
)

// Features are the extensions that code may use. The zero value is plain x86-64.
type Features struct{ SSE41, POPCNT, AVX, FMA, BMI bool }

// The registers with a fixed job.
const (
	gReg         = r14
	contextReg   = dx
	zeroReg      = x15
	scratch      = r12
	floatScratch = x15
)

// The registers that may be allocated.
const (
	intRegs   regalloc.RegSet = 0xffff &^ (1<<sp | 1<<bp | 1<<scratch | 1<<gReg)
	floatRegs regalloc.RegSet = (1<<15 - 1) << x0 // X0 to X14
)

var (
	intArgs   = []reg{ax, bx, cx, di, si, r8, r9, r10, r11}
	floatArgs = []reg{
		x0, x0 + 1, x0 + 2, x0 + 3, x0 + 4, x0 + 5, x0 + 6, x0 + 7,
		x0 + 8, x0 + 9, x0 + 10, x0 + 11, x0 + 12, x0 + 13, x14,
	}
)

// New returns the back end for a processor with the given features.
func New(cpu Features) *emit.ISA {
	return &emit.ISA{
		Features: fmt.Sprintf("%+v", cpu),
		Target: ir.Target{
			IntArgs:   len(intArgs),
			FloatArgs: len(floatArgs),
			Has:       cpu.has,
			CanIndex:  canIndex,

			KeepsOrder:     true,
			MultipliesWide: true,
		},
		Machine: regalloc.Machine{
			Int:          intRegs,
			Float:        floatRegs,
			Contested:    regalloc.Regs(ax, dx, r11), // by division, and by write barriers
			IntArgs:      intArgs,
			FloatArgs:    floatArgs,
			Context:      contextReg,
			IntScratch:   scratch,
			FloatScratch: floatScratch,
			Constrain:    cpu.constrain,
		},
		Arch: object.Arch{
			CallReach:    reach,
			AddressReach: reach,
			Fill:         int3,
			Veneer:       veneer,
			Patch:        patch,
		},
		Emit: cpu.emitFunc,
		Jump: jumpThrough,
	}
}

// has reports whether the processor has one of the optional operations.
func (cpu Features) has(op ir.Op, t ir.Type) bool {
	switch op {
	case ir.OpOnesCount:
		return cpu.POPCNT
	case ir.OpFloor, ir.OpCeil, ir.OpRoundToZero, ir.OpRoundToEven:
		return cpu.SSE41 && t == ir.F64
	case ir.OpFMA:
		return cpu.FMA && t == ir.F64
	}
	return true
}

// canIndex accepts an index that is multiplied by 1, 2, 4 or 8.
func canIndex(_ *ir.Value, scale uint8, _ int64) bool { return scale <= 3 }

// reach is how far a 32-bit displacement goes. It counts from the end of its
// instruction, so this leaves room for the longest.
const reach = 1<<31 - 16

// veneer returns a jump to a target at any distance.
//
//	JMP  (RIP)     through the word that follows
//	QUAD $target
func veneer(target uintptr) []byte {
	var text []byte
	encoder{&text}.jumpIndirect(at(rip, 0))
	return binary.LittleEndian.AppendUint64(text, uint64(target))
}

// patch completes the CALL, JMP or LEA at the start of text. Each ends in a 32-bit
// displacement. If indirect, the LEA becomes a MOV that loads the address from target.
func patch(text []byte, pc uintptr, kind object.RelocKind, target uintptr, indirect bool) {
	const (
		callSize = 5 // opcode, displacement
		leaSize  = 7 // REX, opcode, ModRM, displacement
	)
	end := uintptr(callSize)
	if kind == object.Address {
		end = leaSize
		if indirect {
			text[1] = opLoad.code
		}
	}
	displacement := imm32(int64(target - (pc + end)))
	binary.LittleEndian.PutUint32(text[end-4:], uint32(displacement))
}
