package lower

import (
	"go/ast"
	"reflect"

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
//		state = ready
//		return true
//	})
//	if state == panicking { panic }
//	state = exhausted
//	switch exit { ... }
//
// A break sets state to done and returns false. So does a statement that goes
// further, after setting exit; the switch then carries on with it.

// A loopBody is the extra state of a function that is such a body.
type loopBody struct {
	stmt  *ast.RangeStmt
	label *label
	exit  *variable
	exits []func(outer *function) // what each value of exit, from 1, stands for
	done  *ir.Block
}

// outermost returns the function that the source shows around f's code.
func (f *function) outermost() *function {
	for f.loop != nil {
		f = f.parent
	}
	return f
}

// leaveLoop ends the loop that f is the body of, and has the function around it do then.
func (f *function) leaveLoop(then func(outer *function)) {
	f.loop.exits = append(f.loop.exits, then)
	f.store(f.home(f.loop.exit), f.integer(f.Int(int64(len(f.loop.exits)))))
	f.leave(f.loop.done)
}

func (f *function) rangeFunc(s *ast.RangeStmt, l *label) {
	seq := f.evaluate(s.X)
	f.at(s.For)
	state := &variable{name: "#state", t: f.basic(reflect.Int), assigned: true, shared: true}
	exit := &variable{name: "#exit", t: f.basic(reflect.Int), assigned: true, shared: true}
	stateIs := func(g *function, s abi.RangeState) { g.store(g.home(state), g.integer(g.Int(int64(s)))) }
	f.declareZero(exit)
	f.declareZero(state)
	stateIs(f, abi.RangeReady)

	yield := seq.t.Params()[0]
	body, params := f.nested(f.closureName("-range"), yield, s.For)
	body.loop = &loopBody{stmt: s, label: l, exit: exit, done: body.newBlock()}
	body.captureAll(s)
	old := body.load(body.home(state)).scalar()
	stateIs(body, abi.RangePanic)
	body.when(ir.Ne, old, body.Int(int64(abi.RangeReady)), body.coldBlock(), func() { body.fail(abi.PanicRangeState, old) })
	if s.Key != nil {
		body.assignRange(s, true, params[0], func() value { return params[1] })
	}
	next := body.newBlock()
	body.breakable(l, body.loop.done, next, func() { body.stmts(s.Body.List) })
	body.at(s.Body.Rbrace)
	body.enter(next)
	stateIs(body, abi.RangeReady)
	body.ret([]value{body.boolean(body.Bool(true))})
	body.enter(body.loop.done)
	stateIs(body, abi.RangeDone)
	body.ret([]value{body.boolean(body.Bool(false))})

	f.at(s.For)
	f.invoke(callee{typ: seq.t, op: ir.OpCallClosure, target: seq.ptr()}, []value{f.of(yield, f.closure(body, "the body of the loop"))})
	f.when(ir.Eq, f.load(f.home(state)).scalar(), f.Int(int64(abi.RangePanic)), f.coldBlock(), func() {
		f.fail(abi.PanicRangeState, f.Int(int64(abi.RangeMissingPanic)))
	})
	stateIs(f, abi.RangeExhausted)
	for i, then := range body.loop.exits {
		f.when(ir.Eq, f.load(f.home(exit)).scalar(), f.Int(int64(i+1)), f.newBlock(), func() { then(f) })
	}
}
