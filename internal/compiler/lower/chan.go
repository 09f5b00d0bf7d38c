package lower

import (
	"go/ast"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/flow"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// The runtime does all the work of a channel, and takes each element by address.

func (f *function) sendStmt(s *ast.SendStmt) {
	ch, elem := f.sendOperands(s)
	f.p.policy.send(f, ch.Ptr(), elem)
}

// sendOperands makes both passes over a send, and returns the channel and the address of the value.
func (f *function) sendOperands(s *ast.SendStmt) (ch value, elem *ir.Value) {
	f.hoist(s.Chan, s.Value)
	ch = f.expr(s.Chan)
	// The receiver may copy the value long after now.
	x := f.Snapshot(f.exprAs(s.Value, ch.Type.Elem()))
	f.at(s.Arrow)
	f.Escape(x)
	return ch, f.InMemory(x)
}

// receive returns <-ch, and whether a send made it.
func (f *function) receive(ch value) (x value, ok *ir.Value) {
	elem := f.NewTemp(ch.Type.Elem())
	ok = f.ExtendBool(f.p.policy.receive(f, ch.Ptr(), elem))
	return f.LoadPrivate(irgen.Memory(ch.Type.Elem(), elem)), ok
}

// A commCase is a case of a select statement whose operands have been evaluated.
type commCase struct {
	clause *ast.CommClause
	isSend bool
	ch     value
	elem   *ir.Value // the address of what is sent, or of room for what is received
	body   *ir.Block
}

// selectStmt lowers a select statement:
//
//	           evaluate the operands of each case, in the order of the source
//	           chosen, ok = selectgo(cases)
//	           switch chosen { 0: case0; 1: case1; ...; default: otherwise }
//	case0:     x, ok = what was received
//	           body
//	           goto done
//	...
//	otherwise: the default's body
//	done:
func (f *function) selectStmt(s *ast.SelectStmt, l *label) {
	var inOrder, sends, receives []commCase
	var defaultClause *ast.CommClause
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CommClause)
		if clause.Comm == nil {
			defaultClause = clause
			continue
		}
		c := f.commCase(clause)
		inOrder = append(inOrder, c)
		if c.isSend {
			sends = append(sends, c)
		} else {
			receives = append(receives, c)
		}
	}
	cases := append(sends, receives...) // the order that the runtime wants

	f.at(s.Select)
	if len(cases) == 1 {
		f.at(cases[0].clause.Comm.Pos()) // gc makes it the plain operation
	}
	chosen, ok := f.chooseCase(cases, len(sends), defaultClause == nil)
	otherwise := f.NewBlock()
	done := f.NewBlock()
	arms := make([]flow.Arm, len(cases))
	for i, c := range cases {
		arms[i] = flow.Arm{Key: int64(i), To: c.body}
	}
	f.Switch(chosen, arms, otherwise)

	for _, c := range inOrder {
		f.Block = c.body
		if assign, assigns := c.clause.Comm.(*ast.AssignStmt); assigns {
			f.at(assign.Pos())
			f.hoistTargets(assign.Lhs...)
			received := f.LoadPrivate(irgen.Memory(c.ch.Type.Elem(), c.elem))
			f.assignAll(assign.Lhs, assign.Tok, []value{received, f.BoolValue(ok)})
		}
		f.breakableBody(c.clause.Body, l, done, nil)
		f.Jump(done)
	}
	f.Block = otherwise
	if defaultClause != nil {
		f.breakableBody(defaultClause.Body, l, done, nil)
		f.Jump(done)
	} else {
		f.End(ir.OpExit, nil)
	}
	f.Block = done
}

// commCase evaluates the operands of a case.
func (f *function) commCase(clause *ast.CommClause) commCase {
	c := commCase{clause: clause, body: f.NewBlock()}
	var receive ast.Expr
	switch s := clause.Comm.(type) {
	case *ast.AssignStmt:
		receive = s.Rhs[0]
	case *ast.ExprStmt:
		receive = s.X
	case *ast.SendStmt:
		c.isSend = true
		// Unlike a plain send, a case reads its channel before the calls in its value.
		f.hoist(s.Chan)
		f.evaluateNow(s.Chan)
		c.ch, c.elem = f.sendOperands(s)
		// The table of cases may have to be on the heap, and what it points to with it.
		// Only an Alloc can be moved there.
		if c.elem.Op != ir.OpAlloc {
			x := f.LoadValue(irgen.Memory(c.ch.Type.Elem(), c.elem))
			c.elem = f.NewTemp(x.Type)
			f.StoreValue(irgen.Memory(x.Type, c.elem), x)
		}
		return c
	}
	c.ch = f.evaluate(ast.Unparen(receive).(*ast.UnaryExpr).X)
	c.elem = f.NewTemp(c.ch.Type.Elem())
	return c
}

// chooseCase runs a select on cases, of which the sends come first. It returns the index of the
// case, or -1 if it does not wait and none is ready, and the second result of a receive.
// With fewer than two cases, the runtime has cheaper ways than selectgo.
func (f *function) chooseCase(cases []commCase, sends int, waits bool) (chosen, ok *ir.Value) {
	chosen = f.Int(0)
	ok = f.Bool(false)
	if len(cases) == 0 {
		if waits {
			f.p.policy.block(f)
		}
		return chosen, ok
	}
	if len(cases) > 1 {
		table := newSelectTable(&f.Builder, cases, sends)
		var results []*ir.Value
		if waits {
			results = f.p.policy.waitSelect(f, table)
		} else {
			results = table.callRuntime(&f.Builder, false)
		}
		return results[0], f.ExtendBool(results[1])
	}

	// indexIf makes 0 of true, and -1 of false.
	indexIf := func(ready *ir.Value) *ir.Value {
		return f.OpConst(ir.OpSub, f.Ext(ir.U32, f.ExtendBool(ready)), 1)
	}
	only := cases[0]
	switch {
	case waits && only.isSend:
		f.p.policy.send(f, only.ch.Ptr(), only.elem)
	case waits:
		ok = f.ExtendBool(f.p.policy.receive(f, only.ch.Ptr(), only.elem))
	case only.isSend:
		chosen = indexIf(f.CallHelper(abi.SelectSend, irgen.ReturnsBool, only.ch.Ptr(), only.elem)[0])
	default:
		results := f.CallHelper(abi.SelectRecv, []ir.Type{ir.I32, ir.I32}, only.elem, only.ch.Ptr())
		chosen = indexIf(results[0])
		ok = f.ExtendBool(results[1])
	}
	return chosen, ok
}

// A selectTable is the arguments of runtime.selectgo.
type selectTable struct {
	table           *ir.Value // a channel and the address of an element for each case
	order           *ir.Value // two uint16s of scratch space for each case
	sends, receives *ir.Value // how many there are of each
}

// selectResults are those of selectgo: the index of the case, and the second result of a receive.
var selectResults = []ir.Type{ir.I64, ir.I32}

func newSelectTable(b *irgen.Builder, cases []commCase, sends int) selectTable {
	room := int64(len(cases))
	var t selectTable
	t.table = b.NewTemp(b.Basic(reflect.UnsafePointer).Array(2 * room))
	t.order = b.NewTemp(b.Basic(reflect.Uint16).Array(2 * room))
	for i, c := range cases {
		offset := int64(i) * abi.SelectCaseSize
		b.Store(ir.Full, t.table, offset, c.ch.Ptr())
		b.Store(ir.Full, t.table, offset+abi.PtrSize, c.elem)
	}
	t.sends = b.Int(int64(sends))
	t.receives = b.Int(int64(len(cases) - sends))
	return t
}

// callRuntime calls selectgo, and returns its results.
func (t selectTable) callRuntime(b *irgen.Builder, waits bool) []*ir.Value {
	racePCs := b.Nil() // only code that is built for the race detector has them
	return b.CallHelper(abi.SelectGo, selectResults, t.table, t.order, racePCs, t.sends, t.receives, b.Bool(waits))
}
