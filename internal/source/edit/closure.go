package edit

import (
	"go/ast"
	"go/types"
	"slices"
)

// IsOnlyCalled reports whether the closures of a literal in d are sure to be kept by nothing but
// frames. Escape analysis cannot tell that of what is given to a function that may be patched.
func (p Program) IsOnlyCalled(d *Decl, lit ast.Node) bool {
	return p.onlyCalls(d, pathTo(d.Node, func(n ast.Node) bool { return n == lit }), nil)
}

// onlyCalls reports whether the func value at the end of a path is called, or else
// given to a local variable or a parameter that is only called. Seen has those on the way.
func (p Program) onlyCalls(d *Decl, path []ast.Node, seen []*types.Var) bool {
	if callOf(path) != nil {
		return true
	}
	value := path[len(path)-1].(ast.Expr)
	var holder types.Object
	switch user := path[len(path)-2].(type) {
	case *ast.AssignStmt:
		i := slices.Index(user.Rhs, value)
		if i < 0 {
			return true // it is a variable that is being assigned
		}
		if id, ok := user.Lhs[i].(*ast.Ident); ok {
			holder = d.Info.ObjectOf(id)
		}
	case *ast.BinaryExpr:
		return true // it is compared with nil
	case *ast.CallExpr:
		if _, starts := path[len(path)-3].(*ast.GoStmt); !starts {
			d, holder = p.parameter(d, user, slices.Index(user.Args, value))
		}
	}
	v, ok := holder.(*types.Var)
	switch {
	case !ok || v.Kind() != types.LocalVar && v.Kind() != types.ParamVar || len(seen) == maxDepth:
		return false
	case slices.Contains(seen, v):
		return true
	}
	return p.variableOnlyCalls(d, v, append(slices.Clip(seen), v))
}

// variableOnlyCalls is onlyCalls for each use of a variable of d.
func (p Program) variableOnlyCalls(d *Decl, v *types.Var, seen []*types.Var) bool {
	only := true
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); !ok || d.Info.Uses[id] != v {
			return only
		}
		only = only && p.onlyCalls(d, append(slices.Clip(stack), n), seen)
		// A closure that captures the variable keeps its value too.
		for i, outer := range stack {
			if _, ok := outer.(*ast.FuncLit); ok && outer.Pos() > v.Pos() {
				only = only && p.onlyCalls(d, stack[:i+1], seen)
			}
		}
		return only
	})
	return only
}

// parameter returns the declaration that a call in d is of, and its parameter for an argument.
// It returns nils if the function cannot be edited or is not known.
func (p Program) parameter(d *Decl, call *ast.CallExpr, arg int) (*Decl, types.Object) {
	obj := d.objectOf(call.Fun)
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && d.Info.Types[sel.X].IsType() {
		return nil, nil // a method expression, whose arguments start with the receiver
	}
	for callee := range p {
		if fn := callee.Func(); fn != nil && fn.Body != nil && callee.Objects[0] == obj {
			sig := callee.Info.Defs[fn.Name].Type().(*types.Signature)
			if arg < sig.Params().Len() && !(sig.Variadic() && arg == sig.Params().Len()-1) {
				return callee, sig.Params().At(arg)
			}
		}
	}
	return nil, nil
}
