package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// An iteration lowers one turn of a loop, given its key and a way to get its
// value. Break leads to done and continue to next.
type iteration func(key value, elem func() value, done, next *ir.Block)

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

func (f *function) rangeStmt(s *ast.RangeStmt, l *label) {
	t := f.typeOf(s.X)
	define := s.Tok == token.DEFINE
	turn := func(key value, elem func() value, done, next *ir.Block) {
		f.assignRange(s, define && f.usage.PerIteration, key, elem)
		f.breakable(l, done, next, func() { f.stmts(s.Body.List) })
		f.at(s.For)
	}
	if t.Kind == reflect.Func {
		if call, name := f.textIterator(s); call != nil {
			f.rangeText(call, name, turn)
		} else {
			f.rangeFunc(s, l)
		}
		return
	}
	x := f.rangeOperand(s)
	if f.at(s.For); f.clearsSlice(s) {
		f.clearElements(t.Elem(), x.ptr(), x.len())
		return
	}
	for _, e := range []ast.Expr{s.Key, s.Value} {
		if define && !f.usage.PerIteration && !isBlank(e) {
			f.declareZero(f.variable(f.info.Defs[e.(*ast.Ident)].(*types.Var)))
		}
	}
	switch t.Kind {
	case reflect.Map:
		f.rangeMap(x, turn)
	case reflect.Chan:
		f.rangeChan(x, turn)
	case reflect.String:
		f.rangeString(x, turn)
	case reflect.Slice, reflect.Array, reflect.Pointer:
		f.rangeElements(x, turn)
	default:
		f.count(x, func(i value, done, next *ir.Block) { turn(i, nil, done, next) })
	}
}

// rangeOperand evaluates what s ranges over. It does not copy an array whose elements are not wanted.
func (f *function) rangeOperand(s *ast.RangeStmt) value {
	t := f.typeOf(s.X)
	if (t.Kind == reflect.Array || t.Kind == reflect.Pointer) && isBlank(s.Value) {
		// The spec's one exception: at most one variable is present, and len(x) is constant.
		if s.Value != nil || !f.hasConstantLength(s.X) {
			f.evaluate(s.X)
		}
		return value{t: t}
	}
	if text := f.convertedFrom(s.X, reflect.String); text != nil && t.Elem().Size() == 1 {
		x := f.evaluate(text)
		return f.of(t, x.ptr(), x.len(), x.len())
	}
	return f.snapshot(f.evaluate(s.X))
}

// hasConstantLength reports whether len(e) is constant. That goes by the type in
// the source: it never is for a type parameter, whatever its argument.
func (f *function) hasConstantLength(e ast.Expr) bool {
	t := f.info.TypeOf(e).Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	_, isArray := t.(*types.Array)
	return isArray && !f.hasEffects(e)
}

// hasEffects reports whether e has a call or a receive.
func (f *function) hasEffects(e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			found = found || f.info.Types[n].Value == nil && !f.info.Types[n.Fun].IsType()
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		case *ast.FuncLit:
			return false
		}
		return !found
	})
	return found
}

// assignRange sets the iteration variables of s.
func (f *function) assignRange(s *ast.RangeStmt, define bool, key value, elem func() value) {
	if s.Tok != token.DEFINE && f.typeOf(s.X).Kind == reflect.Func {
		// gc's rangefunc makes a statement of each of the two assignments.
		f.hoistTargets(s.Key)
		f.assign(s.Key, false, key)
		if !isBlank(s.Value) {
			f.hoistTargets(s.Value)
			f.assign(s.Value, false, elem())
		}
		return
	}
	if s.Tok != token.DEFINE {
		f.hoistTargets(s.Key, s.Value)
	}
	lhs, values := []ast.Expr{s.Key}, []value{key}
	if !isBlank(s.Value) {
		lhs, values = append(lhs, s.Value), append(values, elem())
	}
	if s.Tok != token.DEFINE {
		f.assignAll(lhs, false, values)
		return
	}
	for i, e := range lhs {
		if obj := f.info.Defs[e.(*ast.Ident)]; define {
			f.bind(obj, values[i])
		} else if !isBlank(e) {
			f.store(f.placeOfVar(obj.(*types.Var)), values[i])
		}
	}
}

// count runs body for each integer from zero up to n.
func (f *function) count(n value, body func(i value, done, next *ir.Block)) {
	index := f.newVars(n.t)
	f.clear(index)
	head, next, done := f.next(), f.newBlock(), f.newBlock()
	i := f.load(index)
	f.unless(condFor(token.GEQ, n.t), i.scalar(), n.scalar(), done)
	body(i, done, next)
	f.enter(next)
	f.store(index, f.of(n.t, f.OpConst(ir.OpAdd, i.scalar(), 1)))
	f.Jump(head)
	f.Block = done
}

func (f *function) rangeElements(x value, turn iteration) {
	f.count(f.integer(f.length(x, false)), func(i value, done, next *ir.Block) {
		turn(i, func() value {
			switch elem := x.t.Elem(); {
			case x.t.Kind == reflect.Pointer:
				return f.load(f.elementAt(elem.Elem(), f.deref(x).addr, i.scalar()))
			case x.t.Kind == reflect.Slice:
				return f.load(f.elementAt(elem, x.ptr(), i.scalar()))
			case x.addr != nil:
				return f.load(f.elementAt(elem, x.addr, i.scalar()))
			case x.t.Len() == 0:
				return f.zero(elem)
			default:
				return x.as(elem)
			}
		}, done, next)
	})
}

func (f *function) rangeString(s value, turn iteration) {
	index := f.F.NewVar(ir.I64)
	f.Set(index, f.Int(0))
	head, done := f.next(), f.newBlock()
	i := f.Get(index)
	f.unless(ir.Ge, i, s.len(), done)
	r, after := f.decodeRune(s, i)
	f.Set(index, after)
	turn(f.integer(i), func() value { return f.of(f.basic(reflect.Int32), r) }, done, head)
	f.Jump(head)
	f.Block = done
}

func (f *function) rangeChan(ch value, turn iteration) {
	head, done := f.next(), f.newBlock()
	x, ok := f.receive(ch)
	f.unless(ir.Eq, ok, f.Bool(false), done)
	turn(x, nil, done, head)
	f.Jump(head)
	f.Block = done
}

func (f *function) rangeMap(m value, turn iteration) {
	it := f.temp(f.words(abi.MapIterWords))
	f.Store(ir.Full, it, abi.MapIterMap, m.ptr()) // as the runtime will, for escape analysis to see
	f.callHelper(abi.MapIterStart, none, f.descriptor(m.t.Under()), m.ptr(), it)
	head, next, done := f.next(), f.newBlock(), f.newBlock()
	key := f.Load(ir.Ptr, ir.Full, it, abi.MapIterKey)
	f.unless(ir.Eq, key, f.Nil(), done)
	turn(f.load(memory(m.t.Key(), key)), func() value {
		return f.load(memory(m.t.Elem(), f.Load(ir.Ptr, ir.Full, it, abi.MapIterElem)))
	}, done, next)
	f.enter(next)
	f.callHelper(abi.MapIterNext, none, it)
	f.Jump(head)
	f.Block = done
}
