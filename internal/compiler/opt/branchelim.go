package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// The most phis that a join may have, and the most values in each arm, for its branch to be replaced.
const (
	maxSelectPhis = 2
	maxArmValues  = 2
)

// branchelim replaces a branch around a little arithmetic with conditional moves.
//
//	b1: branch x < y -> b2, b3           b1: v = add n, 1
//	b2: v = add n, 1; jump b3      =>        w = select x < y, v, n
//	b3: w = phi n, v
//
// A branch stays if the address of a load in a loop depends on it. The processor can
// guess a branch and start the load, but must wait for a conditional move.
func (j *Job) branchelim() (changed bool) {
	f := j.F
	f.CFG()
	var feedsAddress []bool // by value ID; found when it is first needed
	needsBranch := func(phi *ir.Value) bool { return phi.Type.IsFloat() || feedsAddress[phi.ID] }
	for _, join := range f.Blocks {
		phis := join.Phis()
		if len(join.Preds) != 2 || len(phis) == 0 || len(phis) > maxSelectPhis {
			continue
		}
		fork := aboveArm(join.Preds[0])
		if fork != aboveArm(join.Preds[1]) || fork == join {
			continue
		}
		if fork.Control.Op != ir.OpBranch || fork.Control.Args[0].Type.IsFloat() {
			continue
		}
		if feedsAddress == nil {
			feedsAddress = findAddressInputs(f)
		}
		if !slices.ContainsFunc(phis, needsBranch) {
			convertBranch(fork, join)
			changed = true
		}
	}
	if changed {
		f.Compact()
		j.simplifyCFG()
	}
	return changed
}

// aboveArm returns the block before b if b is an arm that could always run, and otherwise b.
func aboveArm(b *ir.Block) *ir.Block {
	isArm := len(b.Preds) == 1 && len(b.Succs) == 1 && !b.Cold
	if isArm && len(b.Values) <= maxArmValues && !slices.ContainsFunc(b.Values, mustNotSpeculate) {
		return b.Preds[0]
	}
	return b
}

// mustNotSpeculate reports whether v must not run when its result is not wanted: it
// has an effect, may make an invalid pointer, may trap, or is slow.
func mustNotSpeculate(v *ir.Value) bool {
	return !v.Op.IsPure() || v.Type == ir.Ptr || v.Type.IsFloat() || isDivision(v.Op)
}

// findAddressInputs tells for each value whether the address of a load in a loop depends on it.
func findAddressInputs(f *ir.Func) []bool {
	cfg := f.CFG()
	var work []*ir.Value
	for v := range f.All {
		if v.Op == ir.OpLoad && cfg.Loop(v.Block) != nil {
			work = append(work, v.Args[0])
		}
	}
	feeds := make([]bool, f.NumValues())
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if !feeds[v.ID] && (v.Op.IsPure() || v.Op == ir.OpPhi) {
			feeds[v.ID] = true
			work = append(work, v.Args...)
		}
	}
	return feeds
}

// convertBranch moves the arms between fork and join into fork, and chooses there
// what the phis of join get. The empty arms and the phis are left for simplifyCFG.
func convertBranch(fork, join *ir.Block) {
	branch := fork.Control
	// yes is the edge by which join is reached if the condition holds.
	yes := slices.Index(join.Preds, fork.Succs[0])
	if yes < 0 { // that way has no arm
		yes = slices.Index(join.Preds, fork)
	}
	b := atEnd(fork)
	for _, arm := range fork.Succs {
		if arm == join {
			continue
		}
		for _, v := range arm.Values {
			b.Append(v)
		}
		arm.Values = nil
	}
	for _, phi := range join.Phis() {
		chosen := b.Select(branch.Cond, branch.Args[0], branch.Args[1], phi.Args[yes], phi.Args[1-yes])
		phi.Args[0], phi.Args[1] = chosen, chosen
	}
	fork.JumpTo(fork.Succs[0])
}
