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
	if id, ok := e.(*ast.Ident); ok {
		if obj, ok := f.info.Uses[id].(*types.Var); ok {
			return f.load(f.placeOfVar(obj))
		}
	}
	tv := f.info.Types[e]
	if tv.Value != nil {
		return f.constant(f.typeFor(tv.Type), tv.Value)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.expr(e.X)
	case *ast.Ident:
		if tv.IsNil() {
			return f.zero(f.typeFor(tv.Type))
		}
		return f.funcValue(e)
	case *ast.FuncLit:
		return f.funcLit(e)
	case *ast.CompositeLit:
		return f.compositeLit(e)
	case *ast.StarExpr:
		return f.load(f.place(e))
	case *ast.SelectorExpr:
		if _, isVar := f.info.Uses[e.Sel].(*types.Var); isVar {
			return f.load(f.place(e))
		}
		return f.funcValue(e)
	case *ast.IndexExpr:
		if f.isInstantiation(e) {
			return f.funcValue(e)
		}
		return f.load(f.element(e))
	case *ast.IndexListExpr:
		return f.funcValue(e)
	case *ast.SliceExpr:
		return f.sliceExpr(e)
	case *ast.TypeAssertExpr:
		x := f.expr(e.X)
		f.at(e.Lparen)
		return f.assert(x, f.typeOf(e.Type))
	case *ast.CallExpr:
		return f.call(e)[0]
	case *ast.UnaryExpr:
		return f.unary(e, f.typeFor(tv.Type))
	case *ast.BinaryExpr:
		return f.binary(e, f.typeFor(tv.Type))
	}
	panic(fmt.Sprintf("unexpected expression %T", e))
}

// isInstantiation reports whether e gives a generic function a type argument.
func (s *scope) isInstantiation(e *ast.IndexExpr) bool { return s.info.Types[e.Index].IsType() }

// exprAs returns the value of e as it is assigned to something of type t.
func (f *function) exprAs(e ast.Expr, t *concrete.Type) value {
	if f.isNil(e) {
		return f.zero(t)
	}
	x := f.expr(e)
	f.source = e.Pos()
	return f.convert(x, t)
}

// tuple makes both passes over an expression that has several values.
func (f *function) tuple(e ast.Expr) []value {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		return f.call(e)
	case *ast.IndexExpr:
		f.hoist(e.X, e.Index)
		elem, ok := f.mapIndex(f.expr(e.X), e)
		return []value{f.load(elem), f.boolean(ok)}
	case *ast.TypeAssertExpr:
		x := f.evaluate(e.X)
		f.at(e.Lparen)
		v, ok := f.assertOK(x, f.typeOf(e.Type))
		return []value{v, f.boolean(ok)}
	case *ast.UnaryExpr:
		ch := f.evaluate(e.X)
		f.at(e.OpPos)
		v, ok := f.receive(ch)
		return []value{v, f.boolean(ok)}
	}
	panic(fmt.Sprintf("unexpected tuple %T", e))
}

// isTuple reports whether the list is one expression with several values.
func (f *function) isTuple(list []ast.Expr) bool {
	if len(list) != 1 {
		return false
	}
	_, ok := f.info.Types[list[0]].Type.(*types.Tuple)
	return ok
}

// valuesAs makes both passes over a list, and converts its values to the given types.
func (f *function) valuesAs(list []ast.Expr, want []*concrete.Type) []value {
	if len(list) < len(want) {
		values := f.tuple(list[0])
		for i, t := range want {
			values[i] = f.convert(values[i], t)
		}
		return values
	}
	if len(list) == 1 {
		f.prepare(list[0])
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

func (f *function) unary(e *ast.UnaryExpr, t *concrete.Type) value {
	switch e.Op {
	case token.AND:
		if lit, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return f.newLiteral(lit, t)
		}
		return f.of(t, f.address(f.place(e.X)))
	case token.ARROW:
		return f.tuple(e)[0]
	}
	x := f.expr(e.X)
	switch e.Op {
	case token.NOT:
		return f.of(t, f.OpConst(ir.OpXor, x.scalar(), 1))
	case token.XOR:
		return f.wrap(t, f.Op(ir.OpNot, x.scalar()))
	case token.SUB:
		if t.IsComplex() {
			return f.of(t, f.Op(ir.OpNeg, x.parts[0]), f.Op(ir.OpNeg, x.parts[1]))
		}
		return f.wrap(t, f.Op(ir.OpNeg, x.scalar()))
	}
	return x
}

func (f *function) binary(e *ast.BinaryExpr, t *concrete.Type) value {
	switch {
	case isLogical(e):
		return f.of(t, f.truth(func(yes, no *ir.Block) { f.cond(e, yes, no) }))
	case isComparison(e):
		x, y := f.comparands(e)
		return f.of(t, f.compare(e.Op, x, y))
	case t.Kind == reflect.String:
		return f.concat(t, f.summands(e))
	}
	x, y := f.expr(e.X), f.secondOperand(e.Op, e.Y)
	f.at(e.OpPos)
	return f.arith(e.Op, x, y)
}

// secondOperand is expr, except that a constant count of a shift is a uint, whatever its default type.
func (f *function) secondOperand(op token.Token, e ast.Expr) value {
	if op == token.SHL || op == token.SHR {
		if c := f.info.Types[e].Value; c != nil {
			return f.constant(f.basic(reflect.Uint), c)
		}
	}
	return f.expr(e)
}

// cond makes both passes over a condition, and branches on it.
func (f *function) cond(e ast.Expr, yes, no *ir.Block) {
	if !f.isRemembered(e) && f.info.Types[e].Value == nil {
		switch e := e.(type) {
		case *ast.ParenExpr:
			f.cond(e.X, yes, no)
			return
		case *ast.UnaryExpr:
			if e.Op == token.NOT {
				f.cond(e.X, no, yes)
				return
			}
		case *ast.BinaryExpr:
			f.binaryCond(e, yes, no)
			return
		}
	}
	f.test(f.evaluate(e).scalar(), yes, no)
}

func (f *function) binaryCond(e *ast.BinaryExpr, yes, no *ir.Block) {
	if !isLogical(e) {
		f.hoistComparands(e)
		x, y := f.comparands(e)
		f.branchOn(e.Op, x, y, yes, no)
		return
	}
	second := f.newBlock()
	if e.Op == token.LAND {
		f.cond(e.X, second, no)
	} else {
		f.cond(e.X, yes, second)
	}
	f.Block = second
	f.cond(e.Y, yes, no)
}

// test branches on a bool.
func (f *function) test(x *ir.Value, yes, no *ir.Block) {
	switch {
	case x.IsConst(0):
		f.Jump(no)
	case x.Op == ir.OpConst:
		f.Jump(yes)
	case x.Op == ir.OpCmp:
		f.Branch(x.Cond, x.Args[0], x.Args[1], yes, no)
	default:
		f.Branch(ir.Ne, x, f.Bool(false), yes, no)
	}
}

// truth returns as a bool which way branch goes.
func (f *function) truth(branch func(yes, no *ir.Block)) *ir.Value {
	yes, no, done := f.newBlock(), f.newBlock(), f.newBlock()
	branch(yes, no)
	for _, f.Block = range []*ir.Block{yes, no} {
		f.Jump(done)
	}
	f.Block = done
	return f.Phi(f.Bool(true), f.Bool(false))
}

func (f *function) isNil(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok || id.Name != "nil" {
		return false
	}
	_, ok = f.info.Uses[id].(*types.Nil)
	return ok
}
