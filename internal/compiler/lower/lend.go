package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/intrinsic"
)

// A conversion []byte(s) copies the string. This file has two cases in which gc spares the copy.
// The pass "lend" finds the others, where loaded code only reads the slice.

// byteSlicePieces returns the pieces of a function's parameters that are the pointers of slices of bytes.
func byteSlicePieces(fn *concrete.Type) (pieces []int) {
	next := 0
	for _, t := range fn.Params() {
		if t.Kind == reflect.Slice && t.Elem().Kind == reflect.Uint8 {
			pieces = append(pieces, next)
		}
		next += t.NumPieces()
	}
	return pieces
}

// lendBytes evaluates arg if it is []byte(s), and is given to a function fun that only
// reads it. The slice is then the string's own bytes. It reports whether it did.
func (f *function) lendBytes(fun, arg ast.Expr) bool {
	text := f.convertedFrom(arg, reflect.String)
	if text == nil || f.typeOf(arg).Elem().Size() != 1 || !f.onlyReadsBytes(fun) {
		return false
	}
	s := f.evaluate(text)
	f.remember(arg, f.ValueOf(f.typeOf(arg), s.Ptr(), s.Len(), s.Len()))
	return true
}

// onlyReadsBytes reports whether fun names a function or a method of the standard library that does.
func (f *function) onlyReadsBytes(fun ast.Expr) bool {
	name, _ := f.funcName(fun)
	if name == nil || !f.p.Intrinsics {
		return false
	}
	obj := f.info.Uses[name].(*types.Func).Origin()
	expand, borrows := f.knownMethod(fun)
	switch {
	case expand != nil || borrows:
		return true
	case !intrinsic.OnlyReadsBytes(obj.FullName()) || f.p.packages[obj.Pkg()] != nil:
		return false
	}
	// The host may have put another function under that name.
	return obj.Signature().Recv() != nil || f.p.hostCodeName(obj) == obj.FullName()
}

// isBytesOfSum reports whether the conversion e is []byte(a + b), which joins the strings in the slice's array.
func (s *scope) isBytesOfSum(e *ast.CallExpr) bool {
	sum, ok := ast.Unparen(e.Args[0]).(*ast.BinaryExpr)
	if !ok || sum.Op != token.ADD || s.isConstant(sum) {
		return false
	}
	t := s.typeOf(e)
	return t.Kind == reflect.Slice && t.Elem().Size() == 1
}
