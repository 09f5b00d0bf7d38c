package intrinsic

import (
	"unicode/utf8"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// This file has the expanders for other small functions that need no private field.

// cutAffix expands CutPrefix or CutSuffix of package strings, or else TrimPrefix or
// TrimSuffix, which have only the first result.
func cutAffix(has Expander, isPrefix bool) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		s, affix := call.Args[0], call.Args[1]
		found, _ := has(b, call)
		cut := b.Select(ir.Ne, found[0], b.Bool(false), affix.Len(), b.Int(0))
		length := b.Op(ir.OpSub, s.Len(), cut)
		start := s.Ptr()
		if isPrefix {
			start = b.Advance(s.Type.Elem(), s.Ptr(), cut, length)
		}
		if len(call.Results) == 1 {
			return expanded(start, length)
		}
		return expanded(start, length, found[0])
	}
}

// changeCase expands unicode.ToLower or ToUpper for ASCII, where the letters from first on become those from to on.
func changeCase(first, to int64) Expander {
	const letters = 26
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		r := call.scalar(0)
		return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
			jumpIfNotASCII(b, r, slow)
			index := b.OpConst(ir.OpSub, r, first)
			return []*ir.Value{b.Select(ir.LtU, index, b.F.Const(ir.I32, letters), b.OpConst(ir.OpAdd, index, to), r)}
		})
	}
}

func runeLen(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
		jumpIfNotASCII(b, call.scalar(0), slow)
		return []*ir.Value{b.Int(1)}
	})
}

// runeStart reports whether a byte is anything but 10xxxxxx.
func runeStart(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.Cmp(ir.Ne, b.OpConst(ir.OpAnd, call.scalar(0), 0b1100_0000), b.F.Const(ir.I32, utf8.RuneSelf)))
}

func encodeRune(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	buf, r := call.Args[0], call.scalar(1)
	return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
		jumpIfNotASCII(b, r, slow)
		b.JumpIf(ir.Eq, buf.Len(), b.Int(0), slow)
		b.Store(ir.U8, buf.Ptr(), 0, r)
		return []*ir.Value{b.Int(1)}
	})
}

// appendScalar returns the parts of buf with x after its bytes, or jumps to slow if it has no room.
func appendScalar(b *irgen.Builder, buf, x irgen.Value, slow *ir.Block) []*ir.Value {
	length := b.OpConst(ir.OpAdd, buf.Len(), x.Type.Size())
	b.JumpIf(ir.GtU, length, buf.Cap(), slow)
	b.StoreValue(irgen.Memory(x.Type, b.Op(ir.OpAdd, buf.Ptr(), buf.Len())), x)
	return []*ir.Value{buf.Ptr(), length, buf.Cap()}
}

func appendRune(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	buf, r := call.Args[0], call.scalar(1)
	return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
		jumpIfNotASCII(b, r, slow)
		return appendScalar(b, buf, b.ValueOf(buf.Type.Elem(), r), slow)
	})
}

// append expands order.AppendUint32(bytes, x) and its like.
func (order byteOrder) append(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	buf, x := call.Args[1], call.Args[2]
	return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
		return appendScalar(b, buf, b.ValueOf(x.Type, order.arrange(b, x)), slow)
	})
}

// search expands sort.Search, so that the function that it is given can be inlined.
// It tries the same indexes as the library:
//
//	low, high = 0, n
//	for low < high {
//		middle = (low + high) / 2
//		if f(middle) { high = middle } else { low = middle + 1 }
//	}
func search(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	f := call.Args[1]
	low, high := b.F.NewVar(ir.I64), b.F.NewVar(ir.I64)
	b.Set(low, b.Int(0))
	b.Set(high, call.scalar(0))
	head := b.StartBlock()
	below, above, done := b.NewBlock(), b.NewBlock(), b.NewBlock()

	b.JumpIf(ir.Ge, b.Get(low), b.Get(high), done)
	middle := b.OpConst(ir.OpShr, b.Op(ir.OpAdd, b.Get(low), b.Get(high)), 1)
	holds := b.Call(ir.OpCallClosure, nil, f.Type.Signature(), f.Ptr(), middle)[0]
	b.BranchOnBool(holds, below, above)

	b.Block = below
	b.Set(high, middle)
	b.Jump(head)

	b.Block = above
	b.Set(low, b.OpConst(ir.OpAdd, middle, 1))
	b.Jump(head)

	b.Block = done
	return expanded(b.Get(low))
}
