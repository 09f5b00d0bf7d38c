package opt

import (
	"sync"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Guards has what guarded code refers to. Package process/guard explains the functions.
type Guards struct {
	// Limit is a word that holds the most stack that a goroutine may use unchecked, and
	// zero once the package has been closed.
	Limit     *ir.Symbol
	FreeDepth int64 // what Limit holds until then

	Interrupted        *ir.Symbol // called when a poll in a loop finds the flag raised
	InterruptedAtEntry *ir.Symbol // likewise, for the poll on entry
	InterruptedAtDefer *ir.Symbol // likewise, for that of a defer statement's wrapper
	Overflow           *ir.Symbol // called when the stack has reached the limit and the goroutine's own mark
	Closed             *ir.Symbol // panics, as the package has been closed

	makeSlot sync.Once
	slot     *ir.Symbol // see meterSlot
}

// support has the symbols that only the passes for guarded code refer to. They never
// change, so all programs share them, as they do the runtime's helpers.
var support = func() map[object.SupportKey]*ir.Symbol {
	symbols := make(map[object.SupportKey]*ir.Symbol)
	for _, key := range []object.SupportKey{
		object.Reserve, object.Allocated, object.MapBytes, object.ChanBytes, object.BuilderGrows, object.BufferGrows, object.GotText,
		object.CommitMap, object.PanicMapRead, object.PanicMapIterate, object.PanicMapWrite, object.EmptyMap,
	} {
		symbols[key] = &ir.Symbol{Kind: object.Support, Name: string(key), Flags: ir.Runtime | ir.Leaf, Leaks: []ir.Leak{}}
	}
	return symbols
}()

// findCycles records whether the function may be part of a cycle of calls.
//
// Recursive covers only the calls that are static by now. Later passes may resolve
// more, and so close a cycle that the search of the call graph never saw. So the
// question is asked before them, while such a call still counts as leading anywhere.
func (j *Job) findCycles() bool {
	j.cyclic = j.Recursive || callsOut(j.F)
	return false
}

// hasLargeFrame reports whether f makes a call whose arguments and results take so much of its frame
// that a few such frames could fill the memory.
func hasLargeFrame(f *ir.Func) bool {
	return anyValue(f, func(v *ir.Value) bool { return v.Op.IsCall() && v.Sig != nil && v.Sig.Size >= abi.LargeFrame })
}

// callsOut reports whether f makes a call that may come back to loaded code
// other than by static calls. Every cycle that is not all static has such a function.
func callsOut(f *ir.Func) bool {
	return anyValue(f, func(v *ir.Value) bool {
		return v.Op.IsCall() && (v.Op != ir.OpCall || v.Sym.Flags&(ir.Leaf|ir.Loaded) == 0)
	})
}

// addGuards adds the checks that let a host stop loaded code. Code can run for ever
// only through a loop, which may be the host's, or a cycle of calls. So it polls
// on each back edge and on entering any function, where it also checks that its
// package is still open. One that can be part of a cycle, or has a large frame, measures the stack:
//
//	entry:       if depth >= limit { if limit == 0 { Closed() }; if depth >= g.mark { Overflow() } }
//	             if flag is raised { InterruptedAtEntry() }
//	back edge:   if flag is raised { Interrupted() }
//
// One test on entry covers the usual case, in which none of those holds, and [shortLoops] have no poll.
// It runs after inlining, so that small functions cost nothing. The calls of
// Config.Stress go in the same places.
func (j *Job) addGuards() bool {
	g := j.Guards
	if g == nil && j.Stress == nil {
		return false
	}
	f := j.F
	isLatch := j.splitBackEdges()
	measures := g != nil && (j.cyclic || hasLargeFrame(f))
	entered := false
	var closure *ir.Value // of a defer statement's wrapper that captures something
	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if g != nil && f.Deferred && v.Op == ir.OpCapture && closure == nil {
			closure = b.Emit(ir.OpContext, ir.Ptr)
		}
		// Nothing may come between the parameters.
		atEntry := !entered && !v.Op.Arrives()
		atLatch := v.IsControl() && isLatch[v.Block.ID]
		if atEntry {
			entered = true
			b.Pos = ir.Pos{Line: f.StartLine}
		}
		if j.Stress != nil && (atEntry || atLatch) {
			b.CallScalars(j.Stress, nil)
		}
		if g != nil && atLatch {
			emitPoll(b, func() { b.CallScalars(g.Interrupted, nil) })
		} else if g != nil && atEntry {
			g.emitEntryChecks(b, measures, closure)
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	return true
}

// splitBackEdges puts a block on each edge that goes back in reverse postorder, and
// marks those blocks by ID. Every cycle has such an edge, even one that is no natural loop.
// It leaves those of short loops alone, unless the function is under stress.
func (j *Job) splitBackEdges() (isLatch []bool) {
	f := j.F
	isShort := shortLoops(f)
	cfg := f.CFG()
	var latches []*ir.Block
	for _, b := range cfg.Order {
		if isShort[b.ID] && j.Stress == nil {
			continue
		}
		for i, p := range b.Preds {
			if cfg.Rank(p) >= cfg.Rank(b) {
				latches = append(latches, b.SplitEdge(i))
			}
		}
	}
	isLatch = make([]bool, f.NumBlocks())
	for _, b := range latches {
		isLatch[b.ID] = true
	}
	return isLatch
}

// emitUnlikelyIf emits "if x cond y { then }", with the body out of line.
func emitUnlikelyIf(b *ir.Builder, cond ir.Cond, x, y *ir.Value, then func()) {
	slow := b.F.NewBlock()
	slow.Cold = true
	done := b.F.NewBlock()
	done.Cold = b.Block.Cold
	b.Branch(cond, x, y, slow, done)
	b.Block = slow
	then()
	b.Jump(done)
	b.Block = done
}

// emitPoll emits code that runs if the goroutine's flag is raised. That is so
// in a new goroutine, and in one that is to stop. See abi.GGoAhead.
func emitPoll(b *ir.Builder, then func()) {
	goAhead := b.Load(ir.I32, ir.U8, b.F.Base(ir.OpG), abi.GGoAhead)
	emitUnlikelyIf(b, ir.Eq, goAhead, b.F.Const(ir.I32, 0), then)
}

func (g *Guards) emitEntryChecks(b *ir.Builder, measures bool, closure *ir.Value) {
	// A function that serves every instance is never closed, so its limit is a constant.
	limit := b.Int(g.FreeDepth)
	if !b.F.Shared {
		limit = b.Load(ir.I64, ir.Full, b.F.Addr(ir.I64, g.Limit), 0)
	}
	// The flag's byte is all ones or else zero, so this is zero after a stop, as it is after Close.
	goAhead := b.Load(ir.I32, ir.S8, b.F.Base(ir.OpG), abi.GGoAhead)
	allowed := b.Op(ir.OpAnd, b.Ext(ir.U32, goAhead), limit)
	if !measures {
		emitUnlikelyIf(b, ir.Eq, allowed, b.Int(0), func() { g.emitEachCheck(b, limit, nil, closure) })
		return
	}
	// Any depth is past a limit of zero, so one comparison serves all three checks.
	depth := b.Emit(ir.OpDepth, ir.I64)
	emitUnlikelyIf(b, ir.GeU, depth, allowed, func() { g.emitEachCheck(b, limit, depth, closure) })
}

// emitEachCheck emits the checks on entry one by one. Depth is nil if that needs no check.
func (g *Guards) emitEachCheck(b *ir.Builder, limit, depth, closure *ir.Value) {
	b.PanicIf(ir.Eq, limit, b.Int(0), g.Closed)
	if depth != nil {
		emitUnlikelyIf(b, ir.GeU, depth, limit, func() {
			mark := b.Ext(ir.U32, b.Load(ir.I32, ir.Full, b.F.Base(ir.OpG), abi.GDepthMark))
			emitUnlikelyIf(b, ir.GeU, depth, mark, func() { b.CallScalars(g.Overflow, nil) })
		})
	}
	if b.F.Deferred {
		g.emitDeferPoll(b, closure)
		return
	}
	emitPoll(b, func() { b.CallScalars(g.InterruptedAtEntry, nil) })
}

// emitDeferPoll emits the poll of a defer statement's wrapper, whose funcval is closure,
// or nil if it needs none. A stop may take the call over, so as to be able to cut it short:
//
//	if flag is raised && InterruptedAtDefer(code, closure) { return }
func (g *Guards) emitDeferPoll(b *ir.Builder, closure *ir.Value) {
	if closure == nil {
		closure = b.Nil()
	}
	emitPoll(b, func() {
		code := b.F.Addr(ir.I64, b.F.Sym)
		made := b.CallScalars(g.InterruptedAtDefer, []ir.Type{ir.I32}, code, closure)[0]
		leave, goOn := b.F.NewBlock(), b.F.NewBlock()
		leave.Cold, goOn.Cold = true, true
		b.Branch(ir.Ne, b.Ext(ir.U8, made), b.Bool(false), leave, goOn)
		b.Block = leave
		b.End(ir.OpReturn, nil)
		b.Block = goOn
	})
}
