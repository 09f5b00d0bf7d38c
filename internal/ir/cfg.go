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
	enter, leave   int32 // in a walk of the dominator tree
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
}

// Contains reports whether inner is l or is nested in it. The nil loop stands for the whole function.
func (l *Loop) Contains(inner *Loop) bool {
	for l != nil && inner != nil && inner.Depth > l.Depth {
		inner = inner.Parent
	}
	return l == nil || l == inner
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
	return x.enter <= y.enter && y.leave <= x.leave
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
	c.dominators()
	c.tree()
	if c.loops(); len(c.Loops) > 0 {
		c.order(f)
		c.tree()
		for _, b := range c.Order {
			for l := c.Loop(b); l != nil; l = l.Parent {
				l.Last = b
			}
		}
	}
	f.Blocks = append(f.Blocks[:0], c.Order...)
	f.cfg = c
	return c
}

// order finds a reverse postorder. What the search visits first ends up last, so
// it tries the ways out of a loop first, and otherwise the later successors.
func (c *CFG) order(f *Func) {
	for i := range c.nodes {
		c.nodes[i].rank = -1
	}
	type frame struct {
		b    *Block
		next int // counts down through the successors twice: the exits, then the rest
	}
	post := slices.Grow(c.Order[:0], len(f.Blocks))
	stack := make([]frame, 1, 32)
	stack[0] = frame{f.Entry(), 2 * len(f.Entry().Succs)}
	c.nodes[f.Entry().ID].rank = 0
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.next == 0 {
			post = append(post, top.b)
			stack = stack[:len(stack)-1]
			continue
		}
		top.next--
		n := len(top.b.Succs)
		s := top.b.Succs[top.next%n]
		if c.Rank(s) >= 0 || top.next >= n && c.Loop(top.b).Contains(c.Loop(s)) {
			continue
		}
		c.nodes[s.ID].rank = 0
		stack = append(stack, frame{s, 2 * len(s.Succs)})
	}
	slices.Reverse(post)
	for i, b := range post {
		c.nodes[b.ID].rank = int32(i)
	}
	c.Order = post
}

// dominators is the iteration of Cooper, Harvey and Kennedy.
func (c *CFG) dominators() {
	entry := c.Order[0]
	for changed := true; changed; {
		changed = false
		cyclic := false
		for _, b := range c.Order[1:] {
			var idom *Block
			// The later predecessors tend to be the deeper ones. Starting with
			// them keeps the walk up a long chain of tests from being repeated.
			for _, p := range slices.Backward(b.Preds) {
				if p != entry && c.Idom(p) == nil {
					cyclic = true
				} else if idom == nil {
					idom = p
				} else {
					idom = c.intersect(idom, p)
				}
			}
			if n := &c.nodes[b.ID]; n.idom != idom {
				changed = changed || n.idom != nil
				n.idom = idom
			}
		}
		changed = changed || cyclic
	}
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
		c.nodes[b.ID].child = nil
	}
	for _, b := range slices.Backward(c.Order[1:]) {
		parent := &c.nodes[c.Idom(b).ID]
		c.nodes[b.ID].sibling, parent.child = parent.child, b
	}
	clock := int32(0)
	c.Walk(
		func(b *Block) { clock++; c.nodes[b.ID].enter = clock },
		func(b *Block) { c.nodes[b.ID].leave = clock })
}

// loops finds each loop by walking back from its latches, inner loops first.
func (c *CFG) loops() {
	var work []*Block
	for _, h := range slices.Backward(c.Order) {
		for _, p := range h.Preds {
			if c.Dominates(h, p) {
				work = append(work, p)
			} else if c.Rank(p) > c.Rank(h) {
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
	for _, l := range slices.Backward(c.Loops) {
		if l.Depth = 1; l.Parent != nil {
			l.Depth += l.Parent.Depth
		}
	}
}
