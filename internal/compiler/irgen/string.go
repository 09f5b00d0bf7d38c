package irgen

import (
	"reflect"
	"unicode/utf8"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// resultBuffer returns room in the frame in which the runtime may build a short
// string or slice. It is nil if the result escapes, and the runtime then allocates.
func (b *Builder) resultBuffer(elem reflect.Kind, name string) *ir.Value {
	return b.NewScratch(b.Basic(elem).Array(abi.TmpStringBuf), name)
}

// NewScratch returns room in the frame for a t, which has no pointers and is not cleared.
// It is nil if it escapes.
func (b *Builder) NewScratch(t *concrete.Type, name string) *ir.Value {
	return b.Alloc(ir.Object{
		Type:      t.Layout(),
		Name:      name,
		Source:    b.Source,
		Placement: ir.Optional,
		Scratch:   true,
	})
}

// Concat returns the sum of two or more strings, as a value of type t.
func (b *Builder) Concat(t *concrete.Type, list []Value) Value {
	args := []*ir.Value{b.resultBuffer(reflect.Uint8, "the concatenation")}
	var helper abi.Helper
	switch len(list) {
	case 2:
		helper = abi.ConcatString2
	case 3:
		helper = abi.ConcatString3
	default:
		helper = abi.ConcatStrings
		list = []Value{b.SliceOf(b.Basic(reflect.String).Slice(), list, "")}
	}
	return b.ValueOf(t, b.CallHelper(helper, ReturnsString, Flatten(args, list)...)...)
}

// ConcatBytes returns the sum of two or more strings, as a slice of type t.
func (b *Builder) ConcatBytes(t *concrete.Type, list []Value) Value {
	buffer := b.resultBuffer(reflect.Uint8, "the conversion to "+t.String())
	all := b.SliceOf(b.Basic(reflect.String).Slice(), list, "")
	return b.ValueOf(t, b.CallHelper(abi.ConcatBytes, ReturnsSlice, buffer, all.Ptr(), all.Len(), all.Cap())...)
}

// convertString converts to or from a string type.
func (b *Builder) convertString(x Value, t *concrete.Type) Value {
	name := "the conversion to " + t.String()
	// Each helper takes a buffer of bytes or runes, and then its operands.
	call := func(h abi.Helper, out []ir.Type, bufferElem reflect.Kind, operands ...*ir.Value) Value {
		args := append([]*ir.Value{b.resultBuffer(bufferElem, name)}, operands...)
		return b.ValueOf(t, b.CallHelper(h, out, args...)...)
	}
	switch {
	case x.Type.IsInteger():
		return call(abi.IntString, ReturnsString, reflect.Uint8, b.Widen(x))
	case x.Type.Kind == reflect.Slice && x.Type.Elem().Size() == 1:
		return call(abi.BytesToString, ReturnsString, reflect.Uint8, x.Ptr(), x.Len())
	case x.Type.Kind == reflect.Slice:
		return call(abi.RunesToString, ReturnsString, reflect.Uint8, x.Parts...)
	case t.Elem().Size() != 1:
		return call(abi.StringToRunes, ReturnsSlice, reflect.Int32, x.Parts...)
	case x.Len().Op != ir.OpConst:
		return call(abi.StringToBytes, ReturnsSlice, reflect.Uint8, x.Parts...)
	}
	// The bytes of a string of known length go to an array of just that size.
	array := t.Elem().Array(x.Len().Aux)
	bytes := b.NewObject(array, name, ir.Implicit)
	if array.Size() > 0 {
		b.Move(array.Layout(), bytes, x.Ptr())
	}
	return b.ValueOf(t, bytes, x.Len(), x.Len())
}

// decodeRune returns the rune at offset i of s, which is in range, and the offset after it.
//
//	r, next = s[i], i+1
//	if r >= utf8.RuneSelf { r, next = decoderune(s, i) }
func (b *Builder) decodeRune(s Value, i *ir.Value) (r, next *ir.Value) {
	runeVar := b.F.NewVar(ir.I32)
	nextVar := b.F.NewVar(ir.I64)
	first := b.LoadValue(b.ElementAt(b.Basic(reflect.Uint8), s.Ptr(), i)).Scalar()
	b.Set(runeVar, first)
	b.Set(nextVar, b.OpConst(ir.OpAdd, i, 1))
	b.EmitIf(ir.GeU, first, b.F.Const(ir.I32, utf8.RuneSelf), b.ColdBlock(), func() {
		decoded := b.CallHelper(abi.DecodeRune, []ir.Type{ir.I32, ir.I64}, s.Ptr(), s.Len(), i)
		b.Set(runeVar, decoded[0])
		b.Set(nextVar, decoded[1])
	})
	return b.Get(runeVar), b.Get(nextVar)
}
