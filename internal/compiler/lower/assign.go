package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
)

func (f *function) declStmt(d *ast.GenDecl) {
	for _, spec := range d.Specs {
		spec, ok := spec.(*ast.ValueSpec)
		if !ok || d.Tok != token.VAR {
			continue
		}
		f.at(spec.Pos())
		names := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			if names[i] = name; spec.Values == nil && name.Name != "_" {
				f.declareZero(f.variable(f.info.Defs[name].(*types.Var)))
			}
		}
		if spec.Values != nil {
			f.assignLists(names, true, spec.Values)
		}
	}
}

func (f *function) assignStmt(s *ast.AssignStmt) {
	switch {
	case s.Tok != token.ASSIGN && s.Tok != token.DEFINE:
		f.hoistTargets(s.Lhs...)
		f.hoist(s.Rhs[0])
		op := s.Tok + token.ADD - token.ADD_ASSIGN
		f.update(s.Lhs[0], op, s.TokPos, func() value { return f.secondOperand(op, s.Rhs[0]) })
	case len(s.Lhs) == 1 && f.appendsInPlace(s.Lhs[0], s.Rhs[0]):
		call := s.Rhs[0].(*ast.CallExpr)
		f.hoistTargets(s.Lhs[0])
		f.hoistAppendItems(call)
		dst := f.place(s.Lhs[0])
		f.appendCall(call, &dst)
	case f.clearsLarge(s):
		f.hoistTargets(s.Lhs[0])
		f.clear(f.place(s.Lhs[0]))
	default:
		f.assignLists(s.Lhs, s.Tok == token.DEFINE, s.Rhs)
	}
}

// clearsLarge reports whether s has the form x = T{}, for a value that would take a temporary.
func (f *function) clearsLarge(s *ast.AssignStmt) bool {
	lit, ok := s.Rhs[0].(*ast.CompositeLit)
	if !ok || len(lit.Elts) > 0 || len(s.Lhs) > 1 || s.Tok != token.ASSIGN || isBlank(s.Lhs[0]) || f.mapElement(s.Lhs[0]) != nil {
		return false
	}
	return !f.typeOf(s.Lhs[0]).IsSplit()
}

func (f *function) incDecStmt(s *ast.IncDecStmt) {
	op := token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	f.hoistTargets(s.X)
	f.update(s.X, op, s.TokPos, func() value { return f.constant(f.typeOf(s.X), constant.MakeInt64(1)) })
}

// mapElement returns e if it is an element of a map.
func (f *function) mapElement(e ast.Expr) *ast.IndexExpr {
	if e, ok := ast.Unparen(e).(*ast.IndexExpr); ok && !f.isInstantiation(e) && f.typeOf(e.X).Kind == reflect.Map {
		return e
	}
	return nil
}

// update lowers lhs op= operand().
func (f *function) update(lhs ast.Expr, op token.Token, pos token.Pos, operand func() value) {
	var p place
	var y value
	if e := f.mapElement(lhs); e == nil {
		p = f.place(lhs)
		y = operand()
	} else {
		m := f.expr(e.X)
		key := f.exprAs(e.Index, m.t.Key())
		y = operand()
		if f.at(pos); op == token.QUO || op == token.REM || op == token.SHL || op == token.SHR {
			// The key must not be added if the operation panics.
			old, _ := f.mapAccess(m, key)
			f.mapStore(m, key, f.arith(op, f.load(old), y))
			return
		}
		p = f.mapAssign(m, key)
	}
	f.at(pos)
	f.store(p, f.arith(op, f.load(p), y))
}

func (f *function) assignLists(lhs []ast.Expr, define bool, rhs []ast.Expr) {
	if len(lhs) == 1 {
		f.hoistMapAppend(lhs[0], rhs[0])
	}
	f.hoistTargets(lhs...)
	if len(lhs) != len(rhs) {
		f.assignAll(lhs, define, f.tuple(rhs[0]))
		return
	}
	if len(rhs) == 1 {
		f.prepare(rhs[0])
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
			values[i] = f.zero(f.typeOf(lhs[i]))
		} else {
			values[i], f.source = f.expr(e), e.Pos()
		}
	}
	f.assignAll(lhs, define, values)
}

// assignAll assigns values to the expressions of lhs, from left to right, after
// evaluating all their operands. An expression may be nil.
func (f *function) assignAll(lhs []ast.Expr, define bool, values []value) {
	if len(lhs) > 1 {
		f.snapshotAll(values)
		for _, e := range lhs {
			f.pin(e)
		}
	}
	for i, e := range lhs {
		if len(lhs) > 1 && e != nil {
			f.source = e.Pos() // so that an observer can tell the conversions apart
		}
		f.assign(e, define, values[i])
	}
}

func (f *function) assign(lhs ast.Expr, define bool, x value) {
	if id, ok := ast.Unparen(lhs).(*ast.Ident); lhs == nil || ok && id.Name == "_" {
		return
	} else if obj := f.info.Defs[id]; define && obj != nil {
		f.bind(obj, x)
	} else if e := f.mapElement(lhs); e != nil {
		m := f.expr(e.X)
		key := f.exprAs(e.Index, m.t.Key())
		f.at(e.Lbrack)
		f.mapStore(m, key, f.convert(x, m.t.Elem()))
	} else {
		x = f.convert(x, f.typeOf(lhs))
		f.store(f.place(lhs), x)
	}
}

// pin evaluates the operands of an expression that is assigned to: its pointers,
// slices, maps and indexes. Nothing is checked or dereferenced until the assignment.
func (f *function) pin(e ast.Expr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		f.evaluateNow(e.X)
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
			f.evaluateNow(e.X)
		}
		f.evaluateNow(e.Index)
	}
}

// A pinnedField is a selector whose pointer has been evaluated.
type pinnedField struct {
	pointer value
	path    []int
}
