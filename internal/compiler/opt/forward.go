package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A known says that some memory holds a value, because access loaded or stored it.
type known struct{ access, value *ir.Value }

// maxKnown bounds what is remembered at any point, which keeps the pass linear.
const maxKnown = 24

var (
	knownLists ir.Pool[known]
	exitTables ir.Pool[[]known]
)

// forwardLoads replaces a load with the value that is known to be in memory. What
// is known at the head of a loop is what nothing in the loop can overwrite.
func (j *Job) forwardLoads() (changed bool) {
	f, cfg := j.F, j.F.CFG()
	writes := loopWrites(cfg)
	table, memory := exitTables.Get(f.NumBlocks()), knownLists.Get(0)
	defer table.Return()
	defer memory.Return()
	exits := table.S
	for _, b := range cfg.Order {
		memory.S = slices.Grow(memory.S, maxKnown)
		facts := knownOnEntry(memory.S[len(memory.S):], cfg, b, exits, writes)
		for _, v := range b.Values {
			v.Forward()
			if v.Op == ir.OpLoad && v.Flags&ir.Fixed == 0 {
				if i := slices.IndexFunc(facts, func(k known) bool { return sameMemory(k.access, v) }); i < 0 {
					facts = remember(facts, known{v, v})
				} else if k, w := facts[i], v.Width; k.access.Op == ir.OpStore && w != ir.Full {
					v.Reset(ir.OpExt, k.value).Width, changed = w, true
				} else {
					v.Replace(k.value)
					changed = true
				}
			} else if v.Op.Writes() {
				facts = slices.DeleteFunc(facts, func(k known) bool { return overwrites(v, k.access) })
				if v.Op == ir.OpStore {
					facts = remember(facts, known{v, v.Args[1]})
				}
			}
		}
		exits[b.ID], memory.S = facts, memory.S[:len(memory.S)+len(facts)]
	}
	if changed {
		f.Compact()
	}
	return changed
}

func remember(facts []known, k known) []known {
	if len(facts) == maxKnown {
		facts = slices.Delete(facts, 0, 1)
	}
	return append(facts, k)
}

// loopWrites lists what may write memory in each loop, up to one too many to go through.
func loopWrites(cfg *ir.CFG) [][]*ir.Value {
	writes := make([][]*ir.Value, len(cfg.Loops))
	for _, b := range cfg.Order {
		for l := cfg.Loop(b); l != nil && len(writes[l.Index]) <= maxKnown; l = l.Parent {
			for _, v := range b.Values {
				if v.Op.Writes() && len(writes[l.Index]) <= maxKnown {
					writes[l.Index] = append(writes[l.Index], v)
				}
			}
		}
	}
	for _, l := range cfg.Loops {
		if l.Parent != nil && len(writes[l.Index]) > maxKnown {
			writes[l.Parent.Index] = writes[l.Index]
		}
	}
	return writes
}

// knownOnEntry appends to the empty list facts what is known at the start of b.
func knownOnEntry(facts []known, cfg *ir.CFG, b *ir.Block, exits [][]known, writes [][]*ir.Value) []known {
	first := true
	for _, p := range b.Preds {
		switch {
		case cfg.Dominates(b, p):
		case cfg.Rank(p) > cfg.Rank(b):
			return facts[:0]
		case first:
			facts, first = append(facts, exits[p.ID]...), false
		default:
			facts = slices.DeleteFunc(facts, func(k known) bool { return !slices.Contains(exits[p.ID], k) })
		}
	}
	if l := cfg.Loop(b); l != nil && l.Header == b {
		if len(writes[l.Index]) > maxKnown {
			return facts[:0]
		}
		for _, w := range writes[l.Index] {
			facts = slices.DeleteFunc(facts, func(k known) bool { return overwrites(w, k.access) })
		}
	}
	return facts
}

// accessType returns the type that a Load or a Store moves.
func accessType(v *ir.Value) ir.Type {
	if v.Op == ir.OpStore {
		return v.Args[1].Type
	}
	return v.Type
}

func accessSize(v *ir.Value) int64 {
	if v.Op == ir.OpMove || v.Op == ir.OpZero {
		return v.Sym.Layout.Size
	}
	return v.Width.Size(accessType(v))
}

func sameMemory(a, b *ir.Value) bool {
	return a.Args[0] == b.Args[0] && a.Aux == b.Aux && a.Width == b.Width && accessType(a) == accessType(b)
}

// origin returns the pointer that the address v is derived from. On a long chain it
// stops at a pointer on the way, of which callers then know nothing.
func origin(v *ir.Value) *ir.Value {
	const maxSteps = 16
	v = v.Source()
	for i := 0; i < maxSteps && (v.Op == ir.OpOffset || v.Op == ir.OpAdd && v.Type == ir.Ptr); i++ {
		v = v.Args[0].Source()
	}
	return v
}

// isObject reports whether v is the start of a variable that no other such value points into.
func isObject(v *ir.Value) bool {
	return v.Op == ir.OpAlloc || v.Op == ir.OpAddr || v.Op == ir.OpSlotAddr
}

// inHost reports whether v is the address of memory that Graft has not laid out.
// The host may export one variable under several names, whole or in part, so
// such symbols may overlap one another.
func inHost(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Sym.Data == nil }

// overwrites reports whether w may change the memory of a Load or a Store.
func overwrites(w, access *ir.Value) bool {
	if w.Op == ir.OpVarDef {
		p := origin(access.Args[0])
		return p.Op == ir.OpSlotAddr && p.Index == w.Index
	} else if !isWrite(w) {
		return w.Op != ir.OpCall || w.Sym.Flags&ir.NoWrite == 0
	}
	p, q := w.Args[0].Source(), access.Args[0]
	if p == q {
		return w.Aux < access.Aux+accessSize(access) && access.Aux < w.Aux+accessSize(w)
	}
	switch p, q = origin(p), origin(q); {
	case p == q, inHost(p) && inHost(q):
		return true
	case isObject(p) && isObject(q):
		return p.Op == q.Op && p.Op != ir.OpAlloc && p.Sym == q.Sym && p.Index == q.Index
	case p.Op == ir.OpAlloc && q.Op == ir.OpParam, q.Op == ir.OpAlloc && p.Op == ir.OpParam:
		return false
	}
	// Types prove nothing: package reflect, or the host, can lay any type over any other.
	return true
}
