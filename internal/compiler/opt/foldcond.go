package opt

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// This is the part of the fold pass that deals with comparisons and checks.

// setComparison makes v, a Cmp, a Select, a PanicIf or a Branch, test x cond y.
func setComparison(v *ir.Value, cond ir.Cond, x, y *ir.Value) {
	v.Cond = cond
	v.Args[0], v.Args[1] = x, y
}

// foldComparison simplifies the condition that v tests:
//
//	5 < x               =>    x > 5
//	(xor b, 1) != 0     =>    b == 0      if b is 0 or 1
//	(cmp x < y) == 0    =>    x >= y      unless they are floats
func foldComparison(v *ir.Value) {
	if v.Args[0].Type.IsFloat() {
		return
	}
	if isConst(v.Args[0]) {
		setComparison(v, v.Cond.Swap(), v.Args[1], v.Args[0])
	}
	for isEquality(v.Cond) && v.Args[1].IsConst(0) {
		x := v.Args[0]
		if negated, c, ok := withConst(x, ir.OpXor); ok && c == 1 && upperBound(negated) == 1 {
			setComparison(v, v.Cond.Not(), negated, v.Args[1])
			continue
		}
		if x.Op != ir.OpCmp || x.Args[0].Type.IsFloat() {
			return
		}
		cond := x.Cond
		if v.Cond == ir.Eq {
			cond = cond.Not()
		}
		setComparison(v, cond, x.Args[0], x.Args[1])
	}
}

// conditional folds a Cmp, a Select or a PanicIf.
func (f folder) conditional(v *ir.Value) *ir.Value {
	foldComparison(v)
	holds, known := decide(v.Cond, v.Args[0], v.Args[1])
	switch {
	case v.Op == ir.OpSelect:
		return foldSelect(v, holds, known)
	case v.Op == ir.OpCmp && known:
		return f.Bool(holds)
	case v.Op == ir.OpPanicIf && known && !holds:
		return nil
	}
	return v
}

// foldSelect folds a Select, given what decide says of its condition.
func foldSelect(v *ir.Value, holds, known bool) *ir.Value {
	yes, no := v.Args[2], v.Args[3]
	if known && holds || yes == no {
		return yes
	}
	if known {
		return no
	}
	// A choice between 1 and 0 is the comparison itself, or its opposite.
	if v.Type == ir.I32 && (yes.IsConst(1) && no.IsConst(0) || yes.IsConst(0) && no.IsConst(1)) {
		cond := v.Cond
		if yes.IsConst(0) {
			cond = cond.Not()
		}
		v.Reset(ir.OpCmp, v.Args[0], v.Args[1])
		v.Cond = cond
	}
	return v
}

// boundsCondition returns the condition that a bounds check puts on its arguments.
func boundsCondition(check *ir.Value) ir.Cond {
	if abi.Bounds(check.Aux) == abi.BoundsIndex {
		return ir.LtU
	}
	return ir.LeU
}

// alwaysPasses reports whether a nil check or a bounds check can never fail.
func alwaysPasses(check *ir.Value) bool {
	if check.Op == ir.OpNilCheck {
		return notNil(check.Args[0])
	}
	index, limit := check.Args[0], check.Args[1]
	if index.Op == ir.OpRemU && index.Args[1] == limit { // s[x % len(s)]
		return true
	}
	holds, known := decide(boundsCondition(check), index, limit)
	return known && holds
}
