package lower

import (
	"go/ast"
	"reflect"

	"github.com/graftgo/graft/internal/ir"
)

// While a pointer is an integer, the collector does not keep its object, and a stack that moves
// does not adjust it. Package unsafe lists the patterns in which that is allowed. In each of
// them there must be no call between the two conversions, even of a helper such as mapaccess,
// or else the object must be on the heap and be kept by other means.

// makesPointer reports whether the conversion e is from a uintptr to an unsafe.Pointer.
func (f *function) makesPointer(e *ast.CallExpr) bool {
	return f.typeOf(e).Kind == reflect.UnsafePointer && f.typeOf(e.Args[0]).Kind == reflect.Uintptr
}

// convertsResultToPointer reports whether the conversion e has the form unsafe.Pointer(f()), as
// in pattern 5. The two must go first together, before any other call of the statement.
func (f *function) convertsResultToPointer(e *ast.CallExpr) bool {
	call, ok := ast.Unparen(e.Args[0]).(*ast.CallExpr)
	return ok && f.makesPointer(e) && !f.info.Types[call.Fun].IsType() && !f.info.Types[call.Fun].IsBuiltin()
}

// evaluateTerms evaluates all that may take a call in the arithmetic of pattern 3:
//
//	unsafe.Pointer(uintptr(p) + offsets[name])
//
// What remains for expr is the conversions of pointers, and the arithmetic itself.
func (f *function) evaluateTerms(e ast.Expr) {
	e = ast.Unparen(e)
	if f.info.Types[e].Value != nil || f.isRemembered(e) {
		return
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		f.evaluateTerms(e.X)
		f.evaluateTerms(e.Y)
		return
	case *ast.UnaryExpr:
		f.evaluateTerms(e.X)
		return
	case *ast.CallExpr: // the first pass has left only conversions
		if f.typeOf(e.Args[0]).IsInteger() {
			f.evaluateTerms(e.Args[0])
		} else {
			f.evaluateNow(e.Args[0])
		}
		return
	case *ast.SelectorExpr:
		if f.info.Selections[e] != nil && f.typeOf(e.X).Kind == reflect.Pointer && isHeader(f.typeOf(e.X).Elem()) {
			f.evaluateNow(e.X) // reading the field Data is a conversion too
			return
		}
	}
	f.evaluateNow(e)
}

// castPointers returns the pointers from which the integer x is computed.
func castPointers(x *ir.Value) (pointers []*ir.Value) {
	seen := make(map[*ir.Value]bool)
	var visit func(*ir.Value)
	visit = func(v *ir.Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		if v.Op == ir.OpCast && v.Type != ir.Ptr {
			pointers = append(pointers, v.Args[0])
		} else if v.Op.IsPure() {
			for _, arg := range v.Args {
				visit(arg)
			}
		}
	}
	visit(x)
	return pointers
}
