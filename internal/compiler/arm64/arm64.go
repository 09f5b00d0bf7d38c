// Package arm64 is the back end for 64-bit Arm. It says which registers each
// operation can use, and encodes allocated code.
//
// It follows Go's internal ABI: R28 is the goroutine, R26 is the funcval, R29 is
// the frame pointer, and R18 belongs to the system. R16, R17, F30 and F31 are
// scratch. R27 is never used: asynchronous preemption returns through it, so
// each use would have to be an unsafe point.
package arm64

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
)

// Features are the extensions that code may use. The zero value is plain Armv8.0.
type Features struct{ LSE bool }

const (
	gReg, contextReg      = r28, r26
	scratch, floatScratch = r16, f31
	// temp serves within one step of allocated code, even while scratch breaks a cycle of moves.
	temp = r17

	intRegs   regalloc.RegSet = 0xffff | 0xff<<19
	floatRegs regalloc.RegSet = (1<<30 - 1) << f0
)

var intArgs, floatArgs = sixteenFrom(r0), sixteenFrom(f0)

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
			IntArgs: len(intArgs), FloatArgs: len(floatArgs),
			Has:              func(ir.Op, ir.Type) bool { return true },
			CanIndex:         canIndex,
			FusesMultiplyAdd: true,
		},
		Machine: regalloc.Machine{
			Int: intRegs, Float: floatRegs, Contested: regalloc.Regs(r25, contextReg),
			IntArgs: intArgs, FloatArgs: floatArgs, Context: contextReg,
			IntScratch: scratch, FloatScratch: floatScratch,
			Constrain: cpu.constrain,
		},
		Arch: object.Arch{CallReach: 1<<27 - 16, AddressReach: 1<<32 - 2*page, Veneer: veneer, Patch: patch},
		Emit: func(code *regalloc.Code, rt *emit.Runtime) *emit.Func { return emitFunc(cpu, code, rt) },
	}
}

// accessSize returns the number of bytes that a Load or a Store moves.
func accessSize(v *ir.Value) size {
	if v.Op == ir.OpStore {
		return size(v.Width.Size(v.Args[1].Type))
	}
	return size(v.Width.Size(v.Type))
}

func canIndex(v *ir.Value, scale uint8, disp int64) bool {
	if v.Op == ir.OpOffset {
		return disp == 0 && scale < 64
	}
	return at(r0, disp).indexed(r0, scale).fits(accessSize(v))
}

// veneer uses R16, which the ABI lets any call destroy for this purpose.
func veneer(target uintptr) []byte {
	var text []byte
	e := encoder{&text}
	e.word(literalOf(r16).to(8))
	e.jumpIndirect(r16)
	return binary.LittleEndian.AppendUint64(text, uint64(target))
}

const (
	opAdrp = 0x90000000
	page   = 4096 // as ADRP counts
)

// patch completes a BL or a B, or an ADRP and the word after it, which adds the rest of
// the address or loads from there.
func patch(text []byte, pc uintptr, kind object.RelocKind, target uintptr, indirect bool) {
	first := binary.LittleEndian.Uint32(text)
	dst := reg(first & 31)
	text = text[:0]
	e := encoder{&text}
	if kind == object.Call {
		const distance = 1<<26 - 1 // the field that holds it
		e.word(relative(first &^ distance).to(int64(target) - int64(pc)))
		return
	}
	pages, rest := signed(int64(target/page)-int64(pc/page), 1, 21), int64(target%page)
	e.word(opAdrp | pages&3<<29 | pages>>2<<5 | orZero(dst))
	if indirect {
		e.access(load, 8, dst, at(dst, rest))
	} else {
		e.addImm(opAdd, 8, dst, dst, rest)
	}
}

func class(t ir.Type) regalloc.RegSet {
	if t.IsFloat() {
		return floatRegs
	}
	return intRegs
}

func (cpu Features) constrain(v *ir.Value, c *regalloc.Constraint) {
	for i, arg := range v.Args {
		if !encodes(v, i) {
			c.In[i] = class(arg.Type)
		}
	}
	if v.Type != ir.Void {
		c.Out = class(v.Type)
	}
	switch {
	case v.Flags&ir.Barrier != 0:
		// The barrier returns its buffer in R25, and may call Go code.
		c.Clobbers = 1<<r25 | floatRegs
	case (v.Op == ir.OpMove || v.Op == ir.OpZero) && v.Sym.Layout.Size > maxUnrolled:
		c.Clobbers = 1 << counter
	case v.Op == ir.OpAtomicSwap, v.Op == ir.OpAtomicAdd:
		c.Early = !cpu.LSE
	}
	for i := range v.Args {
		c.In[i] &^= c.Clobbers
	}
}

// encodes reports whether the instruction for v can do without a register for argument i.
func encodes(v *ir.Value, i int) bool {
	arg := v.Args[i]
	switch v.Op {
	case ir.OpKeepAlive:
		return true
	case ir.OpLoad, ir.OpOffset, ir.OpZero, ir.OpStore:
		return i == 0 && emit.InFrame(arg) || i == 1 && v.Op == ir.OpStore && arg.IsConst(0)
	case ir.OpMove:
		return emit.InFrame(arg)
	case ir.OpSelect:
		if i >= 2 {
			return arg.IsConst(0)
		}
	case ir.OpBoundsCheck:
		if i == 0 {
			return arg.Op == ir.OpConst && fitsAdd(arg.Aux) && !encodes(v, 1)
		}
	}
	return i == 1 && arg.Op == ir.OpConst && isImmediate(v.Op, arg)
}

// isImmediate reports whether op can hold the constant y as its second argument.
func isImmediate(op ir.Op, y *ir.Value) bool {
	if y.Type.IsFloat() {
		return y.Aux == 0 && (op == ir.OpCmp || op == ir.OpBranch)
	}
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpCmp, ir.OpSelect, ir.OpBranch, ir.OpPanicIf, ir.OpBoundsCheck:
		return fitsAdd(y.Aux)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		_, ok := bitmask(sizeOf(y), y.Aux)
		return ok
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		return true
	case ir.OpMul: // as x + x<<k
		return y.Aux > 1 && bits.OnesCount64(uint64(y.Aux-1)) == 1
	}
	return false
}
