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
		walkList(a, clause.(*ast.CaseClause).List)
	}
	for _, clause := range n.Body.List {
		walkList(a, clause.(*ast.CaseClause).Body)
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
		walkList(a, clause.Body)
	}
}

// forStmt takes the parts in the order of gc's rewrite, in which each iteration
// copies the variables and then runs the post statement on the copies. So this
// closure holds a copy of i, which has been incremented before it is captured:
//
//	for i := 0; i < n; i++ {
//		fs = append(fs, func() int { return i })
//	}
func (a *Analysis) forStmt(n *ast.ForStmt) {
	a.walk(n.Init)
	a.loopDepth++
	if init, ok := n.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE && a.PerIteration {
		// The variables count as declared inside the loop.
		for _, e := range init.Lhs {
			if obj, ok := a.Info.Defs[e.(*ast.Ident)].(*types.Var); ok {
				a.Vars[obj].loopDepth = a.loopDepth
			}
		}
	}
	a.walk(n.Post, n.Cond, n.Body)
	a.loopDepth--
}

// rangeStmt takes the operand, which is evaluated once, and then an iteration.
func (a *Analysis) rangeStmt(n *ast.RangeStmt) {
	a.walkNoAlias(n.X)
	targets := slices.DeleteFunc([]ast.Expr{n.Key, n.Value}, func(e ast.Expr) bool { return e == nil })
	switch {
	case a.Kind(n.X) == reflect.Func:
		a.enterFunc(n, &Func{isLoopBody: true})
		a.rangeIteration(n, targets)
		a.leaveFunc()
	case n.Tok == token.DEFINE && !a.PerIteration:
		// The variables are declared once, outside the loop, and each iteration assigns them.
		for _, e := range targets {
			v := a.declare(a.Info.Defs[e.(*ast.Ident)])
			v.markAssigned()
			v.HasOtherValues = true
		}
		a.rangeIteration(n, nil)
	default:
		a.rangeIteration(n, targets)
	}
}

// rangeIteration walks one iteration of n, which starts by assigning or declaring targets.
func (a *Analysis) rangeIteration(n *ast.RangeStmt, targets []ast.Expr) {
	a.loopDepth++
	a.assignment(n.Tok == token.DEFINE, targets, nil)
	a.walk(n.Body)
	a.loopDepth--
}
