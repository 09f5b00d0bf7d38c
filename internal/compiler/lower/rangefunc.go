package lower

import (
	"go/ast"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/intrinsic"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// The body of a loop over a function is a closure, with the checks of gc's
// rangefunc package:
//
//	state, exit := ready, 0
//	seq(func(x T) bool {
//		if state != ready { panic }
//		state = panicking
//		body
//	next:
//		state = ready
//		return true
//	done:
//		state = done
//		return false
//	})
//	if state == panicking { panic }
//	state = exhausted
//	switch exit { ... }
//
// A break goes to done. So does a statement that goes further, such as a return,
// after setting exit; the switch then carries on with it.

// A loopBody is the extra state of a function that is such a body.
type loopBody struct {
	stmt  *ast.RangeStmt
	label *label // of the loop, or nil
	done  *ir.Block
	state *variable // an abi.RangeState
	exit  *variable
	exits []func(outer *function) // what each value of exit, from 1, stands for
}

// declares reports whether obj is declared within the body.
func (l *loopBody) declares(obj types.Object) bool {
	return l.stmt.Body.Pos() <= obj.Pos() && obj.Pos() < l.stmt.Body.End()
}

// setState emits an assignment to the loop's state in f, which is the body or the function around it.
func (l *loopBody) setState(f *function, state abi.RangeState) {
	f.StoreValue(f.home(l.state), f.IntValue(f.Int(int64(state))))
}

// outermost returns the function that the source shows around f's code.
func (f *function) outermost() *function {
	for f.loop != nil {
		f = f.parent
	}
	return f
}

// leaveLoop ends the loop that f is the body of. Then emits what the function around it does next.
func (f *function) leaveLoop(then func(outer *function)) {
	loop := f.loop
	loop.exits = append(loop.exits, then)
	f.StoreValue(f.home(loop.exit), f.IntValue(f.Int(int64(len(loop.exits)))))
	f.JumpAway(loop.done)
}

func (f *function) rangeFunc(s *ast.RangeStmt, l *label, known intrinsic.Entry) {
	seq := f.evaluate(s.X)
	f.at(s.For)
	if f.loop == nil && f.usage.Funcs[s].Defers > 0 { // an inner loop uses the list that the outer one has
		f.lendDeferList()
	}
	loop := &loopBody{
		stmt:  s,
		label: l,
		state: &variable{name: "#state", typ: f.Basic(reflect.Int), assigned: true, byRef: true},
		exit:  &variable{name: "#exit", typ: f.Basic(reflect.Int), assigned: true, byRef: true},
	}
	f.declareZero(loop.exit)
	f.declareZero(loop.state)
	loop.setState(f, abi.RangeReady)

	yieldType := seq.Type.Params()[0]
	body := loop.lower(f, yieldType)
	f.at(s.For)
	yield := f.ValueOf(yieldType, f.finishClosure(body, "the body of the loop"))
	iterator := closureCallee(seq.Type, seq.Ptr())
	iterator.borrows = known.BorrowsBody
	f.emitCall(iterator, []value{yield})

	// If the body still seems to be running, it has panicked and the iterator has recovered.
	state := f.LoadValue(f.home(loop.state)).Scalar()
	f.EmitIf(ir.Eq, state, f.Int(int64(abi.RangePanic)), f.ColdBlock(), func() {
		f.CallNoReturn(abi.PanicRangeState, f.Int(int64(abi.RangeMissingPanic)))
	})
	loop.setState(f, abi.RangeExhausted)
	for i, then := range loop.exits {
		exit := f.LoadValue(f.home(loop.exit)).Scalar()
		f.EmitIf(ir.Eq, exit, f.Int(int64(i+1)), f.NewBlock(), func() { then(f) })
	}
}

// lower returns the body as a closure of type typ within outer, which has yet to be finished.
func (l *loopBody) lower(outer *function, typ *concrete.Type) *function {
	s := l.stmt
	f, params := outer.startClosure(outer.closureName("-range"), typ, s.For)
	f.loop = l
	l.done = f.NewBlock()
	f.captureAll(s)
	f.enter(s)

	state := f.LoadValue(f.home(l.state)).Scalar()
	l.setState(f, abi.RangePanic)
	f.EmitIf(ir.Ne, state, f.Int(int64(abi.RangeReady)), f.ColdBlock(), func() {
		f.CallNoReturn(abi.PanicRangeState, state)
	})
	if s.Key != nil {
		f.setRangeVars(s, true, params[0], func() value { return params[1] })
	}
	next := f.NewBlock()
	f.breakableBody(s.Body.List, l.label, l.done, next)

	f.at(s.Body.Rbrace)
	f.FallInto(next)
	l.setState(f, abi.RangeReady)
	f.probes.leave()
	f.Return([]value{f.BoolValue(f.Bool(true))})

	f.FallInto(l.done)
	l.setState(f, abi.RangeDone)
	f.probes.leave()
	f.Return([]value{f.BoolValue(f.Bool(false))})
	return f
}

// knownIterator returns what is known about the function of the host whose result loop ranges over, if that is such a call.
func (s *scope) knownIterator(loop *ast.RangeStmt) intrinsic.Entry {
	call, ok := ast.Unparen(loop.X).(*ast.CallExpr)
	if !ok {
		return intrinsic.Entry{}
	}
	name, sel := s.funcName(call.Fun)
	if name == nil {
		return intrinsic.Entry{}
	}
	obj := s.info.Uses[name].(*types.Func).Origin()
	if sel == nil {
		return s.p.lookUpIntrinsic(s.p.hostCodeName(obj))
	}
	recv := obj.Signature().Recv().Type()
	if s.info.Selections[sel].Kind() != types.MethodVal || types.IsInterface(recv) || s.p.declaration(obj) != nil {
		return intrinsic.Entry{}
	}
	return s.p.lookUpIntrinsic(s.p.process.MethodName(hostReceiver(s.typeFor(recv)), obj.FullName()))
}

func isRecover(n ast.Node) bool {
	id, ok := n.(*ast.Ident)
	return ok && id.Name == "recover"
}
