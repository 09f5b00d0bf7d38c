package opt

import "github.com/graftgo/graft/internal/compiler/ir"

// chainCarries prepares arithmetic on several words for the back end. Until here, a sum
// and its carry are two pure values, which the passes treat like any other. The
// processor gives both at once, and can hand the carry to the next addition in a flag:
//
//	s0 = addcarry x0, y0, 0           s0 = addcarry x0, y0, 0
//	c0 = carry x0, y0, 0       =>
//	s1 = addcarry x1, y1, c0          s1 = addcarry x1, y1, the flag
//	c1 = carry x1, y1, c0             c1 = the flag
//
// The two halves of a product are paired too, if the target gives both at once. From
// here on a value may depend on the one before it, so no later pass may move any.
func (j *Job) chainCarries() bool {
	f := j.F
	isWide := func(v *ir.Value) bool { return v.Op == ir.OpMulHiU || ir.OpAddCarry <= v.Op && v.Op <= ir.OpBorrow }
	if !anyValue(f, isWide) {
		return false
	}
	table := f.Uses()
	defer table.Return()
	uses := table.S

	var previous *ir.Value
	var inFlag *ir.Value // the Carry or the Borrow that the flag holds, or nil
	dropUse := func(carry *ir.Value) {
		if carry.Op != ir.OpCarry && carry.Op != ir.OpBorrow {
			return
		}
		uses[carry.ID]--
		if uses[carry.ID] == 0 {
			carry.Remove()
		}
	}
	takeFromFlag := func(v *ir.Value, x, y *ir.Value, op ir.Op) {
		dropUse(inFlag)
		v.Reset(op, x, y, f.Const(ir.I64, 0))
		v.Aux = ir.CarryInFlag
	}
	var operands [3]*ir.Value // those that previous had, if it is an AddCarry or a SubBorrow
	appendStep := func(b *ir.Builder, v *ir.Value) {
		operands = [3]*ir.Value(v.Args)
		if inFlag != nil && v.Args[2] == inFlag && stepOf(inFlag.Op) == v.Op {
			takeFromFlag(v, v.Args[0], v.Args[1], v.Op)
		}
		inFlag = nil
		previous = b.Append(v)
	}

	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch v.Op {
		case ir.OpAddCarry, ir.OpSubBorrow:
			appendStep(b, v)
			return
		case ir.OpCarry, ir.OpBorrow:
			// If the sum was not needed, or lies elsewhere, it is computed again for its flag.
			step := stepOf(v.Op)
			if previous == nil || previous.Op != step || operands != [3]*ir.Value(v.Args) {
				appendStep(b, f.NewValue(v.Pos, step, ir.I64, v.Args...))
			} else {
				dropUse(v.Args[2])
			}
			inFlag = v.Reset(v.Op)
		case ir.OpAdd:
			// The last word often takes its carry by a plain addition.
			if inFlag != nil && inFlag.Op == ir.OpCarry && v.Type == ir.I64 && v.Args[1] == inFlag && v.Args[0] != inFlag {
				takeFromFlag(v, v.Args[0], f.Const(ir.I64, 0), ir.OpAddCarry)
				operands = [3]*ir.Value{}
			}
			inFlag = nil
		case ir.OpMul:
			if j.Target.MultipliesWide && isHighHalf(previous, v) {
				v.Reset(ir.OpLowProduct)
			}
			inFlag = nil
		default:
			if !keepsFlags(v) {
				inFlag = nil
			}
		}
		previous = nil
		if !v.IsControl() {
			previous = b.Append(v)
		}
	})
	f.Compact()
	return true
}

// stepOf returns the operation that gives a Carry, or a Borrow.
func stepOf(op ir.Op) ir.Op {
	if op == ir.OpCarry {
		return ir.OpAddCarry
	}
	return ir.OpSubBorrow
}

// isHighHalf reports whether v, which may be nil, is the upper half of the product low.
func isHighHalf(v, low *ir.Value) bool {
	return v != nil && v.Op == ir.OpMulHiU && v.Args[0] == low.Args[0] && v.Args[1] == low.Args[1]
}

// keepsFlags reports whether every back end encodes v without touching the carry flag.
func keepsFlags(v *ir.Value) bool {
	return v.Op == ir.OpLoad || v.Op == ir.OpStore && v.Flags&ir.Barrier == 0
}
