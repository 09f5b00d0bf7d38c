package lower

import (
	"go/ast"
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/irgen"
)

// The spec orders calls, receives and logical operators from left to right, but
// not the reading of variables. gc runs those operations first, along with a few
// others, and reads variables afterwards (see walk/order.go):
//
//	return c, c.bump()    // the c that is returned has been bumped
//
// Programs rely on it, so an expression is lowered in two passes. The first,
// hoist, evaluates whatever gc copies to a temporary, and keeps the results in
// function.memo. The second, expr, finds them there and evaluates the rest.
//
// The second pass runs none of the program's code and changes none of its
// variables. That is why a large value can stand for itself by its address, from
// where it is evaluated to where it is used. Making the first pass again over
// the same expression does nothing.
//
// For x + g(y)*a[i], the first pass leaves
//
//	t = g(y)
//
// and the second
//
//	x + t*a[i]
//
// This file has the passes, and temporary.go the operands that gc copies although
// the spec does not order them.

// hoist makes the first pass over a list of expressions, any of which may be nil.
func (f *function) hoist(list ...ast.Expr) {
	for _, e := range list {
		e = ast.Unparen(e)
		if lit, ok := e.(*ast.FuncLit); ok {
			f.literalName(lit)
		}
		if !f.needsFirstPass(e) {
			continue
		}
		f.hoistOperands(e)
		if f.goesFirst(e) {
			f.evaluateNow(e)
		}
	}
}

// hoistLast makes the first pass over an expression after which nothing else is evaluated.
// It spares the temporary that hoist might make for the expression itself.
func (f *function) hoistLast(e ast.Expr) {
	e = ast.Unparen(e)
	if f.needsFirstPass(e) {
		f.hoistOperands(e)
	}
}

// evaluate makes both passes over an expression that stands alone.
func (f *function) evaluate(e ast.Expr) value {
	f.hoistLast(e)
	return f.expr(e)
}

// needsFirstPass reports whether e has operands that are yet to be evaluated.
func (f *function) needsFirstPass(e ast.Expr) bool {
	switch e.(type) {
	case nil, *ast.Ident, *ast.BasicLit, *ast.FuncLit:
		return false
	}
	tv := f.info.Types[e]
	return tv.Value == nil && !tv.IsType() && !f.isRemembered(e)
}

// goesFirst reports whether e is an operation that the first pass evaluates.
func (f *function) goesFirst(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.CallExpr:
		return !f.isOperator(e)
	case *ast.IndexExpr: // before a later call can change the bytes that the key borrows
		return f.mapElement(e) != nil && f.borrowsBytes(e.Index, f.typeOf(e.X).Key())
	case *ast.SliceExpr:
		return true
	case *ast.UnaryExpr:
		return e.Op == token.ARROW
	case *ast.BinaryExpr:
		return isLogical(e)
	case *ast.TypeAssertExpr:
		// An assertion to a type from a dictionary is another operation in gc, which stays in place.
		return !f.typeOf(e).IsDirect() && !f.isDerived(f.info.TypeOf(e.Type))
	case *ast.CompositeLit:
		return f.literalType(e).Kind == reflect.Map
	}
	return false
}

// isOperator reports whether e looks like a call, but is ordered like x + y. That
// holds for most conversions, and for the functions of package unsafe.
func (s *scope) isOperator(e *ast.CallExpr) bool {
	fun := s.info.Types[e.Fun]
	if fun.IsType() {
		copiesString := s.typeFor(fun.Type).Kind == reflect.Slice && s.typeOf(e.Args[0]).Kind == reflect.String
		return !copiesString && !s.convertsResultToPointer(e)
	}
	if !fun.IsBuiltin() {
		return false
	}
	switch s.builtinName(e) {
	case "Add", "Slice", "SliceData", "String", "StringData":
		return !s.isTuple(e.Args)
	}
	return false
}

// hoistOperands makes the first pass over the operands of e. It leaves alone the operations
// that order their own: calls, slicing, receives, logical operators and map literals.
func (f *function) hoistOperands(e ast.Expr) {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		f.hoist(e.X)
	case *ast.StarExpr:
		f.hoist(e.X)
	case *ast.TypeAssertExpr:
		f.hoist(e.X)
	case *ast.IndexListExpr:
		f.hoist(e.X)
	case *ast.UnaryExpr:
		if e.Op != token.ARROW {
			f.hoist(e.X)
		}
	case *ast.IndexExpr:
		if f.goesFirst(e) {
			f.hoist(e.X, e.Index) // a copy of the key would defeat borrowing
		} else {
			f.hoistIndex(e)
		}
	case *ast.BinaryExpr:
		if isComparison(e) {
			f.hoistComparands(e)
		} else if !isLogical(e) {
			f.hoist(e.X, e.Y)
		}
	case *ast.CompositeLit:
		f.hoistElements(e)
	case *ast.CallExpr:
		if f.isConversion(e) {
			f.hoistAs(e.Args[0], f.typeOf(e))
		} else if f.isOperator(e) {
			f.hoist(e.Args...)
		}
	}
}

// hoistTargets is hoist for expressions that are assigned to.
func (f *function) hoistTargets(list ...ast.Expr) {
	for _, e := range list {
		if index, ok := ast.Unparen(e).(*ast.IndexExpr); ok {
			f.hoistIndex(index)
		} else {
			f.hoist(e)
		}
	}
}

// hoistIndex makes the first pass over the operands of x[i].
func (f *function) hoistIndex(e *ast.IndexExpr) {
	f.hoist(e.X)
	if f.mapElement(e) != nil {
		f.hoistKey(e.Index, f.typeOf(e.X))
	} else {
		f.hoist(e.Index)
	}
}

// hoistElements makes the first pass over a struct, array or slice literal.
func (f *function) hoistElements(e *ast.CompositeLit) {
	t := f.literalType(e)
	if t.Kind == reflect.Map || f.inTurn[e] {
		return
	}
	if f.overflow == nil {
		f.overflow = new(overflow)
		defer func() {
			f.overflow.close(&f.Builder)
			f.overflow = nil
		}()
	}
	list, _ := f.elements(e, t)
	for _, el := range list {
		f.hoistAs(el.expr, el.typeIn(t))
	}
}

// evaluateNow finishes e, whose first pass is over, and keeps its value for the second.
func (f *function) evaluateNow(e ast.Expr) {
	e = ast.Unparen(e)
	if f.isRemembered(e) || f.isConstant(e) || f.isNil(e) {
		return
	}
	// What e hoists for itself is used up at once, and does not count towards the literal around it.
	around := f.overflow
	f.overflow = nil
	v := f.expr(e)
	f.overflow = around

	if f.overflow.mustSpill(v) {
		f.memo[e] = hoisted{place: f.overflow.spill(&f.Builder, v)}
	} else {
		f.remember(e, f.Snapshot(v))
	}
}

// A hoisted is a value that waits for the second pass.
type hoisted struct {
	place   place
	private bool // see irgen.Value
}

// remember keeps v as the value of e, for the second pass.
func (f *function) remember(e ast.Expr, v value) {
	if f.memo == nil {
		f.memo = make(map[ast.Expr]hoisted)
	}
	f.memo[ast.Unparen(e)] = hoisted{place: irgen.PlaceOf(v), private: v.Private}
}

// recall returns the value that was remembered for e, and forgets it.
func (f *function) recall(e ast.Expr) value {
	r := f.memo[e]
	delete(f.memo, e)
	v := f.LoadValue(r.place)
	v.Private = r.private
	return v
}

// isRemembered reports whether the value of e is waiting for the second pass.
func (f *function) isRemembered(e ast.Expr) bool {
	if len(f.memo) == 0 { // the common case, which is spared the cost of hashing
		return false
	}
	_, ok := f.memo[e]
	return ok
}
