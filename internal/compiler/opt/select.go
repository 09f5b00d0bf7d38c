package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// selectPhis replaces a branch around a little arithmetic with conditional moves.
//
//	b1: branch x < y -> b2, b3           b1: v = add n, 1
//	b2: v = add n, 1; jump b3      =>        w = select x < y, v, n
//	b3: w = phi n, v
//
// A branch stays if an address depends on it. The processor can guess a branch
// and start the load, but must wait for a conditional move.
func (j *Job) selectPhis() (changed bool) {
	const maxPhis, maxArm = 2, 2
	f := j.F
	f.CFG()
	var addresses []bool
	for _, join := range f.Blocks {
		phis := join.Phis()
		if len(join.Preds) != 2 || len(phis) == 0 || len(phis) > maxPhis {
			continue
		}
		var tops [2]*ir.Block
		for i, p := range join.Preds {
			if tops[i] = p; len(p.Preds) == 1 && len(p.Succs) == 1 && !p.Cold && len(p.Values) <= maxArm && !slices.ContainsFunc(p.Values, isCostly) {
				tops[i] = p.Preds[0]
			}
		}
		top := tops[0]
		if top != tops[1] || top == join || top.Control.Op != ir.OpBranch || top.Control.Args[0].Type.IsFloat() {
			continue
		}
		if addresses == nil {
			addresses = feedsAddresses(f)
		}
		if !slices.ContainsFunc(phis, func(phi *ir.Value) bool { return phi.Type.IsFloat() || addresses[phi.ID] }) {
			convertBranch(top, join)
			changed = true
		}
	}
	if changed {
		f.Compact()
		j.clean()
	}
	return changed
}

// isCostly reports whether v must not run when its result is not wanted.
func isCostly(v *ir.Value) bool {
	return !v.Op.IsPure() || v.Type == ir.Ptr || v.Type.IsFloat() || v.Op >= ir.OpDiv && v.Op <= ir.OpRemU
}

// feedsAddresses tells for each value whether the address of a load in a loop depends on it.
func feedsAddresses(f *ir.Func) []bool {
	feeds, cfg := make([]bool, f.NumValues()), f.CFG()
	var work []*ir.Value
	for v := range f.All {
		if v.Op == ir.OpLoad && cfg.Loop(v.Block) != nil {
			work = append(work, v.Args[0])
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; !feeds[v.ID] && (v.Op.IsPure() || v.Op == ir.OpPhi) {
			feeds[v.ID], work = true, append(work, v.Args...)
		}
	}
	return feeds
}

func convertBranch(top, join *ir.Block) {
	branch := top.Control
	b := ir.Builder{F: top.Func, Block: top, Pos: branch.Pos}
	yes := slices.Index(join.Preds, top.Succs[0])
	if yes < 0 {
		yes = slices.Index(join.Preds, top)
	}
	for _, arm := range top.Succs {
		if arm != join {
			for _, v := range arm.Values {
				b.Append(v)
			}
			arm.Values = nil
		}
	}
	for _, phi := range join.Phis() {
		chosen := b.Select(branch.Cond, branch.Args[0], branch.Args[1], phi.Args[yes], phi.Args[1-yes])
		phi.Args[0], phi.Args[1] = chosen, chosen
	}
	top.JumpTo(top.Succs[0])
}
