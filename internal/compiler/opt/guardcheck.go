package opt

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A GuardChecker verifies that guarded code can always be stopped: each function
// polls on entry, each cycle of blocks has a poll or takes few turns, and each cycle of calls
// has a depth check. It looks only at finished code, so it does not rest on what the guard
// pass was told. The zero value is ready, and it is safe for concurrent use.
type GuardChecker struct {
	mu sync.Mutex
	// callers lists, for each function, those without a depth check that call it.
	callers map[*ir.Symbol][]*ir.Symbol
}

// Check verifies f, which has been through the Late stage, along with the functions that it has been given before.
func (c *GuardChecker) Check(g *Guards, f *ir.Func) error {
	pollsOnEntry := func(b *ir.Block) bool { return calls(b, g.InterruptedAtEntry) || calls(b, g.InterruptedAtDefer) }
	switch {
	case !slices.ContainsFunc(f.Blocks, pollsOnEntry):
		return errors.New("no poll on entry")
	case canLoopUnpolled(g, f):
		return errors.New("a loop has no poll")
	case checksDepth(f):
		return nil
	case callsOut(f):
		return errors.New("a call may lead anywhere, but there is no depth check")
	case c.closesCycle(f):
		return fmt.Errorf("a cycle of calls through %s has no depth check", f.Sym.Name)
	}
	return nil
}

func calls(b *ir.Block, fn *ir.Symbol) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpCall && v.Sym == fn })
}

// checksDepth reports whether the first branch of f is on the depth of the stack.
func checksDepth(f *ir.Func) bool {
	v := f.Entry().Control
	return v.Op == ir.OpBranch && v.Args[0].Op == ir.OpDepth
}

// canLoopUnpolled reports whether the blocks of f that do not end in a poll form a cycle.
// The back edges of a loop that takes few turns do not count.
func canLoopUnpolled(g *Guards, f *ir.Func) bool {
	polls := func(b *ir.Block) bool {
		return b.Control.Op == ir.OpBranch && (calls(b.Succs[0], g.Interrupted) || calls(b.Succs[1], g.Interrupted))
	}
	cfg := f.CFG()
	isCounted := func(from, to *ir.Block) bool {
		l := cfg.Loop(to)
		return l != nil && l.Header == to && cfg.Loop(from) == l && takesFewTurns(cfg, l)
	}
	// Take away each block that polls, and each that no remaining block leads to.
	// Only a cycle can keep any from being taken.
	waitsFor := make([]int, f.NumBlocks())
	var taken []*ir.Block
	for _, b := range f.Blocks {
		if polls(b) || len(b.Preds) == 0 {
			taken = append(taken, b)
			continue
		}
		for _, p := range b.Preds {
			if !isCounted(p, b) {
				waitsFor[b.ID]++
			}
		}
	}
	for i := 0; i < len(taken); i++ {
		for _, s := range taken[i].Succs {
			if isCounted(taken[i], s) {
				continue
			}
			waitsFor[s.ID]--
			if waitsFor[s.ID] == 0 {
				taken = append(taken, s)
			}
		}
	}
	return len(taken) < len(f.Blocks)
}

// closesCycle records the calls of f, which has no depth check, and reports whether
// f can now reach itself without one. Callees tend to come first, so the search goes
// through the callers, of which few are known yet.
func (c *GuardChecker) closesCycle(f *ir.Func) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.callers == nil {
		c.callers = make(map[*ir.Symbol][]*ir.Symbol)
	}
	for v := range f.All {
		if v.Op == ir.OpCall && v.Sym.Flags&ir.Loaded != 0 {
			c.callers[v.Sym] = append(c.callers[v.Sym], f.Sym)
		}
	}
	seen := make(map[*ir.Symbol]bool)
	for work := []*ir.Symbol{f.Sym}; len(work) > 0; work = work[1:] {
		for _, caller := range c.callers[work[0]] {
			if !seen[caller] {
				seen[caller] = true
				work = append(work, caller)
			}
		}
	}
	return seen[f.Sym]
}
