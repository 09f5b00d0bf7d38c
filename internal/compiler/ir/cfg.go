package ir

import "slices"

// A CFG is what is known about the shape of a function. It describes the
// blocks and edges as they were when Func.CFG was last called.
type CFG struct {
	// Order has the reachable blocks in reverse postorder, with each loop's
	// blocks together where the function is reducible.
	Order []*Block
	Loops []*Loop // inner loops first
	// Irreducible says that some cycle has two ways in. Such a cycle is no Loop.
	Irreducible bool

	nodes []node // by block ID
}

type node struct {
	rank           int32 // in Order, or -1
	enter, size    int32 // its number in a walk of the dominator tree, and the size of its subtree
	idom           *Block
	child, sibling *Block // in the dominator tree
	loop           *Loop
}

// A Loop is a natural loop.
type Loop struct {
	Index  int // in CFG.Loops
	Header *Block
	Parent *Loop
	Depth  int
	Last   *Block // in CFG.Order

	enter, size int // its number in a walk of the tree of loops, and the size of its subtree
}

// Contains reports whether inner is l or is nested in it. The nil loop stands for the whole function.
func (l *Loop) Contains(inner *Loop) bool {
	if l == nil || inner == nil {
		return l == nil
	}
	return l.enter <= inner.enter && inner.enter < l.enter+l.size
}

// Rank returns the index of b in Order, or -1 if b is unreachable.
func (c *CFG) Rank(b *Block) int32 { return c.nodes[b.ID].rank }

// Idom returns the immediate dominator of b, or nil for the entry.
func (c *CFG) Idom(b *Block) *Block { return c.nodes[b.ID].idom }

// Loop returns the innermost loop that b is in, or nil.
func (c *CFG) Loop(b *Block) *Loop { return c.nodes[b.ID].loop }

// Dominates reports whether every path to b passes through a, which may be b.
func (c *CFG) Dominates(a, b *Block) bool {
	x, y := &c.nodes[a.ID], &c.nodes[b.ID]
	return uint32(y.enter-x.enter) < uint32(x.size)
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

// CFG analyses f, after removing its unreachable blocks.
func (f *Func) CFG() *CFG {
	if f.cfg != nil {
		return f.cfg
	}
	c := &f.graph
	*c = CFG{Order: c.Order, nodes: slices.Grow(c.nodes[:0], f.NumBlocks())[:f.numBlocks]}
	clear(c.nodes)
	c.order(f)
	if len(c.Order) < len(f.Blocks) {
		for _, b := range f.Blocks {
			for c.Rank(b) < 0 && len(b.Succs) > 0 {
				b.RemoveEdge(b.Succs[len(b.Succs)-1])
			}
		}
	}
	// One round finds the dominators if every edge that goes back leads to one.
	c.dominators()
	c.tree()
	if c.loops(); c.Irreducible {
		for c.dominators() {
		}
		c.tree()
		c.loops()
	}
	if !c.measureLoops() {
		c.order(f)
		c.tree()
		c.measureLoops()
	}
	f.Blocks = append(f.Blocks[:0], c.Order...)
	f.cfg = c
	return c
}

// measureLoops finds the last block of each loop, and reports whether no other blocks lie within one.
func (c *CFG) measureLoops() (compact bool) {
	compact = true
	for i := 1; i < len(c.Order) && len(c.Loops) > 0; i++ {
		b := c.Order[i]
		for l := c.Loop(b); l != nil; l = l.Parent {
			compact = compact && (b == l.Header || l.Last == c.Order[i-1])
			l.Last = b
		}
	}
	return compact
}

// order finds a reverse postorder. What the search visits first ends up last, so
// it tries the ways out of a loop first, and otherwise the later successors.
func (c *CFG) order(f *Func) {
	for i := range c.nodes {
		c.nodes[i].rank = -1
	}
	type frame struct {
		b    *Block
		next int // counts down through the successors: in a loop twice, for the exits and then the rest
	}
	post := slices.Grow(c.Order[:0], len(f.Blocks))
	stack := make([]frame, 0, 64)
	push := func(b *Block) {
		n := &c.nodes[b.ID]
		if n.rank = 0; n.loop != nil {
			stack = append(stack, frame{b, 2 * len(b.Succs)})
		} else {
			stack = append(stack, frame{b, len(b.Succs)})
		}
	}
	for push(f.Entry()); len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.next--; top.next < 0 {
			post, stack = append(post, top.b), stack[:len(stack)-1]
		} else if i := top.next - len(top.b.Succs); i < 0 {
			if s := top.b.Succs[top.next]; c.Rank(s) < 0 {
				push(s)
			}
		} else if s := top.b.Succs[i]; c.Rank(s) < 0 && !c.Loop(top.b).Contains(c.Loop(s)) {
			push(s)
		}
	}
	slices.Reverse(post)
	for i, b := range post {
		c.nodes[b.ID].rank = int32(i)
	}
	c.Order = post
}

// dominators is one round of the iteration of Cooper, Harvey and Kennedy.
func (c *CFG) dominators() (changed bool) {
	entry := c.Order[0]
	for _, b := range c.Order[1:] {
		var idom *Block
		// The later predecessors tend to be the deeper ones. Starting with them
		// keeps the walk up a long chain of tests from being repeated.
		for _, p := range slices.Backward(b.Preds) {
			if p != entry && c.Idom(p) == nil {
				continue
			} else if idom == nil {
				idom = p
			} else {
				idom = c.intersect(idom, p)
			}
		}
		n := &c.nodes[b.ID]
		changed, n.idom = changed || n.idom != idom, idom
	}
	return changed
}

func (c *CFG) intersect(a, b *Block) *Block {
	for a != b {
		if c.Rank(a) > c.Rank(b) {
			a = c.Idom(a)
		} else {
			b = c.Idom(b)
		}
	}
	return a
}

// tree links and numbers the dominator tree.
func (c *CFG) tree() {
	for _, b := range c.Order {
		n := &c.nodes[b.ID]
		n.child, n.size = nil, 1
	}
	for _, b := range slices.Backward(c.Order[1:]) {
		n := &c.nodes[b.ID]
		parent := &c.nodes[n.idom.ID]
		// For now enter counts back from the end of the parent's subtree.
		parent.size += n.size
		n.sibling, parent.child, n.enter = parent.child, b, 1-parent.size
	}
	c.nodes[c.Order[0].ID].enter = 0
	for _, b := range c.Order[1:] {
		n := &c.nodes[b.ID]
		parent := &c.nodes[n.idom.ID]
		n.enter += parent.enter + parent.size
	}
}

// loops finds each loop by walking back from its latches, inner loops first.
func (c *CFG) loops() {
	work := make([]*Block, 0, 16)
	if len(c.Loops) > 0 {
		c.Loops = nil
		for i := range c.nodes {
			c.nodes[i].loop = nil
		}
	}
	for _, h := range slices.Backward(c.Order) {
		for _, p := range h.Preds {
			if c.Rank(p) < c.Rank(h) {
				continue
			} else if c.Dominates(h, p) {
				work = append(work, p)
			} else {
				c.Irreducible = true
			}
		}
		if len(work) == 0 {
			continue
		}
		l := &Loop{Index: len(c.Loops), Header: h}
		c.Loops = append(c.Loops, l)
		c.nodes[h.ID].loop = l
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			inner := c.Loop(b)
			if inner == nil {
				c.nodes[b.ID].loop = l
				work = append(work, b.Preds...)
				continue
			}
			for inner.Parent != nil {
				inner = inner.Parent
			}
			if inner != l {
				inner.Parent = l
				work = append(work, inner.Header.Preds...)
			}
		}
	}
	c.numberLoops()
}

// numberLoops numbers the loops so that those within each one follow it directly.
func (c *CFG) numberLoops() {
	// First, inner loops first, enter counts from the start of the parent's range.
	outermost := 0
	for _, l := range c.Loops {
		l.size++
		taken := &outermost
		if l.Parent != nil {
			taken = &l.Parent.size
		}
		l.enter = *taken
		*taken += l.size
	}
	for _, l := range slices.Backward(c.Loops) {
		l.Depth = 1
		if l.Parent != nil {
			l.Depth += l.Parent.Depth
			l.enter += l.Parent.enter + 1
		}
	}
}
