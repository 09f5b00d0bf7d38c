package lower

import (
	"go/ast"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/intrinsic"
)

// hostCodeName returns the linker's name for a function that the host has compiled, or "" for any other.
func (p *Program) hostCodeName(obj *types.Func) string {
	fn, ok := p.host.Func(obj)
	if !ok {
		return ""
	}
	name, _ := p.process.CodeName(fn)
	return name
}

// methodIntrinsic returns the expander for fun if that is x.M, and the variable x is only ever
// given the result of an intrinsic that has one for M. Otherwise it returns nil.
func (f *function) methodIntrinsic(fun ast.Expr) intrinsic.Expander {
	sel, ok := ast.Unparen(fun).(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	id, _ := ast.Unparen(sel.X).(*ast.Ident)
	variable, _ := f.info.Uses[id].(*types.Var)
	use := f.usage.Vars[variable]
	if use == nil || len(use.Values) != 1 || use.HasOtherValues || use.Addressed || variable.Kind() != types.LocalVar {
		return nil
	}
	call, ok := ast.Unparen(use.Values[0]).(*ast.CallExpr)
	if !ok {
		return nil
	}
	maker, _ := f.funcName(call.Fun)
	if maker == nil {
		return nil
	}
	name := f.p.hostCodeName(f.info.Uses[maker].(*types.Func))
	return f.p.lookUpIntrinsic(name).Methods[sel.Sel.Name]
}
