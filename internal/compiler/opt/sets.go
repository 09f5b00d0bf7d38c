package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// mergeTests replaces tests of one number against small constants, which all lead to one
// of two blocks, with a test of membership in a set:
//
//	'0' <= c && c <= '9'                     =>    c - '0' <=u 9
//	c == ' ' || c == '\t' || c == '\n'       =>    c - '\t' <=u 23 && mask >> (c - '\t') & 1 != 0
//
// Lexers are full of these. The processor cannot guess which letter comes next, so it
// mispredicts the separate tests, but it can guess that a word goes on.
func (j *Job) mergeTests() (changed bool) {
	f := j.F
	cfg := f.CFG()
	var found []testTree
	var taken []bool // by block ID: it is part of a tree
	for _, b := range cfg.Order {
		if taken != nil && taken[b.ID] {
			continue
		}
		tree, ok := growTree(cfg, b)
		if !ok {
			continue
		}
		if taken == nil {
			taken = make([]bool, f.NumBlocks())
		}
		for _, inner := range tree.blocks {
			taken[inner.ID] = true
		}
		found = append(found, tree)
	}
	for _, tree := range found {
		tree.replace()
	}
	if found != nil {
		j.simplifyCFG()
	}
	return found != nil
}

const (
	maxTreeBlocks = 32
	// These are the fewest tests that are worth replacing with one mask, and with two.
	minForMask, minForTwoMasks = 3, 5
	maskBits                   = 64
)

// A testTree is some blocks that do nothing but test one number. Only the first is
// entered from outside, and it may have other values too.
type testTree struct {
	subject *ir.Value
	blocks  []*ir.Block
	exits   []treeExit
}

// A treeExit is a block that a tree leads to.
type treeExit struct {
	to      *ir.Block
	from    *ir.Block // one of the tree's blocks that leads there; all give its phis the same arguments
	edges   int
	numbers byteSet // those that lead there
}

// growTree returns the largest tree from root on that is worth replacing.
func growTree(cfg *ir.CFG, root *ir.Block) (best testTree, ok bool) {
	subject := testedNumber(root)
	goesOn := func(s *ir.Block) bool { return onlyTests(s, subject) }
	if subject == nil || !slices.ContainsFunc(root.Succs, goesOn) {
		return best, false
	}
	tree := testTree{subject: subject}
	next := treeExit{to: root, numbers: spanOf(negative, large)}
	for len(tree.blocks) < maxTreeBlocks && tree.add(next.to, next.numbers) {
		if tree.isWorthReplacing() {
			best, ok = tree, true
			best.exits = slices.Clone(tree.exits)
		}
		// A block can join once all that lead to it have. One before the root would close a loop.
		i := slices.IndexFunc(tree.exits, func(e treeExit) bool {
			return e.edges == len(e.to.Preds) && cfg.Rank(e.to) > cfg.Rank(root) && onlyTests(e.to, subject)
		})
		if i < 0 {
			break
		}
		next = tree.exits[i]
		tree.exits = slices.Delete(tree.exits, i, i+1)
	}
	return best, ok
}

// add makes b, which the given numbers reach, a part of t. It fails if two edges then bring
// one block different values, or t has too many exits ever to come down to two.
func (t *testTree) add(b *ir.Block, numbers byteSet) bool {
	const maxExits = 6
	t.blocks = append(t.blocks, b)
	for k, s := range b.Succs {
		i := slices.IndexFunc(t.exits, func(e treeExit) bool { return e.to == s })
		if i < 0 {
			i = len(t.exits)
			t.exits = append(t.exits, treeExit{to: s, from: b})
		}
		e := &t.exits[i]
		if len(t.exits) > maxExits || !slices.Equal(phiArgs(s, b), phiArgs(s, e.from)) {
			return false
		}
		e.edges++
		e.numbers = e.numbers.or(numbers.and(numbersTo(b, k)))
	}
	return true
}

// phiArgs returns what the phis of b get from pred.
func phiArgs(b, pred *ir.Block) (args []*ir.Value) {
	for _, phi := range b.Phis() {
		args = append(args, phi.Args[b.PredIndex(pred)])
	}
	return args
}

// sides returns the exit that only bytes lead to, and the other.
func (t *testTree) sides() (in, out treeExit) {
	if t.exits[0].numbers.isBytes() {
		return t.exits[0], t.exits[1]
	}
	return t.exits[1], t.exits[0]
}

func (t *testTree) isWorthReplacing() bool {
	if len(t.exits) != 2 {
		return false
	}
	in, _ := t.sides()
	if !in.numbers.isBytes() {
		return false
	}
	tests := len(t.blocks)
	if slices.ContainsFunc(t.blocks, func(b *ir.Block) bool { return b.Control.Op == ir.OpSwitch }) {
		tests = maxTreeBlocks // an indirect jump is worse than any
	}
	low, high := in.numbers.bounds()
	switch {
	case in.numbers == spanOf(low, high):
		return tests > 1
	case high-low < maskBits:
		return tests >= minForMask
	}
	return high-low < 2*maskBits && tests >= minForTwoMasks
}

// replace makes the root of t do the whole test. The other blocks become unreachable.
func (t *testTree) replace() {
	root := t.blocks[0]
	f := root.Func
	in, out := t.sides()
	b := atEnd(root)
	for _, inner := range t.blocks[1:] {
		for _, v := range inner.Values { // which later blocks may use
			b.Append(v)
		}
		inner.Values = nil
	}

	// Each exit gets a new block ahead of it, which brings its phis their arguments.
	entrance := func(e treeExit) *ir.Block {
		args := phiArgs(e.to, e.from)
		block := f.NewBlock()
		block.Cold = e.to.Cold
		endWithJump(block, e.to, b.Pos)
		for i, phi := range e.to.Phis() {
			phi.Args = append(phi.Args, args[i])
		}
		return block
	}
	yes, no := entrance(in), entrance(out)
	for _, s := range slices.Backward(root.Succs) {
		root.RemoveEdge(s)
	}
	root.Table = nil

	low, high := in.numbers.bounds()
	index := folder{b}.opConst(ir.OpSub, t.subject, low)
	last := f.Const(index.Type, high-low)
	if in.numbers == spanOf(low, high) {
		b.Branch(ir.LeU, index, last, yes, no)
		return
	}
	inRange := f.NewBlock()
	inRange.Cold = root.Cold
	b.Branch(ir.LeU, index, last, inRange, no)
	b.Block = inRange
	mask := b.Int(in.numbers.mask(low))
	if high-low >= maskBits { // the shift takes its count modulo maskBits
		upper := b.Int(in.numbers.mask(low + maskBits))
		mask = b.Select(ir.LtU, index, f.Const(index.Type, maskBits), mask, upper)
	}
	bit := b.OpConst(ir.OpAnd, b.Op(ir.OpShr, mask, index), 1)
	b.Branch(ir.Ne, bit, b.Int(0), yes, no)
}

// splitTested takes apart what a block tests. It is subject + offset, after any extension.
func splitTested(x *ir.Value) (subject *ir.Value, offset int64, zeroExtended bool) {
	if inner, c, ok := withConst(x, ir.OpAdd); ok && -large < c && c < 0 {
		x, offset = inner, c
	}
	if x.Op == ir.OpExt && x.Type == ir.I64 {
		return x.Args[0], offset, x.Width == ir.U32
	}
	return x, offset, false
}

// testedNumber returns the number that b compares with a small constant or switches on, or nil.
func testedNumber(b *ir.Block) *ir.Value {
	v := b.Control
	if v.Op != ir.OpBranch && v.Op != ir.OpSwitch || !isInteger(v.Args[0]) {
		return nil
	}
	subject, offset, _ := splitTested(v.Args[0])
	limit := int64(len(b.Table) - 1)
	if v.Op == ir.OpBranch {
		isSigned := ir.Lt <= v.Cond && v.Cond <= ir.Ge
		if !isConst(v.Args[1]) || isSigned && offset != 0 { // which could wrap around
			return nil
		}
		limit = v.Args[1].Aux
	}
	if limit < 0 || limit >= large+offset {
		return nil
	}
	return subject
}

// onlyTests reports whether b does nothing but test subject.
func onlyTests(b *ir.Block, subject *ir.Value) bool {
	if len(b.Values) > 2 || testedNumber(b) != subject {
		return false
	}
	for _, v := range b.Values {
		if v.Op != ir.OpExt && v.Op != ir.OpAdd || !isInteger(v) {
			return false
		}
	}
	return true
}

// numbersTo returns the values of its tested number for which b goes to its k'th successor.
func numbersTo(b *ir.Block, k int) (numbers byteSet) {
	v := b.Control
	_, offset, zeroExtended := splitTested(v.Args[0])
	if v.Op == ir.OpSwitch {
		for i, succ := range b.Table {
			if int(succ) == k {
				numbers = numbers.or(spanOf(int64(i)-offset, int64(i)-offset))
			}
		}
		return numbers
	}
	cond := v.Cond
	if k == 1 {
		cond = cond.Not()
	}
	// Taken as unsigned, a number below the offset is larger than any constant here.
	c, lowest := v.Args[1].Aux-offset, -offset
	if cond < ir.LtU && !zeroExtended {
		lowest = negative
	}
	switch cond {
	case ir.Eq:
		return spanOf(c, c)
	case ir.Ne:
		return spanOf(c, c).not()
	case ir.Lt, ir.LtU:
		return spanOf(lowest, c-1)
	case ir.Le, ir.LeU:
		return spanOf(lowest, c)
	case ir.Gt, ir.GtU:
		return spanOf(lowest, c).not()
	}
	return spanOf(lowest, c-1).not()
}
