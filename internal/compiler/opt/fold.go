package opt

import (
	"math"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// fold rewrites each value by looking only at its arguments. It evaluates
// constants, applies identities, and puts a constant operand last.
func (j *Job) fold() bool {
	j.F.CFG()
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if v.IsControl() {
			if v.Op == ir.OpBranch {
				foldComparison(v)
			}
		} else if x := (folder{b}).value(v); x == nil {
			v.Remove()
		} else if x != v {
			v.Replace(x)
		} else {
			b.Append(v)
		}
	})
	j.F.ForwardPhis()
	return true
}

// A folder makes values that are folded in their turn.
type folder struct{ *ir.Builder }

func (f folder) add(v *ir.Value) *ir.Value {
	x := f.value(v)
	if x == v {
		f.Append(v)
	}
	return x
}

func (f folder) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return f.add(f.F.NewValue(f.Pos, op, args[0].Type, args...))
}

func (f folder) opConst(op ir.Op, x *ir.Value, c int64) *ir.Value {
	return f.op(op, x, f.F.Const(x.Type, c))
}

func isConst(v *ir.Value) bool { return v.Op == ir.OpConst }

// withConst takes v apart if it is x op c.
func withConst(v *ir.Value, op ir.Op) (x *ir.Value, c int64, ok bool) {
	if v.Op == op && isConst(v.Args[1]) && !v.Type.IsFloat() {
		return v.Args[0], v.Args[1].Aux, true
	}
	return nil, 0, false
}

// value returns what v can be replaced with: v itself, perhaps changed; another
// value; or nil for a check that passes.
func (f folder) value(v *ir.Value) *ir.Value {
	switch op := v.Op; {
	case op == ir.OpLoad || op == ir.OpStore || op == ir.OpOffset:
		return f.access(v)
	case op == ir.OpCmp || op == ir.OpSelect || op == ir.OpPanicIf:
		return f.conditional(v)
	case op == ir.OpNilCheck || op == ir.OpBoundsCheck:
		if passes(v) {
			return nil
		}
	case op == ir.OpCallClosure || op == ir.OpCallCode:
		resolveCall(v)
	case op == ir.OpKeepAlive || op == ir.OpEscape:
		if x := v.Args[0]; x.Op == ir.OpConst || x.Op == ir.OpAddr {
			return nil
		}
	case op >= ir.OpExt && op <= ir.OpFloatToFloat:
		return f.conversion(v)
	case op.IsPure() && v.Type.IsFloat():
		return f.float(v)
	case op.IsPure() && len(v.Args) == 1:
		return f.unary(v)
	case op.IsPure():
		return f.binary(v)
	}
	return v
}

func unsigned(t ir.Type, c int64) uint64 {
	if t == ir.I32 {
		return uint64(uint32(c))
	}
	return uint64(c)
}

func (f folder) unary(v *ir.Value) *ir.Value {
	x := v.Args[0]
	if x.Op == v.Op && (v.Op == ir.OpNeg || v.Op == ir.OpNot || v.Op == ir.OpByteSwap) {
		return x.Args[0]
	} else if !isConst(x) {
		return v
	}
	u, spare := unsigned(v.Type, x.Aux), 64-v.Type.Bits()
	var c int64
	switch v.Op {
	case ir.OpNeg:
		c = -x.Aux
	case ir.OpNot:
		c = ^x.Aux
	case ir.OpLeadingZeros:
		c = int64(bits.LeadingZeros64(u)) - spare
	case ir.OpTrailingZeros:
		c = min(int64(bits.TrailingZeros64(u)), v.Type.Bits())
	case ir.OpOnesCount:
		c = int64(bits.OnesCount64(u))
	case ir.OpByteSwap:
		c = int64(bits.ReverseBytes64(u) >> spare)
	}
	return f.F.Const(v.Type, c)
}

// evaluate returns x op y for integers of type t.
func evaluate(op ir.Op, t ir.Type, x, y int64) (c int64, ok bool) {
	ux, uy, count := unsigned(t, x), unsigned(t, y), y&(t.Bits()-1)
	if y == 0 && op >= ir.OpDiv && op <= ir.OpRemU {
		return 0, false
	}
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
	case ir.OpOr, ir.OpXor:
		if x == y && v.Op == ir.OpOr {
			return x
		} else if x == y {
			return f.F.Const(v.Type, 0)
		} else if x.Op == ir.OpShr {
			x, y = y, x
		}
		left, n, isLeft := withConst(x, ir.OpShl)
		if right, m, isRight := withConst(y, ir.OpShr); isLeft && isRight && left == right && n+m == v.Type.Bits() {
			return f.opConst(ir.OpRotl, left, n)
		}
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		if count, mask, ok := withConst(y, ir.OpAnd); ok && ^mask&(v.Type.Bits()-1) == 0 {
			v.Args[1] = count
		}
	}
	return v
}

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
	a, c, xAdds := withConst(x, ir.OpAdd)
	if b, d, yAdds := withConst(y, ir.OpAdd); xAdds && yAdds && a == b {
		return f.F.Const(v.Type, c-d)
	}
	return v
}

// byConstant folds v, which is x op c.
func (f folder) byConstant(v, x *ir.Value, c int64) *ir.Value {
	t := v.Type
	if isConst(x) && t != ir.Ptr {
		if c, ok := evaluate(v.Op, t, x.Aux, c); ok {
			return f.F.Const(t, c)
		}
	}
	inner, d, repeats := withConst(x, v.Op)
	switch v.Op {
	case ir.OpSub:
		return f.opConst(ir.OpAdd, x, -c)
	case ir.OpAdd, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		if t == ir.Ptr && ir.FitsDisplacement(c) {
			v.Reset(ir.OpOffset, x).Aux = c
			return f.access(v)
		} else if t == ir.Ptr {
			return v
		} else if both, _ := evaluate(v.Op, t, c, d); repeats {
			return f.opConst(v.Op, inner, both)
		}
		return f.identity(v, x, c)
	case ir.OpShl, ir.OpShr, ir.OpSar, ir.OpRotl:
		c &= t.Bits() - 1
		v.Args[1] = f.Int(c)
		switch {
		case c == 0:
			return x
		case repeats && c+d < t.Bits():
			return f.opConst(v.Op, inner, c+d)
		case v.Op == ir.OpSar && upperBound(x) <= unsigned(t, -1)>>1:
			return f.opConst(ir.OpShr, x, c)
		case v.Op == ir.OpShr && upperBound(x)>>c == 0:
			return f.F.Const(t, 0)
		}
	}
	return v
}

// identity folds v, which is x op c for an associative op.
func (f folder) identity(v, x *ir.Value, c int64) *ir.Value {
	y, u := v.Args[1], unsigned(v.Type, c)
	switch {
	case c == 0 && (v.Op == ir.OpMul || v.Op == ir.OpAnd), c == -1 && v.Op == ir.OpOr:
		return y
	case c == 0:
		return x
	case v.Op == ir.OpMul && c == -1:
		return f.op(ir.OpNeg, x)
	case v.Op == ir.OpMul && u&(u-1) == 0:
		return f.opConst(ir.OpShl, x, int64(bits.TrailingZeros64(u)))
	case v.Op == ir.OpAnd && covering(upperBound(x))&^u == 0:
		return x
	case v.Op == ir.OpXor && c == 1 && x.Op == ir.OpCmp && (x.Cond <= ir.Ne || !x.Args[0].Type.IsFloat()):
		v.Reset(ir.OpCmp, x.Args...).Cond = x.Cond.Not()
	}
	return v
}

func (f folder) float(v *ir.Value) *ir.Value {
	if v.Op.Commutes() && isConst(v.Args[0]) {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	x := v.Args[0]
	if v.Op == ir.OpRound && isConst(x) {
		return x
	} else if v.Op == ir.OpNeg && isConst(x) {
		return f.F.Const(v.Type, x.Aux^-1<<(v.Type.Bits()-1))
	} else if v.Op > ir.OpDiv || !isConst(v.Args[1]) {
		return v
	}
	c := v.Args[1].Float()
	// One rounding of the exact result in float64 and another to float32 make no difference.
	if a := x.Float(); isConst(x) {
		if r := [...]float64{a + c, a - c, a * c, a / c}[v.Op-ir.OpAdd]; !math.IsNaN(r) {
			return f.F.ConstFloat(v.Type, r)
		}
	}
	if frac, exp := math.Frexp(c); v.Op == ir.OpDiv && math.Abs(frac) == 0.5 && -100 < exp && exp < 100 {
		v.Reset(ir.OpMul, x, f.F.ConstFloat(v.Type, 1/c))
	}
	return v
}

func (f folder) conversion(v *ir.Value) *ir.Value {
	x := v.Args[0]
	switch v.Op {
	case ir.OpExt:
		return f.extension(v, x)
	case ir.OpTrunc, ir.OpBits, ir.OpCast:
		if isConst(x) && (v.Op != ir.OpCast || x.Aux == 0) {
			return f.F.Const(v.Type, x.Aux)
		} else if v.Op == ir.OpTrunc && x.Op == ir.OpExt || v.Op == ir.OpBits && x.Op == ir.OpBits {
			return x.Args[0]
		}
	case ir.OpIntToFloat:
		if isConst(x) && v.Type == ir.F32 {
			return f.F.ConstFloat(v.Type, float64(float32(x.Aux)))
		} else if isConst(x) {
			return f.F.ConstFloat(v.Type, float64(x.Aux))
		}
	case ir.OpUintToFloat:
		if upperBound(x) <= math.MaxInt64 {
			return f.conversion(v.Reset(ir.OpIntToFloat, x))
		}
	case ir.OpFloatToFloat:
		if isConst(x) && !math.IsNaN(x.Float()) {
			return f.F.ConstFloat(v.Type, x.Float())
		}
	}
	return v
}

func (f folder) extension(v, x *ir.Value) *ir.Value {
	w := v.Width
	limit := uint64(1)<<(8*w.Size(ir.I64)) - 1
	if w.Signed() {
		limit >>= 1
	}
	fits := upperBound(x) <= limit
	switch {
	case isConst(x):
		return f.F.Const(v.Type, w.Extend(x.Aux))
	case w < ir.U32 && (fits || (x.Op == ir.OpExt || x.Op == ir.OpLoad) && (x.Width == w || x.Width == ir.S8 && w == ir.S16)):
		return x
	case w < ir.U32:
		v.Args[0] = withoutExtension(x, w)
	case fits && x.Op == ir.OpTrunc && upperBound(x.Args[0]) <= limit:
		return x.Args[0]
	case fits:
		v.Width = ir.U32
	}
	return v
}

// withoutExtension returns a value that has the same low bits as x, for the narrow width w.
func withoutExtension(x *ir.Value, w ir.Width) *ir.Value {
	if w != ir.Full && x.Op == ir.OpExt && x.Width.Size(ir.I32) >= w.Size(ir.I32) {
		return x.Args[0]
	}
	return x
}
