package regalloc_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
)

// tiny has so few registers that every path of the allocator is taken, and one
// instruction with each kind of constraint.
var tiny = &regalloc.Machine{
	Int: regalloc.Regs(0, 1, 2, 3, 4), Float: regalloc.Regs(8, 9, 10),
	IntArgs: []regalloc.Reg{0, 1, 2}, FloatArgs: []regalloc.Reg{8, 9}, Context: 3,
	IntScratch: 5, FloatScratch: 11,
	Constrain: func(v *ir.Value, c *regalloc.Constraint) {
		const ints, floats = 0x1f, 0x700
		class := map[bool]regalloc.RegSet{false: ints, true: floats}
		for i, arg := range v.Args {
			c.In[i] = class[arg.Type.IsFloat()]
		}
		if v.Type != ir.Void {
			c.Out = class[v.Type.IsFloat()]
		}
		switch v.Op {
		case ir.OpMul, ir.OpSub:
			c.Tied, c.Commutes, c.ReadsMemory = true, v.Op == ir.OpMul, true
		case ir.OpRem:
			c.In[0], c.In[1], c.Out, c.Clobbers = 1, ints&^3, 2, 3
		case ir.OpXor:
			c.EarlyClobber = true
		case ir.OpSelect:
			c.Tied, c.TiedArg = true, 3
		}
	},
}

var callee = &ir.Symbol{Name: "g"}

func newBuilder() *ir.Builder {
	f := ir.NewFunc(&ir.Symbol{Name: "f"}, &ir.Signature{In: []ir.Piece{{Type: ir.Ptr}}, Out: []ir.Piece{{Type: ir.I64}}, Size: 8})
	return &ir.Builder{F: f, Block: f.Entry(), Pos: ir.Pos{Line: 1}}
}

func randomFunc(r *rand.Rand) *ir.Func {
	b := newBuilder()
	vars := make(map[ir.Type][]int32)
	for _, t := range []ir.Type{ir.I64, ir.Ptr, ir.F64} {
		for range 1 + r.IntN(6) {
			vars[t] = append(vars[t], b.F.NewVar(t))
		}
	}
	pick := func(t ir.Type) int32 { return vars[t][r.IntN(len(vars[t]))] }
	get := func(t ir.Type) *ir.Value { return b.Get(pick(t)) }
	set := func(x *ir.Value) { b.Set(pick(x.Type), x) }
	set(b.Indexed(ir.OpParam, ir.Ptr, 0))
	steps := []func(){
		func() {
			set(b.Op([]ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpRem, ir.OpXor}[r.IntN(5)], get(ir.I64), get(ir.I64)))
		},
		func() { set(b.Op([]ir.Op{ir.OpAdd, ir.OpMul}[r.IntN(2)], get(ir.F64), get(ir.F64))) },
		func() { set(b.Load(ir.Ptr, ir.Full, get(ir.Ptr), 0)) },
		func() { set(b.Select(ir.Lt, get(ir.I64), get(ir.I64), get(ir.Ptr), get(ir.Ptr))) },
		func() { set(get([]ir.Type{ir.I64, ir.Ptr, ir.F64}[r.IntN(3)])) }, // which makes cycles of phis
		func() {
			for _, x := range b.CallScalars(callee, []ir.Type{ir.I64, ir.Ptr, ir.F64}, get(ir.Ptr), get(ir.F64), get(ir.I64), get(ir.Ptr)) {
				set(x)
			}
		},
	}
	blocks := make([]*ir.Block, 2+r.IntN(10))
	for i := range blocks {
		blocks[i] = b.F.NewBlock()
		blocks[i].Cold = r.IntN(6) == 0
	}
	b.Jump(blocks[0])
	for i := range blocks {
		b.Block = blocks[i]
		for range r.IntN(8) {
			steps[r.IntN(len(steps))]()
		}
		if i+1 == len(blocks) {
			b.End(ir.OpReturn, []*ir.Value{get(ir.I64)})
		} else {
			b.Branch(ir.Lt, get(ir.I64), get(ir.I64), blocks[r.IntN(len(blocks))], blocks[i+1])
		}
	}
	b.F.BuildSSA()
	return b.F
}

func TestRandomFunctions(t *testing.T) {
	a := regalloc.New(tiny)
	for seed := range uint64(1500) {
		f := randomFunc(rand.New(rand.NewPCG(seed, 0)))
		if err := a.Allocate(f).Check(tiny); err != nil {
			t.Fatalf("seed %d: %v\n%v", seed, err, f)
		}
	}
}

// loopWithCall builds a loop that follows a pointer, and on some turns calls.
func loopWithCall(cold bool) (f *ir.Func, call *ir.Block) {
	b := newBuilder()
	p := b.F.NewVar(ir.Ptr)
	b.Set(p, b.Indexed(ir.OpParam, ir.Ptr, 0))
	head, call, next, done := b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock()
	b.Jump(head)
	b.Block = head
	n := b.Load(ir.I64, ir.Full, b.Get(p), 8)
	b.Branch(ir.Eq, n, b.Int(0), call, next)
	b.Block, call.Cold = call, cold
	b.CallScalars(callee, nil)
	b.Jump(next)
	b.Block = next
	b.Set(p, b.Load(ir.Ptr, ir.Full, b.Get(p), 0))
	b.Branch(ir.Ne, b.Get(p), b.Nil(), head, done)
	b.Block = done
	b.End(ir.OpReturn, []*ir.Value{n})
	b.F.BuildSSA()
	return b.F, call
}

func TestColdCallCostsTheHotPathNothing(t *testing.T) {
	f, _ := loopWithCall(true)
	code := regalloc.New(tiny).Allocate(f)
	for _, b := range f.Blocks {
		for _, in := range slices.Concat(code.Blocks[b.ID].Insts, code.Blocks[b.ID].Edge) {
			if !b.Cold && (in.Kind == regalloc.Spill || in.Kind == regalloc.Reload) {
				t.Errorf("%v has %v", b, in)
			}
		}
	}
	if last := code.Order[len(code.Order)-1]; !last.Cold {
		t.Errorf("the cold block is not last: %v", code.Order)
	}
}

func TestVariableInMemoryIsNotCopiedAroundALoop(t *testing.T) {
	b := newBuilder()
	p := b.Indexed(ir.OpParam, ir.Ptr, 0)
	sum := b.F.NewVar(ir.I64)
	b.Set(sum, b.Load(ir.I64, ir.Full, p, 0))
	b.CallScalars(callee, nil)
	head, add, next, done := b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock()
	b.Jump(head)
	b.Block = head
	n := b.CallScalars(callee, []ir.Type{ir.I64})[0]
	b.Branch(ir.Eq, n, b.Int(0), next, add)
	b.Block = add
	b.Set(sum, b.Op(ir.OpAdd, b.Get(sum), n))
	b.CallScalars(callee, nil)
	b.Jump(next)
	b.Block = next
	for range 20 { // so that the sum is not needed soon
		b.Store(ir.Full, p, 0, b.Int(0))
	}
	b.Branch(ir.Eq, p, b.Nil(), done, head)
	b.Block = done
	b.End(ir.OpReturn, []*ir.Value{b.Get(sum)})
	b.F.BuildSSA()

	code := regalloc.New(tiny).Allocate(b.F)
	if phis := code.Blocks[next.ID].Phis; !slices.Equal(phis, []regalloc.Reg{regalloc.NoReg}) {
		t.Fatalf("the sum arrives in %v, not in memory", phis)
	}
	for _, pred := range next.Preds {
		for _, in := range code.Blocks[pred.ID].Edge {
			if in.Kind == regalloc.CopySpill {
				t.Errorf("%v has %v", pred, in)
			}
		}
	}
}

func TestCheckFindsFaults(t *testing.T) {
	for name, spoil := range map[string]func(code *regalloc.Code, call *regalloc.BlockCode){
		"a lost spill":                   func(_ *regalloc.Code, call *regalloc.BlockCode) { call.Insts = call.Insts[1:] },
		"a lost reload":                  func(_ *regalloc.Code, call *regalloc.BlockCode) { call.Edge = call.Edge[1:] },
		"a pointer not in the stack map": func(code *regalloc.Code, _ *regalloc.BlockCode) { clear(code.Frame.Maps.Bits) },
	} {
		f, call := loopWithCall(true)
		code := regalloc.New(tiny).Allocate(f)
		if err := code.Check(tiny); err != nil {
			t.Fatal(err)
		}
		if spoil(code, &code.Blocks[call.ID]); code.Check(tiny) == nil {
			t.Errorf("Check passes %s", name)
		}
	}
}

func TestSlotIsLiveFromItsDefinitionToItsLastUse(t *testing.T) {
	b := newBuilder()
	p := b.Indexed(ir.OpParam, ir.Ptr, 0)
	layout := &object.Layout{Size: 16, Align: 8}
	layout.SetPointer(8)
	slot := b.F.NewSlot(ir.Slot{Layout: layout})
	var calls []*ir.Value
	call := func(args ...*ir.Value) {
		b.CallScalars(callee, nil, args...)
		calls = append(calls, b.Block.Values[len(b.Block.Values)-1])
	}
	b.Indexed(ir.OpVarDef, ir.Void, slot)
	b.Store(ir.Full, b.F.SlotAddr(slot), 8, p)
	call()
	call(b.F.SlotAddr(slot)) // from here on, only the callee's pointer keeps it alive
	call()
	b.End(ir.OpReturn, []*ir.Value{b.Int(0)})

	frame := regalloc.New(tiny).Allocate(b.F).Frame
	for i, want := range []byte{0b10, 0, 0} {
		if got := frame.Maps.Bits[frame.MapAt[calls[i].ID]]; got != want {
			t.Errorf("call %d has the map %02b, want %02b", i, got, want)
		}
	}
	if !slices.Equal(frame.Objects, []int32{slot}) {
		t.Errorf("the stack objects are %v", frame.Objects)
	}
}
