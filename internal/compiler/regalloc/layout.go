package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// Target returns the first block with code that a jump to b comes to.
func (c *Code) Target(b *ir.Block) *ir.Block {
	for range 8 { // an empty loop has none
		code := &c.Blocks[b.ID]
		if len(code.Insts)+len(code.Edge) > 0 || b.Control.Op != ir.OpJump {
			break
		}
		b = b.Succs[0]
	}
	return b
}

// orderBlocks lays out the hot blocks and then the cold ones, and leaves out
// those that jumps can skip. A loop's test moves from its top to its bottom, so
// that an iteration takes one branch:
//
//	test: branch -> body, done          jump test
//	body: ...; jump test          body: ...
//	done:                         test: branch -> body, done
func (a *Allocator) orderBlocks() {
	c := a.out
	needed := make([]bool, len(c.Blocks))
	var reach func(b *ir.Block)
	reach = func(b *ir.Block) {
		if !needed[b.ID] {
			needed[b.ID] = true
			for _, s := range b.Succs {
				reach(c.Target(s))
			}
		}
	}
	reach(a.f.Entry())
	var cold []*ir.Block
	for _, b := range a.cfg.Order {
		if needed[b.ID] && b.Cold {
			cold = append(cold, b)
		} else if needed[b.ID] {
			c.Order = append(c.Order, b)
		}
	}

	index := make([]int, len(c.Blocks))
	for i, b := range c.Order {
		index[b.ID] = i
	}
	for _, l := range a.cfg.Loops {
		h := l.Header
		if h.Cold || !needed[h.ID] || c.Order[index[h.ID]] != h {
			continue
		}
		inLoop := func(b *ir.Block) bool { return l.Contains(a.cfg.Loop(b)) }
		top, end := index[h.ID], index[h.ID]+1
		for end < len(c.Order) && inLoop(c.Order[end]) {
			end++
		}
		last := c.Order[end-1]
		exits := h.Control.Op == ir.OpBranch && inLoop(h.Succs[0]) != inLoop(h.Succs[1])
		closes := last.Control.Op == ir.OpBranch && slices.ContainsFunc(last.Succs, func(s *ir.Block) bool { return !inLoop(s) })
		if exits && !closes && slices.ContainsFunc(last.Succs, func(s *ir.Block) bool { return c.Target(s) == h }) {
			copy(c.Order[top:], c.Order[top+1:end])
			c.Order[end-1] = h
		}
		c.Blocks[c.Order[top].ID].Align = !a.loops[l.Index].hasInner
	}
	c.Order = append(c.Order, cold...)
}
