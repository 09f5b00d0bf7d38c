// Package flow emits control flow: jumps, conditionals and the dispatch of a
// switch. It knows blocks and scalars, and nothing of Go's types or syntax.
//
// A Builder always has a current block, to which values are appended. The methods
// of ir.Builder that end a block (Jump, Branch, End) leave it to the caller to pick
// the next one. Those here pick it themselves, unless they say that they end the
// block, so code reads from top to bottom:
//
//	b.JumpIf(ir.Eq, p, b.Nil(), done)    //       if p == nil goto done
//	b.Store(ir.Full, p, 0, x)            //       *p = x
//	b.FallInto(done)                     // done:
//
// A block that nothing reaches is harmless: the optimiser removes it.
package flow

import "github.com/graftgo/graft/internal/compiler/ir"

// A Builder is an ir.Builder that can make blocks and move between them.
type Builder struct {
	ir.Builder
}

// NewBlock returns an empty block. The current block stays as it is.
func (b *Builder) NewBlock() *ir.Block { return b.F.NewBlock() }

// ColdBlock is NewBlock for code that rarely runs.
func (b *Builder) ColdBlock() *ir.Block {
	block := b.F.NewBlock()
	block.Cold = true
	return block
}

// FallInto jumps to a block, and makes it the current one.
func (b *Builder) FallInto(to *ir.Block) {
	b.Jump(to)
	b.Block = to
}

// Join merges two ways to compute the same values. The current block has the first way's, and
// second emits the other way, which starts at the given block.
func (b *Builder) Join(first []*ir.Value, start *ir.Block, second func() []*ir.Value) []*ir.Value {
	done := b.NewBlock()
	b.Jump(done)

	b.Block = start
	others := second()
	b.FallInto(done)
	merged := make([]*ir.Value, len(first))
	for i := range first {
		merged[i] = b.Phi(first[i], others[i])
	}
	return merged
}

// StartBlock falls into a new block and returns it, so that other code can jump there too.
func (b *Builder) StartBlock() *ir.Block {
	b.FallInto(b.NewBlock())
	return b.Block
}

// JumpAway jumps to a block, as goto does. What is emitted next is unreachable.
func (b *Builder) JumpAway(to *ir.Block) {
	b.Jump(to)
	b.Block = b.NewBlock()
}

// JumpIf jumps to a block if x cond y. What is emitted next runs otherwise.
func (b *Builder) JumpIf(cond ir.Cond, x, y *ir.Value, to *ir.Block) {
	rest := b.NewBlock()
	b.Branch(cond, x, y, to, rest)
	b.Block = rest
}

// EmitIf emits a conditional without an else. The caller supplies the block then,
// which may be cold, and body fills it:
//
//	      if x cond y goto then else done
//	then: body
//	done:
func (b *Builder) EmitIf(cond ir.Cond, x, y *ir.Value, then *ir.Block, body func()) {
	done := b.NewBlock()
	b.Branch(cond, x, y, then, done)
	b.Block = then
	body()
	b.FallInto(done)
}

// BranchOnBool ends the current block with a branch on the bool x.
func (b *Builder) BranchOnBool(x *ir.Value, yes, no *ir.Block) {
	switch {
	case x.IsConst(0):
		b.Jump(no)
	case x.Op == ir.OpConst:
		b.Jump(yes)
	case x.Op == ir.OpCmp:
		b.Branch(x.Cond, x.Args[0], x.Args[1], yes, no)
	default:
		b.Branch(ir.Ne, x, b.Bool(false), yes, no)
	}
}

// BoolOfBranch returns a bool that says which way some code went. The function
// branch emits that code, and must end the current block:
//
//	      branch to yes or no
//	yes:  goto done
//	no:   goto done
//	done: result = phi(true, false)
func (b *Builder) BoolOfBranch(branch func(yes, no *ir.Block)) *ir.Value {
	yes := b.NewBlock()
	no := b.NewBlock()
	done := b.NewBlock()
	branch(yes, no)
	b.Block = yes
	b.Jump(done)
	b.Block = no
	b.FallInto(done)
	return b.Phi(b.Bool(true), b.Bool(false))
}
