package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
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

// prepare makes the first pass over an expression after which nothing else is evaluated.
// It spares the temporary that hoist might make for the expression itself.
func (f *function) prepare(e ast.Expr) {
	e = ast.Unparen(e)
	if f.needsFirstPass(e) {
		f.hoistOperands(e)
	}
}

// evaluate makes both passes over an expression that stands alone.
func (f *function) evaluate(e ast.Expr) value {
	f.prepare(e)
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

func isLogical(e *ast.BinaryExpr) bool    { return e.Op == token.LAND || e.Op == token.LOR }
func isComparison(e *ast.BinaryExpr) bool { return e.Op.Precedence() == token.EQL.Precedence() }

// isOperator reports whether e looks like a call, but is ordered like x + y.
func (f *function) isOperator(e *ast.CallExpr) bool {
	fun := f.info.Types[e.Fun]
	if fun.IsType() && f.convertsResultToPointer(e) {
		return false
	}
	if fun.IsType() {
		return f.typeFor(fun.Type).Kind != reflect.Slice || f.typeOf(e.Args[0]).Kind != reflect.String
	}
	if !fun.IsBuiltin() {
		return false
	}
	switch f.builtinName(e) {
	case "Add", "Slice", "SliceData", "String", "StringData":
		return !f.isTuple(e.Args)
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
		if f.info.Types[e.Fun].IsType() {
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
		defer f.closeOverflow()
	}
	list, _ := f.elements(e, t)
	for _, el := range list {
		f.hoistAs(el.expr, el.typeIn(t))
	}
}

// evaluateNow finishes e, whose first pass is over, and keeps its value for the second.
func (f *function) evaluateNow(e ast.Expr) {
	e = ast.Unparen(e)
	if f.isRemembered(e) || f.info.Types[e].Value != nil || f.isNil(e) {
		return
	}
	// What e hoists for itself is used up at once, and does not count towards the literal around it.
	around := f.overflow
	f.overflow = nil
	v := f.expr(e)
	f.overflow = around

	if f.overflows(v) {
		f.memo[e] = result{place: f.spill(v)}
	} else {
		f.remember(e, f.snapshot(v))
	}
}

// A result is a value that waits for the second pass.
type result struct {
	place   place
	private bool // see value
}

func (f *function) remember(e ast.Expr, v value) {
	if f.memo == nil {
		f.memo = make(map[ast.Expr]result)
	}
	f.memo[ast.Unparen(e)] = result{placeOfValue(v), v.private}
}

// recall returns the value that was remembered for e, and forgets it.
func (f *function) recall(e ast.Expr) value {
	r := f.memo[e]
	delete(f.memo, e)
	v := f.load(r.place)
	v.private = r.private
	return v
}

// isRemembered spares the common case, an empty memo, the cost of hashing.
func (f *function) isRemembered(e ast.Expr) bool { return len(f.memo) > 0 && f.memo[e].place.t != nil }

// isDerived reports whether t depends on the type parameters of the function.
func (s *scope) isDerived(t types.Type) bool { return s.env != nil && concrete.IsDerived(t) }
