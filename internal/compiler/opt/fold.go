package opt

import (
	"math"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// fold rewrites each value by looking only at its arguments. It evaluates
// constants, applies identities, and puts a constant operand last:
//
//	v1 = add 3, x
//	v2 = sub v1, 1      =>     v2 = add x, 2
//	v3 = mul v2, 8             v3 = shl v2, 3
//
// Values are visited before their uses, so a rule can count on its arguments being
// folded already, unless they come through a phi. The rules for integers are in
// foldint.go, for comparisons in foldcond.go, and for memory in foldmem.go.
func (j *Job) fold() bool {
	j.F.CFG() // puts the blocks in reverse postorder
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if v.IsControl() {
			if v.Op == ir.OpBranch {
				foldComparison(v)
			}
			return
		}
		folded := folder{b}.fold(v)
		switch folded {
		case nil:
			v.Remove()
		case v:
			b.Append(v)
		default:
			v.Replace(folded)
		}
	})
	j.F.ForwardPhis()
	return true
}

// A folder is a builder whose op and opConst fold the values that they make.
type folder struct{ *ir.Builder }

// op returns the result of an operation that has the type of its first argument.
func (f folder) op(op ir.Op, args ...*ir.Value) *ir.Value {
	v := f.F.NewValue(f.Pos, op, args[0].Type, args...)
	folded := f.fold(v)
	if folded == v {
		f.Append(v)
	}
	return folded
}

// opConst returns x op c.
func (f folder) opConst(op ir.Op, x *ir.Value, c int64) *ir.Value {
	return f.op(op, x, f.F.Const(x.Type, c))
}

// fold returns what v can be replaced with: v itself, perhaps changed; another
// value; or nil if v has no result and is not needed.
func (f folder) fold(v *ir.Value) *ir.Value {
	switch op := v.Op; {
	case op == ir.OpLoad || op == ir.OpStore || op == ir.OpOffset:
		return f.access(v)
	case op == ir.OpCmp || op == ir.OpSelect || op == ir.OpPanicIf:
		return f.conditional(v)
	case op == ir.OpNilCheck || op == ir.OpBoundsCheck:
		if alwaysPasses(v) {
			return nil
		}
	case op == ir.OpCallClosure || op == ir.OpCallCode:
		devirtualize(v)
	case op == ir.OpBox:
		// Inlining may have shown that it holds constants.
		size := f.F.Objects[v.Index].Type.Layout.Size
		if static := ir.StaticBox(size, v.Sig.In, v.Args); static != nil {
			return f.F.Addr(ir.Ptr, static)
		}
	case op == ir.OpKeepAlive || op == ir.OpEscape:
		// What is static is never freed, and lies in no stack.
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

// float folds arithmetic on floats. Few identities hold there, because of rounding,
// signed zeros and NaNs.
func (f folder) float(v *ir.Value) *ir.Value {
	if v.Op.Commutes() && isConst(v.Args[0]) {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	x := v.Args[0]
	switch v.Op {
	case ir.OpRound:
		if isConst(x) {
			return x
		}
	case ir.OpNeg:
		if isConst(x) {
			signBit := int64(-1) << (v.Type.Bits() - 1)
			return f.F.Const(v.Type, x.Aux^signBit)
		}
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv:
		if y := v.Args[1]; isConst(y) {
			return f.floatByConstant(v, x, y.Float())
		}
	}
	return v
}

// floatByConstant folds v, which is x op c.
func (f folder) floatByConstant(v, x *ir.Value, c float64) *ir.Value {
	if isConst(x) {
		// Rounding the exact result to float64 and then to float32 gives the same as
		// rounding it once. The bits of a NaN are left to the processor.
		if result := evaluateFloat(v.Op, x.Float(), c); !math.IsNaN(result) {
			return f.F.ConstFloat(v.Type, result)
		}
	}
	if v.Op == ir.OpDiv && hasExactReciprocal(c) {
		v.Reset(ir.OpMul, x, f.F.ConstFloat(v.Type, 1/c))
	}
	return v
}

func evaluateFloat(op ir.Op, x, y float64) float64 {
	switch op {
	case ir.OpAdd:
		return x + y
	case ir.OpSub:
		return x - y
	case ir.OpMul:
		return x * y
	}
	return x / y
}

// hasExactReciprocal reports whether c is a power of two well within the range of a float32.
func hasExactReciprocal(c float64) bool {
	const maxExponent = 100
	fraction, exponent := math.Frexp(c)
	return math.Abs(fraction) == 0.5 && -maxExponent < exponent && exponent < maxExponent
}

// conversion folds a change of type or width.
func (f folder) conversion(v *ir.Value) *ir.Value {
	x := v.Args[0]
	switch v.Op {
	case ir.OpExt:
		return f.extension(v, x)
	case ir.OpTrunc, ir.OpBits:
		if isConst(x) {
			return f.F.Const(v.Type, x.Aux)
		}
		if v.Op == ir.OpTrunc && x.Op == ir.OpExt || v.Op == ir.OpBits && x.Op == ir.OpBits {
			return x.Args[0]
		}
	case ir.OpCast:
		if x.IsConst(0) {
			return f.F.Const(v.Type, 0)
		}
	case ir.OpIntToFloat:
		if isConst(x) && v.Type == ir.F32 {
			// Going through a float64 would round twice.
			return f.F.ConstFloat(v.Type, float64(float32(x.Aux)))
		}
		if isConst(x) {
			return f.F.ConstFloat(v.Type, float64(x.Aux))
		}
	case ir.OpUintToFloat:
		if upperBound(x) <= math.MaxInt64 {
			v.Reset(ir.OpIntToFloat, x)
			return f.conversion(v)
		}
	case ir.OpFloatToFloat:
		if isConst(x) && !math.IsNaN(x.Float()) {
			return f.F.ConstFloat(v.Type, x.Float())
		}
	}
	return v
}

// extension folds v, which extends x.
func (f folder) extension(v, x *ir.Value) *ir.Value {
	w := v.Width
	if isConst(x) {
		return f.F.Const(v.Type, w.Extend(x.Aux))
	}
	// Extending changes no number from 0 to limit.
	limit := uint64(1)<<(8*w.Size(ir.I64)) - 1
	if w.Signed() {
		limit >>= 1
	}
	fits := upperBound(x) <= limit

	if v.Type == ir.I32 {
		if fits || isExtended(x, w) {
			return x
		}
		v.Args[0] = withoutExtension(x, w)
		return v
	}
	if fits && x.Op == ir.OpTrunc && upperBound(x.Args[0]) <= limit {
		return x.Args[0]
	}
	if fits {
		v.Width = ir.U32 // the cheaper of two extensions that agree
	}
	return v
}

// isExtended reports whether x has been extended from the narrow width w already.
func isExtended(x *ir.Value, w ir.Width) bool {
	if x.Op != ir.OpExt && x.Op != ir.OpLoad {
		return false
	}
	return x.Width == w || x.Width == ir.S8 && w == ir.S16
}

// withoutExtension returns a value that has the same low bits as x, for the narrow width w.
func withoutExtension(x *ir.Value, w ir.Width) *ir.Value {
	if w != ir.Full && x.Op == ir.OpExt && x.Width.Size(ir.I32) >= w.Size(ir.I32) {
		return x.Args[0]
	}
	return x
}
