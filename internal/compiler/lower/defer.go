package lower

import (
	"go/ast"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/capture"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Where it can, a function calls what it has deferred by itself, at each return.
// It keeps a bit and a funcval for each defer statement in its frame, where a
// panic finds them: gc's "open-coded" defers. Otherwise the runtime keeps a list.
//
// After a recover, the runtime resumes the frame at a block of its own, with
// no register intact. So the results live in pinned slots, or are reached
// through pointers that do.

// defers is the extra state of a function that has defer statements.
type defers struct {
	open  bool
	bits  int32   // a variable that mirrors the bits in the frame
	funcs []int32 // and one for each funcval, so that the calls can be resolved
	frame *variable
}

// maxOpenCalls bounds the calls that open-coded defers add to a function.
const maxOpenCalls = 32

func (f *function) pinnedSlot(t *concrete.Type) *ir.Value {
	return f.F.SlotAddr(f.F.NewSlot(ir.Slot{Layout: t.Layout().Layout, Pinned: true}))
}

// startDefers declares the results, and makes the block at which the frame is resumed.
func (f *function) startDefers(facts *capture.Func) {
	f.F.NoInline = true
	d := &defers{open: !facts.DefersRepeat && facts.Defers <= abi.MaxOpenDefers && facts.Defers*(facts.Returns+1) <= maxOpenCalls}
	if f.defers = d; d.open {
		words := []*concrete.Type{f.basic(reflect.Uintptr)}
		for range facts.Defers {
			words = append(words, f.basic(reflect.UnsafePointer))
		}
		f.F.OpenDefers, d.bits = f.pinnedSlot(f.p.Types.Tuple(words...)).Index, f.F.NewVar(ir.I32)
	}
	slots := make([]*ir.Value, len(f.results))
	for i, v := range f.results {
		if v.shared {
			slots[i] = f.pinnedSlot(v.t.Pointer())
			f.Store(ir.Full, slots[i], 0, f.declareZero(v).addr)
		} else {
			slots[i] = f.pinnedSlot(v.t)
			f.settle(v, memory(v.t, slots[i]))
		}
	}
	body, resume := f.newBlock(), f.coldBlock()
	f.End(ir.OpDefer, nil, body, resume)
	f.Block = resume
	f.callHelper(abi.DeferReturn, none)
	values := make([]value, len(f.results))
	for i, v := range f.results {
		if v.shared {
			slots[i] = f.Load(ir.Ptr, ir.Full, slots[i], 0)
		}
		values[i] = f.load(memory(v.t, slots[i]))
	}
	f.End(ir.OpReturn, flatten(nil, values))

	if f.Block = body; facts.BodiesDefer {
		d.frame = &variable{name: "#defers", t: f.p.Types.Any()}
		f.declare(d.frame, value{t: d.frame.t, parts: f.callHelper(abi.DeferRangeFunc, []ir.Type{ir.I64, ir.Ptr})})
	}
}

func (f *function) deferStmt(s *ast.DeferStmt) {
	fn := f.of(f.basic(reflect.UnsafePointer), f.postponed(s.Call, deferWrapper))
	switch d := f.outermost().defers; {
	case d.open:
		i := len(d.funcs)
		d.funcs = append(d.funcs, f.F.NewVar(ir.Ptr))
		f.Set(d.funcs[i], fn.ptr())
		f.Store(ir.Full, f.F.SlotAddr(f.F.OpenDefers), abi.PtrSize*int64(1+i), fn.ptr())
		f.setDeferBits(f.OpConst(ir.OpOr, f.Get(d.bits), 1<<i))
	case d.frame != nil: // all of the function's defers go on one list, to keep their order
		f.escape(fn)
		frame := f.load(f.home(d.frame))
		f.callHelper(abi.DeferProcAt, none, fn.ptr(), frame.tab(), frame.data())
	default:
		f.escape(fn)
		f.callHelper(abi.DeferProc, none, fn.ptr())
	}
}

func (f *function) setDeferBits(bits *ir.Value) {
	f.Set(f.defers.bits, bits)
	f.Store(ir.U8, f.F.SlotAddr(f.F.OpenDefers), 0, bits)
}

// runDefers runs the deferred calls on the way out.
func (f *function) runDefers() {
	d := f.defers
	if d == nil {
		return
	} else if !d.open {
		f.callHelper(abi.DeferReturn, none)
		return
	}
	// No defer statement that comes later in the source can have run.
	thunk := f.p.Types.Func(nil, nil, false)
	for i := len(d.funcs) - 1; i >= 0; i-- {
		f.when(ir.Ne, f.OpConst(ir.OpAnd, f.Get(d.bits), 1<<i), f.Bool(false), f.newBlock(), func() {
			f.setDeferBits(f.OpConst(ir.OpAnd, f.Get(d.bits), ^(1 << i)))
			f.invoke(callee{typ: thunk, op: ir.OpCallClosure, target: f.Get(d.funcs[i])}, nil)
		})
	}
}

// recover lowers recover(). It cannot undo the stop of guarded code.
func (f *function) recover() value {
	f.F.NoInline = true
	result, done := f.newVars(f.p.Types.Any()), f.newBlock()
	if f.clear(result); f.p.guards != nil {
		stopped := f.CallScalars(f.p.Support(object.Unrecoverable), oneBool)[0]
		f.unless(ir.Ne, f.flag(stopped), f.Bool(false), done)
	}
	f.store(result, f.of(result.t, f.callHelper(abi.Recover, []ir.Type{ir.I64, ir.Ptr})...))
	f.enter(done)
	return f.load(result)
}
