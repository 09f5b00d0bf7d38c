package ir

import "slices"

// BuildSSA replaces the function's variables with the values that they hold:
//
//	b1: set #0, x; jump b3             b1: jump b3
//	b2: set #0, y; jump b3      =>     b2: jump b3
//	b3: v = get #0                     b3: v = phi x, y
//
// It is the algorithm of Cytron and others. A variable gets a phi in the
// iterated dominance frontier of the blocks that set it, and a walk of the
// dominator tree then knows the current value at each Get. Only blocks that the
// variable's scope dominates can need a phi, which keeps the variables of an
// inner block from costing anything outside it. A variable that was never set
// reads as zero. Phis that nothing uses are left for dead code removal.
func (f *Func) BuildSSA() {
	cfg := f.CFG()
	if len(f.Vars) == 0 {
		return
	}
	firstPhi := f.numValues
	f.placePhis(cfg)
	f.rename(cfg, firstPhi)
	f.Vars = f.Vars[:0]
	f.Compact()
}

// rename replaces each Get with the current value of its variable, removes each Set, and
// fills in the phis of variables. Those have IDs from firstPhi on; any others are left alone.
func (f *Func) rename(cfg *CFG, firstPhi ID) {
	table := Values.Get(len(f.Vars))
	defer table.Return()
	current := table.S // by variable

	// What a block sets holds only in the blocks that it dominates, so it is undone on leaving those.
	type undo struct {
		variable int32
		old      *Value
	}
	log := make([]undo, 0, 64)
	checkpoints := make([]int32, 0, 32) // the length of the log on entering each open block

	get := func(variable int32) *Value {
		if v := current[variable]; v != nil {
			return v
		}
		return f.Const(f.Vars[variable], 0)
	}
	set := func(variable int32, v *Value) {
		log = append(log, undo{variable, current[variable]})
		current[variable] = v
	}
	isNewPhi := func(v *Value) bool { return v.Op == OpPhi && v.ID >= firstPhi }

	enter := func(b *Block) {
		checkpoints = append(checkpoints, int32(len(log)))
		for _, v := range b.Values {
			switch {
			case v.Op == OpGet:
				v.Replace(get(v.Index))
			case v.Op == OpSet:
				set(v.Index, v.Args[0])
				v.Remove()
			case isNewPhi(v):
				set(v.Index, v)
			}
		}
		for _, s := range b.Succs {
			edge := -1 // looked up only if there is a phi
			for _, phi := range s.Values {
				if !isNewPhi(phi) { // the new ones come first
					break
				}
				if edge < 0 {
					edge = s.PredIndex(b)
				}
				phi.Args[edge] = get(phi.Index)
			}
		}
	}
	leave := func(*Block) {
		checkpoint := checkpoints[len(checkpoints)-1]
		checkpoints = checkpoints[:len(checkpoints)-1]
		for _, u := range slices.Backward(log[checkpoint:]) {
			current[u.variable] = u.old
		}
		log = log[:checkpoint]
	}
	cfg.Walk(enter, leave)
}

// A varUsage says where a variable is read and set.
type varUsage struct {
	sets     []*Block // the blocks that set it
	scope    *Block   // dominates every Get and Set
	exposed  bool     // some Get has no Set before it in its block; otherwise no phi is needed
	setFirst bool     // the first mention in scope itself is a Set, so no value flows into the scope
}

// mayNeedPhi reports whether the variable's value at the start of join can matter.
func (u *varUsage) mayNeedPhi(cfg *CFG, join *Block) bool {
	return !u.setFirst || join != u.scope && cfg.Dominates(u.scope, join)
}

// findUsage returns the usage of each variable.
func (f *Func) findUsage(cfg *CFG) []varUsage {
	usage := make([]varUsage, len(f.Vars))
	for _, b := range cfg.Order {
		for _, v := range b.Values {
			if v.Op != OpGet && v.Op != OpSet {
				continue
			}
			u := &usage[v.Index]
			if u.scope == nil {
				u.scope = b
				u.setFirst = v.Op == OpSet
			}
			for !cfg.Dominates(u.scope, b) {
				u.scope = cfg.Idom(u.scope)
				u.setFirst = false
			}
			setHere := len(u.sets) > 0 && u.sets[len(u.sets)-1] == b
			if setHere {
				continue
			}
			if v.Op == OpSet {
				u.sets = append(u.sets, b)
			} else {
				u.exposed = true
			}
		}
	}
	return usage
}

// findFrontiers fills in the dominance frontier of each block, by ID: the joins where
// a path through the block first meets paths that avoid it.
func findFrontiers(cfg *CFG, frontiers [][]*Block) {
	for _, join := range cfg.Order {
		for _, pred := range join.Preds {
			for b := pred; b != cfg.Idom(join); b = cfg.Idom(b) {
				frontier := frontiers[b.ID]
				if len(frontier) > 0 && frontier[len(frontier)-1] == join {
					break // the climb from another predecessor has been here
				}
				frontiers[b.ID] = append(frontier, join)
			}
		}
	}
}

// placePhis puts phis, whose Index is their variable, at the heads of blocks. They have no arguments yet.
func (f *Func) placePhis(cfg *CFG) {
	usage := f.findUsage(cfg)
	if !slices.ContainsFunc(usage, func(u varUsage) bool { return u.exposed }) {
		return
	}
	frontiers := blockLists.Get(f.NumBlocks())
	defer frontiers.Return()
	findFrontiers(cfg, frontiers.S)
	table := valueLists.Get(f.NumBlocks())
	defer table.Return()
	phis := table.S // by block ID

	for i := range usage {
		u := &usage[i]
		if !u.exposed {
			continue
		}
		variable := int32(i)
		for work := u.sets; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			for _, join := range frontiers.S[b.ID] {
				placed := phis[join.ID]
				hasPhi := len(placed) > 0 && placed[len(placed)-1].Index == variable
				if hasPhi || !u.mayNeedPhi(cfg, join) {
					continue
				}
				phi := f.NewValue(join.Control.Pos, OpPhi, f.Vars[i], f.List(len(join.Preds))...)
				phi.Index = variable
				phi.Block = join
				phis[join.ID] = append(placed, phi)
				work = append(work, join) // the phi sets the variable too
			}
		}
	}
	for _, b := range cfg.Order {
		if len(phis[b.ID]) > 0 {
			b.Values = slices.Insert(b.Values, 0, phis[b.ID]...)
		}
	}
}
