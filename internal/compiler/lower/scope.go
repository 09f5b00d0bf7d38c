package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/capture"
	"github.com/graftgo/graft/internal/compiler/concrete"
)

// A scope is what a declared function shares with the closures in it. Its methods, in this
// file and beside the features that need them, answer questions about syntax and emit nothing.
type scope struct {
	p     *Program
	info  *types.Info
	env   *concrete.Env // the type arguments; nil outside generic code
	usage capture.Analysis
	vars  map[*types.Var]*variable

	// outlivesInstance says that the code serves every instance of the program, and so
	// must go on working when one is closed. See ir.Func.Shared.
	outlivesInstance bool
	debugged         bool // see debug.go

	// These are for a function that can be patched; see patch.go.
	patchable bool
	typeArgs  []*concrete.Type
	moved     int // as in load.Func

	file     *token.File            // of the last position, which spares most searches for the next
	holdings map[*types.Var]holding // see callee.go
}

// newScope returns a scope. Code that the compiler writes has no info.
func (p *Program) newScope(info *types.Info, env *concrete.Env) *scope {
	s := &scope{p: p, info: info, env: env, vars: make(map[*types.Var]*variable)}
	s.usage = capture.Analysis{
		Info: info,
		Kind: func(e ast.Expr) reflect.Kind { return s.typeOf(e).Kind },
	}
	return s
}

// typeFor returns t with its type parameters replaced.
func (s *scope) typeFor(t types.Type) *concrete.Type { return s.p.Types.Of(t, s.env) }

// typeOf returns the type of e.
func (s *scope) typeOf(e ast.Expr) *concrete.Type {
	t := s.info.TypeOf(e)
	// For a generic function, go/types may have recorded the instance's type only in Instances.
	if sig, ok := t.(*types.Signature); ok && sig.TypeParams().Len() > 0 {
		name, _ := s.funcName(e)
		t = s.info.Instances[name].Type
	}
	return s.typeFor(t)
}

// isDerived reports whether t depends on the type parameters of the function.
func (s *scope) isDerived(t types.Type) bool { return s.env != nil && concrete.IsDerived(t) }

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

func (s *scope) isConstant(e ast.Expr) bool { return s.info.Types[e].Value != nil }

func (s *scope) isConversion(e *ast.CallExpr) bool { return s.info.Types[e.Fun].IsType() }

// isInstantiation reports whether e gives a generic function a type argument.
func (s *scope) isInstantiation(e *ast.IndexExpr) bool { return s.info.Types[e.Index].IsType() }

// isNil reports whether e is the predeclared nil.
func (s *scope) isNil(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok || id.Name != "nil" {
		return false
	}
	_, ok = s.info.Uses[id].(*types.Nil)
	return ok
}

// isBlank reports whether e is the blank identifier, or is left out.
func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

func isLogical(e *ast.BinaryExpr) bool    { return e.Op == token.LAND || e.Op == token.LOR }
func isComparison(e *ast.BinaryExpr) bool { return e.Op.Precedence() == token.EQL.Precedence() }

// isTuple reports whether the list is one expression with several values.
func (s *scope) isTuple(list []ast.Expr) bool {
	if len(list) != 1 {
		return false
	}
	_, ok := s.info.Types[list[0]].Type.(*types.Tuple)
	return ok
}

// mapElement returns e if it is an element of a map, and otherwise nil.
func (s *scope) mapElement(e ast.Expr) *ast.IndexExpr {
	index, ok := ast.Unparen(e).(*ast.IndexExpr)
	if ok && !s.isInstantiation(index) && s.typeOf(index.X).Kind == reflect.Map {
		return index
	}
	return nil
}

// builtinName returns the name of the built-in function that e calls, or "". Those of
// package unsafe go without the package's name.
func (s *scope) builtinName(e ast.Expr) string {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return ""
	}
	fun := ast.Unparen(call.Fun)
	if sel, ok := fun.(*ast.SelectorExpr); ok {
		fun = sel.Sel
	}
	if id, ok := fun.(*ast.Ident); ok {
		if builtin, ok := s.info.Uses[id].(*types.Builtin); ok {
			return builtin.Name()
		}
	}
	return ""
}

// funcName returns the identifier in e, if e names a function or a method, with or without
// type arguments. For a method it also returns the selector.
func (s *scope) funcName(e ast.Expr) (name *ast.Ident, method *ast.SelectorExpr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		if s.isInstantiation(e) {
			return s.funcName(e.X)
		}
	case *ast.IndexListExpr:
		return s.funcName(e.X)
	case *ast.SelectorExpr:
		name, _ = s.funcName(e.Sel)
		if name != nil && s.info.Selections[e] != nil { // or else e.X is a package
			method = e
		}
	case *ast.Ident:
		if _, ok := s.info.Uses[e].(*types.Func); ok {
			name = e
		}
	}
	return name, method
}

// resolveFunc returns the function that name stands for, its type without the
// receiver, and its own type arguments.
func (s *scope) resolveFunc(name *ast.Ident) (obj *types.Func, typ *concrete.Type, typeArgs []*concrete.Type) {
	obj = s.info.Uses[name].(*types.Func)
	if inst, ok := s.info.Instances[name]; ok {
		return obj.Origin(), s.typeFor(inst.Type), s.p.Types.OfList(inst.TypeArgs, s.env)
	}
	return obj.Origin(), s.typeFor(obj.Type()), nil
}

// contains reports whether matches holds for root or for any node within it.
func contains(root ast.Node, matches func(ast.Node) bool) bool {
	for n := range ast.Preorder(root) {
		if matches(n) {
			return true
		}
	}
	return false
}
