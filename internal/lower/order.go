package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/rtype"
)

// The spec orders calls, receives and logical operators from left to right, but
// not the reading of variables. gc runs those operations first, along with a few
// others, and reads variables afterwards (see walk/order.go):
//
//	return c, c.bump()    // the c that is returned has been bumped
//
// Programs rely on it, so an expression is lowered in two passes. The first,
// hoist, evaluates the operations that go first and keeps their results in
// function.memo. The second, expr, finds them there.

// goesFirst reports whether e is one of those operations.
func (f *function) goesFirst(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.CallExpr:
		fun := f.info.Types[e.Fun]
		if !fun.IsType() {
			return true
		}
		return f.typeFor(fun.Type).Kind == reflect.Slice && f.typeOf(e.Args[0]).Kind == reflect.String
	case *ast.IndexExpr: // before a later call can change the bytes that the key borrows
		return f.borrowed(e.Index) != nil && f.typeOf(e.X).Kind == reflect.Map
	case *ast.SliceExpr:
		return true
	case *ast.UnaryExpr:
		return e.Op == token.ARROW
	case *ast.BinaryExpr:
		return e.Op == token.LAND || e.Op == token.LOR
	case *ast.TypeAssertExpr:
		return !f.typeOf(e).IsDirect()
	case *ast.CompositeLit:
		return isLong(e) || f.literalType(e).Kind == reflect.Map
	}
	return false
}

// isLong reports whether a literal has too many elements for the results of all
// its calls to be kept at once. Its elements are evaluated one after another.
func isLong(e *ast.CompositeLit) bool { return len(e.Elts) > 64 }

// hoist makes the first pass over a list of expressions, any of which may be nil.
func (f *function) hoist(list ...ast.Expr) {
	for _, e := range list {
		switch e.(type) {
		case nil, *ast.Ident, *ast.BasicLit, *ast.FuncLit:
			continue
		case *ast.CallExpr, *ast.StarExpr:
			// Nothing in a constant or a type is evaluated.
			if tv := f.info.Types[e]; tv.Value != nil || tv.IsType() {
				continue
			}
		}
		if f.isRemembered(e) {
			continue
		} else if f.goesFirst(e) {
			f.remember(e, f.snapshot(f.expr(e)))
		} else {
			f.hoistOperands(e)
		}
	}
}

// hoistTargets is hoist for expressions that are assigned to.
func (f *function) hoistTargets(list ...ast.Expr) {
	for _, e := range list {
		if index, ok := ast.Unparen(e).(*ast.IndexExpr); ok {
			f.hoistOperands(index)
		} else {
			f.hoist(e)
		}
	}
}

// hoistAs is hoist for an expression that is converted to t. If t is an interface,
// gc evaluates in this pass an operand that it needs the address of, and that has none.
func (f *function) hoistAs(e ast.Expr, t *rtype.Type) {
	f.hoist(e)
	if t == nil || !t.IsInterface() || f.isRemembered(e) {
		return
	}
	if tv := f.info.Types[e]; tv.IsValue() && tv.Value == nil && !tv.Addressable() && !tv.IsNil() && boxedByAddress(f.typeOf(e)) {
		f.remember(e, f.snapshot(f.expr(e)))
	}
}

// boxedByAddress is the needsaddr of gc's dataWordFuncName.
func boxedByAddress(t *rtype.Type) bool {
	isWord := !t.HasPointers() && t.Size() == t.Align() && t.Size() > 1
	return !isWord && t.Kind != reflect.Interface && t.Kind != reflect.String && t.Kind != reflect.Slice
}

func (f *function) hoistOperands(e ast.Expr) {
	switch e := e.(type) {
	case *ast.ParenExpr:
		f.hoist(e.X)
	case *ast.SelectorExpr:
		f.hoist(e.X)
	case *ast.StarExpr:
		f.hoist(e.X)
	case *ast.UnaryExpr:
		f.hoist(e.X)
	case *ast.TypeAssertExpr:
		f.hoist(e.X)
	case *ast.IndexExpr:
		f.hoist(e.X, e.Index)
	case *ast.IndexListExpr:
		f.hoist(e.X)
	case *ast.BinaryExpr:
		f.hoist(e.X, e.Y)
	case *ast.CompositeLit:
		t := f.literalType(e)
		list, _ := f.elements(e, t)
		for _, el := range list {
			if t.Kind == reflect.Struct {
				f.hoistAs(el.expr, t.Fields()[el.index].Type)
			} else {
				f.hoistAs(el.expr, t.Elem())
			}
		}
	case *ast.CallExpr: // a conversion
		f.hoistAs(e.Args[0], f.typeOf(e))
	}
}

func (f *function) remember(e ast.Expr, v value) {
	if f.memo == nil {
		f.memo = make(map[ast.Expr]value)
	}
	f.memo[e] = v
}

// isRemembered spares the common case, an empty memo, the cost of hashing.
func (f *function) isRemembered(e ast.Expr) bool { return len(f.memo) > 0 && f.memo[e].t != nil }

// prepare makes the first pass over an expression that stands alone.
func (f *function) prepare(e ast.Expr) {
	if e = ast.Unparen(e); !f.goesFirst(e) {
		f.hoist(e)
	}
}

// evaluate makes both passes over an expression that stands alone.
func (f *function) evaluate(e ast.Expr) value {
	f.prepare(e)
	return f.expr(e)
}

// pin evaluates the operands of an expression that is assigned to: its pointers,
// slices, maps and indexes. Nothing is checked or dereferenced until the assignment.
func (f *function) pin(e ast.Expr) {
	operand := func(x ast.Expr) {
		if f.info.Types[x].Value == nil && !f.isNil(x) {
			f.remember(x, f.snapshot(f.expr(x)))
		}
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		operand(e.X)
	case *ast.SelectorExpr:
		sel := f.info.Selections[e]
		if sel == nil {
			return
		}
		if !sel.Indirect() {
			f.pin(e.X)
			return
		}
		// The operand is the last pointer on the way, which may be an embedded field.
		t, last := f.typeOf(e.X), 0
		for n, i := range sel.Index() {
			if t.Kind == reflect.Pointer {
				t, last = t.Elem(), n
			}
			t = t.Fields()[i].Type
		}
		pointer := f.load(f.follow(f.place(e.X), sel.Index()[:last]))
		if f.pinned == nil {
			f.pinned = make(map[*ast.SelectorExpr]pinnedField)
		}
		f.pinned[e] = pinnedField{pointer, sel.Index()[last:]}
	case *ast.IndexExpr:
		if f.typeOf(e.X).Kind == reflect.Array {
			f.pin(e.X)
		} else {
			operand(e.X)
		}
		operand(e.Index)
	}
}

// A pinnedField is a selector whose pointer has been evaluated.
type pinnedField struct {
	pointer value
	path    []int
}

func (f *function) isNil(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok || id.Name != "nil" {
		return false
	}
	_, ok = f.info.Uses[id].(*types.Nil)
	return ok
}
