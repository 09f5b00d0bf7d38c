package opt

import "github.com/graftgo/graft/internal/compiler/ir"

// fuse rounds a product and the sum that it feeds only once, on a target where gc does.
//
//	sub z, (mul x, y)    =>    fma -x*y + z
//
// This changes results, so it is not optional, and it follows gc's rules: a
// product is fused even if it has other uses, and of two the second is. A Round
// stands in the way, and has no purpose after this pass.
func (j *Job) fuse() (changed bool) {
	if !j.Target.FusesMultiplyAdd {
		return false
	}
	for v := range j.F.All {
		if v.Type.IsFloat() && (v.Op == ir.OpAdd || v.Op == ir.OpSub) {
			changed = fuseTerm(v, 1) || fuseTerm(v, 0) || changed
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

// fuseTerm turns the sum or difference v into an FMA if its argument i is a product.
func fuseTerm(v *ir.Value, i int) bool {
	var signs int64
	if v.Op == ir.OpSub {
		signs = [...]int64{ir.NegateAddend, ir.NegateProduct}[i]
	}
	magnitude := func(x *ir.Value) *ir.Value {
		for ; x.Op == ir.OpNeg; x = x.Args[0] {
			signs ^= ir.NegateProduct
		}
		return x
	}
	product := magnitude(v.Args[i])
	if product.Op != ir.OpMul || isTrivialFactor(product.Args[0]) || isTrivialFactor(product.Args[1]) {
		return false
	}
	x, y := magnitude(product.Args[0]), magnitude(product.Args[1])
	v.Reset(ir.OpFMA, x, y, v.Args[1-i]).Aux = signs
	return true
}

// isTrivialFactor reports whether gc has rewritten a multiplication by v before it comes to fuse.
func isTrivialFactor(v *ir.Value) bool {
	return isConst(v) && (v.Float() == 1 || v.Float() == -1 || v.Float() == 2)
}
