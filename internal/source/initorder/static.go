package initorder

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// HasCode reports whether gc leaves a package any code to run at its initialisation.
//
// It knows the common forms that gc's package staticinit turns into data, and
// takes the rest for code. That gives the spec's order, which is never wrong.
func HasCode(files []*ast.File, info *types.Info) bool {
	for _, file := range files {
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if ok && fn.Recv == nil && fn.Name.Name == "init" && fn.Body != nil && len(fn.Body.List) > 0 {
				return true
			}
		}
	}
	return slices.ContainsFunc(info.InitOrder, func(init *types.Initializer) bool {
		return !isStatic(info, init.Rhs)
	})
}

// isStatic reports whether gc can write the value of e down as data.
func isStatic(info *types.Info, e ast.Expr) bool {
	e = ast.Unparen(e)
	if tv := info.Types[e]; tv.Value != nil || tv.IsNil() {
		return true
	}
	switch e := e.(type) {
	case *ast.FuncLit:
		return true
	case *ast.Ident, *ast.SelectorExpr:
		fn, ok := named(info, e).(*types.Func)
		return ok && fn.Signature().Recv() == nil
	case *ast.UnaryExpr:
		if e.Op != token.AND {
			return false
		}
		v, ok := named(info, e.X).(*types.Var)
		isVariable := ok && !v.IsField() // the linker knows its address
		return isVariable || isStatic(info, e.X)
	case *ast.CallExpr:
		// A conversion, as in []byte("text") or (*T)(nil).
		return info.Types[e.Fun].IsType() && isStatic(info, e.Args[0])
	case *ast.CompositeLit:
		return isStaticLiteral(info, e)
	}
	return false
}

// isStaticLiteral is isStatic for a composite literal. A map is always built at run time.
func isStaticLiteral(info *types.Info, lit *ast.CompositeLit) bool {
	t := info.TypeOf(lit).Underlying()
	if pointer, ok := t.(*types.Pointer); ok { // the & of an element may be left out
		t = pointer.Elem().Underlying()
	}
	if _, isMap := t.(*types.Map); isMap {
		return false
	}
	for _, element := range lit.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		if !isStatic(info, element) {
			return false
		}
	}
	return true
}

// named returns the object that e names, or nil.
func named(info *types.Info, e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return info.Uses[e]
	case *ast.SelectorExpr:
		return info.Uses[e.Sel]
	}
	return nil
}
