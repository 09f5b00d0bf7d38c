package irgen

import (
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// An Iteration emits the body of a range loop, given the key and a function that
// emits the read of the value, if there is one. The body may jump to done to break, and
// to next to continue.
type Iteration func(key Value, elem func() Value, done, next *ir.Block)

// CountTo emits a loop that runs body for each integer from zero up to n. The
// body may jump to done to break, and to next to continue.
//
//	      i = 0
//	head: if i >= n goto done
//	      body
//	next: i++
//	      goto head
//	done:
func (b *Builder) CountTo(n Value, body func(i Value, done, next *ir.Block)) {
	index := b.NewVars(n.Type)
	b.Clear(index)
	head := b.StartBlock()
	next := b.NewBlock()
	done := b.NewBlock()

	i := b.LoadValue(index)
	b.JumpIf(condFor(token.GEQ, n.Type), i.Scalar(), n.Scalar(), done)
	body(i, done, next)

	b.FallInto(next)
	b.StoreValue(index, b.ValueOf(n.Type, b.OpConst(ir.OpAdd, i.Scalar(), 1)))
	b.Jump(head)
	b.Block = done
}

// RangeElements emits a loop over a slice, an array or a pointer to an array. It
// counts up to the length, so an element needs no bounds check.
func (b *Builder) RangeElements(x Value, body Iteration) {
	b.CountTo(b.IntValue(b.Length(x)), func(i Value, done, next *ir.Block) {
		elem := func() Value { return b.uncheckedElement(x, i.Scalar()) }
		body(i, elem, done, next)
	})
}

func (b *Builder) uncheckedElement(x Value, i *ir.Value) Value {
	elem := x.Type.Elem()
	switch {
	case x.Type.Kind == reflect.Pointer: // so elem is the array
		return b.LoadValue(b.ElementAt(elem.Elem(), b.Deref(x).Addr, i))
	case x.Type.Kind == reflect.Slice:
		return b.LoadValue(b.ElementAt(elem, x.Ptr(), i))
	case x.Addr != nil:
		return b.LoadValue(b.ElementAt(elem, x.Addr, i))
	case x.Type.Len() == 0: // not reached
		return b.ZeroValue(elem)
	}
	return x.As(elem) // an array that is split has at most one element
}

// FillElements sets the n elements at p to the scalar with the given bits, or if those
// are zero, to any zero value. It writes several words at a time while they fit:
//
//	for offset+32 <= size { the four words at p+offset = pattern; offset += 32 }
//	for offset < size     { the element at p+offset = bits; offset += its size }
func (b *Builder) FillElements(elem *concrete.Type, p, n *ir.Value, bits int64) {
	if bits == 0 {
		b.ClearElements(elem, p, n)
		return
	}
	b.showElements(write, elem, p, n)
	const stride = 4 * abi.PtrSize
	pattern := bits
	for width := 8 * elem.Size(); width < 64; width *= 2 {
		pattern = pattern&(1<<width-1) | pattern<<width
	}
	size := b.OpConst(ir.OpMul, n, elem.Size())
	offset := b.F.NewVar(ir.I64)
	b.Set(offset, b.Int(0))
	repeat := func(step int64, store func(addr *ir.Value)) {
		last := b.OpConst(ir.OpSub, size, step)
		head := b.StartBlock()
		done := b.NewBlock()
		b.JumpIf(ir.Gt, b.Get(offset), last, done)
		store(b.Op(ir.OpAdd, p, b.Get(offset)))
		b.Set(offset, b.OpConst(ir.OpAdd, b.Get(offset), step))
		b.Jump(head)
		b.Block = done
	}
	repeat(stride, func(addr *ir.Value) {
		for word := int64(0); word < stride; word += abi.PtrSize {
			b.Store(ir.Full, addr, word, b.Int(pattern))
		}
	})
	part := elem.Parts()[0]
	repeat(elem.Size(), func(addr *ir.Value) { b.Store(part.Width, addr, 0, b.F.Const(part.Type, bits)) })
}

// RangeString emits a loop over the runes of s.
//
//	      next = 0
//	head: i = next
//	      if i >= len(s) goto done
//	      r, next = the rune at i, and the offset after it
//	      body(i, r)
//	      goto head
//	done:
func (b *Builder) RangeString(s Value, body Iteration) {
	next := b.F.NewVar(ir.I64)
	b.Set(next, b.Int(0))
	head := b.StartBlock()
	done := b.NewBlock()

	i := b.Get(next)
	b.JumpIf(ir.Ge, i, s.Len(), done)
	r, after := b.decodeRune(s, i)
	b.Set(next, after)
	elem := func() Value { return b.ValueOf(b.Basic(reflect.Int32), r) }
	body(b.IntValue(i), elem, done, head)
	b.Jump(head)
	b.Block = done
}

// RangeMap emits a loop over the entries of m.
//
//	      mapIterStart(m, &it)
//	head: if it.key == nil goto done
//	      body(*it.key, *it.elem)
//	next: mapIterNext(&it)
//	      goto head
//	done:
func (b *Builder) RangeMap(m Value, body Iteration) {
	it := b.NewTemp(b.structOfWords(abi.MapIterWords))
	// The runtime stores m there too, but escape analysis must see it.
	b.Store(ir.Full, it, abi.MapIterMap, m.Ptr())
	b.CallHelper(abi.MapIterStart, nil, b.Descriptor(m.Type.Under()), m.Ptr(), it)
	head := b.StartBlock()
	next := b.NewBlock()
	done := b.NewBlock()

	keyAddr := b.Load(ir.Ptr, ir.Full, it, abi.MapIterKey)
	b.JumpIf(ir.Eq, keyAddr, b.Nil(), done)
	key := b.LoadValue(Memory(m.Type.Key(), keyAddr))
	elem := func() Value {
		elemAddr := b.Load(ir.Ptr, ir.Full, it, abi.MapIterElem)
		return b.LoadValue(Memory(m.Type.Elem(), elemAddr))
	}
	body(key, elem, done, next)

	b.FallInto(next)
	b.CallHelper(abi.MapIterNext, nil, it)
	b.Jump(head)
	b.Block = done
}
