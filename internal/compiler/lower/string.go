package lower

import (
	"go/ast"
	"go/token"
	"reflect"
	"unicode/utf8"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// buffer returns room for a short result of the runtime's, if that does not escape.
func (f *function) buffer(elem reflect.Kind, name string) *ir.Value {
	layout := f.basic(elem).Array(abi.TmpStringBuf).Layout()
	return f.Alloc(ir.Object{Type: layout, Name: name, Source: f.source, Placement: ir.Optional, Scratch: true})
}

// convertedFrom returns x if e is a conversion T(x) from the given kind of type
// to another, and has yet to be evaluated.
func (f *function) convertedFrom(e ast.Expr, kind reflect.Kind) ast.Expr {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !f.info.Types[call.Fun].IsType() || f.typeOf(call.Args[0]).Kind != kind {
		return nil
	}
	if f.isRemembered(call) || f.typeOf(call).Kind == kind || f.typeOf(call).IsInterface() {
		return nil
	}
	return call.Args[0]
}

// borrow is expr for a value that is used at once and not kept, so that
// string(bytes) need not copy them.
func (f *function) borrow(e ast.Expr) value {
	if x := f.borrowed(e); x != nil {
		return f.of(f.typeOf(e), f.expr(x).parts[:2]...)
	}
	return f.expr(e)
}

// borrowed returns b if e is string(b) for a slice of bytes, and otherwise nil.
func (f *function) borrowed(e ast.Expr) ast.Expr {
	if x := f.convertedFrom(e, reflect.Slice); x != nil && f.typeOf(e).Kind == reflect.String && f.typeOf(x).Elem().Size() == 1 {
		return x
	}
	return nil
}

// summands evaluates the operands of a chain of string additions.
func (f *function) summands(e ast.Expr) (list []value) {
	// With one operand that is not empty, the result is a copy of the others, which can be borrowed.
	isCopy := false
	var visit func(ast.Expr)
	visit = func(e ast.Expr) {
		if sum, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && sum.Op == token.ADD && f.info.Types[sum].Value == nil {
			visit(sum.X)
			visit(sum.Y)
			f.at(sum.OpPos)
			return
		}
		var x value
		if isCopy {
			x = f.borrow(e)
		} else {
			x = f.expr(e)
		}
		isCopy = isCopy || x.len().Op == ir.OpConst && x.len().Aux > 0
		list = append(list, x)
	}
	visit(e)
	return list
}

func (f *function) concat(t *concrete.Type, list []value) value {
	args := []*ir.Value{f.buffer(reflect.Uint8, "the concatenation")}
	if len(list) <= 3 {
		return f.of(t, f.callHelper(abi.ConcatString2+abi.Helper(len(list)-2), aString, flatten(args, list)...)...)
	}
	all := f.sliceOf(f.basic(reflect.String).Slice(), list, "")
	return f.of(t, f.callHelper(abi.ConcatStrings, aString, append(args, all.parts...)...)...)
}

// convertString converts to or from a string type.
func (f *function) convertString(x value, t *concrete.Type) value {
	name := "the conversion to " + t.String()
	call := func(h abi.Helper, out []ir.Type, elem reflect.Kind, args ...*ir.Value) value {
		return f.of(t, f.callHelper(h, out, append([]*ir.Value{f.buffer(elem, name)}, args...)...)...)
	}
	switch {
	case x.t.IsInteger():
		return call(abi.IntString, aString, reflect.Uint8, f.widen(x))
	case x.t.Kind == reflect.Slice && x.t.Elem().Size() == 1:
		return call(abi.BytesToString, aString, reflect.Uint8, x.ptr(), x.len())
	case x.t.Kind == reflect.Slice:
		return call(abi.RunesToString, aString, reflect.Uint8, x.parts...)
	case t.Elem().Size() != 1:
		return call(abi.StringToRunes, aSlice, reflect.Int32, x.parts...)
	case x.len().Op == ir.OpConst:
		array := t.Elem().Array(x.len().Aux)
		bytes := f.object(array, name, ir.Implicit)
		if array.Size() > 0 {
			f.Move(array.Layout(), bytes, x.ptr())
		}
		return f.of(t, bytes, x.len(), x.len())
	}
	return call(abi.StringToBytes, aSlice, reflect.Uint8, x.parts...)
}

// countRunes returns len([]rune(s)).
func (f *function) countRunes(s value) value {
	return f.integer(f.CallScalars(f.p.Support(object.CountRunes), oneInt, s.parts...)[0])
}

// decodeRune returns the rune at offset i of s, which is in range, and the offset after it.
func (f *function) decodeRune(s value, i *ir.Value) (r, next *ir.Value) {
	runeVar, nextVar := f.F.NewVar(ir.I32), f.F.NewVar(ir.I64)
	first := f.load(f.elementAt(f.basic(reflect.Uint8), s.ptr(), i)).scalar()
	f.Set(runeVar, first)
	f.Set(nextVar, f.OpConst(ir.OpAdd, i, 1))
	f.when(ir.GeU, first, f.F.Const(ir.I32, utf8.RuneSelf), f.coldBlock(), func() {
		decoded := f.callHelper(abi.DecodeRune, []ir.Type{ir.I32, ir.I64}, s.ptr(), s.len(), i)
		f.Set(runeVar, decoded[0])
		f.Set(nextVar, decoded[1])
	})
	return f.Get(runeVar), f.Get(nextVar)
}
