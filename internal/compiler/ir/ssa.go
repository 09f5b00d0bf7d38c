package ir

import "slices"

// BuildSSA replaces the function's variables with the values that they hold.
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

	type undo struct {
		variable int32
		old      *Value
	}
	log := make([]undo, 0, 64)
	marks := make([]int32, 0, 32)
	table := Values.Get(len(f.Vars))
	defer table.Return()
	current := table.S
	read := func(variable int32) *Value {
		if v := current[variable]; v != nil {
			return v
		}
		return f.Const(f.Vars[variable], 0)
	}
	set := func(variable int32, v *Value) {
		log = append(log, undo{variable, current[variable]})
		current[variable] = v
	}
	cfg.Walk(func(b *Block) {
		marks = append(marks, int32(len(log)))
		for _, v := range b.Values {
			switch {
			case v.Op == OpGet:
				v.Replace(read(v.Index))
			case v.Op == OpSet:
				set(v.Index, v.Args[0])
				v.Remove()
			case v.Op == OpPhi && v.ID >= firstPhi:
				set(v.Index, v)
			}
		}
		for _, s := range b.Succs {
			edge := -1
			for _, v := range s.Values {
				if v.Op != OpPhi || v.ID < firstPhi {
					break
				}
				if edge < 0 {
					edge = s.PredIndex(b)
				}
				v.Args[edge] = read(v.Index)
			}
		}
	}, func(*Block) {
		mark := marks[len(marks)-1]
		for _, u := range slices.Backward(log[mark:]) {
			current[u.variable] = u.old
		}
		log, marks = log[:mark], marks[:len(marks)-1]
	})
	f.Vars = f.Vars[:0]
	f.Compact()
}

// placePhis puts phis, whose Index is their variable, at the heads of blocks.
func (f *Func) placePhis(cfg *CFG) {
	type variable struct {
		sets    []*Block
		scope   *Block // dominates every Get and Set
		exposed bool   // some Get has no Set before it in its block
		setsTop bool   // the first mention in scope is a Set, so nothing flows in
	}
	vars := make([]variable, len(f.Vars))
	for _, b := range cfg.Order {
		for _, v := range b.Values {
			if v.Op != OpGet && v.Op != OpSet {
				continue
			}
			x := &vars[v.Index]
			if x.scope == nil {
				x.scope, x.setsTop = b, v.Op == OpSet
			}
			for !cfg.Dominates(x.scope, b) {
				x.scope, x.setsTop = cfg.Idom(x.scope), false
			}
			if setHere := len(x.sets) > 0 && x.sets[len(x.sets)-1] == b; !setHere {
				if v.Op == OpSet {
					x.sets = append(x.sets, b)
				} else {
					x.exposed = true
				}
			}
		}
	}

	if !slices.ContainsFunc(vars, func(x variable) bool { return x.exposed }) {
		return
	}
	frontiers, placed := blockLists.Get(f.NumBlocks()), valueLists.Get(f.NumBlocks())
	defer frontiers.Return()
	defer placed.Return()
	frontier, phis := frontiers.S, placed.S
	for _, b := range cfg.Order {
		for _, p := range b.Preds {
			for ; p != cfg.Idom(b); p = cfg.Idom(p) {
				if df := frontier[p.ID]; len(df) > 0 && df[len(df)-1] == b {
					break
				}
				frontier[p.ID] = append(frontier[p.ID], b)
			}
		}
	}

	for i, x := range vars {
		for work := x.sets; x.exposed && len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			for _, join := range frontier[b.ID] {
				have := phis[join.ID]
				if len(have) > 0 && have[len(have)-1].Index == int32(i) ||
					x.setsTop && (join == x.scope || !cfg.Dominates(x.scope, join)) {
					continue
				}
				phi := f.NewValue(join.Control.Pos, OpPhi, f.Vars[i], f.List(len(join.Preds))...)
				phi.Index, phi.Block = int32(i), join
				phis[join.ID] = append(have, phi)
				work = append(work, join)
			}
		}
	}
	for _, b := range cfg.Order {
		if len(phis[b.ID]) > 0 {
			b.Values = slices.Insert(b.Values, 0, phis[b.ID]...)
		}
	}
}
