package opt

import (
	"math"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file has the questions that passes ask about a value, wherever it stands.
// What is known only at some point of the function is in facts.go.

// wordSize is the size of a pointer, and of the largest scalar.
const wordSize = 8

func isConst(v *ir.Value) bool   { return v.Op == ir.OpConst }
func isInteger(v *ir.Value) bool { return v.Type == ir.I32 || v.Type == ir.I64 }

func isDivision(op ir.Op) bool     { return ir.OpDiv <= op && op <= ir.OpRemU }
func isEquality(cond ir.Cond) bool { return cond == ir.Eq || cond == ir.Ne }

// isPowerOfTwo reports whether x, which is not zero, has a single bit set.
func isPowerOfTwo(x uint64) bool { return x&(x-1) == 0 }

// anyValue reports whether some value of f passes the test.
func anyValue(f *ir.Func, test func(*ir.Value) bool) bool {
	for v := range f.All {
		if test(v) {
			return true
		}
	}
	return false
}

// withConst takes v apart if it is x op c, for an integer constant c.
func withConst(v *ir.Value, op ir.Op) (x *ir.Value, c int64, ok bool) {
	if v.Op == op && isConst(v.Args[1]) && !v.Type.IsFloat() {
		return v.Args[0], v.Args[1].Aux, true
	}
	return nil, 0, false
}

// asUnsigned returns the constant c of type t as an unsigned number.
func asUnsigned(t ir.Type, c int64) uint64 {
	if t == ir.I32 {
		return uint64(uint32(c))
	}
	return uint64(c)
}

func maxUnsigned(t ir.Type) uint64 { return asUnsigned(t, -1) }
func maxSigned(t ir.Type) uint64   { return maxUnsigned(t) >> 1 }

// shiftCount returns by how much a shift of type t moves its operand, given the count c.
func shiftCount(t ir.Type, c int64) int64 { return c & (t.Bits() - 1) }

// coveringMask returns the least number of the form 2**n - 1 that is at least x.
func coveringMask(x uint64) uint64 { return 1<<bits.Len64(x) - 1 }

// isNonNegative reports whether the integer v, taken as signed, is sure not to be negative.
func isNonNegative(v *ir.Value) bool { return upperBound(v) <= maxSigned(v.Type) }

// upperBound returns a number that the integer v, taken as unsigned, does not exceed.
func upperBound(v *ir.Value) uint64 {
	const depth = 3
	return upperBoundWithin(v, depth)
}

// upperBoundWithin looks through at most depth definitions. What lies further may be
// any number of its type.
func upperBoundWithin(v *ir.Value, depth int) uint64 {
	if v.Flags&ir.Header != 0 { // a length or a capacity
		return math.MaxInt64
	}
	unknown := maxUnsigned(v.Type)
	if depth == 0 && !isConst(v) {
		return unknown
	}
	arg := func(i int) uint64 { return upperBoundWithin(v.Args[i], max(depth-1, 0)) }
	switch v.Op {
	case ir.OpConst:
		return asUnsigned(v.Type, v.Aux)
	case ir.OpCmp, ir.OpAtomicCAS, ir.OpCarry, ir.OpBorrow:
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
		return min(unknown, arg(0))
	case ir.OpAnd:
		return min(arg(0), arg(1))
	case ir.OpOr, ir.OpXor:
		return coveringMask(max(arg(0), arg(1)))
	case ir.OpAdd:
		if x, y := arg(0), arg(1); x < unknown-y {
			return x + y
		}
	case ir.OpShr:
		if count := v.Args[1]; isConst(count) {
			return arg(0) >> shiftCount(v.Type, count.Aux)
		}
		return arg(0)
	case ir.OpShl:
		if count := v.Args[1]; isConst(count) {
			n := shiftCount(v.Type, count.Aux)
			if x := arg(0); x <= unknown>>n {
				return x << n
			}
		}
	case ir.OpDivU:
		return arg(0)
	case ir.OpRemU:
		return min(arg(0), arg(1)-1)
	case ir.OpSelect:
		return max(arg(2), arg(3))
	case ir.OpPhi:
		if len(v.Args) == 2 {
			shallow := min(depth-1, 1)
			return max(upperBoundWithin(v.Args[0], shallow), upperBoundWithin(v.Args[1], shallow))
		}
	}
	return unknown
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
		callee := v.Args[0].Sym
		return v.Index == 0 && callee != nil && callee.Flags&ir.Fresh != 0
	}
	return v.Flags&ir.NotNil != 0
}

// isUniqueAddr reports whether v is the address of a symbol that no other symbol has.
func isUniqueAddr(v *ir.Value) bool {
	return v.Op == ir.OpAddr && v.Sym.Flags&(ir.Unique|ir.Loaded) != 0
}

// addressesDiffer reports whether x and y are addresses that cannot be equal.
func addressesDiffer(x, y *ir.Value) bool {
	if y.IsConst(0) {
		return notNil(x)
	}
	return isUniqueAddr(x) && isUniqueAddr(y) && x.Sym != y.Sym
}

// decide reports whether x cond y holds, if that can be told from the two values alone.
func decide(cond ir.Cond, x, y *ir.Value) (holds, known bool) {
	switch {
	case x.Type.IsFloat():
		if !isConst(x) || !isConst(y) {
			return false, false
		}
		a, b := x.Float(), y.Float()
		return [...]bool{ir.Eq: a == b, ir.Ne: a != b, ir.Lt: a < b, ir.Le: a <= b}[cond], true
	case x == y:
		return cond.Holds(0, 0), true
	case isConst(x) && isConst(y):
		return cond.Holds(x.Aux, y.Aux), true
	case isConst(x):
		return decide(cond.Swap(), y, x)
	case isEquality(cond) && addressesDiffer(x, y):
		return cond == ir.Ne, true
	case isConst(y) && x.Type != ir.Ptr:
		return decideByBound(cond, x, y.Aux)
	}
	return false, false
}

// decideByBound decides x cond c from the upper bound of x.
func decideByBound(cond ir.Cond, x *ir.Value, c int64) (holds, known bool) {
	bound := upperBound(x)
	if isEquality(cond) {
		return cond == ir.Ne, asUnsigned(x.Type, c) > bound
	}
	if signed := cond < ir.LtU; signed && bound > maxSigned(x.Type) {
		return false, false
	}
	top := int64(bound)
	if x.Type == ir.I32 {
		top = int64(int32(bound)) // as Holds expects of a constant
	}
	// If the answer is the same for both ends, it is the same for all of 0 to the bound.
	holds = cond.Holds(0, c)
	return holds, holds == cond.Holds(top, c)
}
