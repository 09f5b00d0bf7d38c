// Package arm64 is the back end for 64-bit Arm. It tells the register allocator which
// registers each operation can use, and encodes allocated code.
//
// There is no separate instruction selection. Each value of the IR becomes one
// instruction or a short fixed sequence, and two places must agree on which: constrain
// asks for the registers, and the method that encodes the value relies on having them.
// An argument that gets no register is an immediate, zero or a place in the frame:
//
//	IR                 registers                code
//	v3 = sub v1, 8     none for 8               sub  x2, x0, #8
//	v4 = rem v3, v2    any                      sdiv x17, x2, x1; msub x2, x17, x1, x2
//	store &slot, 0     none for either          str  xzr, [sp, #24]
//
// Comments show instructions as Arm's manual writes them, with the destination first.
//
// # Registers
//
// The code follows Go's internal ABI, in which a call preserves no register:
//
//	R0-R15, F0-F15        arguments and results
//	R26                   the funcval, in a call of a closure
//	R28                   the goroutine, g
//	SP, R29, R30          the stack pointer, the frame pointer and the link register; see frame.go
//	R16, R17, F30, F31    scratch
//	R18                   belongs to the operating system
//	R27                   never used
//
// Asynchronous preemption returns through R27, so each use would have to be an unsafe point.
//
// The flags are never live from one value to the next. A comparison is part of the
// branch, select or check that uses it.
package arm64

import (
	"encoding/binary"
	"fmt"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
)

// Features are the extensions that code may use. The zero value is plain Armv8.0.
type Features struct {
	LSE bool // the atomic instructions of Armv8.1
}

// The registers with a fixed job.
const (
	gReg       = r28
	contextReg = r26

	// The allocator breaks cycles of moves with these two. Within the code of a value they are free.
	scratch      = r16
	floatScratch = f31
	// temp is never live from one step of allocated code to the next. So even a spill
	// in the middle of a cycle can use it, for an address that is out of reach.
	temp = r17
)

// The registers that may be allocated.
const (
	intRegs   regalloc.RegSet = 0xffff | 0xff<<19 // R0 to R15, and R19 to R26
	floatRegs regalloc.RegSet = (1<<30 - 1) << f0 // F0 to F29
)

var (
	intArgs   = sixteenFrom(r0)
	floatArgs = sixteenFrom(f0)
)

func sixteenFrom(first reg) (regs []reg) {
	for i := range reg(16) {
		regs = append(regs, first+i)
	}
	return regs
}

// New returns the back end for a processor with the given features.
func New(cpu Features) *emit.ISA {
	return &emit.ISA{
		Features: fmt.Sprintf("%+v", cpu),
		Target: ir.Target{
			IntArgs:          len(intArgs),
			FloatArgs:        len(floatArgs),
			Has:              func(ir.Op, ir.Type) bool { return true },
			CanIndex:         canIndex,
			FusesMultiplyAdd: true,
		},
		Machine: regalloc.Machine{
			Int:          intRegs,
			Float:        floatRegs,
			Contested:    regalloc.Regs(r25, contextReg), // by write barriers, and by indirect calls
			IntArgs:      intArgs,
			FloatArgs:    floatArgs,
			Context:      contextReg,
			IntScratch:   scratch,
			FloatScratch: floatScratch,
			Constrain:    cpu.constrain,
		},
		Arch: object.Arch{
			CallReach:    1<<27 - 16,         // of BL, with a margin
			AddressReach: 1<<32 - 2*pageSize, // of ADRP, likewise
			Veneer:       veneer,
			Patch:        patch,
		},
		Emit: cpu.emitFunc,
		Jump: jumpThrough,
	}
}

// canIndex reports whether the Load, Store or Offset v is still one instruction with an index.
func canIndex(v *ir.Value, scale uint8, disp int64) bool {
	if v.Op == ir.OpOffset {
		return disp == 0 && scale < 64 // an ADD of a shifted register
	}
	return at(r0, disp).indexed(r0, scale).fits(accessSize(v))
}

// veneer returns a jump to a target at any distance. The ABI lets any call destroy R16
// for this purpose.
//
//	ldr   x16, .+8
//	br    x16
//	.quad target
func veneer(target uintptr) []byte {
	var text []byte
	e := encoder{&text}
	e.word(loadLiteral(r16).to(2 * instSize))
	e.jumpIndirect(r16)
	return binary.LittleEndian.AppendUint64(text, uint64(target))
}

const (
	opAdrp   = 0x90000000
	pageSize = 4096 // as ADRP counts, whatever the system's pages are
)

// patch completes the BL or B at the start of text, or the two words that form an address:
//
//	adrp dst, page of target       adrp dst, page of target
//	add  dst, dst, #offset         ldr  dst, [dst, #offset]      if indirect
func patch(text []byte, pc uintptr, kind object.RelocKind, target uintptr, indirect bool) {
	first := binary.LittleEndian.Uint32(text)
	text = text[:0] // The encoder appends, so now it overwrites the instructions in place.
	e := encoder{&text}
	if kind == object.Call {
		const distanceField = 1<<26 - 1
		e.word(relative(first &^ distanceField).to(int64(target) - int64(pc)))
		return
	}

	dst := reg(first & 31)
	pages := signedField(int64(target/pageSize)-int64(pc/pageSize), 1, 21)
	low, high := pages&3, pages>>2 // ADRP holds the distance in two fields.
	e.word(opAdrp | low<<29 | high<<5 | orZero(dst))

	offset := int64(target % pageSize)
	if indirect {
		e.access(load, 8, dst, at(dst, offset))
	} else {
		e.addImm(opAdd, 8, dst, dst, offset)
	}
}
