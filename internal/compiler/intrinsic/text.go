package intrinsic

import (
	"reflect"
	"unicode/utf8"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the expanders for bytes, strings and runes.

// A byteOrder is one of package encoding/binary's. Every target is little-endian and
// allows any alignment, so an access is a bounds check and one load or store.
type byteOrder struct{ swapped bool }

var (
	littleEndian = byteOrder{swapped: false}
	bigEndian    = byteOrder{swapped: true}
)

// get expands order.Uint32(bytes) and its like.
func (order byteOrder) get(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	place := startOf(b, call.Args[1], call.Results[0])
	return expanded(order.arrange(b, b.LoadValue(place)))
}

// put expands order.PutUint32(bytes, x) and its like.
func (order byteOrder) put(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	x := call.Args[2]
	place := startOf(b, call.Args[1], x.Type)
	b.StoreValue(place, b.ValueOf(x.Type, order.arrange(b, x)))
	return expanded()
}

// arrange converts x between this order and the target's.
func (order byteOrder) arrange(b *irgen.Builder, x irgen.Value) *ir.Value {
	if order.swapped {
		return swapBytes(b, x)
	}
	return x.Scalar()
}

// startOf returns the first bytes of a slice as the place of a t. It checks the index
// of the last of them, as the library does, so that the panic is the same.
func startOf(b *irgen.Builder, bytes irgen.Value, t *concrete.Type) irgen.Place {
	last := b.IntValue(b.Int(t.Size() - 1))
	b.CheckBounds(abi.BoundsIndex, last, bytes.Len())
	return irgen.Memory(t, bytes.Ptr())
}

func equalBytes(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.BoolOfBranch(func(yes, no *ir.Block) {
		b.JumpIfStringsDiffer(call.Args[0], call.Args[1], no)
		b.Jump(yes)
	}))
}

func hasPrefix(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	s, prefix := call.Args[0], call.Args[1]
	return expanded(b.BoolOfBranch(func(yes, no *ir.Block) {
		b.JumpIf(ir.Lt, s.Len(), prefix.Len(), no)
		b.JumpIfBytesDiffer(s.Ptr(), prefix.Ptr(), prefix.Len(), no)
		b.Jump(yes)
	}))
}

func hasSuffix(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	s, suffix := call.Args[0], call.Args[1]
	return expanded(b.BoolOfBranch(func(yes, no *ir.Block) {
		b.JumpIf(ir.Lt, s.Len(), suffix.Len(), no)
		start := b.Op(ir.OpSub, s.Len(), suffix.Len())
		tail := b.Advance(s.Type.Elem(), s.Ptr(), start, suffix.Len())
		b.JumpIfBytesDiffer(tail, suffix.Ptr(), suffix.Len(), no)
		b.Jump(yes)
	}))
}

// writeByte appends a byte, or a rune of one byte, to a strings.Builder that is in use and has room:
//
//	if x >= utf8.RuneSelf goto slow    // for a rune
//	if sb.addr != sb goto slow         // it is new, or has been copied
//	if len(sb.buf) >= cap(sb.buf) goto slow
//	sb.buf = append(sb.buf, byte(x))
func writeByte(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	x := call.Args[1]
	return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
		results := []*ir.Value{b.Int(0), b.Nil()} // a nil error
		if x.Type.Kind == reflect.Int32 {
			jumpIfNotASCII(b, x.Scalar(), slow)
			results = append([]*ir.Value{b.Int(1)}, results...) // WriteRune returns a count too
		}
		builder := b.Deref(call.Args[0]).Addr
		self := b.Load(ir.Ptr, ir.Full, builder, abi.BuilderAddr)
		b.JumpIf(ir.Ne, self, builder, slow)

		bufPlace := irgen.Memory(b.Basic(reflect.Uint8).Slice(), builder).Plus(abi.BuilderBuf)
		buf := b.LoadValue(bufPlace)
		b.JumpIf(ir.GeU, buf.Len(), buf.Cap(), slow)
		b.StoreValue(b.ElementAt(buf.Type.Elem(), buf.Ptr(), buf.Len()), x)
		b.StoreLength(bufPlace, b.OpConst(ir.OpAdd, buf.Len(), 1))
		return results
	})
}

func jumpIfNotASCII(b *irgen.Builder, r *ir.Value, to *ir.Block) {
	b.JumpIf(ir.GeU, r, b.F.Const(ir.I32, utf8.RuneSelf), to)
}

// decodeRune expands the decoding of text that starts with an ASCII byte.
func decodeRune(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	text := call.Args[0]
	return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
		b.JumpIf(ir.Eq, text.Len(), b.Int(0), slow)
		first := b.Load(ir.I32, ir.U8, text.Ptr(), 0)
		jumpIfNotASCII(b, first, slow)
		return []*ir.Value{first, b.Int(1)}
	})
}

// A runeRange is the runes from first to last, inclusive.
type runeRange struct{ first, last int64 }

// inASCIIClass expands the test of an ASCII rune for a class, whose ASCII members are the given ranges.
func inASCIIClass(ranges ...runeRange) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		r := call.scalar(0)
		return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
			inClass := b.Bool(false)
			jumpIfNotASCII(b, r, slow)
			for _, span := range ranges {
				distance := b.OpConst(ir.OpSub, r, span.first)
				inRange := b.Cmp(ir.LeU, distance, b.F.Const(ir.I32, span.last-span.first))
				inClass = b.Op(ir.OpOr, inClass, inRange)
			}
			return []*ir.Value{inClass}
		})
	}
}
