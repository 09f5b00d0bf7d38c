package lower

import (
	"go/ast"
	"go/token"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// sendOperands evaluates a send, and returns the channel and the address of the value.
func (f *function) sendOperands(s *ast.SendStmt) (ch value, elem *ir.Value) {
	f.hoist(s.Chan, s.Value)
	ch = f.expr(s.Chan)
	x := f.snapshot(f.exprAs(s.Value, ch.t.Elem()))
	f.at(s.Arrow)
	f.escape(x)
	return ch, f.inMemory(x)
}

func (f *function) sendStmt(s *ast.SendStmt) {
	ch, elem := f.sendOperands(s)
	f.CallScalars(f.blocking(abi.ChanSend), none, ch.ptr(), elem)
}

// receive returns <-ch and whether a send made it.
func (f *function) receive(ch value) (value, *ir.Value) {
	elem := f.temp(ch.t.Elem())
	ok := f.flag(f.CallScalars(f.blocking(abi.ChanRecv), oneBool, ch.ptr(), elem)[0])
	return f.received(ch, elem), ok
}

func (f *function) received(ch value, elem *ir.Value) value {
	v := f.load(memory(ch.t.Elem(), elem))
	v.private = true
	return v
}

// A commCase is a case of a select statement whose operands have been evaluated.
type commCase struct {
	clause *ast.CommClause
	isSend bool
	ch     value
	elem   *ir.Value
	block  *ir.Block
}

func (f *function) commCase(clause *ast.CommClause) commCase {
	c := commCase{clause: clause, block: f.newBlock()}
	var recv ast.Expr
	switch s := clause.Comm.(type) {
	case *ast.SendStmt:
		c.isSend = true
		// Unlike a plain send, a case reads its channel before the calls in its value.
		f.hoist(s.Chan)
		f.evaluateNow(s.Chan)
		c.ch, c.elem = f.sendOperands(s)
		if c.elem.Op != ir.OpAlloc { // the table of cases may have to be on the heap, and what it points to with it
			x := f.load(memory(c.ch.t.Elem(), c.elem))
			c.elem = f.temp(x.t)
			f.store(memory(x.t, c.elem), x)
		}
		return c
	case *ast.AssignStmt:
		recv = s.Rhs[0]
	case *ast.ExprStmt:
		recv = s.X
	}
	c.ch = f.evaluate(ast.Unparen(recv).(*ast.UnaryExpr).X)
	c.elem = f.temp(c.ch.t.Elem())
	return c
}

func (f *function) selectStmt(s *ast.SelectStmt, l *label) {
	var sends, receives []commCase
	var fallback *ast.CommClause
	var inOrder []commCase
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CommClause)
		if clause.Comm == nil {
			fallback = clause
			continue
		}
		c := f.commCase(clause)
		if inOrder = append(inOrder, c); c.isSend {
			sends = append(sends, c)
		} else {
			receives = append(receives, c)
		}
	}
	cases := append(sends, receives...)
	if f.at(s.Select); len(cases) == 1 {
		f.at(cases[0].clause.Comm.Pos()) // gc makes it the plain operation
	}
	chosen, ok := f.choose(cases, len(sends), fallback == nil)
	otherwise, done := f.newBlock(), f.newBlock()
	arms := make([]arm, len(cases))
	for i, c := range cases {
		arms[i] = arm{int64(i), c.block}
	}
	f.dispatch(f.integer(chosen), arms, otherwise)

	body := func(clause *ast.CommClause) {
		f.breakable(l, done, nil, func() { f.stmts(clause.Body) })
		f.Jump(done)
	}
	for _, c := range inOrder {
		f.Block = c.block
		if assign, assigns := c.clause.Comm.(*ast.AssignStmt); assigns {
			f.at(assign.Pos())
			f.hoistTargets(assign.Lhs...)
			f.assignAll(assign.Lhs, assign.Tok == token.DEFINE, []value{f.received(c.ch, c.elem), f.boolean(ok)})
		}
		body(c.clause)
	}
	if f.Block = otherwise; fallback != nil {
		body(fallback)
	} else {
		f.End(ir.OpExit, nil)
	}
	f.Block = done
}

// choose runs a select on cases, of which the sends come first. It returns the
// index of the case, or -1, and the second result of a receive.
func (f *function) choose(cases []commCase, sends int, block bool) (chosen, ok *ir.Value) {
	chosen, ok = f.Int(0), f.Bool(false)
	ifDone := func(done *ir.Value) *ir.Value { return f.OpConst(ir.OpSub, f.Ext(ir.U32, f.flag(done)), 1) }
	switch {
	case len(cases) > 1:
		return f.selectGo(cases, sends, block)
	case len(cases) == 0 && block:
		f.CallScalars(f.blocking(abi.Block), none)
	case len(cases) == 0:
	case block && sends == 1:
		f.CallScalars(f.blocking(abi.ChanSend), none, cases[0].ch.ptr(), cases[0].elem)
	case block:
		ok = f.flag(f.CallScalars(f.blocking(abi.ChanRecv), oneBool, cases[0].ch.ptr(), cases[0].elem)[0])
	case sends == 1:
		chosen = ifDone(f.callHelper(abi.SelectSend, oneBool, cases[0].ch.ptr(), cases[0].elem)[0])
	default:
		results := f.callHelper(abi.SelectRecv, []ir.Type{ir.I32, ir.I32}, cases[0].elem, cases[0].ch.ptr())
		chosen, ok = ifDone(results[0]), f.flag(results[1])
	}
	return chosen, ok
}

func (f *function) selectGo(cases []commCase, sends int, block bool) (chosen, ok *ir.Value) {
	room := int64(len(cases) + 1) // rt.Select adds a case of its own
	table := f.temp(f.basic(reflect.UnsafePointer).Array(2 * room))
	order := f.temp(f.basic(reflect.Uint16).Array(2 * room))
	for i, c := range cases {
		f.Store(ir.Full, table, int64(i)*abi.SelectCaseSize, c.ch.ptr())
		f.Store(ir.Full, table, int64(i)*abi.SelectCaseSize+abi.PtrSize, c.elem)
	}
	out, nsends, nrecvs := []ir.Type{ir.I64, ir.I32}, f.Int(int64(sends)), f.Int(int64(len(cases)-sends))
	var results []*ir.Value
	if block && f.p.guards != nil {
		results = f.CallScalars(f.blocking(abi.SelectGo), out, table, order, nsends, nrecvs)
	} else {
		results = f.callHelper(abi.SelectGo, out, table, order, f.Nil(), nsends, nrecvs, f.Bool(block))
	}
	return results[0], f.flag(results[1])
}
