package ir

import "slices"

// This file finds dominators. A block dominates another if every path from the entry
// to the other passes through it. The nearest such block, the immediate dominator, is
// a block's parent in the dominator tree.

// Idom returns the immediate dominator of b, or nil for the entry.
func (c *CFG) Idom(b *Block) *Block { return c.nodes[b.ID].idom }

// Dominates reports whether every path to b passes through a, which may be b.
func (c *CFG) Dominates(a, b *Block) bool {
	x, y := &c.nodes[a.ID], &c.nodes[b.ID]
	// A negative difference becomes a large one, so this tests both ends of the range.
	return uint32(y.preorder-x.preorder) < uint32(x.size)
}

// Walk visits the dominator tree, the children of a block in Order. So a block
// is entered after each predecessor that it is not a loop header for.
func (c *CFG) Walk(enter, leave func(*Block)) {
	for b := c.Order[0]; b != nil; {
		enter(b)
		if child := c.nodes[b.ID].child; child != nil {
			b = child
			continue
		}
		// Climb until there is a sibling to go on with.
		for b != nil {
			leave(b)
			if sibling := c.nodes[b.ID].sibling; sibling != nil {
				b = sibling
				break
			}
			b = c.nodes[b.ID].idom
		}
	}
}

// refineDominators is one round of the iteration of Cooper, Harvey and Kennedy, "A Simple,
// Fast Dominance Algorithm": a block's parent is the common ancestor of its predecessors.
func (c *CFG) refineDominators() (changed bool) {
	entry := c.Order[0]
	for _, b := range c.Order[1:] {
		var idom *Block
		// The later predecessors tend to be the deeper ones. Starting with them
		// keeps the walk up a long chain of tests from being repeated.
		for _, p := range slices.Backward(b.Preds) {
			if p != entry && c.Idom(p) == nil {
				continue // the first round has not come to it yet
			}
			if idom == nil {
				idom = p
			} else {
				idom = c.commonDominator(idom, p)
			}
		}
		if n := &c.nodes[b.ID]; n.idom != idom {
			n.idom = idom
			changed = true
		}
	}
	return changed
}

// commonDominator returns the nearest block that dominates both a and b.
func (c *CFG) commonDominator(a, b *Block) *Block {
	for a != b {
		if c.Rank(a) > c.Rank(b) {
			a = c.Idom(a)
		} else {
			b = c.Idom(b)
		}
	}
	return a
}

// buildDomTree links and numbers the dominator tree. A block comes after its dominators
// in Order, so going backwards visits children first, and going forwards parents.
func (c *CFG) buildDomTree() {
	for _, b := range c.Order {
		n := &c.nodes[b.ID]
		n.child = nil
		n.size = 1
	}
	for _, b := range slices.Backward(c.Order[1:]) {
		n := &c.nodes[b.ID]
		parent := &c.nodes[n.idom.ID]
		n.sibling = parent.child
		parent.child = b
		parent.size += n.size
		// For now the number counts back from the end of the parent's subtree.
		n.preorder = 1 - parent.size
	}
	c.nodes[c.Order[0].ID].preorder = 0
	for _, b := range c.Order[1:] {
		n := &c.nodes[b.ID]
		parent := &c.nodes[n.idom.ID]
		n.preorder += parent.preorder + parent.size
	}
}
