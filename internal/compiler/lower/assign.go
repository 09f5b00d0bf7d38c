package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
)

// declStmt lowers a declaration within a function. Only variables take code.
func (f *function) declStmt(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		f.at(spec.Pos())
		if spec.Values == nil {
			for _, name := range spec.Names {
				if name.Name != "_" {
					f.declareZero(f.variable(f.info.Defs[name].(*types.Var)))
				}
			}
			continue
		}
		names := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			names[i] = name
		}
		f.assignLists(names, token.DEFINE, spec.Values)
	}
}

func (f *function) assignStmt(s *ast.AssignStmt) {
	lhs, rhs := s.Lhs[0], s.Rhs[0]
	switch {
	case s.Tok != token.ASSIGN && s.Tok != token.DEFINE:
		f.hoistTargets(lhs)
		f.hoist(rhs)
		op := s.Tok - token.ADD_ASSIGN + token.ADD // both kinds of token are in one order
		f.assignOp(lhs, op, s.TokPos, func() value { return f.secondOperand(op, rhs) })
	case len(s.Lhs) == 1 && f.appendsInPlace(lhs, rhs):
		f.appendInPlace(lhs, rhs.(*ast.CallExpr))
	case f.clearsLargeValue(s):
		f.hoistTargets(lhs)
		f.Clear(f.place(lhs))
	default:
		f.detachHandedOver(s)
		f.assignLists(s.Lhs, s.Tok, s.Rhs)
	}
}

// clearsLargeValue reports whether stmt has the form x = T{}, for a value that would take a temporary.
func (s *scope) clearsLargeValue(stmt *ast.AssignStmt) bool {
	lit, ok := stmt.Rhs[0].(*ast.CompositeLit)
	if !ok || len(lit.Elts) > 0 || len(stmt.Lhs) > 1 || stmt.Tok != token.ASSIGN {
		return false
	}
	lhs := stmt.Lhs[0]
	return !isBlank(lhs) && s.mapElement(lhs) == nil && !s.typeOf(lhs).IsSplit()
}

func (f *function) incDecStmt(s *ast.IncDecStmt) {
	op := token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	f.hoistTargets(s.X)
	one := func() value { return f.Constant(f.typeOf(s.X), constant.MakeInt64(1)) }
	f.assignOp(s.X, op, s.TokPos, one)
}

// assignOp makes the second pass over lhs op= operand(), where the operator is at pos.
func (f *function) assignOp(lhs ast.Expr, op token.Token, pos token.Pos, operand func() value) {
	entry := f.mapElement(lhs)
	if entry == nil {
		target := f.place(lhs)
		y := operand()
		f.at(pos)
		f.StoreValue(target, f.Arith(op, f.LoadValue(target), y))
		return
	}

	m := f.expr(entry.X)
	key := f.exprAs(entry.Index, m.Type.Key())
	y := operand()
	f.at(pos)
	maps := f.p.policy.maps(f)
	mayPanic := op == token.QUO || op == token.REM || op == token.SHL || op == token.SHR
	if mayPanic {
		// The key must not be added if the operation panics, so this takes two look-ups.
		old, _ := maps.Access(m, key)
		maps.Store(m, key, f.Arith(op, f.LoadValue(old), y))
		return
	}
	maps.Update(m, key, func(old value) value { return f.Arith(op, old, y) })
}

// assignLists makes both passes over lhs = rhs, or lhs := rhs, as tok says.
func (f *function) assignLists(lhs []ast.Expr, tok token.Token, rhs []ast.Expr) {
	if len(lhs) == 1 {
		f.hoistMapAppend(lhs[0], rhs[0])
	}
	f.hoistTargets(lhs...)
	if len(lhs) != len(rhs) {
		f.assignAll(lhs, tok, f.tuple(rhs[0]))
		return
	}
	if len(rhs) == 1 {
		f.hoistLast(rhs[0])
	} else {
		for i, e := range rhs {
			var t *concrete.Type
			if !isBlank(lhs[i]) {
				t = f.typeOf(lhs[i])
			}
			f.hoistAs(e, t)
		}
	}
	values := make([]value, len(rhs))
	for i, e := range rhs {
		if f.isNil(e) && f.info.TypeOf(lhs[i]) != nil {
			values[i] = f.ZeroValue(f.typeOf(lhs[i]))
			continue
		}
		values[i] = f.expr(e)
		f.Source = e.Pos()
	}
	f.assignAll(lhs, tok, values)
}

// assignAll assigns values to the expressions of lhs, from left to right. An expression may be nil.
// As the spec says, the operands on the left are evaluated before the first assignment:
//
//	i, a[i] = 1, 2    // sets the element for the old i
func (f *function) assignAll(lhs []ast.Expr, tok token.Token, values []value) {
	if len(lhs) == 1 {
		f.assign(lhs[0], tok, values[0])
		return
	}
	f.SnapshotAll(values)
	for _, e := range lhs {
		f.pin(e)
	}
	for i, e := range lhs {
		if e != nil {
			f.Source = e.Pos() // so that an observer can tell the conversions apart
		}
		f.assign(e, tok, values[i])
	}
}

// assign assigns x to lhs, which may be nil. If tok is := and lhs is a new name, it declares that.
func (f *function) assign(lhs ast.Expr, tok token.Token, x value) {
	if isBlank(lhs) {
		return
	}
	if id, ok := ast.Unparen(lhs).(*ast.Ident); ok && tok == token.DEFINE {
		if obj := f.info.Defs[id]; obj != nil {
			f.bind(obj, x)
			return
		}
	}
	if entry := f.mapElement(lhs); entry != nil {
		m := f.expr(entry.X)
		key := f.exprAs(entry.Index, m.Type.Key())
		f.at(entry.Lbrack)
		f.p.policy.maps(f).Store(m, key, f.Convert(x, m.Type.Elem()))
		return
	}
	x = f.Convert(x, f.typeOf(lhs))
	f.StoreValue(f.place(lhs), x)
}

// pin evaluates the operands of an expression that is assigned to, so that other assignments cannot
// change them: its pointers, slices, maps and indexes. The last check or dereference waits for the assignment.
func (f *function) pin(e ast.Expr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		f.evaluateNow(e.X)
	case *ast.SelectorExpr:
		f.pinField(e)
	case *ast.IndexExpr:
		if f.typeOf(e.X).Kind == reflect.Array {
			f.pin(e.X)
		} else {
			f.evaluateNow(e.X)
		}
		f.evaluateNow(e.Index)
	}
}

// A pinnedField is a selector whose last pointer has been evaluated.
type pinnedField struct {
	pointer value
	path    []int // the fields from there on
}

// pinField is pin for a selector.
func (f *function) pinField(e *ast.SelectorExpr) {
	sel := f.info.Selections[e]
	if sel == nil { // a variable of another package
		return
	}
	if !sel.Indirect() {
		f.pin(e.X)
		return
	}
	// The operand is the last pointer on the way, which may be an embedded field.
	path := sel.Index()
	lastPointer := 0
	t := f.typeOf(e.X)
	for n, i := range path {
		if t.Kind == reflect.Pointer {
			t = t.Elem()
			lastPointer = n
		}
		t = t.Fields()[i].Type
	}
	pointer := f.LoadValue(f.FollowFields(f.place(e.X), path[:lastPointer]))
	if f.pinned == nil {
		f.pinned = make(map[*ast.SelectorExpr]pinnedField)
	}
	f.pinned[e] = pinnedField{pointer: pointer, path: path[lastPointer:]}
}
