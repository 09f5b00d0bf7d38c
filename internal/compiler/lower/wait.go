package lower

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the channel operations of guarded code that may wait. A stop must be able to
// end the wait, and package guard has a function for each operation that sees to that. But after
// a switch of goroutines the processor mispredicts every return, so it is costly to wait
// inside such a function. As a rule, the code calls the runtime itself:
//
//	ch <- x        if selectnbsend(ch, &x)  goto done
//	               if !BeginWait(ch)        goto slow
//	               chansend1(ch, &x)
//	               if EndWait()             goto done
//	         slow: guard.Send(ch, &x)
//	         done:

func (*guarded) send(f *function, ch, elem *ir.Value) {
	done := f.NewBlock()
	sent := f.CallHelper(abi.SelectSend, irgen.ReturnsBool, ch, elem)[0]
	f.JumpIf(ir.Ne, f.ExtendBool(sent), f.Bool(false), done)

	began := f.CallSupport(object.BeginWait, irgen.ReturnsBool, ch)[0]
	slow := f.waitDirectly(began, done, func() { plain{}.send(f, ch, elem) })

	f.Block = slow
	f.CallSupport(object.Send, nil, ch, elem)
	f.FallInto(done)
}

func (*guarded) receive(f *function, ch, elem *ir.Value) *ir.Value {
	done := f.NewBlock()
	ok := f.F.NewVar(ir.I32)
	tried := f.CallHelper(abi.SelectRecv, []ir.Type{ir.I32, ir.I32}, elem, ch)
	f.Set(ok, tried[1])
	f.JumpIf(ir.Ne, f.ExtendBool(tried[0]), f.Bool(false), done)

	began := f.CallSupport(object.BeginWait, irgen.ReturnsBool, ch)[0]
	slow := f.waitDirectly(began, done, func() { f.Set(ok, plain{}.receive(f, ch, elem)) })

	f.Block = slow
	f.Set(ok, f.CallSupport(object.Recv, irgen.ReturnsBool, ch, elem)[0])
	f.FallInto(done)
	return f.Get(ok)
}

// waitSelect does not try first, as that would lock every channel twice.
func (*guarded) waitSelect(f *function, cases selectTable) []*ir.Value {
	done := f.NewBlock()
	chosen, ok := f.F.NewVar(ir.I64), f.F.NewVar(ir.I32)
	keep := func(results []*ir.Value) {
		f.Set(chosen, results[0])
		f.Set(ok, results[1])
	}
	began := f.CallSupport(object.BeginSelect, irgen.ReturnsBool, cases.table, cases.sends, cases.receives)[0]
	slow := f.waitDirectly(began, done, func() { keep(cases.callRuntime(&f.Builder, true)) })

	f.Block = slow
	keep(f.CallSupport(object.Select, selectResults, cases.table, cases.order, cases.sends, cases.receives))
	f.FallInto(done)
	return []*ir.Value{f.Get(chosen), f.Get(ok)}
}

func (*guarded) block(f *function) { f.CallSupport(object.Block, nil) }

// waitDirectly emits the runtime's operation, for when package guard has begun a wait, and jumps to
// done once that has taken place. It returns the block for all other cases, which is yet to be filled.
func (f *function) waitDirectly(began *ir.Value, done *ir.Block, operation func()) (slow *ir.Block) {
	slow = f.ColdBlock()
	f.JumpIf(ir.Eq, f.ExtendBool(began), f.Bool(false), slow)
	operation()
	tookPlace := f.CallSupport(object.EndWait, irgen.ReturnsBool)[0]
	f.BranchOnBool(f.ExtendBool(tookPlace), done, slow)
	return slow
}
