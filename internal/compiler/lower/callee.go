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
func (f *function) calleeGoesFirst(fun ast.Expr) bool {
	name, sel := f.named(fun)
	if name == nil {
		return f.hasCall(fun)
	}
	if sel == nil {
		return false
	}
	recv := f.info.Uses[name].(*types.Func).Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type()) && !isTypeParam(f.info.TypeOf(sel.X)) && f.hasCall(sel.X)
}

// hasCall reports whether evaluating e takes a receive, or a call of anything but make and new.
func (f *function) hasCall(e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		case *ast.CallExpr:
			if f.info.Types[n].Value != nil {
				return false
			}
			name := f.builtinName(n)
			found = found || !f.info.Types[n.Fun].IsType() && name != "make" && name != "new"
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
	_, sel := f.named(fun)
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
	f.Emit(ir.OpNilCheck, ir.Void, x.tab())
	f.remember(sel.X, x)
}

// A holding is what concreteType has found for a variable.
type holding struct {
	t  *concrete.Type
	ok bool
}

// concreteType returns the one type that e can hold, or nil if it is always nil.
// It reports false if that cannot be told from conversions and assignments.
func (f *function) concreteType(e ast.Expr) (held *concrete.Type, ok bool) {
	if f.isNil(e) {
		return nil, true
	}
	if t := f.typeOf(e); !t.IsInterface() {
		return t, !f.isDerived(f.info.TypeOf(e))
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if f.info.Types[e.Fun].IsType() {
			return f.concreteType(e.Args[0])
		}
	case *ast.TypeAssertExpr:
		return f.concreteType(e.X)
	case *ast.Ident:
		if obj, isVar := f.info.Uses[e].(*types.Var); isVar {
			return f.concreteTypeOfVar(obj)
		}
	}
	return nil, false
}

func (f *function) concreteTypeOfVar(obj *types.Var) (held *concrete.Type, ok bool) {
	use := f.usage.Vars[obj]
	if use == nil || use.Addressed || use.HasOtherValues || obj.Kind() != types.LocalVar {
		return nil, false
	}
	if known, seen := f.holdings[obj]; seen {
		return known.t, known.ok
	}
	if f.holdings == nil {
		f.holdings = make(map[*types.Var]holding)
	}
	f.holdings[obj] = holding{nil, true} // a cycle of assignments brings in no type of its own
	for _, e := range use.Values {
		t, ok := f.concreteType(e)
		if !ok || t != nil && held != nil && t != held {
			f.holdings[obj] = holding{}
			return nil, false
		}
		if t != nil {
			held = t
		}
	}
	f.holdings[obj] = holding{held, true}
	return held, true
}
