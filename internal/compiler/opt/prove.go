package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// prove is bounds check elimination, and more. It removes the checks and the branches
// whose outcome follows from the ones that dominate them, and from the way that loops
// count. It also picks the cheaper unsigned form of an operation on a number that
// cannot be negative.
//
//	for i := 0; i < len(s); i++ {    // i starts at 0 and rises, so i >= 0
//		s[i] = 0                     // and here i < len(s): no check
//	}
//
// It walks the dominator tree, learning on the way down and forgetting on the way up.
// So the facts (facts.go) are always those that hold on every path to the present value.
func (j *Job) prove() (changed bool) {
	cfg := j.F.CFG()
	table := factTables.Get(j.F.NumValues())
	defer table.Return()
	log := undoLogs.Get(0)
	p := &prover{facts: &facts{of: table.S, log: log.S}, cfg: cfg}
	defer func() {
		log.S = p.log // which may have grown
		log.Return()
	}()

	// The graph must not change under the walk, so decided branches wait until after it.
	type edge struct{ from, to *ir.Block }
	var taken []edge
	var checkpoints []int
	enter := func(b *ir.Block) {
		checkpoints = append(checkpoints, p.checkpoint())
		p.learnOnEntry(b)
		for _, v := range b.Values {
			v.Forward()
			if p.simplify(v) {
				changed = true
			}
		}
		if v := b.Control; v.Op == ir.OpBranch {
			v.Forward()
			if holds, known := p.decide(v.Cond, v.Args[0], v.Args[1]); known {
				taken = append(taken, edge{b, successor(b, holds)})
			}
		}
	}
	leave := func(*ir.Block) {
		last := len(checkpoints) - 1
		p.restore(checkpoints[last])
		checkpoints = checkpoints[:last]
	}
	cfg.Walk(enter, leave)

	for _, e := range taken {
		e.from.JumpTo(e.to)
	}
	if changed {
		j.F.Compact()
	}
	return changed || len(taken) > 0
}

// A prover is the state of the prove pass.
type prover struct {
	*facts
	cfg *ir.CFG
}

// learnOnEntry learns what holds at the start of b.
func (p *prover) learnOnEntry(b *ir.Block) {
	loop := p.cfg.Loop(b)
	switch {
	case loop != nil && loop.Header == b:
		// The test on the only way in is of values that the loop cannot change.
		if from := p.cfg.Idom(b); from.Control.Op == ir.OpBranch && p.isOnlyEntry(from, b) {
			p.learn(edgeCondition(from, b))
		}
		for _, phi := range b.Phis() {
			p.learnInduction(loop, phi)
		}
	case len(b.Preds) == 1 && b.Preds[0].Control.Op == ir.OpBranch:
		p.learn(edgeCondition(b.Preds[0], b))
	case len(b.Preds) == 2:
		for _, phi := range b.Phis() {
			phi.Forward()
			if isInteger(phi) {
				// What is known here was known on both edges.
				p.narrow(phi, p.rangeOf(phi.Args[0]).union(p.rangeOf(phi.Args[1])))
			}
		}
	}
}

// isOnlyEntry reports whether each edge into header is a back edge, or the one from the given block.
func (p *prover) isOnlyEntry(from, header *ir.Block) bool {
	isOtherEntry := func(pred *ir.Block) bool { return pred != from && !p.cfg.Dominates(header, pred) }
	return !slices.ContainsFunc(header.Preds, isOtherEntry)
}

// edgeCondition returns what holds when the branch of from goes to a successor.
func edgeCondition(from, to *ir.Block) (cond ir.Cond, x, y *ir.Value) {
	branch := from.Control
	cond = branch.Cond
	if from.Succs[0] != to {
		cond = cond.Not()
	}
	return cond, branch.Args[0].Source(), branch.Args[1].Source()
}

// learnInduction learns that phi never goes back past its first value, if each
// iteration moves it one way, and the loop's test keeps it from wrapping around.
func (p *prover) learnInduction(l *ir.Loop, phi *ir.Value) {
	header := l.Header
	inLoop := func(b *ir.Block) bool { return l.Contains(p.cfg.Loop(b)) }
	if !isInteger(phi) || header.Control.Op != ir.OpBranch || inLoop(header.Succs[0]) == inLoop(header.Succs[1]) {
		return
	}

	// The loop must go on only while phi cond limit.
	body := header.Succs[slices.IndexFunc(header.Succs, inLoop)]
	cond, x, limit := edgeCondition(header, body)
	if limit == phi {
		cond = cond.Swap()
		x, limit = limit, x
	}
	if x != phi {
		return
	}

	// It must have one first value, and each back edge must add constants to it.
	const maxStepDepth = 3
	var first *ir.Value
	var steps interval
	for i, pred := range header.Preds {
		arg := phi.Args[i].Source()
		if !inLoop(pred) {
			if first != nil && first != arg {
				return
			}
			first = arg
			continue
		}
		step, ok := stepsFrom(phi, arg, maxStepDepth)
		if !ok {
			return
		}
		steps = steps.union(step)
	}

	// In the body phi lies on one side of the limit, and a step from there must not overflow.
	inBody := p.rangeOf(limit)
	switch cond {
	case ir.Lt:
		inBody.hi--
	case ir.Gt:
		inBody.lo++
	}
	full := rangeOfType(phi.Type)
	switch {
	case (cond == ir.Lt || cond == ir.Le) && steps.lo >= 0 && inBody.hi <= full.hi-steps.hi:
		p.learn(ir.Le, first, phi)
	case (cond == ir.Gt || cond == ir.Ge) && steps.hi <= 0 && inBody.lo >= full.lo-steps.lo:
		p.learn(ir.Le, phi, first)
	}
}

// stepsFrom returns an interval that has v - phi, if at most depth additions of
// constants and other phis lead from phi to v.
func stepsFrom(phi, v *ir.Value, depth int) (steps interval, ok bool) {
	v = v.Source()
	if v == phi {
		return interval{0, 0}, true
	}
	if depth == 0 {
		return interval{}, false
	}
	if x, c, adds := withConst(v, ir.OpAdd); adds && isSmall(c) {
		steps, ok = stepsFrom(phi, x, depth-1)
		return interval{steps.lo + c, steps.hi + c}, ok
	}
	if v.Op != ir.OpPhi {
		return interval{}, false
	}
	for _, arg := range v.Args {
		step, ok := stepsFrom(phi, arg, depth-1)
		if !ok {
			return interval{}, false
		}
		steps = steps.union(step)
	}
	return steps, true
}

// simplify applies what is known to v, and learns from v if it is a check.
func (p *prover) simplify(v *ir.Value) (changed bool) {
	f := v.Block.Func
	switch v.Op {
	case ir.OpNilCheck:
		return p.removeOrLearn(v, ir.Ne, v.Args[0], f.Const(v.Args[0].Type, 0))
	case ir.OpBoundsCheck:
		p.learn(ir.Ge, v.Args[1], f.Const(ir.I64, 0)) // the limit is a length or a capacity, or was checked against one
		return p.removeOrLearn(v, boundsCondition(v), v.Args[0], v.Args[1])
	case ir.OpPanicIf:
		return p.removeOrLearn(v, v.Cond.Not(), v.Args[0], v.Args[1])
	case ir.OpCmp, ir.OpSelect:
		holds, known := p.decide(v.Cond, v.Args[0], v.Args[1])
		if known {
			// The next fold makes the most of a comparison of constants.
			b := ir.Builder{F: f}
			setComparison(v, ir.Ne, b.Bool(false), b.Bool(holds))
		}
		return known
	case ir.OpDiv, ir.OpRem:
		if !isInteger(v) || p.rangeOf(v.Args[0]).lo < 0 || p.rangeOf(v.Args[1]).lo < 0 {
			return false
		}
		if v.Op == ir.OpDiv {
			v.Op = ir.OpDivU
		} else {
			v.Op = ir.OpRemU
		}
		return true
	case ir.OpSar:
		// This is often a mask made from the sign of a number.
		if r := p.rangeOf(v); r.lo == r.hi {
			v.Replace(f.Const(v.Type, r.lo))
			return true
		}
	case ir.OpExt:
		if v.Width == ir.S32 && p.rangeOf(v.Args[0]).lo >= 0 {
			v.Width = ir.U32
		}
	}
	return false
}

// removeOrLearn removes a check that passes if x cond y, if that is known to hold.
// Otherwise the check stays, and the condition holds after it.
func (p *prover) removeOrLearn(check *ir.Value, cond ir.Cond, x, y *ir.Value) (removed bool) {
	if !x.Type.IsFloat() && p.holds(cond, x, y) {
		check.Remove()
		return true
	}
	p.learn(cond, x, y)
	return false
}
