package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

const (
	// maxPeeled is the size of the largest loop that is peeled, in values.
	maxPeeled = 100
	// A loop is worth peeling if at least one in this many of its values is invariant.
	maxValuesPerInvariant = 10
)

// peelLoops puts a copy of the first iteration ahead of a small innermost loop that
// repeats some load or check:
//
//	for i < n {                    if i < n {
//		use(p.x, i)       =>           x := p.x; use(x, i); i++
//		i++                            for i < n { use(x, i); i++ }
//	}                              }
//
// The copy dominates the loop, so cse and forwardLoads then take what is invariant out
// of it. Unlike hoisting, this moves nothing past a test or an effect, so it serves for
// what may panic too.
func (j *Job) peelLoops() bool {
	f := j.F
	cfg := f.CFG()
	if len(cfg.Loops) == 0 || cfg.Irreducible {
		return false
	}
	writes := loopWrites(cfg)
	chosen := make([][]*ir.Block, len(cfg.Loops)) // by Loop.Index: the blocks of a loop that is to be peeled
	found := false
	for _, l := range cfg.Loops {
		blocks := cfg.Order[cfg.Rank(l.Header) : cfg.Rank(l.Last)+1]
		if canPeel(cfg, l, blocks) && isWorthPeeling(cfg, l, blocks, writes[l.Index]) {
			chosen[l.Index] = slices.Clone(blocks)
			found = true
		}
	}
	if !found {
		return false
	}
	demoteLiveOut(f, cfg, chosen)
	for _, blocks := range chosen {
		if blocks != nil {
			copyFirstIteration(f, blocks)
		}
	}
	f.BuildSSA()
	return true
}

// canPeel reports whether l is a small, hot, innermost loop with one way in.
func canPeel(cfg *ir.CFG, l *ir.Loop, blocks []*ir.Block) bool {
	entries := 0
	for _, p := range l.Header.Preds {
		switch cfg.Loop(p) {
		case l.Parent:
			entries++
		case l:
		default: // straight from another loop, which may be peeled too
			return false
		}
	}
	if l.Header.Cold || entries > 1 {
		return false
	}
	size := 0
	for _, b := range blocks {
		size += len(b.Values)
		if cfg.Loop(b) != l || size > maxPeeled {
			return false
		}
		for _, v := range b.Values {
			// A call would spill whatever was saved. And a copy of an object in the
			// frame would share its slot with the original.
			if v.Op.IsCall() && !b.Cold || v.Op == ir.OpVarDef {
				return false
			}
		}
	}
	return true
}

// isWorthPeeling reports whether enough of what a loop does on each iteration never changes.
func isWorthPeeling(cfg *ir.CFG, l *ir.Loop, blocks []*ir.Block, writes writeSet) bool {
	var invariants []*ir.Value
	varies := func(v *ir.Value) bool {
		return v.Block != nil && cfg.Loop(v.Block) == l && !slices.Contains(invariants, v)
	}
	size, gain := 0, 0
	for _, b := range blocks {
		size += len(b.Values)
		if !runsOnEachIteration(cfg, l, b) {
			continue
		}
		for _, v := range b.Values {
			stableLoad := v.Op == ir.OpLoad && (v.Flags&ir.Fixed != 0 || !writes.mayOverwrite(v))
			repeatable := stableLoad || v.Op.IsPure() || v.Op.IsCheck()
			if !repeatable || slices.ContainsFunc(v.Args, varies) {
				continue
			}
			invariants = append(invariants, v)
			if v.Op != ir.OpOffset { // which mostly becomes part of an access
				gain++
			}
		}
	}
	return gain > 0 && gain*maxValuesPerInvariant >= size
}

// runsOnEachIteration reports whether b dominates all the back edges of the innermost loop l.
func runsOnEachIteration(cfg *ir.CFG, l *ir.Loop, b *ir.Block) bool {
	for _, p := range l.Header.Preds {
		if cfg.Loop(p) == l && !cfg.Dominates(b, p) {
			return false
		}
	}
	return true
}

// demoteLiveOut passes through variables the values that are made in a chosen loop and
// used after it. There, such a value may be the copy's or the original's.
func demoteLiveOut(f *ir.Func, cfg *ir.CFG, chosen [][]*ir.Block) {
	leavesLoop := func(use *ir.Block, v *ir.Value) bool {
		l := cfg.Loop(v.Block)
		return l != nil && chosen[l.Index] != nil && cfg.Loop(use) != l
	}
	demoted := newDemotion(f)
	for v := range f.All {
		for i, arg := range v.Args {
			use := v.Block
			if v.Op == ir.OpPhi {
				use = use.Preds[i]
			}
			if arg.Block != nil && !demoted.has(arg) && leavesLoop(use, arg) {
				demoted.add(f, arg)
			}
		}
	}
	demoted.rewriteUses(f, leavesLoop)
	for _, blocks := range chosen {
		for _, block := range blocks {
			for _, v := range block.Values {
				if demoted.has(v) {
					b := ir.Builder{F: f, Block: block, Pos: v.Pos}
					b.Set(demoted.variable(v), v)
				}
			}
		}
	}
}

// copyFirstIteration makes the one way into a loop lead to a copy of its blocks, whose
// back edges lead to the loop itself.
func copyFirstIteration(f *ir.Func, blocks []*ir.Block) {
	header := blocks[0]
	entry := slices.IndexFunc(header.Preds, func(p *ir.Block) bool { return !slices.Contains(blocks, p) })
	blockCopies := make(map[*ir.Block]*ir.Block)
	valueCopies := make(map[*ir.Value]*ir.Value)
	inCopy := func(v *ir.Value) *ir.Value {
		if c := valueCopies[v]; c != nil {
			return c
		}
		return v // it comes from before the loop
	}
	copyValue := func(v *ir.Value, to *ir.Block) *ir.Value {
		c := f.CopyValue(v, to)
		for i, arg := range c.Args {
			c.Args[i] = inCopy(arg)
		}
		valueCopies[v] = c
		return c
	}

	// The blocks are in reverse postorder, so each value is copied before its uses.
	for _, b := range blocks {
		c := f.NewBlock()
		c.Cold = b.Cold
		c.Table = b.Table
		blockCopies[b] = c
		for _, v := range b.Values {
			if v.Op == ir.OpPhi && b == header {
				valueCopies[v] = v.Args[entry] // what it is on the first iteration
				continue
			}
			c.Values = append(c.Values, copyValue(v, c))
		}
		c.Control = copyValue(b.Control, c)
	}

	for _, b := range blocks {
		c := blockCopies[b]
		// Edges within the copy keep their order, which the copied phis depend on.
		if b != header {
			for _, p := range b.Preds {
				c.Preds = append(c.Preds, blockCopies[p])
			}
		}
		for _, s := range b.Succs {
			if s != header && blockCopies[s] != nil {
				c.Succs = append(c.Succs, blockCopies[s])
				continue
			}
			// A back edge or an exit is a new edge into a block that was there before.
			for _, phi := range s.Phis() {
				phi.Args = append(phi.Args, inCopy(phi.Args[s.PredIndex(b)]))
			}
			c.AddEdge(s)
		}
	}
	header.Preds[entry].Redirect(header, blockCopies[header])
}
