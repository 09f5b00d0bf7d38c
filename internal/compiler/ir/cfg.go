package ir

import "slices"

// A CFG is what is known about the control-flow graph of a function: an order of its
// blocks, their dominators (dom.go) and its loops (loop.go). It describes the blocks
// and edges as they were when Func.CFG was last called.
type CFG struct {
	// Order has the reachable blocks in reverse postorder, with each loop's
	// blocks together where the function is reducible.
	Order []*Block
	Loops []*Loop // inner loops first
	// Irreducible says that some cycle has two ways in. Such a cycle is no Loop.
	Irreducible bool

	nodes []node // by block ID
}

// A node is what a CFG knows about one block.
type node struct {
	rank int32 // in Order, or -1

	// The dominator tree is numbered in preorder, so a block dominates just those
	// with the size numbers from its own on.
	preorder, size int32
	idom           *Block
	child, sibling *Block

	loop *Loop
}

// Rank returns the index of b in Order, or -1 if b is unreachable.
func (c *CFG) Rank(b *Block) int32 { return c.nodes[b.ID].rank }

// CFG analyses f. It also removes f's unreachable blocks, and puts the rest in Order.
// The result is kept until a block is added or an edge changes.
func (f *Func) CFG() *CFG {
	if f.cfg != nil {
		return f.cfg
	}
	c := &f.graph
	nodes := slices.Grow(c.nodes[:0], f.NumBlocks())[:f.numBlocks]
	clear(nodes)
	*c = CFG{Order: c.Order, nodes: nodes}

	c.findOrder(f)
	if len(c.Order) < len(f.Blocks) {
		c.disconnectUnreachable(f)
	}

	// One round finds the dominators unless the graph is irreducible, and the search
	// for loops tells whether it is.
	c.refineDominators()
	c.buildDomTree()
	c.findLoops()
	if c.Irreducible {
		for changed := true; changed; {
			changed = c.refineDominators()
		}
		c.buildDomTree()
		c.findLoops()
	}

	// Now that the loops are known, a second search can keep the blocks of each together.
	contiguous := c.findLoopEnds()
	if !contiguous {
		c.findOrder(f)
		c.buildDomTree()
		c.findLoopEnds()
	}

	f.Blocks = append(f.Blocks[:0], c.Order...)
	f.cfg = c
	return c
}

// disconnectUnreachable removes the edges that leave unreachable blocks, and so their
// arguments of the phis in reachable ones.
func (c *CFG) disconnectUnreachable(f *Func) {
	for _, b := range f.Blocks {
		for c.Rank(b) < 0 && len(b.Succs) > 0 {
			b.RemoveEdge(b.Succs[len(b.Succs)-1])
		}
	}
}

// findOrder finds a reverse postorder by a depth-first search. What the search visits
// first ends up last, so it tries the ways out of a loop first, if loops are known, and
// otherwise the later successors.
func (c *CFG) findOrder(f *Func) {
	const unseen, seen = -1, 0 // ranks, until the search is over
	for i := range c.nodes {
		c.nodes[i].rank = unseen
	}
	type frame struct {
		b *Block
		// next counts down through the successors. In a loop it does so twice: for those
		// that leave the loop, and then for the rest.
		next int
	}
	postorder := slices.Grow(c.Order[:0], len(f.Blocks))
	stack := make([]frame, 0, 64)
	push := func(b *Block) {
		n := &c.nodes[b.ID]
		n.rank = seen
		next := len(b.Succs)
		if n.loop != nil {
			next *= 2
		}
		stack = append(stack, frame{b, next})
	}

	push(f.Entry())
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		b := top.b
		top.next--
		switch {
		case top.next < 0:
			postorder = append(postorder, b)
			stack = stack[:len(stack)-1]
		case top.next >= len(b.Succs):
			s := b.Succs[top.next-len(b.Succs)]
			if c.Rank(s) == unseen && !c.Loop(b).Contains(c.Loop(s)) {
				push(s)
			}
		default:
			if s := b.Succs[top.next]; c.Rank(s) == unseen {
				push(s)
			}
		}
	}

	slices.Reverse(postorder)
	c.Order = postorder
	for i, b := range c.Order {
		c.nodes[b.ID].rank = int32(i)
	}
}
