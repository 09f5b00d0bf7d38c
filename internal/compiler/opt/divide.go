package opt

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// divideByConstants turns division into multiplication by a scaled reciprocal, after
// Granlund and Montgomery, "Division by Invariant Integers using Multiplication".
//
// With m = 2**k / c, rounded up, x / c is (x * m) >> k, provided that k is so large
// that the error of m never adds up to a whole step. For a uint32:
//
//	x / 10    =>    the high 64 bits of x * 0x199999999999999a
//
// 32-bit operands are widened, which leaves room for a multiplier that needs no correction.
func (j *Job) divideByConstants() bool {
	if !anyValue(j.F, dividesByConstant) {
		return false
	}
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if dividesByConstant(v) {
			v.Replace(divider{folder{b}}.divide(v))
		} else if !v.IsControl() {
			b.Append(v)
		}
	})
	j.F.Compact()
	return true
}

func dividesByConstant(v *ir.Value) bool {
	return isDivision(v.Op) && !v.Type.IsFloat() && isConst(v.Args[1]) && v.Args[1].Aux != 0
}

// A divider emits the code for one division.
type divider struct{ folder }

// divide returns the result of v, a quotient or a remainder by a constant.
func (d divider) divide(v *ir.Value) *ir.Value {
	x, c := v.Args[0], v.Args[1].Aux
	isRem := v.Op == ir.OpRem || v.Op == ir.OpRemU
	// The unsigned form is cheaper, and serves if neither operand can be negative.
	signed := (v.Op == ir.OpDiv || v.Op == ir.OpRem) && (c < 0 || !isNonNegative(x))
	divisor := asUnsigned(v.Type, c)

	var quotient *ir.Value
	switch {
	case signed && c < 0:
		quotient = d.op(ir.OpNeg, d.signedQuotient(x, asUnsigned(v.Type, -c)))
	case signed:
		quotient = d.signedQuotient(x, divisor)
	case isRem && isPowerOfTwo(divisor):
		return d.opConst(ir.OpAnd, x, c-1)
	default:
		quotient = d.unsignedQuotient(x, divisor)
	}
	if isRem {
		return d.op(ir.OpSub, x, d.opConst(ir.OpMul, quotient, c))
	}
	return quotient
}

// reciprocal returns the low 64 bits of 2**k / c, rounded up, for a c that is no
// power of two and a k of at most 128.
func reciprocal(c uint64, k int) uint64 {
	// The dividend is hi:lo. Taking hi modulo c drops just the quotient's high bits.
	var hi, lo uint64
	switch {
	case k < 64:
		lo = 1 << k
	case k < 128:
		hi = (1 << (k - 64)) % c
	default:
		hi = -c % c // 2**64 modulo c
	}
	q, _ := bits.Div64(hi, lo, c)
	return q + 1
}

// unsignedQuotient returns x / c.
func (d divider) unsignedQuotient(x *ir.Value, c uint64) *ir.Value {
	s := bits.Len64(c - 1) // the logarithm of c, rounded up
	if isPowerOfTwo(c) {
		return d.opConst(ir.OpShr, x, int64(s))
	}
	if x.Type == ir.I32 {
		high := d.opConst(ir.OpMulHiU, d.Ext(ir.U32, x), int64(reciprocal(c, 64)))
		return d.Emit(ir.OpTrunc, ir.I32, high)
	}

	// The multiplier for k = 63+s fits in 64 bits. It serves if its error, times the
	// largest x, is at most 2**k.
	m := reciprocal(c, 63+s)
	excess := m * c // m*c - 2**k, as the product wraps around
	hi, lo := bits.Mul64(excess, upperBound(x))
	if limit := uint64(1) << (s - 1); hi < limit || hi == limit && lo == 0 {
		high := d.opConst(ir.OpMulHiU, x, int64(m))
		return d.opConst(ir.OpShr, high, int64(s-1))
	}

	// The multiplier that always serves has 65 bits. Its top bit adds x to the high
	// half of the product, and (x-high)/2 + high is half of that sum without overflow.
	high := d.opConst(ir.OpMulHiU, x, int64(reciprocal(c, 64+s)))
	halfDifference := d.opConst(ir.OpShr, d.op(ir.OpSub, x, high), 1)
	halfSum := d.op(ir.OpAdd, halfDifference, high)
	return d.opConst(ir.OpShr, halfSum, int64(s-1))
}

// signedQuotient returns x / c, rounded towards zero.
func (d divider) signedQuotient(x *ir.Value, c uint64) *ir.Value {
	if c == 1 {
		return x
	}
	size := x.Type.Bits()
	s := bits.Len64(c - 1)                 // the logarithm of c, rounded up
	sign := d.opConst(ir.OpSar, x, size-1) // -1 if x is negative, otherwise 0
	if isPowerOfTwo(c) {
		// A shift rounds down, so c-1 is first added to a negative x.
		bias := d.opConst(ir.OpShr, sign, size-int64(s))
		return d.opConst(ir.OpSar, d.op(ir.OpAdd, x, bias), int64(s))
	}

	m := reciprocal(c, int(size)-1+s)
	var floor *ir.Value
	switch {
	case x.Type == ir.I32:
		product := d.opConst(ir.OpMul, d.Ext(ir.S32, x), int64(m))
		floor = d.Emit(ir.OpTrunc, ir.I32, d.opConst(ir.OpSar, product, int64(31+s)))
	case m%2 == 0:
		// Half of m fits in a signed word.
		high := d.opConst(ir.OpMulHi, x, int64(m/2))
		floor = d.opConst(ir.OpSar, high, int64(s-2))
	default:
		// The multiplication takes m as negative, which is 2**64 too little. Adding x makes up for that.
		high := d.opConst(ir.OpMulHi, x, int64(m))
		floor = d.opConst(ir.OpSar, d.op(ir.OpAdd, high, x), int64(s-1))
	}
	// For a negative x, rounding down has given one too little.
	return d.op(ir.OpSub, floor, sign)
}
