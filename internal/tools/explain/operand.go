package explain

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/lower"
)

// An operand is what the closure of a go or defer statement holds, in the words of the source.
type operand struct{ name, how string }

// operandsOf describes the captures of such a closure, which have no names of their own.
// They are the receiver, the arguments, and last the function if that is not known until it runs:
//
//	defer w.Write(data)     w        the receiver
//	                        data     a copy
//	                        w.Write  the method's code, from the itab
func (e *explainer) operandsOf(c lower.Closure) []operand {
	const maxLength = 30
	source := func(x ast.Expr) string { return shorten(types.ExprString(x), maxLength) }
	operands := make([]operand, len(c.Captures))
	for i := range operands {
		operands[i] = operand{fmt.Sprint("operand ", i+1), "a copy"}
	}
	call := e.delayedCall(c)
	if call == nil {
		return operands
	}

	rest := operands
	target := operand{source(call.Fun), "the func value"}
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if method := e.pkg.Info.Selections[selector]; method != nil && method.Kind() == types.MethodVal {
		rest[0] = operand{source(selector.X), "the receiver"}
		if types.IsInterface(method.Obj().(*types.Func).Signature().Recv().Type()) {
			target.how = "the method's code, from the itab"
		}
		rest = rest[1:]
	}
	sig, _ := e.pkg.Info.TypeOf(call.Fun).Underlying().(*types.Signature)
	if sig == nil {
		return operands
	}
	params := sig.Params().Len()
	for i := range min(params, len(rest)) {
		switch {
		case sig.Variadic() && i == params-1 && !call.Ellipsis.IsValid():
			rest[i].name = nameVariadicSlice
		case len(call.Args) >= params: // and not the results of one call
			rest[i].name = source(call.Args[i])
		}
	}
	if len(rest) == params+1 {
		rest[params] = target
	}
	return operands
}

// delayedCall returns the call of the go or defer statement that makes c, or nil.
func (e *explainer) delayedCall(c lower.Closure) *ast.CallExpr {
	for at := range e.enclosing(c.Pos).Enclosing() {
		switch s := at.Node().(type) {
		case *ast.DeferStmt:
			return s.Call
		case *ast.GoStmt:
			return s.Call
		}
	}
	return nil
}
