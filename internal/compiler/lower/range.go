package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// rangeStmt lowers a range loop. Each kind of operand has a function that emits the
// loop, and that calls an irgen.Iteration for what they all have in common.
func (f *function) rangeStmt(s *ast.RangeStmt, l *label) {
	t := f.typeOf(s.X)
	iteration := func(key value, elem func() value, done, next *ir.Block) {
		f.setRangeVars(s, f.usage.PerIteration, key, elem)
		f.breakableBody(s.Body.List, l, done, next)
		f.at(s.For)
	}
	if t.Kind == reflect.Func {
		known := f.knownIterator(s)
		// A call of recover could show that the body is not a function of its own.
		if known.Iterator == nil || contains(s.Body, isRecover) {
			f.rangeFunc(s, l, known)
			return
		}
		c, args, _ := f.callOperands(ast.Unparen(s.X).(*ast.CallExpr))
		known.Iterator.Range(&f.Builder, f.intrinsicCall(c, args), iteration)
		return
	}

	x := f.rangeOperand(s)
	f.at(s.For)
	if bits, fills := f.fillsSlice(s); fills {
		f.FillElements(t.Elem(), x.Ptr(), x.Len(), bits)
		return
	}
	if s.Tok == token.DEFINE && !f.usage.PerIteration {
		// Before Go 1.22, the whole loop has one instance of each variable.
		for _, e := range []ast.Expr{s.Key, s.Value} {
			if !isBlank(e) {
				f.declareZero(f.variable(f.info.Defs[e.(*ast.Ident)].(*types.Var)))
			}
		}
	}
	switch t.Kind {
	case reflect.Map:
		f.p.policy.maps(f).Range(x, iteration)
	case reflect.Chan:
		f.rangeChan(x, iteration)
	case reflect.String:
		f.RangeString(x, iteration)
	case reflect.Slice, reflect.Array, reflect.Pointer:
		f.RangeElements(x, iteration)
	default:
		f.CountTo(x, func(i value, done, next *ir.Block) { iteration(i, nil, done, next) })
	}
}

// rangeOperand evaluates what s ranges over, and copies it so that the body cannot change it.
// For an array whose elements are not wanted, it returns only the type.
func (f *function) rangeOperand(s *ast.RangeStmt) value {
	t := f.typeOf(s.X)
	if (t.Kind == reflect.Array || t.Kind == reflect.Pointer) && isBlank(s.Value) {
		// The spec's one exception to evaluating it: at most one variable is present, and len(x) is constant.
		if s.Value != nil || !f.hasConstantLength(s.X) {
			f.evaluate(s.X)
		}
		return value{Type: t}
	}
	// Nothing can write to the bytes of range []byte(s), so they are the string's own.
	if text := f.convertedFrom(s.X, reflect.String); text != nil && t.Elem().Size() == 1 {
		x := f.evaluate(text)
		return f.ValueOf(t, x.Ptr(), x.Len(), x.Len())
	}
	return f.Snapshot(f.evaluate(s.X))
}

// hasConstantLength reports whether len(e) is constant. That goes by the type in
// the source: it never is for a type parameter, whatever its argument.
func (s *scope) hasConstantLength(e ast.Expr) bool {
	t := s.info.TypeOf(e).Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	_, isArray := t.(*types.Array)
	return isArray && !s.hasEffects(e)
}

// hasEffects reports whether evaluating e takes a receive, or a call that is not constant.
func (s *scope) hasEffects(e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			found = found || !s.isConstant(n) && !s.isConversion(n)
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		case *ast.FuncLit:
			return false
		}
		return !found
	})
	return found
}

// setRangeVars gives the iteration variables of s their values. If s declares them,
// perIteration says whether to make new instances.
func (f *function) setRangeVars(s *ast.RangeStmt, perIteration bool, key value, elem func() value) {
	assigns := s.Tok != token.DEFINE
	if assigns && f.typeOf(s.X).Kind == reflect.Func {
		// gc's rangefunc makes a statement of each of the two assignments.
		f.hoistTargets(s.Key)
		f.assign(s.Key, token.ASSIGN, key)
		if !isBlank(s.Value) {
			f.hoistTargets(s.Value)
			f.assign(s.Value, token.ASSIGN, elem())
		}
		return
	}
	if assigns {
		f.hoistTargets(s.Key, s.Value)
	}
	lhs := []ast.Expr{s.Key}
	values := []value{key}
	if !isBlank(s.Value) {
		lhs = append(lhs, s.Value)
		values = append(values, elem())
	}
	if assigns {
		f.assignAll(lhs, token.ASSIGN, values)
		return
	}
	for i, e := range lhs {
		obj := f.info.Defs[e.(*ast.Ident)]
		if perIteration {
			f.bind(obj, values[i])
		} else if !isBlank(e) {
			f.StoreValue(f.placeOfVar(obj.(*types.Var)), values[i])
		}
	}
}

// rangeChan emits a loop over what a channel delivers:
//
//	head: x, ok = <-ch
//	      if !ok goto done
//	      body(x)
//	      goto head
//	done:
func (f *function) rangeChan(ch value, body irgen.Iteration) {
	head := f.StartBlock()
	done := f.NewBlock()
	x, ok := f.receive(ch)
	f.JumpIf(ir.Eq, ok, f.Bool(false), done)
	body(x, nil, done, head)
	f.Jump(head)
	f.Block = done
}

// fillsSlice reports whether loop has the form for i := range x { x[i] = c }, where c is nil or a
// constant number or bool. If so it returns the bits of c.
func (s *scope) fillsSlice(loop *ast.RangeStmt) (bits int64, ok bool) {
	key, ok := loop.Key.(*ast.Ident)
	if !ok || loop.Value != nil || loop.Tok != token.DEFINE || len(loop.Body.List) != 1 || s.typeOf(loop.X).Kind != reflect.Slice {
		return 0, false
	}
	assignment, ok := loop.Body.List[0].(*ast.AssignStmt)
	if !ok || assignment.Tok != token.ASSIGN || len(assignment.Lhs) != 1 {
		return 0, false
	}
	elem, ok := assignment.Lhs[0].(*ast.IndexExpr)
	if !ok || !s.sameSafeExpr(elem.X, loop.X) {
		return 0, false
	}
	// If x has an index expression in it, setting its elements might change what it means.
	if contains(loop.X, isIndexExpr) {
		return 0, false
	}
	index, ok := elem.Index.(*ast.Ident)
	if !ok || s.info.Uses[index] != s.info.Defs[key] {
		return 0, false
	}
	if s.isNil(assignment.Rhs[0]) {
		return 0, true
	}
	t := s.typeOf(elem)
	c := s.info.Types[assignment.Rhs[0]].Value
	isScalar := t.Kind == reflect.Bool || t.IsInteger() || t.IsFloat()
	if c == nil || !isScalar {
		return 0, false
	}
	return irgen.ConstantBits(t, c, 0), true
}

func isIndexExpr(n ast.Node) bool {
	_, ok := n.(*ast.IndexExpr)
	return ok
}
