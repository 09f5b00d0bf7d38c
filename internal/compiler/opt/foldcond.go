package opt

import (
	"math"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// This is the part of the fold pass that deals with comparisons and checks.

// covering returns the least number of the form 2**n - 1 that is at least x.
func covering(x uint64) uint64 { return 1<<bits.Len64(x) - 1 }

// upperBound returns a number that the integer v, taken as unsigned, does not exceed.
func upperBound(v *ir.Value) uint64 { return boundWithin(v, 3) }

func boundWithin(v *ir.Value, depth int) uint64 {
	all := unsigned(v.Type, -1)
	if v.Flags&ir.Header != 0 {
		return math.MaxInt64
	} else if depth == 0 && !isConst(v) {
		return all
	}
	arg := func(i int) uint64 { return boundWithin(v.Args[i], max(depth-1, 0)) }
	switch v.Op {
	case ir.OpConst:
		return unsigned(v.Type, v.Aux)
	case ir.OpCmp, ir.OpAtomicCAS:
		return 1
	case ir.OpLeadingZeros, ir.OpTrailingZeros, ir.OpOnesCount:
		return uint64(v.Type.Bits())
	case ir.OpLoad:
		if v.Width == ir.U8 || v.Width == ir.U16 {
			return uint64(v.Width.Extend(-1))
		}
	case ir.OpExt:
		if !v.Width.Signed() {
			return min(uint64(v.Width.Extend(-1)), arg(0))
		}
	case ir.OpTrunc:
		return min(all, arg(0))
	case ir.OpAnd:
		return min(arg(0), arg(1))
	case ir.OpOr, ir.OpXor:
		return covering(max(arg(0), arg(1)))
	case ir.OpAdd:
		if x, y := arg(0), arg(1); x < all-y {
			return x + y
		}
	case ir.OpShr:
		if count := v.Args[1]; isConst(count) {
			return arg(0) >> (count.Aux & (v.Type.Bits() - 1))
		}
		return arg(0)
	case ir.OpShl:
		if count := v.Args[1]; isConst(count) && arg(0) <= all>>(count.Aux&(v.Type.Bits()-1)) {
			return arg(0) << (count.Aux & (v.Type.Bits() - 1))
		}
	case ir.OpDivU:
		return arg(0)
	case ir.OpRemU:
		return min(arg(0), arg(1)-1)
	case ir.OpSelect:
		return max(arg(2), arg(3))
	case ir.OpPhi:
		if len(v.Args) == 2 {
			return max(boundWithin(v.Args[0], min(depth-1, 1)), boundWithin(v.Args[1], min(depth-1, 1)))
		}
	}
	return all
}

// notNil reports whether the address v is never zero.
func notNil(v *ir.Value) bool {
	switch v.Op {
	case ir.OpAddr, ir.OpSlotAddr, ir.OpClosure, ir.OpBox:
		return true
	case ir.OpAlloc:
		placement := v.Block.Func.Objects[v.Index].Placement
		return placement != ir.Optional && placement != ir.Omitted
	case ir.OpOffset:
		return notNil(v.Args[0])
	case ir.OpResult:
		fn := v.Args[0].Sym
		return v.Index == 0 && fn != nil && fn.Flags&ir.Fresh != 0
	}
	return v.Flags&ir.NotNil != 0
}

// decide reports whether x cond y holds, if that can be told from the two values alone.
func decide(cond ir.Cond, x, y *ir.Value) (holds, known bool) {
	switch {
	case x.Type.IsFloat():
		a, b := x.Float(), y.Float()
		return [...]bool{a == b, a != b, a < b, a <= b}[cond], isConst(x) && isConst(y)
	case x == y:
		return cond.Holds(0, 0), true
	case isConst(x) && isConst(y):
		return cond.Holds(x.Aux, y.Aux), true
	case isConst(x):
		return decide(cond.Swap(), y, x)
	case cond <= ir.Ne && (y.IsConst(0) && notNil(x) || isUnique(x) && isUnique(y) && x.Sym != y.Sym):
		return cond == ir.Ne, true
	case !isConst(y) || x.Type == ir.Ptr:
		return false, false
	}
	// If all of 0 to the bound lie on one side of the constant, the ends tell.
	top, c := upperBound(x), unsigned(x.Type, y.Aux)
	if cond <= ir.Ne {
		return cond == ir.Ne, c > top
	} else if cond < ir.LtU && top > unsigned(x.Type, -1)>>1 {
		return false, false
	} else if x.Type == ir.I32 {
		top = uint64(int32(top))
	}
	holds = cond.Holds(0, y.Aux)
	return holds, holds == cond.Holds(int64(top), y.Aux)
}

func isUnique(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Sym.Flags&(ir.Unique|ir.Loaded) != 0 }

// foldComparison simplifies the condition of v.
func foldComparison(v *ir.Value) {
	if v.Args[0].Type.IsFloat() {
		return
	}
	if isConst(v.Args[0]) {
		v.Cond, v.Args[0], v.Args[1] = v.Cond.Swap(), v.Args[1], v.Args[0]
	}
	for v.Cond <= ir.Ne && v.Args[1].IsConst(0) {
		x := v.Args[0]
		if inner, c, ok := withConst(x, ir.OpXor); ok && c == 1 && upperBound(inner) == 1 {
			v.Cond, v.Args[0] = v.Cond.Not(), inner
			continue
		} else if x.Op != ir.OpCmp || x.Args[0].Type.IsFloat() {
			return
		}
		cond := x.Cond
		if v.Cond == ir.Eq {
			cond = cond.Not()
		}
		v.Cond, v.Args[0], v.Args[1] = cond, x.Args[0], x.Args[1]
	}
}

// conditional folds a Cmp, a Select or a PanicIf.
func (f folder) conditional(v *ir.Value) *ir.Value {
	foldComparison(v)
	holds, known := decide(v.Cond, v.Args[0], v.Args[1])
	switch {
	case v.Op == ir.OpSelect && (known && holds || v.Args[2] == v.Args[3]):
		return v.Args[2]
	case v.Op == ir.OpSelect && known:
		return v.Args[3]
	case v.Op == ir.OpSelect && v.Type == ir.I32 && isConst(v.Args[2]) && v.Args[2].Aux&^1 == 0 && v.Args[3].IsConst(v.Args[2].Aux^1):
		cond := v.Cond
		if v.Args[2].Aux == 0 {
			cond = cond.Not()
		}
		v.Reset(ir.OpCmp, v.Args[0], v.Args[1]).Cond = cond
	case v.Op == ir.OpCmp && known:
		return f.Bool(holds)
	case v.Op == ir.OpPanicIf && known && !holds:
		return nil
	}
	return v
}

// requirement returns the condition that a bounds check puts on its arguments.
func requirement(check *ir.Value) ir.Cond {
	if abi.Bounds(check.Aux) == abi.BoundsIndex {
		return ir.LtU
	}
	return ir.LeU
}

// passes reports whether a nil check or a bounds check is sure to.
func passes(check *ir.Value) bool {
	if check.Op == ir.OpNilCheck {
		return notNil(check.Args[0])
	}
	x, limit := check.Args[0], check.Args[1]
	holds, known := decide(requirement(check), x, limit)
	return known && holds || x.Op == ir.OpRemU && x.Args[1] == limit
}
