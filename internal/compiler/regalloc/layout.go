package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file orders the blocks in the text. That comes after allocation, because only
// then is it known which of the blocks on split edges have stayed empty.

// Target returns the block that a jump to b should go to: b itself, or if b does
// nothing but jump, the block to which that leads.
func (c *Code) Target(b *ir.Block) *ir.Block {
	// An empty loop would lead on for ever. Stopping early only costs a jump.
	const maxSkipped = 8
	for range maxSkipped {
		code := &c.Blocks[b.ID]
		if len(code.Insts)+len(code.Edge) > 0 || b.Control.Op != ir.OpJump {
			break
		}
		b = b.Succs[0]
	}
	return b
}

// orderBlocks lays out the hot blocks and then the cold ones, each in reverse
// postorder, and leaves out those that jumps skip.
func (a *Allocator) orderBlocks() {
	c := a.out
	needed := make([]bool, len(c.Blocks))
	c.markNeeded(a.f.Entry(), needed)

	var cold []*ir.Block
	for _, b := range a.cfg.Order {
		switch {
		case !needed[b.ID]:
		case b.Cold || returnsFailure(b):
			cold = append(cold, b)
		default:
			c.Order = append(c.Order, b)
		}
	}

	index := make([]int, len(c.Blocks)) // in c.Order, by block ID
	for i, b := range c.Order {
		index[b.ID] = i
	}
	for _, l := range a.cfg.Loops {
		header := l.Header
		top := index[header.ID]
		// The last test fails if rotating another loop has moved the header.
		if header.Cold || !needed[header.ID] || c.Order[top] != header {
			continue
		}
		a.rotateLoop(l, c.Order[top:])
		loop := &a.loops[l.Index]
		c.Blocks[c.Order[top].ID].Align = !loop.hasInner && !loop.alwaysCalls
	}
	c.Order = append(c.Order, cold...)
}

// returnsFailure guesses whether b is the body of "if err != nil { return ... }". It is if
// it returns, and runs if the last result of a call is an interface that is not nil.
func returnsFailure(b *ir.Block) bool {
	if b.Control.Op != ir.OpReturn || len(b.Preds) != 1 {
		return false
	}
	pred := b.Preds[0]
	test := pred.Control
	if test.Op != ir.OpBranch || test.Args[0].Op != ir.OpResult || !test.Args[1].IsConst(0) {
		return false
	}
	tab := test.Args[0]
	rest := tab.Args[0].Sig.Out[tab.Index:]
	isInterface := len(rest) == 2 && rest[0].Type == ir.I64 && rest[1].Type == ir.Ptr
	return isInterface && (test.Cond == ir.Ne && pred.Succs[0] == b || test.Cond == ir.Eq && pred.Succs[1] == b)
}

// markNeeded marks b, and the blocks that can be reached from it and are not skipped.
func (c *Code) markNeeded(b *ir.Block, needed []bool) {
	if needed[b.ID] {
		return
	}
	needed[b.ID] = true
	for _, s := range b.Succs {
		c.markNeeded(c.Target(s), needed)
	}
}

// rotateLoop moves the test of l from its top to its bottom, so that an iteration
// takes one branch and not two. The header of l is order[0].
//
//	test: branch -> body, done          jump test
//	body: ...; jump test          body: ...
//	done:                         test: branch -> body, done
//
// If several paths meet at the loop's last block, only one can fall into it. That block
// then goes to the top instead, so that each path takes just the branch that leads there.
func (a *Allocator) rotateLoop(l *ir.Loop, order []*ir.Block) {
	header := l.Header
	isOutside := func(b *ir.Block) bool { return !l.Contains(a.cfg.Loop(b)) }
	leadsToHeader := func(b *ir.Block) bool { return a.out.Target(b) == header }

	end := 1
	for end < len(order) && !isOutside(order[end]) {
		end++
	}
	last := order[end-1]

	if end > 1 && last.Control.Op == ir.OpJump && leadsToHeader(last.Succs[0]) && countHot(last.Preds) > 1 {
		copy(order[1:], order[:end-1])
		order[0] = last
		return
	}
	testsAtTop := header.Control.Op == ir.OpBranch && isOutside(header.Succs[0]) != isOutside(header.Succs[1])
	testsAtBottom := last.Control.Op == ir.OpBranch && slices.ContainsFunc(last.Succs, isOutside)
	if testsAtTop && !testsAtBottom && slices.ContainsFunc(last.Succs, leadsToHeader) {
		copy(order, order[1:end])
		order[end-1] = header
	}
}

func countHot(blocks []*ir.Block) (n int) {
	for _, b := range blocks {
		if !b.Cold {
			n++
		}
	}
	return n
}
