package capture

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
)

// An assignment does not count if it is visited before the first capture. So the parts of
// these statements are visited in the order in which they run, and not in that of the source.

// switchStmt takes all the cases before any body, as a default may stand above them,
// and so may a body that is reached only by a fallthrough from the default.
func (a *Analysis) switchStmt(n *ast.SwitchStmt) {
	a.walk(n.Init, n.Tag)
	for _, clause := range n.Body.List {
		for _, e := range clause.(*ast.CaseClause).List {
			a.walk(e)
		}
	}
	for _, clause := range n.Body.List {
		a.walkAll(clause.(*ast.CaseClause).Body)
	}
}

// selectStmt takes the operands of all the cases before any assignment or body.
func (a *Analysis) selectStmt(n *ast.SelectStmt) {
	for _, clause := range n.Body.List {
		comm := clause.(*ast.CommClause).Comm
		if assign, ok := comm.(*ast.AssignStmt); ok {
			a.walk(assign.Rhs[0])
		} else {
			a.walk(comm)
		}
	}
	for _, clause := range n.Body.List {
		clause := clause.(*ast.CommClause)
		if assign, ok := clause.Comm.(*ast.AssignStmt); ok {
			a.assignment(assign.Tok == token.DEFINE, assign.Lhs, nil)
		}
		a.walkAll(clause.Body)
	}
}

func (a *Analysis) walkAll(list []ast.Stmt) {
	for _, s := range list {
		a.walk(s)
	}
}

// forStmt takes the parts in the order of gc's rewrite, in which each iteration
// copies the variables and then runs the post statement on the copies.
func (a *Analysis) forStmt(n *ast.ForStmt) {
	a.walk(n.Init)
	a.depth++
	if init, ok := n.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE && a.PerIteration {
		for _, e := range init.Lhs {
			if obj, ok := a.Info.Defs[e.(*ast.Ident)].(*types.Var); ok {
				a.Vars[obj].depth = a.depth
			}
		}
	}
	a.walk(n.Post, n.Cond, n.Body)
	a.depth--
}

func (a *Analysis) rangeStmt(n *ast.RangeStmt) {
	a.operand(n.X)
	vars := slices.DeleteFunc([]ast.Expr{n.Key, n.Value}, func(e ast.Expr) bool { return e == nil })
	define := n.Tok == token.DEFINE
	if define && !a.PerIteration && a.Kind(n.X) != reflect.Func {
		for _, e := range vars {
			v := a.declare(a.Info.Defs[e.(*ast.Ident)])
			v.Assigned, v.Changes, v.HasOtherValues = true, true, true
		}
		vars = nil
	}
	body := func() {
		a.depth++
		a.assignment(define, vars, nil)
		a.walk(n.Body)
		a.depth--
	}
	if a.Kind(n.X) == reflect.Func {
		a.within(n, &Func{isLoop: true}, body)
	} else {
		body()
	}
}
