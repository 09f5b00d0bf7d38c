package amd64

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
)

// constrain says which registers the instruction for v can use. By default, each
// argument and the result may be in any register of their class.
func (cpu Features) constrain(v *ir.Value, c *regalloc.Constraint) {
	for i, arg := range v.Args {
		c.In[i] = regsFor(arg.Type)
	}
	if v.Type != ir.Void {
		c.Out = regsFor(v.Type)
	}

	if v.Type.IsFloat() && ir.OpAdd <= v.Op && v.Op <= ir.OpDiv {
		allowConst(v, 1, c)
		c.Tied = !cpu.AVX // AVX has forms with three operands.
		c.Commutes = v.Op.Commutes()
		c.ReadsMemory = true
		return
	}

	switch v.Op {
	case ir.OpAdd:
		allowConst(v, 1, c) // It is not tied, because LEA can add into a third register.
		c.Commutes = v.Type != ir.Ptr
		c.ReadsMemory = true
	case ir.OpMul:
		if isImm(v.Args[1]) {
			c.In[1] = 0 // IMUL with an immediate can write any register.
		} else {
			c.Tied = true
			c.Commutes = true
			c.ReadsMemory = true
		}
	case ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		allowConst(v, 1, c)
		c.Tied = true
		c.Commutes = v.Op.Commutes()
		c.ReadsMemory = true
	case ir.OpDiv, ir.OpDivU:
		constrainWide(c, ax)
	case ir.OpRem, ir.OpRemU, ir.OpMulHi:
		constrainWide(c, dx)
	case ir.OpMulHiU:
		if cpu.BMI {
			c.In[1] = dx.Set() // MULX asks no more than that.
		} else {
			constrainWide(c, dx)
		}
	case ir.OpAddCarry, ir.OpSubBorrow:
		allowConst(v, 1, c)
		if v.Args[2].IsConst(0) {
			c.In[2] = 0
		}
		c.Tied = true
		c.Commutes = v.Op == ir.OpAddCarry
		c.ReadsMemory = true
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		cpu.constrainShift(v, c)
	case ir.OpNeg, ir.OpNot, ir.OpAbs, ir.OpByteSwap:
		tieTo(c, 0)
	case ir.OpFMA:
		tieTo(c, 2) // the addend

	case ir.OpSelect:
		allowConst(v, 1, c)
		tieTo(c, 3) // CMOV leaves this in place if the condition fails.
	case ir.OpCmp, ir.OpBranch, ir.OpPanicIf:
		if !v.Args[0].Type.IsFloat() {
			allowConst(v, 1, c)
			c.ReadsMemory = true
		}
	case ir.OpBoundsCheck:
		// CMP can hold either operand, but not both.
		allowConst(v, 1, c)
		if c.In[1] != 0 {
			allowConst(v, 0, c)
		}
		c.ReadsMemory = true
	case ir.OpSwitch:
		c.Clobbers = r11.Set() // See jumpTable.
		c.In[0] &^= c.Clobbers

	case ir.OpLoad, ir.OpOffset, ir.OpZero, ir.OpAtomicLoad:
		allowFixedBase(v, 0, c)
	case ir.OpMove:
		allowFixedBase(v, 0, c)
		allowFixedBase(v, 1, c)
	case ir.OpStore:
		allowFixedBase(v, 0, c)
		if isImm(v.Args[1]) {
			c.In[1] = 0
		}
	case ir.OpAtomicSwap, ir.OpAtomicAdd:
		tieTo(c, 1) // XCHG and XADD leave the old value in their operand.
	case ir.OpAtomicCAS:
		// CMPXCHG takes the expected value in AX, and leaves there what it has found.
		c.Clobbers = ax.Set()
		c.In[0] &^= c.Clobbers
		c.In[1] = ax.Set()
		c.In[2] &^= c.Clobbers
	case ir.OpKeepAlive:
		c.In[0] = 0 // The value must be live, but may stay in its spill word.
	}

	if v.Flags&ir.Barrier != 0 {
		// The runtime's barrier returns its buffer in R11. It preserves the other integer
		// registers, but it may call Go code, which is free to use those for floats.
		c.Clobbers = r11.Set() | floatRegs
		for i := range v.Args {
			c.In[i] &^= c.Clobbers
		}
	}
}

// constrainWide is for division and the full multiplication. They take their first
// operand in AX, and write both AX and DX.
func constrainWide(c *regalloc.Constraint, result reg) {
	c.Clobbers = ax.Set() | dx.Set()
	c.In[0] = ax.Set()
	c.In[1] = intRegs &^ c.Clobbers
	c.Out = result.Set()
}

func (cpu Features) constrainShift(v *ir.Value, c *regalloc.Constraint) {
	switch {
	case v.Args[1].Op == ir.OpConst:
		c.Tied = !cpu.BMI || v.Op != ir.OpRotl // RORX can write another register.
		c.In[1] = 0
	case cpu.BMI && v.Op != ir.OpRotl:
		// SHLX and its kin take any three registers.
	default:
		// The count must be in CL.
		c.Tied = true
		c.In[0] = intRegs &^ cx.Set()
		c.In[1] = cx.Set()
		c.Out = intRegs &^ cx.Set()
	}
}

// tieTo says that the result overwrites argument i.
func tieTo(c *regalloc.Constraint, i int8) {
	c.Tied = true
	c.TiedArg = i
}

// allowConst spares argument i its register if it is a constant that fits in an
// immediate, or a floating-point one, which the instruction can read from a literal.
func allowConst(v *ir.Value, i int, c *regalloc.Constraint) {
	arg := v.Args[i]
	if isImm(arg) || arg.Op == ir.OpConst && arg.Type.IsFloat() {
		c.In[i] = 0
	}
}

// allowFixedBase spares argument i its register if it is an address based on SP or g.
func allowFixedBase(v *ir.Value, i int, c *regalloc.Constraint) {
	if emit.IsFixedBase(v.Args[i]) {
		c.In[i] = 0
	}
}

// isImm reports whether v is a constant that an instruction can hold.
func isImm(v *ir.Value) bool { return v.Op == ir.OpConst && fits32(v.Aux) }

// regsFor returns the registers that can hold a value of type t.
func regsFor(t ir.Type) regalloc.RegSet {
	if t.IsFloat() {
		return floatRegs
	}
	return intRegs
}
