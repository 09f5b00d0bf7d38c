package irgen

import (
	"iter"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file hashes and compares the keys of maps, for the routines of maproutine.go. Such a key
// is a string, or else a compound: a struct or an array of nothing but plain bytes and strings.

func isCompound(t *concrete.Type) bool { return t.Kind == reflect.Struct || t.Kind == reflect.Array }

// A keyPart is a string, or a run of plain bytes, within a key.
type keyPart struct {
	offset int64
	typ    *concrete.Type
}

// keyParts returns the parts of a key, in the order of their hashing. It
// reports false if t has anything else, such as a float or an interface.
func keyParts(t *concrete.Type) (parts []keyPart, ok bool) {
	ok = true
	var add func(offset int64, t *concrete.Type)
	add = func(offset int64, t *concrete.Type) {
		switch {
		case t.IsRegular(), t.Kind == reflect.String:
			parts = append(parts, keyPart{offset, t})
		case t.Kind == reflect.Array && t.Len() <= abi.MaxHashedInParts:
			for i := range t.Len() {
				add(offset+i*t.Elem().Size(), t.Elem())
			}
		case t.Kind == reflect.Struct:
			for at, part := range t.ComparedParts {
				add(offset+at, part)
			}
		default:
			ok = false
		}
	}
	add(0, t)
	return parts, ok
}

// jumpIfForeignHash jumps unless a map type hashes its compound keys as hashKey does. One
// that the host has too, or that reflect has made, comes with another function.
func (b *Builder) jumpIfForeignHash(mapType *ir.Value, to *ir.Block) {
	hasher := b.LoadFixed(ir.I64, mapType, abi.MapTypeHasher)
	code := b.LoadFixed(ir.I64, hasher, 0)
	b.JumpIf(ir.Ne, code, b.F.Addr(ir.I64, b.Unit.Support(object.OwnHasher)), to)
}

// hashKey returns the hash of a key. That of a compound is the one that abi.HashConstant describes.
func (b *Builder) hashKey(key Value, seed *ir.Value) *ir.Value {
	memhash := func(p, seed, size *ir.Value) *ir.Value {
		return b.CallHelper(abi.Memhash, ReturnsInt, p, seed, size)[0]
	}
	if !isCompound(key.Type) {
		return memhash(key.Ptr(), seed, key.Len())
	}

	fold := func(x, y *ir.Value) *ir.Value {
		return b.Op(ir.OpXor, b.Op(ir.OpMulHiU, x, y), b.Op(ir.OpMul, x, y))
	}
	constant := b.Int(abi.HashConstant)
	factor := b.Op(ir.OpXor, b.OpConst(ir.OpRotl, seed, 32), constant)
	h := seed
	parts, _ := keyParts(key.Type)
	for _, part := range parts {
		switch size := part.typ.Size(); {
		case part.typ.Kind == reflect.String:
			h = b.hashKey(b.keyText(key, part), h)
		case size > abi.MaxHashedInWords:
			h = memhash(b.Offset(b.InMemory(key), part.offset), h, b.Int(size))
		default:
			for at, width := range abi.HashWords(size) {
				word := b.keyWord(key, part.offset+at, width)
				h = fold(b.Op(ir.OpXor, h, word), factor)
			}
		}
	}
	return fold(h, constant)
}

// scalarsWithin yields the scalars of a split value that overlap size bytes at an offset.
func scalarsWithin(x Value, offset, size int64) iter.Seq2[ir.Piece, *ir.Value] {
	return func(yield func(ir.Piece, *ir.Value) bool) {
		for i, piece := range x.Type.Parts() {
			overlaps := piece.Offset < offset+size && offset < piece.Offset+piece.Width.Size(piece.Type)
			if overlaps && !yield(piece, x.Parts[i]) {
				return
			}
		}
	}
}

// keyText returns a string that is part of a key.
func (b *Builder) keyText(key Value, part keyPart) Value {
	if key.Addr != nil {
		return b.LoadValue(Memory(part.typ, key.Addr).Plus(part.offset))
	}
	text := Value{Type: part.typ}
	for _, scalar := range scalarsWithin(key, part.offset, part.typ.Size()) {
		text.Parts = append(text.Parts, scalar)
	}
	return text
}

// keyWord returns width bytes of a key as an I64. Those of a split key are put together
// in registers, as a wide load of several narrow stores would have to wait for them all.
func (b *Builder) keyWord(key Value, offset, width int64) *ir.Value {
	if key.Addr != nil {
		return b.loadWord(key.Addr, offset, width)
	}
	lowBytes := func(x *ir.Value, n int64) *ir.Value { return b.OpConst(ir.OpAnd, x, int64(^uint64(0)>>(64-8*n))) }
	word := b.Int(0)
	for piece, x := range scalarsWithin(key, offset, width) {
		switch x.Type {
		case ir.Ptr:
			x = b.Emit(ir.OpCast, ir.I64, x)
		case ir.I32:
			x = lowBytes(b.Ext(ir.U32, x), piece.Width.Size(piece.Type))
		}
		if distance := 8 * (piece.Offset - offset); distance >= 0 {
			x = b.OpConst(ir.OpShl, x, distance)
		} else {
			x = b.OpConst(ir.OpShr, x, -distance)
		}
		word = b.Op(ir.OpOr, word, x)
	}
	return lowBytes(word, width)
}

// loadWord returns width bytes as an I64.
func (b *Builder) loadWord(p *ir.Value, offset, width int64) *ir.Value {
	switch width {
	case 8:
		return b.Load(ir.I64, ir.Full, p, offset)
	case 4:
		return b.Ext(ir.U32, b.Load(ir.I32, ir.Full, p, offset))
	case 2:
		return b.Ext(ir.U32, b.Load(ir.I32, ir.U16, p, offset))
	}
	return b.Ext(ir.U32, b.Load(ir.I32, ir.U8, p, offset))
}

// jumpIfKeysDiffer jumps to differ unless a key equals the one in a slot.
func (b *Builder) jumpIfKeysDiffer(key Value, slot *ir.Value, differ *ir.Block) {
	parts, _ := keyParts(key.Type)
	for _, part := range parts {
		theirs := Memory(part.typ, slot).Plus(part.offset)
		switch {
		case part.typ.Kind == reflect.String:
			b.jumpIfTextDiffers(b.keyText(key, part), b.LoadValue(theirs), differ)
		case key.Addr != nil:
			b.JumpIfBytesDiffer(b.Offset(key.Addr, part.offset), b.Address(theirs), b.Int(part.typ.Size()), differ)
		default:
			for piece, x := range scalarsWithin(key, part.offset, part.typ.Size()) {
				b.JumpIf(ir.Ne, x, b.Load(piece.Type, piece.Width, slot, piece.Offset), differ)
			}
		}
	}
}

// jumpIfTextDiffers is JumpIfStringsDiffer with more code, which spares the call for
// strings that are short or the very same. Two loads cover all from 4 to 16 bytes.
func (b *Builder) jumpIfTextDiffers(x, y Value, differ *ir.Block) {
	n := x.Len()
	equal := b.NewBlock()
	b.JumpIf(ir.Ne, n, y.Len(), differ)
	b.JumpIf(ir.Eq, x.Ptr(), y.Ptr(), equal)

	compareAt := func(offset *ir.Value, width int64) {
		left := b.loadWord(b.Op(ir.OpAdd, x.Ptr(), offset), 0, width)
		right := b.loadWord(b.Op(ir.OpAdd, y.Ptr(), offset), 0, width)
		b.JumpIf(ir.Ne, left, right, differ)
	}
	compareEnds := func(width int64) {
		compareAt(b.OpConst(ir.OpSub, n, width), width)
		compareAt(b.Int(0), width)
	}
	under8, under4, long := b.NewBlock(), b.NewBlock(), b.ColdBlock()
	b.JumpIf(ir.Lt, n, b.Int(8), under8)
	compareEnds(8)
	b.Branch(ir.Le, n, b.Int(16), equal, long)

	b.Block = long
	b.JumpIfBytesDiffer(x.Ptr(), y.Ptr(), n, differ)
	b.Jump(equal)

	b.Block = under8
	b.JumpIf(ir.Lt, n, b.Int(4), under4)
	compareEnds(4)
	b.Jump(equal)

	b.Block = under4
	b.JumpIf(ir.Eq, n, b.Int(0), equal)
	compareEnds(1)
	compareAt(b.OpConst(ir.OpShr, n, 1), 1)
	b.FallInto(equal)
}
