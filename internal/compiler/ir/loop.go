package ir

import "slices"

// A Loop is a natural loop. An edge to a block that dominates its source is a back
// edge; its target is a header, and its source a latch. The loop is the header and the
// blocks that can reach a latch without passing through the header.
type Loop struct {
	Index  int // in CFG.Loops
	Header *Block
	Parent *Loop  // the innermost loop around it, or nil
	Depth  int    // 1 if it has no parent
	Last   *Block // in CFG.Order

	// The tree of loops is numbered in preorder, as the dominator tree is.
	preorder, size int
}

// Contains reports whether inner is l or is nested in it. The nil loop stands for the whole function.
func (l *Loop) Contains(inner *Loop) bool {
	if l == nil || inner == nil {
		return l == nil
	}
	return l.preorder <= inner.preorder && inner.preorder < l.preorder+l.size
}

// Loop returns the innermost loop that b is in, or nil.
func (c *CFG) Loop(b *Block) *Loop { return c.nodes[b.ID].loop }

// findLoops finds the loops, and whether the graph is irreducible. An inner header
// comes after an outer one in Order, so going backwards finds inner loops first.
func (c *CFG) findLoops() {
	if len(c.Loops) > 0 { // from an earlier attempt
		c.Loops = nil
		for i := range c.nodes {
			c.nodes[i].loop = nil
		}
	}
	work := make([]*Block, 0, 16)
	for _, header := range slices.Backward(c.Order) {
		for _, p := range header.Preds {
			if c.Rank(p) < c.Rank(header) {
				continue
			}
			if c.Dominates(header, p) {
				work = append(work, p)
			} else {
				c.Irreducible = true
			}
		}
		if len(work) > 0 {
			work = c.addLoop(header, work)
		}
	}
	c.numberLoops()
}

// addLoop makes the loop of a header, by walking back from the latches in work. It
// returns that list empty, to be used again.
func (c *CFG) addLoop(header *Block, work []*Block) []*Block {
	l := &Loop{Index: len(c.Loops), Header: header}
	c.Loops = append(c.Loops, l)
	c.nodes[header.ID].loop = l // which stops the walk there
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := c.Loop(b)
		if inner == nil {
			c.nodes[b.ID].loop = l
			work = append(work, b.Preds...)
			continue
		}
		// The block is in a loop already. If that is not yet a part of l, it becomes
		// one as a whole, and the walk goes on from its header.
		for inner.Parent != nil {
			inner = inner.Parent
		}
		if inner != l {
			inner.Parent = l
			work = append(work, inner.Header.Preds...)
		}
	}
	return work
}

// numberLoops numbers the loops so that those within each one follow it directly.
func (c *CFG) numberLoops() {
	// Inner loops first, each gets its size, and a number that counts from the start of
	// its parent's range.
	outermost := 0
	for _, l := range c.Loops {
		l.size++
		taken := &outermost
		if l.Parent != nil {
			taken = &l.Parent.size
		}
		l.preorder = *taken
		*taken += l.size
	}
	// Then, outer loops first, the numbers become absolute.
	for _, l := range slices.Backward(c.Loops) {
		l.Depth = 1
		if l.Parent != nil {
			l.Depth += l.Parent.Depth
			l.preorder += l.Parent.preorder + 1
		}
	}
}

// findLoopEnds finds the last block of each loop, and reports whether no other blocks
// lie between a loop's header and that.
func (c *CFG) findLoopEnds() (contiguous bool) {
	if len(c.Loops) == 0 {
		return true
	}
	contiguous = true
	for i := 1; i < len(c.Order); i++ {
		b := c.Order[i]
		for l := c.Loop(b); l != nil; l = l.Parent {
			if b != l.Header && l.Last != c.Order[i-1] {
				contiguous = false
			}
			l.Last = b
		}
	}
	return contiguous
}
