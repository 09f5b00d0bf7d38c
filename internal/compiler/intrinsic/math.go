package intrinsic

import (
	"math"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// This file has the expanders for packages math and math/bits.

// signBit is the sign of a float64, as an integer.
const signBit = math.MinInt64

// instruction expands a function that is one operation of the IR, if the target has that.
func instruction(op ir.Op) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		if !b.Unit.Target.Has(op, call.scalar(0).Type) {
			return nil, false
		}
		return expanded(b.Op(op, irgen.Flatten(nil, call.Args)...))
	}
}

// reinterpret expands a function that returns the bits of its argument as a t.
func reinterpret(t ir.Type) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		return expanded(b.Emit(ir.OpBits, t, call.scalar(0)))
	}
}

func isNaN(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	x := call.scalar(0)
	return expanded(b.Cmp(ir.Ne, x, x))
}

func signbit(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	bits := b.Emit(ir.OpBits, ir.I64, call.scalar(0))
	return expanded(b.Cmp(ir.Lt, bits, b.Int(0)))
}

// infinity is math.Inf. An int has its sign in the same bit as a float64.
func infinity(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	sign := b.OpConst(ir.OpAnd, call.scalar(0), signBit)
	bits := b.OpConst(ir.OpOr, sign, int64(math.Float64bits(math.Inf(1))))
	return expanded(b.Emit(ir.OpBits, ir.F64, bits))
}

func copysign(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	magnitude := b.OpConst(ir.OpAnd, b.Emit(ir.OpBits, ir.I64, call.scalar(0)), ^signBit)
	sign := b.OpConst(ir.OpAnd, b.Emit(ir.OpBits, ir.I64, call.scalar(1)), signBit)
	return expanded(b.Emit(ir.OpBits, ir.F64, b.Op(ir.OpOr, magnitude, sign)))
}

// countBits applies op, which counts some bits of a whole register, to the argument.
// It returns the count as an int, or false if the target lacks op.
func countBits(b *irgen.Builder, op ir.Op, arg irgen.Value) (*ir.Value, bool) {
	x := arg.Scalar()
	if !b.Unit.Target.Has(op, x.Type) {
		return nil, false
	}
	size := 8 * arg.Type.Size()
	if op == ir.OpTrailingZeros && size < x.Type.Bits() {
		// A bit just above a narrow argument stops the count there if it is zero.
		x = b.OpConst(ir.OpOr, x, 1<<size)
	}
	return b.Widen(b.ValueOf(arg.Type, b.Op(op, x))), true
}

func leadingZeros(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	zeros, ok := countBits(b, ir.OpLeadingZeros, call.Args[0])
	if !ok {
		return nil, false
	}
	// The zeros above a narrow argument do not count.
	spare := call.scalar(0).Type.Bits() - 8*call.Args[0].Type.Size()
	return expanded(b.OpConst(ir.OpSub, zeros, spare))
}

func bitLen(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	zeros, ok := countBits(b, ir.OpLeadingZeros, call.Args[0])
	if !ok {
		return nil, false
	}
	return expanded(b.Op(ir.OpSub, b.Int(call.scalar(0).Type.Bits()), zeros))
}

func trailingZeros(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	zeros, ok := countBits(b, ir.OpTrailingZeros, call.Args[0])
	return []*ir.Value{zeros}, ok
}

func onesCount(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	ones, ok := countBits(b, ir.OpOnesCount, call.Args[0])
	return []*ir.Value{ones}, ok
}

func reverseBytes(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(swapBytes(b, call.Args[0]))
}

// swapBytes reverses the bytes of an unsigned integer. Those of a narrow one end up
// at the top of the register, and are shifted back.
func swapBytes(b *irgen.Builder, x irgen.Value) *ir.Value {
	swapped := b.Op(ir.OpByteSwap, x.Scalar())
	return b.OpConst(ir.OpShr, swapped, swapped.Type.Bits()-8*x.Type.Size())
}

func rotateLeft(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.Op(ir.OpRotl, call.scalar(0), call.scalar(1)))
}

// add64 returns the sum and the carry.
func add64(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	operands := irgen.Flatten(nil, call.Args)
	return expanded(b.Op(ir.OpAddCarry, operands...), b.Op(ir.OpCarry, operands...))
}

// sub64 returns the difference and the borrow.
func sub64(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	operands := irgen.Flatten(nil, call.Args)
	return expanded(b.Op(ir.OpSubBorrow, operands...), b.Op(ir.OpBorrow, operands...))
}

// mul64 returns the high and the low half of the product.
func mul64(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	x, y := call.scalar(0), call.scalar(1)
	return expanded(b.Op(ir.OpMulHiU, x, y), b.Op(ir.OpMul, x, y))
}
