package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// maxPeeled is the size of the largest loop that is peeled, in values.
const maxPeeled = 100

// peel puts a copy of the first turn ahead of a small innermost loop that repeats
// some load or check. The copy dominates the loop, so the passes that remove what
// has been done before then take those out of it. Unlike hoisting, this moves
// nothing past a test or an effect, so it serves for what may panic too.
func (j *Job) peel() bool {
	f, cfg := j.F, j.F.CFG()
	if len(cfg.Loops) == 0 || cfg.Irreducible {
		return false
	}
	writes := loopWrites(cfg)
	peeled := make([][]*ir.Block, len(cfg.Loops))
	found := false
	for _, l := range cfg.Loops {
		blocks := cfg.Order[cfg.Rank(l.Header) : cfg.Rank(l.Last)+1]
		if !l.Header.Cold && isWorthPeeling(cfg, l, blocks, writes[l.Index]) {
			peeled[l.Index], found = slices.Clone(blocks), true
		}
	}
	if !found {
		return false
	}
	variables := make([]int32, f.NumValues())
	// After the loop, a value from it may be the copy's or the original's.
	leaves := func(use *ir.Block, v *ir.Value) bool {
		l := cfg.Loop(v.Block)
		return l != nil && peeled[l.Index] != nil && cfg.Loop(use) != l
	}
	for v := range f.All {
		for i, arg := range v.Args {
			use := v.Block
			if v.Op == ir.OpPhi {
				use = use.Preds[i]
			}
			if arg.Block != nil && variables[arg.ID] == 0 && leaves(use, arg) {
				variables[arg.ID] = f.NewVar(arg.Type) + 1
			}
		}
	}
	readVariables(f, variables, leaves)
	for _, blocks := range peeled {
		for _, b := range blocks {
			for _, v := range b.Values {
				if int(v.ID) < len(variables) && variables[v.ID] != 0 {
					(&ir.Builder{F: f, Block: b, Pos: v.Pos}).Set(variables[v.ID]-1, v)
				}
			}
		}
	}
	for _, blocks := range peeled {
		if blocks != nil {
			copyFirstTurn(f, blocks)
		}
	}
	f.BuildSSA()
	return true
}

// isWorthPeeling reports whether a loop is small and simple, and loads or checks
// on each turn something that does not change.
func isWorthPeeling(cfg *ir.CFG, l *ir.Loop, blocks []*ir.Block, writes []*ir.Value) bool {
	var invariants []*ir.Value
	isInvariant := func(v *ir.Value) bool {
		return v.Block == nil || cfg.Loop(v.Block) != l || slices.Contains(invariants, v)
	}
	size, gain, entries := 0, 0, 0
	for _, p := range l.Header.Preds {
		if from := cfg.Loop(p); from == l.Parent {
			entries++
		} else if from != l { // straight from another loop, which may be peeled too
			return false
		}
	}
	for _, b := range blocks {
		if size += len(b.Values); cfg.Loop(b) != l || size > maxPeeled || entries > 1 {
			return false
		}
		always := !slices.ContainsFunc(l.Header.Preds, func(p *ir.Block) bool { return cfg.Loop(p) == l && !cfg.Dominates(b, p) })
		for _, v := range b.Values {
			if v.Op.IsCall() && !b.Cold || v.Op == ir.OpVarDef { // a call would spill whatever was saved
				return false
			}
			stable := v.Op == ir.OpLoad && (v.Flags&ir.Fixed != 0 || len(writes) <= maxKnown &&
				!slices.ContainsFunc(writes, func(w *ir.Value) bool { return overwrites(w, v) }))
			if always && (stable || v.Op.IsPure() || v.Op.IsCheck()) && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !isInvariant(a) }) {
				if invariants = append(invariants, v); v.Op != ir.OpOffset {
					gain++
				}
			}
		}
	}
	return gain*10 >= size && gain > 0
}

// copyFirstTurn makes the one way into a loop lead to a copy of its blocks, whose
// back edges lead to the loop itself.
func copyFirstTurn(f *ir.Func, blocks []*ir.Block) {
	header := blocks[0]
	entry := slices.IndexFunc(header.Preds, func(p *ir.Block) bool { return !slices.Contains(blocks, p) })
	copies := make(map[*ir.Block]*ir.Block)
	values := make(map[*ir.Value]*ir.Value)
	inCopy := func(v *ir.Value) *ir.Value {
		if c := values[v]; c != nil {
			return c
		}
		return v
	}
	for _, b := range blocks {
		c := f.NewBlock()
		copies[b], c.Cold, c.Table = c, b.Cold, b.Table
		for _, v := range append(slices.Clip(b.Values), b.Control) {
			if v.Op == ir.OpPhi && b == header {
				values[v] = v.Args[entry]
				continue
			}
			w := f.CopyValue(v, c)
			for i, arg := range w.Args {
				w.Args[i] = inCopy(arg)
			}
			if values[v] = w; v == b.Control {
				c.Control = w
			} else {
				c.Values = append(c.Values, w)
			}
		}
	}
	for _, b := range blocks {
		for _, p := range b.Preds {
			if b != header {
				copies[b].Preds = append(copies[b].Preds, copies[p])
			}
		}
		for _, s := range b.Succs {
			if s != header && copies[s] != nil {
				copies[b].Succs = append(copies[b].Succs, copies[s])
				continue
			}
			for _, phi := range s.Phis() {
				phi.Args = append(phi.Args, inCopy(phi.Args[s.PredIndex(b)]))
			}
			copies[b].AddEdge(s)
		}
	}
	header.Preds[entry].Redirect(header, copies[header])
}
