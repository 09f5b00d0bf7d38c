package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// A function value, or the interface whose method is called, is as a rule read after the calls
// in the arguments. This file has the two exceptions that gc makes.

// calleeGoesFirst reports whether fun is a function value or a method of an interface, and has a
// call or a receive in it. gc evaluates all of that before the arguments (RewriteNonNameCall).
func (s *scope) calleeGoesFirst(fun ast.Expr) bool {
	name, sel := s.funcName(fun)
	if name == nil { // a function value
		return s.hasCall(fun)
	}
	if sel == nil {
		return false
	}
	recv := s.info.Uses[name].(*types.Func).Signature().Recv()
	throughItab := recv != nil && types.IsInterface(recv.Type()) && !isTypeParam(s.info.TypeOf(sel.X))
	return throughItab && s.hasCall(sel.X)
}

// hasCall reports whether evaluating e takes a receive, or a call of anything but make and new.
func (s *scope) hasCall(e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		case *ast.CallExpr:
			if s.isConstant(n) {
				return false
			}
			name := s.builtinName(n)
			found = found || !s.isConversion(n) && name != "make" && name != "new"
		}
		return !found
	})
	return found
}

// hoistDevirtualised evaluates the receiver of a call of fun, if gc can tell what that interface
// holds. gc then rewrites x.M(args) as x.(T).M(args), and the assertion goes first unless T is a
// pointer; see its package devirtualize.
//
// Only that order is decided here. The optimiser makes calls direct by its own means.
func (f *function) hoistDevirtualised(fun ast.Expr) {
	_, sel := f.funcName(fun)
	if sel == nil || f.info.Selections[sel].Kind() != types.MethodVal {
		return
	}
	iface := f.info.TypeOf(sel.X)
	if !types.IsInterface(iface) || f.isDerived(iface) {
		return
	}
	held, ok := f.concreteType(sel.X)
	if !ok || held == nil || held.IsDirect() {
		return
	}
	x := f.evaluate(sel.X)
	f.at(sel.Sel.Pos())
	f.Emit(ir.OpNilCheck, ir.Void, x.Tab())
	f.remember(sel.X, x)
}

// A holding is what concreteType has found for a variable.
type holding struct {
	typ *concrete.Type
	ok  bool
}

// concreteType returns the one type that e can hold, or nil if it is always nil.
// It reports false if that cannot be told from conversions and assignments.
func (s *scope) concreteType(e ast.Expr) (held *concrete.Type, ok bool) {
	if s.isNil(e) {
		return nil, true
	}
	if t := s.typeOf(e); !t.IsInterface() {
		return t, !s.isDerived(s.info.TypeOf(e))
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if s.isConversion(e) {
			return s.concreteType(e.Args[0])
		}
	case *ast.TypeAssertExpr:
		return s.concreteType(e.X)
	case *ast.Ident:
		if obj, isVar := s.info.Uses[e].(*types.Var); isVar {
			return s.concreteTypeOfVar(obj)
		}
	}
	return nil, false
}

// concreteTypeOfVar is concreteType for a variable. All that is ever assigned to it must agree.
func (s *scope) concreteTypeOfVar(obj *types.Var) (held *concrete.Type, ok bool) {
	use := s.usage.Vars[obj]
	if use == nil || use.Addressed || use.HasOtherValues || obj.Kind() != types.LocalVar {
		return nil, false
	}
	if known, seen := s.holdings[obj]; seen {
		return known.typ, known.ok
	}
	if s.holdings == nil {
		s.holdings = make(map[*types.Var]holding)
	}
	s.holdings[obj] = holding{ok: true} // a cycle of assignments brings in no type of its own
	for _, e := range use.Values {
		t, ok := s.concreteType(e)
		disagrees := t != nil && held != nil && t != held
		if !ok || disagrees {
			s.holdings[obj] = holding{}
			return nil, false
		}
		if t != nil {
			held = t
		}
	}
	s.holdings[obj] = holding{typ: held, ok: true}
	return held, true
}
