package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A poll is a large share of a tight loop, and one that is sure to end within
// microseconds can leave it to the loop or the function around it:
//
//	for i := 0; i < 64; i++ { sum += a[i] * b[i] }

// maxShortTurns is the most turns that a loop without a poll may take.
const maxShortTurns = 256

// shortLoops marks, by block ID, the headers of the loops that need no poll. Such a
// loop takes few turns, has no loop in it, and makes calls only on its rare paths.
func shortLoops(f *ir.Func) (isShort []bool) {
	cfg := f.CFG()
	isShort = make([]bool, f.NumBlocks())
	for _, l := range cfg.Loops {
		isShort[l.Header.ID] = takesFewTurns(cfg, l)
	}
	for _, l := range cfg.Loops {
		if l.Parent != nil {
			isShort[l.Parent.Header.ID] = false
		}
	}
	isCall := func(v *ir.Value) bool { return v.Op.IsCall() }
	for _, b := range cfg.Order {
		if l := cfg.Loop(b); l != nil && !b.Cold && slices.ContainsFunc(b.Values, isCall) {
			isShort[l.Header.ID] = false
		}
	}
	return isShort
}

// takesFewTurns reports whether l counts upwards from one small constant to another.
func takesFewTurns(cfg *ir.CFG, l *ir.Loop) bool {
	header := l.Header
	test := header.Control
	if cfg.Irreducible || test.Op != ir.OpBranch || test.Cond != ir.Lt && test.Cond != ir.LtU {
		return false
	}
	isSmall := func(v *ir.Value) bool {
		return v.Op == ir.OpConst && !v.Type.IsFloat() && 0 <= v.Aux && v.Aux <= maxShortTurns
	}
	counter, end := test.Args[0], test.Args[1]
	leaves := !l.Contains(cfg.Loop(header.Succs[1]))
	if !leaves || counter.Op != ir.OpPhi || counter.Block != header || !isSmall(end) {
		return false
	}
	for i, x := range counter.Args {
		if !l.Contains(cfg.Loop(header.Preds[i])) {
			if !isSmall(x) {
				return false
			}
			continue
		}
		// Were the counter narrow enough to wrap round, its sum would be inside an extension.
		advances := x.Op == ir.OpAdd && x.Args[0] == counter && isSmall(x.Args[1]) && x.Args[1].Aux > 0
		if !advances {
			return false
		}
	}
	return true
}
