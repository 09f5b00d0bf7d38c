package intrinsic

import (
	"bytes"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the expanders for functions whose results can stay in the frame,
// but that need no private field. Something else fills in what the code has made.

// newHash expands the constructor of a hash whose methods keep nothing; see Entry.Borrowers.
// If the hash does not escape, a support function copies a new one into the frame.
func newHash(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	room := b.NewScratch(b.Basic(reflect.Uint64).Array(abi.HashRoomWords), "the new hash")
	return call.withPath(b, b.NewBlock(), func(other *ir.Block) []*ir.Value {
		b.JumpIf(ir.Eq, room, b.Nil(), other)
		tab := b.CallSupport(object.CopyHash, irgen.ReturnsInt, room, call.Funcval())[0]
		b.JumpIf(ir.Eq, tab, b.Int(0), other)
		return []*ir.Value{tab, room}
	})
}

// pixelAt expands the method At of an image. That puts in an interface what the named method returns.
func pixelAt(method string) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		colorAt := call.Method(call.Args[0].Type, method)
		if colorAt == nil {
			return nil, false
		}
		color := colorAt(call.Args...)[0]
		return expanded(b.Convert(color, call.Results[0]).Parts...)
	}
}

// plainError expands fmt.Errorf for a constant text with nothing to format, which makes it errors.New.
func plainError(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	text, operands := call.Args[0].Ptr(), call.Args[1]
	isConstant := text.Op == ir.OpAddr && text.Sym.Data != nil && text.Sym.Flags&ir.ReadOnly != 0
	if !isConstant || !operands.Len().IsConst(0) || bytes.ContainsRune(text.Sym.Data.Bytes, '%') {
		return nil, false
	}
	return newError(b, call)
}

// errorText expands the method Error of what errors.New has made.
func errorText(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.LoadValue(irgen.Memory(call.Results[0], call.Args[0].Ptr())).Parts...)
}
