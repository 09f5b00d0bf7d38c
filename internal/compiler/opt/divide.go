package opt

import (
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// divideByConstants turns division into multiplication by a scaled reciprocal,
// after Granlund and Montgomery. 32-bit operands are widened, which leaves room
// for a multiplier that needs no correction.
func (j *Job) divideByConstants() (changed bool) {
	isTarget := func(v *ir.Value) bool {
		return v.Op >= ir.OpDiv && v.Op <= ir.OpRemU && !v.Type.IsFloat() && isConst(v.Args[1]) && v.Args[1].Aux != 0
	}
	for v := range j.F.All {
		changed = changed || isTarget(v)
	}
	if !changed {
		return false
	}
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if isTarget(v) {
			v.Replace(divider{folder{b}}.divide(v))
		} else if !v.IsControl() {
			b.Append(v)
		}
	})
	j.F.Compact()
	return true
}

type divider struct{ folder }

func (d divider) divide(v *ir.Value) *ir.Value {
	x, c := v.Args[0], v.Args[1].Aux
	signed := (v.Op == ir.OpDiv || v.Op == ir.OpRem) && (c < 0 || upperBound(x) > unsigned(v.Type, -1)>>1)
	u := unsigned(v.Type, c)
	isRem := v.Op == ir.OpRem || v.Op == ir.OpRemU
	var q *ir.Value
	switch {
	case signed && c < 0:
		q = d.op(ir.OpNeg, d.signed(x, unsigned(v.Type, -c)))
	case signed:
		q = d.signed(x, u)
	case isRem && u&(u-1) == 0:
		return d.opConst(ir.OpAnd, x, c-1)
	default:
		q = d.unsigned(x, u)
	}
	if isRem {
		return d.op(ir.OpSub, x, d.opConst(ir.OpMul, q, c))
	}
	return q
}

// reciprocal returns the low 64 bits of 2**k / c, rounded up, for a c that is no power of two.
func reciprocal(c uint64, k int) uint64 {
	var hi, lo uint64
	switch {
	case k < 64:
		lo = 1 << k
	case k < 128:
		hi = 1 << (k - 64) % c
	default:
		hi = -c % c
	}
	q, _ := bits.Div64(hi, lo, c)
	return q + 1
}

func (d divider) unsigned(x *ir.Value, c uint64) *ir.Value {
	s := bits.Len64(c - 1)
	switch {
	case c&(c-1) == 0:
		return d.opConst(ir.OpShr, x, int64(s))
	case x.Type == ir.I32:
		return d.Emit(ir.OpTrunc, ir.I32, d.opConst(ir.OpMulHiU, d.Ext(ir.U32, x), int64(reciprocal(c, 64))))
	}
	// The multiplier for one bit less serves if x is small enough for its error.
	m := reciprocal(c, 63+s)
	if hi, lo := bits.Mul64(m*c, upperBound(x)); hi < 1<<(s-1) || hi == 1<<(s-1) && lo == 0 {
		return d.opConst(ir.OpShr, d.opConst(ir.OpMulHiU, x, int64(m)), int64(s-1))
	}
	// The true multiplier has 65 bits. Its top bit adds x, here without overflow.
	t := d.opConst(ir.OpMulHiU, x, int64(reciprocal(c, 64+s)))
	return d.opConst(ir.OpShr, d.op(ir.OpAdd, d.opConst(ir.OpShr, d.op(ir.OpSub, x, t), 1), t), int64(s-1))
}

// signed returns x / c, rounded towards zero.
func (d divider) signed(x *ir.Value, c uint64) *ir.Value {
	n, s := x.Type.Bits(), bits.Len64(c-1)
	if c == 1 {
		return x
	}
	sign := d.opConst(ir.OpSar, x, n-1)
	var floor *ir.Value
	switch m := reciprocal(c, int(n)-1+s); {
	case c&(c-1) == 0:
		return d.opConst(ir.OpSar, d.op(ir.OpAdd, x, d.opConst(ir.OpShr, sign, n-int64(s))), int64(s))
	case x.Type == ir.I32:
		floor = d.Emit(ir.OpTrunc, ir.I32, d.opConst(ir.OpSar, d.opConst(ir.OpMul, d.Ext(ir.S32, x), int64(m)), int64(31+s)))
	case m%2 == 0:
		floor = d.opConst(ir.OpSar, d.opConst(ir.OpMulHi, x, int64(m/2)), int64(s-2))
	default: // m is taken as negative, which is 2**64 too little
		floor = d.opConst(ir.OpSar, d.op(ir.OpAdd, d.opConst(ir.OpMulHi, x, int64(m)), x), int64(s-1))
	}
	return d.op(ir.OpSub, floor, sign)
}
