package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// maxSinkDepth bounds how many levels of the dominator tree are searched for a value's new block.
const maxSinkDepth = 12

// sink moves a computation or a load past the branches after which only one side needs it:
//
//	b1: c = load [p+16]                b1: branch x < y -> b2, b3
//	    branch x < y -> b2, b3    =>   b2: c = load [p+16]
//	b2: call f, c                          call f, c
//
// Lowering loads all the parts of a value at once, and inlining leaves arguments that
// only a slow path uses. A value only ever moves into a block with one predecessor, so
// never into a loop. It goes through the function backwards, so that uses move first.
func (j *Job) sink() (changed bool) {
	f := j.F
	if len(f.Blocks) == 1 {
		return false
	}
	cfg := f.CFG()
	needs := neededInTables.Get(f.NumValues())
	defer needs.Return()
	writes := ir.Bools.Get(f.NumBlocks())
	defer writes.Return()
	s := sinker{cfg: cfg, neededIn: needs.S, writes: writes.S}
	for _, b := range cfg.Order {
		for _, phi := range b.Phis() {
			for i, arg := range phi.Args {
				s.noteUse(arg, b.Preds[i])
			}
		}
	}

	var moved []*ir.Value
	for _, b := range slices.Backward(cfg.Order) {
		s.noteUses(b.Control)
		before := len(moved)
		for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
			if v.Op.Writes() {
				s.writes[b.ID] = true
			} else if to := s.destination(v); to != b {
				v.Block = to
				moved = append(moved, v)
			}
			s.noteUses(v)
		}
		if len(moved) > before {
			b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Block != b })
		}
	}

	// The values that go to one block keep their order, ahead of its own.
	slices.Reverse(moved)
	slices.SortStableFunc(moved, func(x, y *ir.Value) int { return int(x.Block.ID - y.Block.ID) })
	for rest := moved; len(rest) > 0; {
		b := rest[0].Block
		n := 1
		for n < len(rest) && rest[n].Block == b {
			n++
		}
		b.Values = slices.Insert(b.Values, 0, rest[:n]...)
		rest = rest[n:]
	}
	return moved != nil
}

var neededInTables ir.Pool[*ir.Block]

// A sinker is the state of the sink pass.
type sinker struct {
	cfg      *ir.CFG
	neededIn []*ir.Block // by value ID: a block that dominates the uses seen so far
	writes   []bool      // by block ID: what has been seen of it may change memory
}

func (s *sinker) noteUses(user *ir.Value) {
	for _, arg := range user.Args {
		s.noteUse(arg, user.Block)
	}
}

// noteUse records that b uses v.
func (s *sinker) noteUse(v *ir.Value, b *ir.Block) {
	if v.Op.Floats() {
		return
	}
	common := s.neededIn[v.ID]
	if common == nil || b == v.Block {
		common = b
	}
	for steps := 0; !s.cfg.Dominates(common, b); steps++ {
		common = s.cfg.Idom(common)
		if steps == maxSinkDepth {
			common = v.Block
		}
	}
	s.neededIn[v.ID] = common
}

// destination returns the block that v had best be in.
func (s *sinker) destination(v *ir.Value) *ir.Block {
	isLoad := v.Op == ir.OpLoad && !v.HasEffect()
	needed := s.neededIn[v.ID]
	if needed == nil || needed == v.Block || !isLoad && !v.Op.IsPure() {
		return v.Block
	}
	path := make([]*ir.Block, 0, maxSinkDepth) // from the uses up
	for b := needed; b != v.Block; b = s.cfg.Idom(b) {
		if len(path) == maxSinkDepth {
			return v.Block
		}
		path = append(path, b)
	}

	// To keep two operands alive in place of their result may cost a register, which
	// pays only if the result is seldom needed.
	operands := 0
	for _, arg := range v.Args {
		if !arg.Op.Floats() {
			operands++
		}
	}
	best, at := v.Block, v.Block
	for _, next := range slices.Backward(path) {
		if len(next.Preds) > 1 || isLoad && s.writes[at.ID] {
			break
		}
		if operands < 2 || next.Cold {
			best = next
		}
		at = next
	}
	return best
}
