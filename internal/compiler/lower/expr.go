package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// expr returns the one value of e. It is the second pass of order.go.
func (f *function) expr(e ast.Expr) value {
	if f.isRemembered(e) {
		return f.recall(e)
	}
	// A variable is the commonest case, and needs no look-up in Types.
	if id, ok := e.(*ast.Ident); ok {
		if obj, ok := f.info.Uses[id].(*types.Var); ok {
			return f.LoadValue(f.placeOfVar(obj))
		}
	}
	tv := f.info.Types[e]
	if tv.Value != nil {
		return f.Constant(f.typeFor(tv.Type), tv.Value)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.expr(e.X)
	case *ast.Ident:
		if tv.IsNil() {
			return f.ZeroValue(f.typeFor(tv.Type))
		}
		return f.funcValue(e)
	case *ast.FuncLit:
		return f.funcLit(e)
	case *ast.CompositeLit:
		return f.compositeLit(e)
	case *ast.StarExpr:
		return f.LoadValue(f.place(e))
	case *ast.SelectorExpr:
		if _, isVar := f.info.Uses[e.Sel].(*types.Var); isVar {
			return f.LoadValue(f.place(e))
		}
		return f.funcValue(e)
	case *ast.IndexExpr:
		if f.isInstantiation(e) {
			return f.funcValue(e)
		}
		return f.LoadValue(f.indexExpr(e))
	case *ast.IndexListExpr:
		return f.funcValue(e)
	case *ast.SliceExpr:
		return f.sliceExpr(e)
	case *ast.TypeAssertExpr:
		x := f.expr(e.X)
		f.at(e.Lparen)
		return f.Assert(x, f.typeOf(e.Type))
	case *ast.CallExpr:
		return f.callExpr(e)[0]
	case *ast.UnaryExpr:
		return f.unaryExpr(e, f.typeFor(tv.Type))
	case *ast.BinaryExpr:
		return f.binaryExpr(e, f.typeFor(tv.Type))
	}
	panic(fmt.Sprintf("unexpected expression %T", e))
}

// exprAs returns the value of e as it is assigned to something of type t.
func (f *function) exprAs(e ast.Expr, t *concrete.Type) value {
	if f.isNil(e) {
		return f.ZeroValue(t)
	}
	if t.IsInterface() && f.hasStaticBox(e) {
		return f.staticInterface(e, t)
	}
	x := f.expr(e)
	f.Source = e.Pos()
	return f.Convert(x, t)
}

// tuple makes both passes over a call, or over an expression of the form v, ok.
func (f *function) tuple(e ast.Expr) []value {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		return f.callExpr(e)
	case *ast.IndexExpr:
		f.hoist(e.X, e.Index)
		elem, ok := f.mapIndex(f.expr(e.X), e)
		return []value{f.LoadValue(elem), f.BoolValue(ok)}
	case *ast.TypeAssertExpr:
		x := f.evaluate(e.X)
		f.at(e.Lparen)
		v, ok := f.AssertOK(x, f.typeOf(e.Type))
		return []value{v, f.BoolValue(ok)}
	case *ast.UnaryExpr:
		ch := f.evaluate(e.X)
		f.at(e.OpPos)
		v, ok := f.receive(ch)
		return []value{v, f.BoolValue(ok)}
	}
	panic(fmt.Sprintf("unexpected tuple %T", e))
}

// valuesAs makes both passes over a list, and converts its values to the given types.
func (f *function) valuesAs(list []ast.Expr, want []*concrete.Type) []value {
	if len(list) < len(want) {
		values := f.tuple(list[0])
		for i, t := range want {
			values[i] = f.Convert(values[i], t)
		}
		return values
	}
	if len(list) == 1 {
		f.hoistLast(list[0])
	} else {
		for i, e := range list {
			f.hoistAs(e, want[i])
		}
	}
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = f.exprAs(e, want[i])
	}
	return values
}

func (f *function) unaryExpr(e *ast.UnaryExpr, t *concrete.Type) value {
	switch e.Op {
	case token.AND:
		if lit, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return f.newLiteral(lit, t)
		}
		return f.ValueOf(t, f.Address(f.place(e.X)))
	case token.ARROW:
		return f.tuple(e)[0]
	}
	return f.Unary(e.Op, t, f.expr(e.X))
}

func (f *function) binaryExpr(e *ast.BinaryExpr, t *concrete.Type) value {
	switch {
	case isLogical(e):
		result := f.BoolOfBranch(func(yes, no *ir.Block) { f.condition(e, yes, no) })
		return f.ValueOf(t, result)
	case isComparison(e):
		x, y := f.comparands(e)
		return f.ValueOf(t, f.Compare(e.Op, x, y))
	case t.Kind == reflect.String:
		return f.Concat(t, f.concatOperands(e))
	}
	x := f.expr(e.X)
	y := f.secondOperand(e.Op, e.Y)
	f.at(e.OpPos)
	return f.Arith(e.Op, x, y)
}

// secondOperand is expr, except that a constant count of a shift is a uint, whatever its default type.
func (f *function) secondOperand(op token.Token, e ast.Expr) value {
	if op == token.SHL || op == token.SHR {
		if count := f.info.Types[e].Value; count != nil {
			return f.Constant(f.Basic(reflect.Uint), count)
		}
	}
	return f.expr(e)
}

// comparands makes the second pass over the operands of a comparison. If one is nil,
// the other is cut down to its first word.
func (f *function) comparands(e *ast.BinaryExpr) (x, y value) {
	switch {
	case f.isNil(e.Y):
		x, y = f.NilOperands(f.expr(e.X))
	case f.isNil(e.X):
		x, y = f.NilOperands(f.expr(e.Y))
	default:
		x = f.borrow(e.X)
		y = f.borrow(e.Y)
	}
	f.at(e.OpPos)
	return x, y
}

// condition makes both passes over a condition, and ends the current block with a branch
// on it. Logical operators become control flow, and no bool is made:
//
//	x && y            if x goto second else no
//	          second: if y goto yes else no
//
//	x || y            if x goto yes else second
//	          second: if y goto yes else no
func (f *function) condition(e ast.Expr, yes, no *ir.Block) {
	if !f.isRemembered(e) && !f.isConstant(e) {
		switch e := e.(type) {
		case *ast.ParenExpr:
			f.condition(e.X, yes, no)
			return
		case *ast.UnaryExpr:
			if e.Op == token.NOT {
				f.condition(e.X, no, yes)
				return
			}
		case *ast.BinaryExpr:
			f.binaryCondition(e, yes, no)
			return
		}
	}
	f.BranchOnBool(f.evaluate(e).Scalar(), yes, no)
}

func (f *function) binaryCondition(e *ast.BinaryExpr, yes, no *ir.Block) {
	if !isLogical(e) {
		f.hoistComparands(e)
		x, y := f.comparands(e)
		f.BranchOn(e.Op, x, y, yes, no)
		return
	}
	second := f.NewBlock()
	if e.Op == token.LAND {
		f.condition(e.X, second, no)
	} else {
		f.condition(e.X, yes, second)
	}
	f.Block = second
	f.condition(e.Y, yes, no)
}
