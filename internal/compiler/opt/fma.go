package opt

import "github.com/graftgo/graft/internal/compiler/ir"

// fuseMultiplyAdd rounds a product and the sum that it feeds only once, on a target where gc does.
//
//	sub z, (mul x, y)    =>    fma -x*y + z
//
// This changes results, so it is not optional, and it follows gc's rules: a
// product is fused even if it has other uses, and of two the second is. A Round
// stands in the way, and has no purpose after this pass.
func (j *Job) fuseMultiplyAdd() (changed bool) {
	if !j.Target.FusesMultiplyAdd {
		return false
	}
	for v := range j.F.All {
		if v.Type.IsFloat() && (v.Op == ir.OpAdd || v.Op == ir.OpSub) {
			fused := fuseTerm(v, 1) || fuseTerm(v, 0)
			changed = changed || fused
		}
	}
	for v := range j.F.All {
		if v.Op == ir.OpRound {
			v.Replace(v.Args[0])
			changed = true
		}
	}
	if changed {
		j.F.Compact()
	}
	return changed
}

// fuseTerm turns the sum or difference v into an FMA if its argument i is a product,
// and reports whether it did.
func fuseTerm(v *ir.Value, i int) bool {
	var signs int64
	if v.Op == ir.OpSub {
		signs = ir.NegateProduct
		if i == 0 {
			signs = ir.NegateAddend
		}
	}
	// Each negation of the product or of a factor moves into the signs.
	stripNegations := func(x *ir.Value) *ir.Value {
		for x.Op == ir.OpNeg {
			signs ^= ir.NegateProduct
			x = x.Args[0]
		}
		return x
	}
	product := stripNegations(v.Args[i])
	if product.Op != ir.OpMul || isTrivialFactor(product.Args[0]) || isTrivialFactor(product.Args[1]) {
		return false
	}
	x := stripNegations(product.Args[0])
	y := stripNegations(product.Args[1])
	addend := v.Args[1-i]
	v.Reset(ir.OpFMA, x, y, addend)
	v.Aux = signs
	return true
}

// isTrivialFactor reports whether gc has rewritten a multiplication by v before it comes to fuse.
func isTrivialFactor(v *ir.Value) bool {
	return isConst(v) && (v.Float() == 1 || v.Float() == -1 || v.Float() == 2)
}
