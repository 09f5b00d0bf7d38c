// Package amd64 is the back end for x86-64. It says which registers each
// operation can use, and encodes allocated code.
//
// It follows Go's internal ABI: R14 is the goroutine, X15 is zero, DX is the
// funcval, and every frame starts with the caller's BP. R12 is scratch. So is
// X15 for a moment, as every other SSE register can carry an argument.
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

const (
	gReg, zeroReg         = r14, x15
	scratch, floatScratch = r12, x15

	intRegs   regalloc.RegSet = 0xffff &^ (1<<sp | 1<<bp | 1<<scratch | 1<<gReg)
	floatRegs regalloc.RegSet = (1<<15 - 1) << x0
)

var (
	intArgs   = []reg{ax, bx, cx, di, si, r8, r9, r10, r11}
	floatArgs = []reg{x0, x0 + 1, x0 + 2, x0 + 3, x0 + 4, x0 + 5, x0 + 6, x0 + 7, x0 + 8, x0 + 9, x0 + 10, x0 + 11, x0 + 12, x0 + 13, x14}
)

// New returns the back end for a processor with the given features.
func New(cpu Features) *emit.ISA {
	return &emit.ISA{
		Features: fmt.Sprintf("%+v", cpu),
		Target: ir.Target{
			IntArgs: len(intArgs), FloatArgs: len(floatArgs),
			Has:      cpu.has,
			CanIndex: func(_ *ir.Value, scale uint8, _ int64) bool { return scale <= 3 },
		},
		Machine: regalloc.Machine{
			Int: intRegs, Float: floatRegs, Contested: regalloc.Regs(ax, dx, r11),
			IntArgs: intArgs, FloatArgs: floatArgs, Context: dx,
			IntScratch: scratch, FloatScratch: floatScratch,
			Constrain: cpu.constrain,
		},
		Arch: object.Arch{CallReach: reach, AddressReach: reach, Fill: int3, Veneer: veneer, Patch: patch},
		Emit: func(code *regalloc.Code, rt *emit.Runtime) *emit.Func { return emitFunc(cpu, code, rt) },
	}
}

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

const reach = 1<<31 - 16

func veneer(target uintptr) []byte {
	var text []byte
	encoder{&text}.jumpIndirect(at(rip, 0))
	return binary.LittleEndian.AppendUint64(text, uint64(target))
}

// patch completes a CALL or a JMP, or a LEA, which becomes a MOV to load the address instead.
func patch(text []byte, pc uintptr, kind object.RelocKind, target uintptr, indirect bool) {
	end := uintptr(5)
	if kind == object.Address {
		if end = 7; indirect {
			text[1] = opLoad.code
		}
	}
	binary.LittleEndian.PutUint32(text[end-4:], uint32(imm32(int64(target-(pc+end)))))
}

// isImm reports whether v is a constant that an instruction can hold.
func isImm(v *ir.Value) bool { return v.Op == ir.OpConst && fits32(v.Aux) }

func class(t ir.Type) regalloc.RegSet {
	if t.IsFloat() {
		return floatRegs
	}
	return intRegs
}

func (cpu Features) constrain(v *ir.Value, c *regalloc.Constraint) {
	for i, arg := range v.Args {
		c.In[i] = class(arg.Type)
	}
	if v.Type != ir.Void {
		c.Out = class(v.Type)
	}
	// Any float constant can be read from memory.
	allowImm := func(i int) {
		if arg := v.Args[i]; isImm(arg) || arg.Op == ir.OpConst && arg.Type.IsFloat() && v.Op != ir.OpStore {
			c.In[i] = 0
		}
	}
	allowFrame := func(i int) {
		if emit.InFrame(v.Args[i]) {
			c.In[i] = 0
		}
	}
	const axdx = 1<<ax | 1<<dx
	switch op := v.Op; {
	case v.Type.IsFloat() && op >= ir.OpAdd && op <= ir.OpDiv:
		allowImm(1)
		c.Tied, c.Commutes = !cpu.AVX, op.Commutes()
	case op == ir.OpAdd:
		allowImm(1)
	case op == ir.OpMul && isImm(v.Args[1]):
		c.In[1] = 0
	case op == ir.OpSub, op == ir.OpMul, op == ir.OpAnd, op == ir.OpOr, op == ir.OpXor:
		allowImm(1)
		c.Tied, c.Commutes = true, op.Commutes()
	case op == ir.OpDiv, op == ir.OpDivU:
		c.In[0], c.In[1], c.Out, c.Clobbers = 1<<ax, intRegs&^axdx, 1<<ax, axdx
	case op == ir.OpRem, op == ir.OpRemU, op == ir.OpMulHi, op == ir.OpMulHiU:
		c.In[0], c.In[1], c.Out, c.Clobbers = 1<<ax, intRegs&^axdx, 1<<dx, axdx
	case op >= ir.OpShl && op <= ir.OpRotl:
		if c.Tied = true; v.Args[1].Op == ir.OpConst {
			c.In[1] = 0
		} else if cpu.BMI && op != ir.OpRotl {
			c.Tied = false
		} else {
			c.In[0], c.In[1], c.Out = intRegs&^(1<<cx), 1<<cx, intRegs&^(1<<cx)
		}
	case op == ir.OpNeg, op == ir.OpNot, op == ir.OpAbs, op == ir.OpByteSwap:
		c.Tied = true
	case op == ir.OpFMA:
		c.Tied, c.TiedArg = true, 2
	case op == ir.OpSelect:
		allowImm(1)
		c.Tied, c.TiedArg = true, 3
	case op == ir.OpCmp, op == ir.OpBranch, op == ir.OpPanicIf:
		if !v.Args[0].Type.IsFloat() {
			allowImm(1)
		}
	case op == ir.OpBoundsCheck:
		if allowImm(1); c.In[1] != 0 {
			allowImm(0)
		}
	case op == ir.OpSwitch:
		c.In[0], c.Clobbers = intRegs&^(1<<r11), 1<<r11
	case op == ir.OpLoad, op == ir.OpOffset, op == ir.OpZero, op == ir.OpAtomicLoad:
		allowFrame(0)
	case op == ir.OpMove:
		allowFrame(0)
		allowFrame(1)
	case op == ir.OpStore:
		allowFrame(0)
		if allowImm(1); v.Flags&ir.Barrier != 0 {
			// The barrier returns its buffer in R11, and may call Go code.
			c.Clobbers = 1<<r11 | floatRegs
			for i := range v.Args {
				c.In[i] &^= c.Clobbers
			}
		}
	case op == ir.OpAtomicSwap, op == ir.OpAtomicAdd:
		c.Tied, c.TiedArg = true, 1
	case op == ir.OpAtomicCAS:
		c.In[0], c.In[1], c.In[2], c.Clobbers = intRegs&^(1<<ax), 1<<ax, intRegs&^(1<<ax), 1<<ax
	case op == ir.OpKeepAlive:
		c.In[0] = 0
	}
}
