package lower

import (
	"go/ast"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/capture"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// Where it can, a function calls what it has deferred by itself, at each return.
// It keeps a bit and a funcval for each defer statement in its frame, where a
// panic finds them: gc's "open-coded" defers. Otherwise the runtime keeps a list.
//
//	                 open-coded                        on the list
//	defer fn()       funcs[i] = fn; bits |= 1<<i       deferproc(fn)
//	return           for i from last to first:         deferreturn()
//	                   if bits & 1<<i != 0 {
//	                     bits &^= 1<<i; funcs[i]()
//	                   }
//
// A statement that runs at most once has its record of the list in the frame, so that what
// it defers can stay there too. Each run of any other takes a record from the runtime.
//
// After a recover, the runtime resumes the frame at a block of its own, with
// no register intact. So the results live in pinned slots, or are reached
// through pointers that do:
//
//	        goto body
//	resume: deferreturn()
//	        return the results, from their slots
//	body:   ...

// defers is the extra state of a function that has defer statements.
type defers struct {
	open bool

	// If open, these IR variables mirror the frame's bits and funcvals. The optimiser
	// can follow them, and so drop tests and make calls direct.
	bitsVar  int32
	funcVars []int32
	direct   bool // the calls go by funcVars; otherwise they read the frame

	// If not open:
	repeated map[*ast.DeferStmt]bool // the statements that may run more than once
	records  int                     // how many of the list's are in the frame

	// In a loop over a function whose body defers, this is the runtime's token for
	// the list of the function around it.
	listToken *variable
}

// maxFrameRecords bounds the records in one frame, which its prologue has to clear.
const maxFrameRecords = 32

// These bound the calls that open-coded defers add to a function: all of them, and those that may be inlined.
const maxOpenCalls, maxDirectCalls = 512, 32

func openCalls(facts *capture.Func) int { return facts.Defers * (facts.Returns + 1) }

func canOpenCode(facts *capture.Func) bool {
	return facts.RepeatedDefers == nil && facts.Defers <= abi.MaxOpenDefers && openCalls(facts) <= maxOpenCalls
}

// newPinnedSlot returns the address of a new slot of fn's frame, which the runtime may read at any time.
func newPinnedSlot(fn *ir.Func, t *concrete.Type) *ir.Value {
	return fn.SlotAddr(fn.NewSlot(ir.Slot{Layout: t.Layout().Layout, Pinned: true}))
}

// startDefers declares the results, and makes the block at which the frame is resumed.
func (f *function) startDefers(facts *capture.Func) {
	f.F.NoInline = true
	// A debugger has put a call on the list, and the runtime takes a frame to have one kind or the other.
	d := &defers{
		open:     canOpenCode(facts) && !f.debugged,
		direct:   openCalls(facts) <= maxDirectCalls,
		repeated: facts.RepeatedDefers,
	}
	f.defers = d
	if d.open {
		// One slot has a word for the bits, and then the funcvals.
		words := []*concrete.Type{f.Basic(reflect.Uintptr)}
		for range facts.Defers {
			words = append(words, f.Basic(reflect.UnsafePointer))
		}
		f.F.OpenDefers = newPinnedSlot(f.F, f.p.Types.Tuple(words...)).Index
		d.bitsVar = f.F.NewVar(ir.I32)
	}

	slots := make([]*ir.Value, len(f.results))
	for i, v := range f.results {
		if v.byRef { // it may have to be on the heap, so the slot only points to it
			slots[i] = newPinnedSlot(f.F, v.typ.Pointer())
			f.Store(ir.Full, slots[i], 0, f.declareZero(v).Addr)
		} else {
			slots[i] = newPinnedSlot(f.F, v.typ)
			v.setHome(f, irgen.Memory(v.typ, slots[i]))
		}
	}
	body := f.NewBlock()
	resume := f.ColdBlock()
	f.End(ir.OpDefer, nil, body, resume)

	f.Block = resume
	f.CallHelper(abi.DeferReturn, nil)
	values := make([]value, len(f.results))
	for i, v := range f.results {
		addr := slots[i]
		if v.byRef {
			addr = f.Load(ir.Ptr, ir.Full, addr, 0)
		}
		values[i] = f.LoadValue(irgen.Memory(v.typ, addr))
	}
	f.End(ir.OpReturn, irgen.Flatten(nil, values))

	f.Block = body
}

// lendDeferList lets the body of a loop over a function, which is about to start, add to f's list.
func (f *function) lendDeferList() {
	token := &variable{name: "#defers", typ: f.p.Types.Any()}
	parts := f.CallHelper(abi.DeferRangeFunc, irgen.ReturnsEface)
	f.declare(token, f.ValueOf(token.typ, parts...))
	f.defers.listToken = token
}

func (f *function) deferStmt(s *ast.DeferStmt) {
	fn := f.ValueOf(f.Basic(reflect.UnsafePointer), f.thunk(s.Call, deferWrapper))
	d := f.outermost().defers
	switch {
	case d.open:
		i := len(d.funcVars)
		d.funcVars = append(d.funcVars, f.F.NewVar(ir.Ptr))
		f.Set(d.funcVars[i], fn.Ptr())
		f.Store(ir.Full, f.F.SlotAddr(f.F.OpenDefers), abi.PtrSize*int64(1+i), fn.Ptr())
		d.setBits(&f.Builder, f.OpConst(ir.OpOr, f.Get(d.bitsVar), 1<<i))
	case f.loop != nil:
		f.Escape(fn)
		list := f.LoadValue(f.home(d.listToken))
		f.CallHelper(abi.DeferProcAt, nil, fn.Ptr(), list.Tab(), list.Data())
	case d.repeated[s] || d.records == maxFrameRecords:
		f.Escape(fn)
		f.CallHelper(abi.DeferProc, nil, fn.Ptr())
	default:
		d.records++
		record := newPinnedSlot(f.F, f.deferRecordType())
		f.Store(ir.Full, record, abi.DeferFn, fn.Ptr())
		f.CallHelper(abi.DeferProcStack, nil, record)
	}
}

// deferRecordType returns a type to hold a runtime._defer. Only its function counts as a pointer,
// which keeps a closure in the frame alive. The runtime looks after the other fields.
func (f *function) deferRecordType() *concrete.Type {
	words := slices.Repeat([]*concrete.Type{f.Basic(reflect.Uintptr)}, abi.DeferSize/abi.PtrSize)
	words[abi.DeferFn/abi.PtrSize] = f.Basic(reflect.UnsafePointer)
	return f.p.Types.Tuple(words...)
}

// setBits updates both the bits in the frame and their mirror.
func (d *defers) setBits(b *irgen.Builder, bits *ir.Value) {
	b.Set(d.bitsVar, bits)
	b.Store(ir.U8, b.F.SlotAddr(b.F.OpenDefers), 0, bits)
}

// runDefers runs the deferred calls on the way out.
func (f *function) runDefers() {
	d := f.defers
	if d == nil {
		f.probes.leave()
		return
	}
	if !d.open {
		f.CallHelper(abi.DeferReturn, nil)
		return
	}
	// No defer statement that comes later in the source can have run.
	for i := len(d.funcVars) - 1; i >= 0; i-- {
		bit := int64(1) << i
		pending := f.OpConst(ir.OpAnd, f.Get(d.bitsVar), bit)
		f.EmitIf(ir.Ne, pending, f.Bool(false), f.NewBlock(), func() {
			// The bit is cleared first, or a panic in the call would run it again.
			d.setBits(&f.Builder, f.OpConst(ir.OpAnd, f.Get(d.bitsVar), ^bit))
			fn := f.Get(d.funcVars[i])
			if !d.direct {
				fn = f.Load(ir.Ptr, ir.Full, f.F.SlotAddr(f.F.OpenDefers), abi.PtrSize*int64(1+i))
			}
			f.emitCall(closureCallee(f.p.thunkType(), fn), nil)
		})
	}
}

// recover lowers recover().
func (f *function) recover() value {
	f.F.NoInline = true // the runtime decides by the frame that calls it
	result := f.NewVars(f.p.Types.Any())
	done := f.NewBlock()
	f.Clear(result)
	f.p.policy.jumpIfUnrecoverable(f, done)
	recovered := f.CallHelper(abi.Recover, irgen.ReturnsEface)
	f.StoreValue(result, f.ValueOf(result.Type, recovered...))
	f.FallInto(done)
	return f.LoadValue(result)
}
