package opt

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This is the part of the fold pass that deals with the arithmetic of integers and pointers.

func (f folder) unary(v *ir.Value) *ir.Value {
	x := v.Args[0]
	undoesItself := v.Op == ir.OpNeg || v.Op == ir.OpNot || v.Op == ir.OpByteSwap
	if undoesItself && x.Op == v.Op {
		return x.Args[0]
	}
	if !isConst(x) {
		return v
	}
	u := asUnsigned(v.Type, x.Aux)
	unusedBits := 64 - v.Type.Bits()
	var c int64
	switch v.Op {
	case ir.OpNeg:
		c = -x.Aux
	case ir.OpNot:
		c = ^x.Aux
	case ir.OpLeadingZeros:
		c = int64(bits.LeadingZeros64(u)) - unusedBits
	case ir.OpTrailingZeros:
		c = min(int64(bits.TrailingZeros64(u)), v.Type.Bits())
	case ir.OpOnesCount:
		c = int64(bits.OnesCount64(u))
	case ir.OpByteSwap:
		c = int64(bits.ReverseBytes64(u) >> unusedBits)
	}
	return f.F.Const(v.Type, c)
}

// evaluate returns x op y for integers of type t. It fails for a division by zero,
// and for an op that it does not know.
func evaluate(op ir.Op, t ir.Type, x, y int64) (c int64, ok bool) {
	if y == 0 && isDivision(op) {
		return 0, false
	}
	ux, uy := asUnsigned(t, x), asUnsigned(t, y)
	count := shiftCount(t, y)
	switch op {
	case ir.OpAdd:
		c = x + y
	case ir.OpSub:
		c = x - y
	case ir.OpMul:
		c = x * y
	case ir.OpDiv:
		c = x / y
	case ir.OpDivU:
		c = int64(ux / uy)
	case ir.OpRem:
		c = x % y
	case ir.OpRemU:
		c = int64(ux % uy)
	case ir.OpMulHiU:
		hi, _ := bits.Mul64(ux, uy)
		c = int64(hi)
	case ir.OpAnd:
		c = x & y
	case ir.OpOr:
		c = x | y
	case ir.OpXor:
		c = x ^ y
	case ir.OpShl:
		c = x << count
	case ir.OpShr:
		c = int64(ux >> count)
	case ir.OpSar:
		c = x >> count
	case ir.OpRotl:
		c = int64(ux<<count | ux>>(t.Bits()-count))
	default:
		return 0, false
	}
	return c, true
}

func (f folder) binary(v *ir.Value) *ir.Value {
	// In a sum that is a pointer, the pointer must stay first.
	if v.Op.Commutes() && isConst(v.Args[0]) && v.Type != ir.Ptr {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	x, y := v.Args[0], v.Args[1]
	if isConst(y) {
		return f.byConstant(v, x, y.Aux)
	}
	switch v.Op {
	case ir.OpAdd:
		if y.Op == ir.OpNeg && v.Type != ir.Ptr {
			return f.op(ir.OpSub, x, y.Args[0])
		}
	case ir.OpSub:
		return f.difference(v, x, y)
	case ir.OpAnd:
		if x == y {
			return x
		}
	case ir.OpOr:
		if x == y {
			return x
		}
		return f.rotation(v, x, y)
	case ir.OpXor:
		if x == y {
			return f.F.Const(v.Type, 0)
		}
		return f.rotation(v, x, y)
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		// A shift looks only at the low bits of its count, so a mask that keeps them is needless.
		if count, mask, ok := withConst(y, ir.OpAnd); ok && shiftCount(v.Type, ^mask) == 0 {
			v.Args[1] = count
		}
	}
	return v
}

// rotation folds v, the Or or the Xor of x and y, if it is z<<n | z>>(size-n).
func (f folder) rotation(v, x, y *ir.Value) *ir.Value {
	if x.Op == ir.OpShr {
		x, y = y, x
	}
	left, n, isLeft := withConst(x, ir.OpShl)
	right, m, isRight := withConst(y, ir.OpShr)
	if isLeft && isRight && left == right && n+m == v.Type.Bits() {
		return f.opConst(ir.OpRotl, left, n)
	}
	return v
}

// difference folds v, which is x - y.
func (f folder) difference(v, x, y *ir.Value) *ir.Value {
	switch {
	case x == y:
		return f.F.Const(v.Type, 0)
	case x.IsConst(0):
		return f.op(ir.OpNeg, y)
	case x.Op == ir.OpAdd && x.Args[0] == y:
		return x.Args[1]
	case x.Op == ir.OpAdd && x.Args[1] == y:
		return x.Args[0]
	}
	// (a + c) - (a + d) is c - d, as in the length of s[i+1 : i+5].
	a, c, xAdds := withConst(x, ir.OpAdd)
	b, d, yAdds := withConst(y, ir.OpAdd)
	if xAdds && yAdds && a == b {
		return f.F.Const(v.Type, c-d)
	}
	return v
}

// byConstant folds v, which is x op c.
func (f folder) byConstant(v, x *ir.Value, c int64) *ir.Value {
	if v.Type == ir.Ptr { // which only an Add can be
		if !ir.FitsDisplacement(c) {
			return v
		}
		v.Reset(ir.OpOffset, x)
		v.Aux = c
		return f.access(v)
	}
	if isConst(x) {
		if result, ok := evaluate(v.Op, v.Type, x.Aux, c); ok {
			return f.F.Const(v.Type, result)
		}
	}
	switch v.Op {
	case ir.OpSub:
		return f.opConst(ir.OpAdd, x, -c)
	case ir.OpAdd, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		return f.associativeByConstant(v, x, c)
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		return f.shiftByConstant(v, x, shiftCount(v.Type, c))
	}
	return v
}

// associativeByConstant folds v, which is x op c for an associative op.
func (f folder) associativeByConstant(v, x *ir.Value, c int64) *ir.Value {
	// (inner op d) op c is inner op (c op d).
	if inner, d, ok := withConst(x, v.Op); ok {
		both, _ := evaluate(v.Op, v.Type, c, d)
		return f.opConst(v.Op, inner, both)
	}
	u := asUnsigned(v.Type, c)
	switch {
	case c == 0 && (v.Op == ir.OpMul || v.Op == ir.OpAnd), c == -1 && v.Op == ir.OpOr:
		return v.Args[1]
	case c == 0:
		return x
	case v.Op == ir.OpMul && c == -1:
		return f.op(ir.OpNeg, x)
	case v.Op == ir.OpMul && isPowerOfTwo(u):
		return f.opConst(ir.OpShl, x, int64(bits.TrailingZeros64(u)))
	case v.Op == ir.OpAnd && coveringMask(upperBound(x))&^u == 0: // it keeps each bit that x may have
		return x
	case v.Op == ir.OpXor && c == 1 && x.Op == ir.OpCmp && hasOpposite(x):
		v.Reset(ir.OpCmp, x.Args...)
		v.Cond = x.Cond.Not()
	}
	return v
}

// hasOpposite reports whether some condition holds just when that of cmp does not.
// With a NaN, both x < y and x >= y are false.
func hasOpposite(cmp *ir.Value) bool { return isEquality(cmp.Cond) || !cmp.Args[0].Type.IsFloat() }

// shiftByConstant folds v, which shifts or rotates x by a count that is less than its size.
func (f folder) shiftByConstant(v, x *ir.Value, count int64) *ir.Value {
	v.Args[1] = f.Int(count)
	inner, innerCount, repeats := withConst(x, v.Op)
	switch {
	case count == 0:
		return x
	case repeats && count+innerCount < v.Type.Bits():
		return f.opConst(v.Op, inner, count+innerCount)
	case v.Op == ir.OpSar && isNonNegative(x):
		return f.opConst(ir.OpShr, x, count)
	case v.Op == ir.OpShr && upperBound(x)>>count == 0:
		return f.F.Const(v.Type, 0)
	}
	return v
}
