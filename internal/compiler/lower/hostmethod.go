package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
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

// isPlainHostMethod reports whether a direct call of m, a method of one of the host's types,
// runs the very code that a call through an interface does.
func (p *Program) isPlainHostMethod(m *concrete.Method) bool {
	isDeclared := m.Decl != nil && len(m.Path) == 0
	return isDeclared && m.Decl.Exported() && p.policy.standInFunc(m.Decl.FullName(), false) == nil
}

// knownMethod says what is known about fun if that is x.M, and the interface x is the
// result of an intrinsic: how to expand the call, or else whether it keeps nothing.
func (f *function) knownMethod(fun ast.Expr) (expand intrinsic.Expander, borrows bool) {
	sel, ok := ast.Unparen(fun).(*ast.SelectorExpr)
	if !ok {
		return nil, false
	}
	maker := f.onlyMaker(sel.X)
	if maker == nil {
		return nil, false
	}
	known := f.p.lookUpIntrinsic(f.p.hostCodeName(maker))
	return known.Methods[sel.Sel.Name], slices.Contains(known.Borrowers, sel.Sel.Name)
}

// onlyMaker returns the function that e calls. If e is a local variable, it returns
// the one whose results are all that it is ever assigned. It returns nil if there is none.
func (f *function) onlyMaker(e ast.Expr) *types.Func {
	id, _ := ast.Unparen(e).(*ast.Ident)
	variable, _ := f.info.Uses[id].(*types.Var)
	use := f.usage.Vars[variable]
	if use == nil || len(use.Values) == 0 || use.HasOtherValues || use.Addressed || variable.Kind() != types.LocalVar {
		return f.calledFunc(e)
	}
	maker := f.calledFunc(use.Values[0])
	if slices.ContainsFunc(use.Values, func(e ast.Expr) bool { return f.calledFunc(e) != maker }) {
		return nil
	}
	return maker
}

// calledFunc returns the function or method that e calls by name, or nil.
func (f *function) calledFunc(e ast.Expr) *types.Func {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return nil
	}
	name, _ := f.funcName(call.Fun)
	fn, _ := f.info.Uses[name].(*types.Func)
	return fn
}

// hostMethodCall is intrinsic.Call.Method.
func (f *function) hostMethodCall(recv *concrete.Type, name string) intrinsic.MethodCall {
	methods := recv.Methods()
	i := slices.IndexFunc(methods, func(m *concrete.Method) bool { return m.Name == name })
	if i < 0 || methods[i].Receiver() != recv {
		return nil
	}
	m := methods[i]
	return func(args ...value) []value {
		return f.emitCall(f.declaredCallee(m.Decl, recv, f.p.withReceiver(recv, m.Type()), nil), args)
	}
}
