package lower

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// An intrinsic does in line what a function of the standard library does. The
// host's functions exist only as machine code, so this stands in for both gc's
// intrinsics and its inlining of them. It returns the pieces of the results, or
// false, having emitted nothing, to leave it to a call.
type intrinsic func(f *function, c callee, args []value) (results []*ir.Value, ok bool)

// findIntrinsic returns the intrinsic for a function of the host with the given symbol name, or nil.
func findIntrinsic(symbol string) intrinsic {
	slash := strings.LastIndexByte(symbol, '/') + 1
	pkg, name, _ := strings.Cut(symbol[slash:], ".")
	switch symbol[:slash] + pkg {
	case "math":
		return mathIntrinsic(name)
	case "math/bits":
		return bitsIntrinsic(strings.TrimRight(name, "0123456789"))
	case "sync/atomic":
		return atomicIntrinsic(name)
	case "encoding/binary":
		return binaryIntrinsic(name)
	case "strings", "bytes":
		return textIntrinsic(name)
	case "unicode/utf8":
		return utf8Intrinsic(name)
	case "unicode":
		return unicodeIntrinsic(name)
	case "sync":
		return mutexIntrinsic(name)
	case "runtime":
		if name == "KeepAlive" {
			return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
				f.Emit(ir.OpKeepAlive, ir.Void, args[0].data())
				return nil, true
			}
		}
	}
	return nil
}

// scalarIntrinsic is an intrinsic from scalars to one, which is nil to decline.
func scalarIntrinsic(build func(f *function, x []*ir.Value) *ir.Value) intrinsic {
	return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
		result := build(f, flatten(nil, args))
		return []*ir.Value{result}, result != nil
	}
}

// ifHas returns op of args, or nil if the target lacks it.
func (f *function) ifHas(op ir.Op, args ...*ir.Value) *ir.Value {
	if !f.p.target.Has(op, args[0].Type) {
		return nil
	}
	return f.Op(op, args...)
}

func mathIntrinsic(name string) intrinsic {
	operation := func(op ir.Op) intrinsic {
		return scalarIntrinsic(func(f *function, x []*ir.Value) *ir.Value { return f.ifHas(op, x...) })
	}
	bits := func(t ir.Type) intrinsic {
		return scalarIntrinsic(func(f *function, x []*ir.Value) *ir.Value { return f.Emit(ir.OpBits, t, x[0]) })
	}
	switch name {
	case "Sqrt":
		return operation(ir.OpSqrt)
	case "Abs":
		return operation(ir.OpAbs)
	case "Floor":
		return operation(ir.OpFloor)
	case "Ceil":
		return operation(ir.OpCeil)
	case "Trunc":
		return operation(ir.OpRoundToZero)
	case "RoundToEven":
		return operation(ir.OpRoundToEven)
	case "FMA":
		return operation(ir.OpFMA)
	case "Float32bits":
		return bits(ir.I32)
	case "Float64bits":
		return bits(ir.I64)
	case "Float32frombits":
		return bits(ir.F32)
	case "Float64frombits":
		return bits(ir.F64)
	case "IsNaN":
		return scalarIntrinsic(func(f *function, x []*ir.Value) *ir.Value { return f.Cmp(ir.Ne, x[0], x[0]) })
	case "Signbit":
		return scalarIntrinsic(func(f *function, x []*ir.Value) *ir.Value {
			return f.Cmp(ir.Lt, f.Emit(ir.OpBits, ir.I64, x[0]), f.Int(0))
		})
	case "Inf":
		return scalarIntrinsic(func(f *function, x []*ir.Value) *ir.Value {
			inf := int64(math.Float64bits(math.Inf(1)))
			return f.Emit(ir.OpBits, ir.F64, f.OpConst(ir.OpOr, f.OpConst(ir.OpAnd, x[0], math.MinInt64), inf))
		})
	case "Copysign":
		return scalarIntrinsic(func(f *function, x []*ir.Value) *ir.Value {
			size := f.OpConst(ir.OpAnd, f.Emit(ir.OpBits, ir.I64, x[0]), math.MaxInt64)
			return f.Emit(ir.OpBits, ir.F64, f.Op(ir.OpOr, size, f.OpConst(ir.OpAnd, f.Emit(ir.OpBits, ir.I64, x[1]), math.MinInt64)))
		})
	}
	return nil
}

// bitsIntrinsic serves a family of math/bits, in which the argument's type gives the size.
func bitsIntrinsic(family string) intrinsic {
	// count applies op, and then adjust for an argument of n bits in a register that has more to spare.
	count := func(op ir.Op, adjust func(f *function, count *ir.Value, n, spare int64) *ir.Value) intrinsic {
		return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
			x, n := args[0].scalar(), 8*args[0].t.Size()
			if !f.p.target.Has(op, x.Type) {
				return nil, false
			} else if op == ir.OpTrailingZeros && n < 32 {
				x = f.OpConst(ir.OpOr, x, 1<<n)
			}
			result := f.widen(f.of(args[0].t, f.Op(op, x)))
			if adjust != nil {
				result = adjust(f, result, n, x.Type.Bits()-n)
			}
			return []*ir.Value{result}, true
		}
	}
	switch family {
	case "LeadingZeros":
		return count(ir.OpLeadingZeros, func(f *function, z *ir.Value, _, spare int64) *ir.Value { return f.OpConst(ir.OpSub, z, spare) })
	case "Len":
		return count(ir.OpLeadingZeros, func(f *function, z *ir.Value, n, spare int64) *ir.Value { return f.Op(ir.OpSub, f.Int(n+spare), z) })
	case "TrailingZeros":
		return count(ir.OpTrailingZeros, nil)
	case "OnesCount":
		return count(ir.OpOnesCount, nil)
	case "ReverseBytes":
		return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
			return []*ir.Value{f.swapBytes(args[0].scalar(), args[0].t.Size())}, true
		}
	case "RotateLeft":
		return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
			if args[0].t.Size() < 4 {
				return nil, false
			}
			return []*ir.Value{f.Op(ir.OpRotl, args[0].scalar(), args[1].scalar())}, true
		}
	case "Mul", "Add", "Sub":
		return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
			if args[0].t.Size() < 8 {
				return nil, false
			}
			return f.wideArith(family, flatten(nil, args)), true
		}
	}
	return nil
}

// swapBytes reverses the low bytes of x, whose others are zero.
func (f *function) swapBytes(x *ir.Value, size int64) *ir.Value {
	return f.OpConst(ir.OpShr, f.Op(ir.OpByteSwap, x), x.Type.Bits()-8*size)
}

// wideArith returns the two results of bits.Mul64, Add64 or Sub64.
func (f *function) wideArith(name string, args []*ir.Value) []*ir.Value {
	x, y := args[0], args[1]
	below := func(a, b *ir.Value) *ir.Value { return f.Cmp(ir.LtU, a, b) }
	either := func(a, b *ir.Value) *ir.Value { return f.Ext(ir.U32, f.Op(ir.OpOr, a, b)) }
	switch name {
	case "Add":
		partial := f.Op(ir.OpAdd, x, y)
		sum := f.Op(ir.OpAdd, partial, args[2])
		return []*ir.Value{sum, either(below(partial, x), below(sum, partial))}
	case "Sub":
		partial := f.Op(ir.OpSub, x, y)
		return []*ir.Value{f.Op(ir.OpSub, partial, args[2]), either(below(x, y), below(partial, args[2]))}
	}
	return []*ir.Value{f.Op(ir.OpMulHiU, x, y), f.Op(ir.OpMul, x, y)}
}

// atomicIntrinsic serves the functions and methods of sync/atomic that store no pointer.
func atomicIntrinsic(name string) intrinsic {
	if raceEnabled { // the detector must see them
		return nil
	}
	_, method, isMethod := strings.Cut(name, ").")
	if isMethod {
		name = method
	}
	verbs := []string{"Load", "Store", "Swap", "Add", "CompareAndSwap"}
	i := slices.IndexFunc(verbs, func(verb string) bool { return strings.HasPrefix(name, verb) })
	if i < 0 {
		return nil
	}
	return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
		// A type of the package wraps one word, which is at its start.
		word, x := args[0].t.Elem(), flatten(nil, args)
		if !word.IsSplit() || len(word.Parts()) != 1 || word.HasPointers() && verbs[i] != "Load" {
			return nil, false
		}
		switch t := word.Parts()[0].Type; verbs[i] {
		case "Load":
			return []*ir.Value{f.Emit(ir.OpAtomicLoad, t, x...)}, true
		case "Add":
			return []*ir.Value{f.Op(ir.OpAdd, f.Emit(ir.OpAtomicAdd, t, x...), x[1])}, true
		case "CompareAndSwap":
			return []*ir.Value{f.Emit(ir.OpAtomicCAS, ir.I32, x...)}, true
		default:
			return []*ir.Value{f.Emit(ir.OpAtomicSwap, t, x...)}, true
		}
	}
}

// mutexIntrinsic serves a mutex that nobody else wants.
func mutexIntrinsic(name string) intrinsic {
	from, to := int64(0), int64(abi.MutexLocked)
	if name == "(*Mutex).Unlock" && !raceEnabled {
		from, to = to, from
	} else if name != "(*Mutex).Lock" || raceEnabled {
		return nil
	}
	return func(f *function, c callee, args []value) ([]*ir.Value, bool) {
		return f.orCall(c, args, func(slow *ir.Block) []*ir.Value {
			f.unless(ir.Eq, f.Emit(ir.OpAtomicCAS, ir.I32, args[0].ptr(), f.F.Const(ir.I32, from), f.F.Const(ir.I32, to)), f.Bool(false), slow)
			return nil
		}), true
	}
}

// fieldOffset returns the offset of a field of a struct, if it has the expected kind.
func fieldOffset(t *concrete.Type, name string, kind reflect.Kind) (int64, bool) {
	i := slices.IndexFunc(t.Fields(), func(f concrete.Field) bool { return f.Name == name && f.Type.Kind == kind })
	if i < 0 {
		return 0, false
	}
	return t.Offset(i), true
}
