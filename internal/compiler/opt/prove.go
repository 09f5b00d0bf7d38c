package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// prove removes the checks and the branches whose outcome follows from the ones
// that dominate them, and from the way that loops count. It also picks the
// cheaper unsigned form of an operation on a number that cannot be negative.
//
//	for i := 0; i < len(s); i++ {    // i starts at 0 and rises, so i >= 0
//		s[i] = 0                     // and here i < len(s): no check
//	}
//
// It walks the dominator tree, learning on the way down and forgetting on the way up.
func (j *Job) prove() (changed bool) {
	cfg := j.F.CFG()
	table, log := factTables.Get(j.F.NumValues()), changeLogs.Get(0)
	p := &prover{facts: &facts{table.S, log.S}, cfg: cfg}
	defer table.Return()
	defer func() { log.S = p.log; log.Return() }()
	var marks []int
	type decided struct{ from, to *ir.Block }
	var branches []decided
	cfg.Walk(func(b *ir.Block) {
		marks = append(marks, p.mark())
		p.enter(b)
		for _, v := range b.Values {
			v.Forward()
			changed = p.simplify(v) || changed
		}
		if v := b.Control; v.Op == ir.OpBranch {
			v.Forward()
			if holds, known := p.decide(v.Cond, v.Args[0], v.Args[1]); known {
				branches = append(branches, decided{b, successor(b, holds)})
			}
		}
	}, func(*ir.Block) {
		p.forget(marks[len(marks)-1])
		marks = marks[:len(marks)-1]
	})
	for _, d := range branches {
		d.from.JumpTo(d.to)
	}
	if changed {
		j.F.Compact()
	}
	return changed || len(branches) > 0
}

type prover struct {
	*facts
	cfg *ir.CFG
}

// enter learns what holds at the start of b.
func (p *prover) enter(b *ir.Block) {
	if l := p.cfg.Loop(b); l != nil && l.Header == b {
		for _, phi := range b.Phis() {
			p.learnInduction(l, phi)
		}
	} else if len(b.Preds) == 1 && b.Preds[0].Control.Op == ir.OpBranch {
		cond, x, y := condition(b.Preds[0], b)
		p.learn(cond, x, y)
	} else if len(b.Preds) == 2 {
		for _, phi := range b.Phis() {
			if phi.Forward(); isInteger(phi) {
				// What is known here was known on both edges.
				x, y := p.rangeOf(phi.Args[0]), p.rangeOf(phi.Args[1])
				p.narrow(phi, interval{min(x.lo, y.lo), max(x.hi, y.hi)})
			}
		}
	}
}

// condition returns what holds when the branch of from goes to a successor.
func condition(from, to *ir.Block) (cond ir.Cond, x, y *ir.Value) {
	v := from.Control
	if cond = v.Cond; from.Succs[0] != to {
		cond = cond.Not()
	}
	return cond, v.Args[0].Source(), v.Args[1].Source()
}

// learnInduction learns that phi never goes back past its first value, if each
// turn moves it one way, and the loop's test keeps it from wrapping around.
func (p *prover) learnInduction(l *ir.Loop, phi *ir.Value) {
	h := l.Header
	stays := func(b *ir.Block) bool { return l.Contains(p.cfg.Loop(b)) }
	if !isInteger(phi) || h.Control.Op != ir.OpBranch || stays(h.Succs[0]) == stays(h.Succs[1]) {
		return
	}
	cond, x, limit := condition(h, h.Succs[slices.IndexFunc(h.Succs, stays)])
	if limit == phi {
		cond, x, limit = cond.Swap(), limit, x
	}
	var first *ir.Value
	var steps interval
	for i, pred := range h.Preds {
		if arg := phi.Args[i].Source(); !stays(pred) && (first == nil || first == arg) {
			first = arg
		} else if step, ok := stepsFrom(phi, arg, 3); ok && stays(pred) {
			steps = interval{min(steps.lo, step.lo), max(steps.hi, step.hi)}
		} else {
			return
		}
	}
	// In the body, phi lies on one side of the limit.
	body, all := p.rangeOf(limit), rangeOfType(phi.Type)
	if cond == ir.Lt {
		body.hi--
	} else if cond == ir.Gt {
		body.lo++
	}
	switch {
	case x != phi:
	case (cond == ir.Lt || cond == ir.Le) && steps.lo >= 0 && body.hi <= all.hi-steps.hi:
		p.learn(ir.Le, first, phi)
	case (cond == ir.Gt || cond == ir.Ge) && steps.hi <= 0 && body.lo >= all.lo-steps.lo:
		p.learn(ir.Le, phi, first)
	}
}

// stepsFrom returns the constants that v may exceed phi by.
func stepsFrom(phi, v *ir.Value, depth int) (steps interval, ok bool) {
	if v = v.Source(); v == phi || depth == 0 {
		return steps, v == phi
	}
	if x, c, adds := withConst(v, ir.OpAdd); adds && isSmall(c) {
		steps, ok = stepsFrom(phi, x, depth-1)
		return interval{steps.lo + c, steps.hi + c}, ok
	}
	for i := 0; v.Op == ir.OpPhi && i < len(v.Args); i++ {
		step, ok := stepsFrom(phi, v.Args[i], depth-1)
		if !ok {
			return steps, false
		}
		steps = interval{min(steps.lo, step.lo), max(steps.hi, step.hi)}
	}
	return steps, v.Op == ir.OpPhi
}

// simplify applies what is known to v, and learns from v if it is a check.
func (p *prover) simplify(v *ir.Value) (changed bool) {
	f := v.Block.Func
	check := func(cond ir.Cond, x, y *ir.Value) bool {
		if !x.Type.IsFloat() && p.holds(cond, x, y) {
			v.Remove()
			return true
		}
		p.learn(cond, x, y)
		return false
	}
	switch v.Op {
	case ir.OpNilCheck:
		return check(ir.Ne, v.Args[0], f.Const(v.Args[0].Type, 0))
	case ir.OpBoundsCheck:
		p.learn(ir.Ge, v.Args[1], f.Const(ir.I64, 0))
		return check(requirement(v), v.Args[0], v.Args[1])
	case ir.OpPanicIf:
		return check(v.Cond.Not(), v.Args[0], v.Args[1])
	case ir.OpCmp, ir.OpSelect:
		holds, known := p.decide(v.Cond, v.Args[0], v.Args[1])
		if known { // which the next fold makes the most of
			v.Cond, v.Args[0], v.Args[1] = ir.Ne, f.Const(ir.I32, 0), (&ir.Builder{F: f}).Bool(holds)
		}
		return known
	case ir.OpDiv, ir.OpRem:
		if changed = isInteger(v) && p.rangeOf(v.Args[0]).lo >= 0 && p.rangeOf(v.Args[1]).lo >= 0; changed {
			v.Op++ // DivU, RemU
		}
	case ir.OpSar:
		if r := p.rangeOf(v); r.lo == r.hi {
			v.Replace(f.Const(v.Type, r.lo))
			return true
		}
	case ir.OpExt:
		if v.Width == ir.S32 && p.rangeOf(v.Args[0]).lo >= 0 {
			v.Width = ir.U32
		}
	}
	return changed
}
