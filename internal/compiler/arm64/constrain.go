package arm64

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
)

// constrain says which registers the instruction for v can use. Nearly every one can
// use any register of the right class, and no result is tied to an operand.
func (cpu Features) constrain(v *ir.Value, c *regalloc.Constraint) {
	switch {
	case v.Flags&ir.Barrier != 0:
		// The runtime's barrier returns its buffer in R25. It preserves the other registers
		// that are allocated to integers, but it may call Go code, which may use those for floats.
		c.Clobbers = r25.Set() | floatRegs
	case (v.Op == ir.OpMove || v.Op == ir.OpZero) && v.Sym.Layout.Size > maxUnrolled:
		c.Clobbers = loopCounter.Set()
	case v.Op == ir.OpAtomicSwap, v.Op == ir.OpAtomicAdd:
		// Without LSE this is a loop, which reads the operands again after writing the result.
		c.EarlyClobber = !cpu.LSE
	}
	for i, arg := range v.Args {
		if !needsNoReg(v, i) {
			c.In[i] = regsFor(arg.Type) &^ c.Clobbers
		}
	}
	if v.Type != ir.Void {
		c.Out = regsFor(v.Type)
	}
}

// regsFor returns the registers that can hold a value of type t.
func regsFor(t ir.Type) regalloc.RegSet {
	if t.IsFloat() {
		return floatRegs
	}
	return intRegs
}

// needsNoReg reports whether the instruction for v can do without a register for
// argument i. Such an argument shows as zr in the allocated code.
func needsNoReg(v *ir.Value, i int) bool {
	arg := v.Args[i]
	switch v.Op {
	case ir.OpKeepAlive:
		return true // The value must be live, but may stay in its spill word.
	case ir.OpLoad, ir.OpOffset, ir.OpZero, ir.OpStore:
		isBase := i == 0
		isStored := i == 1 && v.Op == ir.OpStore
		return isBase && emit.IsFixedBase(arg) || isStored && arg.IsConst(0)
	case ir.OpMove:
		return emit.IsFixedBase(arg)
	case ir.OpAddCarry, ir.OpSubBorrow:
		return i > 0 && arg.IsConst(0)
	case ir.OpSelect:
		if i >= 2 {
			return arg.IsConst(0) // CSEL can choose the zero register.
		}
	case ir.OpBoundsCheck:
		if i == 0 {
			// CMP can hold either operand, but not both.
			return arg.Op == ir.OpConst && fitsAdd(arg.Aux) && !needsNoReg(v, 1)
		}
	}
	return i == 1 && arg.Op == ir.OpConst && isImmediate(v.Op, arg)
}

// isImmediate reports whether op can hold the constant y as its second argument.
func isImmediate(op ir.Op, y *ir.Value) bool {
	if y.Type.IsFloat() {
		// FCMP has a form for zero.
		return y.Aux == 0 && (op == ir.OpCmp || op == ir.OpBranch)
	}
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpCmp, ir.OpSelect, ir.OpBranch, ir.OpPanicIf, ir.OpBoundsCheck:
		return fitsAdd(y.Aux) // A comparison is a subtraction.
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		_, ok := bitmask(sizeOf(y), y.Aux)
		return ok
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		return true
	case ir.OpMul:
		// One more than a power of two is x + x<<k.
		return y.Aux > 1 && bits.OnesCount64(uint64(y.Aux-1)) == 1
	}
	return false
}
