package ir_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

func newBuilder(params int) (*ir.Builder, []*ir.Value) {
	sig := &ir.Signature{Out: []ir.Piece{{Type: ir.I64}}}
	for i := range params {
		sig.In = append(sig.In, ir.Piece{Type: ir.I64, Reg: int8(i)})
	}
	f := ir.NewFunc(&ir.Symbol{Name: "f"}, sig)
	f.Sites = []ir.Site{{File: "f.go", Frame: -1}}
	b := &ir.Builder{F: f, Block: f.Entry(), Pos: ir.Pos{Line: 1}}
	var args []*ir.Value
	for i := range params {
		args = append(args, b.Indexed(ir.OpParam, ir.I64, int32(i)))
	}
	return b, args
}

// sum builds: s := 0; for i := 0; i < n; i++ { s += i }; return s
func sum() *ir.Func {
	b, args := newBuilder(1)
	s, i := b.F.NewVar(ir.I64), b.F.NewVar(ir.I64)
	head, body, done := b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock()
	b.Jump(head)
	b.Block = head
	b.Branch(ir.Lt, b.Get(i), args[0], body, done)
	b.Block = body
	b.Set(s, b.Op(ir.OpAdd, b.Get(s), b.Get(i)))
	b.Set(i, b.OpConst(ir.OpAdd, b.Get(i), 1))
	b.Jump(head)
	b.Block = done
	b.End(ir.OpReturn, []*ir.Value{b.Get(s)})
	b.F.BuildSSA()
	return b.F
}

func TestPrint(t *testing.T) {
	const want = `func f
b0:
	v0 = param.i64 #0
	jump -> b1
b1: from b0, b2
	v15 = phi.i64 0, v6
	v16 = phi.i64 0, v10
	branch v16 < v0 -> b2, b3
b2: from b1
	v6 = add.i64 v15, v16
	v10 = add.i64 v16, 1
	jump -> b1
b3: from b1
	return v15
`
	if got := sum().String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestVerifyFindsEachFault(t *testing.T) {
	if err := sum().Verify(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(f *ir.Func, head, body, done *ir.Block){
		"does not dominate": func(_ *ir.Func, _, body, done *ir.Block) { done.Control.Args[0] = body.Values[0] },
		"bad types":         func(f *ir.Func, _, body, _ *ir.Block) { body.Values[0].Args[1] = f.Const(ir.Ptr, 0) },
		"malformed phi":     func(_ *ir.Func, head, _, _ *ir.Block) { head.Values[0].Args = head.Values[0].Args[:1] },
		"in no block":       func(_ *ir.Func, _, body, _ *ir.Block) { body.Values = body.Values[1:] },
		"bad edge":          func(_ *ir.Func, _, _, done *ir.Block) { done.Preds = nil },
		"no control":        func(_ *ir.Func, _, _, done *ir.Block) { done.Control = nil },
		"no position": func(f *ir.Func, head, body, _ *ir.Block) {
			(&ir.Builder{F: f, Block: body}).Emit(ir.OpBoundsCheck, ir.Void, head.Values[0], head.Values[1])
		},
	} {
		f := sum()
		spoil(f, f.Blocks[1], f.Blocks[2], f.Blocks[3])
		if err := f.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// randomFunc builds an arbitrary graph, often irreducible, that computes with a few variables.
func randomFunc(r *rand.Rand) *ir.Func {
	b, args := newBuilder(1)
	vars := []int32{b.F.NewVar(ir.I64), b.F.NewVar(ir.I64), b.F.NewVar(ir.I64), b.F.NewVar(ir.I64)}
	get := func() *ir.Value { return b.Get(vars[r.IntN(len(vars))]) }
	b.Set(vars[0], args[0])
	blocks := make([]*ir.Block, 2+r.IntN(12))
	for i := range blocks {
		blocks[i] = b.F.NewBlock()
	}
	b.Jump(blocks[0])
	for i := range blocks {
		b.Block = blocks[i]
		for range r.IntN(3) {
			b.Set(vars[r.IntN(len(vars))], b.OpConst(ir.OpAdd, b.Op(ir.OpAdd, get(), get()), r.Int64N(9)-4))
		}
		if i+1 == len(blocks) {
			b.End(ir.OpReturn, []*ir.Value{get()})
		} else {
			b.Branch(ir.Lt, get(), get(), blocks[r.IntN(len(blocks))], blocks[i+1+r.IntN(len(blocks)-i-1)])
		}
	}
	return b.F
}

// trace runs f for a while, and returns each number that it branches on or returns.
func trace(f *ir.Func, arg int64) (seen []int64) {
	values, vars := make(map[*ir.Value]int64), make(map[int32]int64)
	of := func(v *ir.Value) int64 {
		if v.Op == ir.OpConst {
			return v.Aux
		}
		return values[v]
	}
	for b, from := f.Entry(), (*ir.Block)(nil); len(seen) < 200; {
		var phis []int64
		for _, phi := range b.Phis() {
			phis = append(phis, of(phi.Args[slices.Index(b.Preds, from)]))
		}
		for i, v := range b.Values {
			switch v.Op {
			case ir.OpPhi:
				values[v] = phis[i]
			case ir.OpParam:
				values[v] = arg
			case ir.OpGet:
				values[v] = vars[v.Index]
			case ir.OpSet:
				vars[v.Index] = of(v.Args[0])
			case ir.OpAdd:
				values[v] = of(v.Args[0]) + of(v.Args[1])
			}
		}
		c, way := b.Control, 0
		for _, x := range c.Args {
			seen = append(seen, of(x))
		}
		if c.Op == ir.OpReturn {
			break
		} else if c.Op == ir.OpBranch && !c.Cond.Holds(of(c.Args[0]), of(c.Args[1])) {
			way = 1
		}
		from, b = b, b.Succs[way]
	}
	return seen
}

func TestSSAAndCopiesKeepTheMeaning(t *testing.T) {
	for seed := range uint64(500) {
		f := randomFunc(rand.New(rand.NewPCG(seed, 0)))
		want := trace(f, 3)
		f.BuildSSA()
		for _, g := range []*ir.Func{f, f.Clone(), f.Freeze().Clone()} {
			if err := g.Verify(); err != nil {
				t.Fatalf("seed %d: %v\n%v", seed, err, g)
			}
			if got := trace(g, 3); !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %v, want %v\n%v", seed, got, want, g)
			}
			g.Release()
		}
	}
}

// reaches reports whether a path leads from one block to another without passing through a third.
func reaches(from, to, avoid *ir.Block, seen map[*ir.Block]bool) bool {
	if from == avoid || seen[from] {
		return false
	}
	seen[from] = true
	return from == to || slices.ContainsFunc(from.Succs, func(s *ir.Block) bool { return reaches(s, to, avoid, seen) })
}

func TestDominatorsAndLoopsMeetTheirDefinitions(t *testing.T) {
	for seed := range uint64(300) {
		f := randomFunc(rand.New(rand.NewPCG(seed, 1)))
		cfg := f.CFG()
		for _, a := range f.Blocks {
			for _, b := range f.Blocks {
				if want := !reaches(f.Entry(), b, a, map[*ir.Block]bool{}); cfg.Dominates(a, b) != want {
					t.Fatalf("seed %d: Dominates(%v, %v) is not %v\n%v", seed, a, b, want, f)
				}
			}
		}
		for _, l := range cfg.Loops {
			for _, b := range f.Blocks {
				want := b == l.Header || slices.ContainsFunc(l.Header.Preds, func(latch *ir.Block) bool {
					return cfg.Dominates(l.Header, latch) && reaches(b, latch, l.Header, map[*ir.Block]bool{})
				})
				if l.Contains(cfg.Loop(b)) != want {
					t.Fatalf("seed %d: the loop at %v has %v: want %v\n%v", seed, l.Header, b, want, f)
				}
			}
		}
	}
}

func TestLayoutPointers(t *testing.T) {
	var l object.Layout
	want := []int64{8, 64, 520}
	for _, off := range want {
		l.SetPointer(off)
	}
	if got := slices.Collect(l.Pointers); !slices.Equal(got, want) || l.PtrBytes != 528 || l.IsPointer(16) || !l.IsPointer(64) {
		t.Errorf("got %v in %d bytes, want %v", got, l.PtrBytes, want)
	}
}
