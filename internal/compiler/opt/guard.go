package opt

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// Guards has what guarded code refers to. Package rt explains the functions.
type Guards struct {
	// Limit is a word that holds the most stack that a goroutine may use, and
	// zero once the package has been closed.
	Limit    *ir.Symbol
	MaxDepth int64 // what it holds until then

	Interrupted, InterruptedAtEntry, Overflow, Closed *ir.Symbol
}

// guard adds the checks that let a host stop loaded code. Code can run for ever
// only through a loop, which may be the host's, or a cycle of calls. So it polls
// on each back edge and on entering any function, where it also checks that its
// package is still open. A function that can be part of a cycle measures the stack.
//
// It runs after inlining, so that small functions cost nothing.
func (j *Job) guard() bool {
	g := j.Guards
	if g == nil && j.Stress == nil {
		return false
	}
	f, cfg := j.F, j.F.CFG()
	var latches []*ir.Block
	for _, b := range cfg.Order {
		for i, p := range b.Preds {
			if cfg.Rank(p) >= cfg.Rank(b) {
				latches = append(latches, b.SplitEdge(i))
			}
		}
	}
	isLatch := make([]bool, f.NumBlocks())
	for _, b := range latches {
		isLatch[b.ID] = true
	}
	entered := false
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		atEntry := !entered && !v.Op.Arrives()
		if atEntry {
			entered, b.Pos = true, ir.Pos{Line: f.StartLine}
		}
		if atLatch := v.IsControl() && isLatch[v.Block.ID]; atLatch || atEntry {
			if j.Stress != nil {
				b.CallScalars(j.Stress, nil)
			}
			if g != nil && atLatch {
				poll(b, g.Interrupted)
			} else if g != nil {
				g.enter(b, j.cyclic)
			}
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	return true
}

// callsOut reports whether f makes a call that may come back to loaded code
// other than by static calls. Every cycle that is not all static has such a function.
func callsOut(f *ir.Func) bool {
	for v := range f.All {
		if v.Op.IsCall() && (v.Op != ir.OpCall || v.Sym.Flags&(ir.Leaf|ir.Loaded) == 0) {
			return true
		}
	}
	return false
}

// rarely runs then, out of line, if x cond y.
func rarely(b *ir.Builder, cond ir.Cond, x, y *ir.Value, then func()) {
	slow, done := b.F.NewBlock(), b.F.NewBlock()
	slow.Cold, done.Cold = true, b.Block.Cold
	b.Branch(cond, x, y, slow, done)
	b.Block = slow
	then()
	b.Jump(done)
	b.Block = done
}

func poll(b *ir.Builder, interrupted *ir.Symbol) {
	flag := b.Load(ir.I32, ir.U8, b.F.Base(ir.OpG), abi.GStackGuard1)
	rarely(b, ir.Ne, flag, b.F.Const(ir.I32, 0xff), func() { b.CallScalars(interrupted, nil) })
}

func (g *Guards) enter(b *ir.Builder, cyclic bool) {
	limit := b.Int(g.MaxDepth)
	if !b.F.Shared {
		limit = b.Load(ir.I64, ir.Full, b.F.Addr(ir.I64, g.Limit), 0)
	}
	checkOpen := func() { b.PanicIf(ir.Eq, limit, b.Int(0), g.Closed) }
	if cyclic {
		rarely(b, ir.GeU, b.Emit(ir.OpDepth, ir.I64), limit, func() {
			checkOpen()
			b.CallScalars(g.Overflow, nil)
		})
	} else {
		checkOpen()
	}
	poll(b, g.InterruptedAtEntry)
}
