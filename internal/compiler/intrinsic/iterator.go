package intrinsic

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
)

// An Iterator stands for what a function returns, where a loop ranges over a call of it.
//
// gc inlines such iterators. Calling one instead would put the loop's body, and all
// that it captures, on the heap.
type Iterator interface {
	// Range emits a plain loop in place of the call and of the loop over its result.
	Range(b *irgen.Builder, call Call, body irgen.Iteration)
}

// An indexIterator is a method that yields the elements of its receiver. It has the
// names of the methods that count them and that return one.
type indexIterator struct{ count, at string }

// Range emits
//
//	for i := range x.count() { body(x.at(i)) }
func (it indexIterator) Range(b *irgen.Builder, call Call, body irgen.Iteration) {
	x := call.Args[0]
	count, at := call.Method(x.Type, it.count), call.Method(x.Type, it.at)
	b.CountTo(count(x)[0], func(i irgen.Value, done, next *ir.Block) {
		body(at(x, i)[0], nil, done, next)
	})
}

// A textIterator stands for an iterator over the pieces of a string or a slice of bytes,
// such as strings.Lines. It is the key of the support function that finds the next piece.
type textIterator object.SupportKey

// Range emits a plain loop over the pieces. The arguments are the text,
// and a separator if the function takes one, which may be a test for runes.
//
//	      at = 0
//	head: from, to, next = cut(text, separator, at)
//	      if from < 0 goto done
//	      at = next
//	      body(text[from:to:to])
//	      goto head
//	done:
func (it textIterator) Range(b *irgen.Builder, call Call, body irgen.Iteration) {
	text := call.Args[0]
	separator := b.ZeroValue(b.Basic(reflect.String))
	if len(call.Args) > 1 {
		separator = call.Args[1]
	}
	step := b.Unit.Support(object.SupportKey(it))
	operands := []*ir.Value{text.Ptr(), text.Len(), separator.Ptr()}
	if separator.Type.Kind == reflect.Func {
		step.Flags &^= ir.Leaf // It calls loaded code.
	} else {
		operands = append(operands, separator.Len())
	}
	at := b.F.NewVar(ir.I64)
	b.Set(at, b.Int(0))
	head := b.StartBlock()
	done := b.NewBlock()

	cut := b.CallScalars(step, []ir.Type{ir.I64, ir.I64, ir.I64}, append(operands, b.Get(at))...)
	from, to, next := cut[0], cut[1], cut[2]
	b.JumpIf(ir.Lt, from, b.Int(0), done)
	b.Set(at, next)

	length := b.Op(ir.OpSub, to, from)
	parts := []*ir.Value{b.Advance(text.Type.Elem(), text.Ptr(), from, length), length, length}
	piece := b.ValueOf(text.Type, parts[:len(text.Parts)]...) // a string has no capacity
	body(piece, nil, done, head)
	b.Jump(head)
	b.Block = done
}
