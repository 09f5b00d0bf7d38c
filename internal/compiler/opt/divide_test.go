package opt

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// valueAt returns what a tree of arithmetic on one parameter comes to.
func valueAt(v *ir.Value, x int64) int64 {
	arg := func(i int) int64 { return valueAt(v.Args[i], x) }
	var r int64
	switch v.Op {
	case ir.OpParam:
		r = x
	case ir.OpConst:
		r = v.Aux
	case ir.OpNeg:
		r = -arg(0)
	case ir.OpExt, ir.OpTrunc:
		r = v.Width.Extend(arg(0))
	case ir.OpMulHi:
		a, b := arg(0), arg(1)
		hi, _ := bits.Mul64(uint64(a), uint64(b))
		r = int64(hi) - a>>63&b - b>>63&a
	default:
		r, _ = evaluate(v.Op, v.Type, arg(0), arg(1))
	}
	if v.Type == ir.I32 {
		return int64(int32(r))
	}
	return r
}

func TestDivisionByConstants(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, 641, 1000000007}
	for i := range 64 {
		numbers = append(numbers, int64(i), -int64(i), 1<<i, 1<<i-1, 1<<i+1, int64(r.Uint64())>>i)
	}
	for _, typ := range []ir.Type{ir.I32, ir.I64} {
		for _, op := range []ir.Op{ir.OpDiv, ir.OpDivU, ir.OpRem, ir.OpRemU} {
			for i, c := range numbers {
				f := ir.NewFunc(nil, nil)
				b := &ir.Builder{F: f, Block: f.Entry()}
				x := b.Emit(ir.OpParam, typ)
				if i%3 == 0 { // a smaller dividend allows a cheaper form
					x = b.OpConst(ir.OpShr, x, int64(1+i%5))
				}
				plain := b.OpConst(op, x, c)
				if c = plain.Args[1].Aux; c == 0 {
					continue
				}
				fast := divider{folder{b}}.divide(plain)
				for _, n := range numbers {
					for _, x := range []int64{n, n / c * c, n/c*c - 1} {
						if got, want := valueAt(fast, x), valueAt(plain, x); got != want {
							t.Fatalf("%v.%v of %d by %d is %d, want %d", op, typ, x, c, got, want)
						}
					}
				}
				f.Release()
			}
		}
	}
}
