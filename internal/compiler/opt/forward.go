package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A content says that some memory holds a value, because access loaded or stored it.
type content struct{ access, value *ir.Value }

// maxContents bounds what is remembered at any point, which keeps the pass linear.
const maxContents = 24

var (
	contentLists ir.Pool[content]
	exitTables   ir.Pool[[]content]
)

// forwardLoads replaces a load with the value that is known to be in memory:
//
//	store [p+8], x               store [p+8], x
//	store [p], y         =>      store [p], y
//	v = load [p+8]               v is x
//
// It visits each block once, in reverse postorder, with a short list of known
// contents. What is known at a join is what is known on each edge into it. At the head
// of a loop, it is what is known on the way in and nothing in the loop can overwrite.
func (j *Job) forwardLoads() (changed bool) {
	cfg := j.F.CFG()
	writes := loopWrites(cfg)
	exitTable := exitTables.Get(j.F.NumBlocks())
	defer exitTable.Return()
	atExit := exitTable.S        // by block ID
	arena := contentLists.Get(0) // holds the lists of all blocks, one after another
	defer arena.Return()

	for _, b := range cfg.Order {
		arena.S = slices.Grow(arena.S, maxContents)
		known := knownOnEntry(arena.S[len(arena.S):], cfg, b, atExit, writes)
		for _, v := range b.Values {
			v.Forward()
			switch {
			case v.Op == ir.OpLoad && v.Flags&ir.Fixed == 0: // cse sees to the Fixed ones
				i := slices.IndexFunc(known, func(c content) bool { return sameMemory(c.access, v) })
				if i < 0 {
					known = remember(known, content{v, v})
					continue
				}
				replaceLoad(v, known[i])
				changed = true
			case v.Op == ir.OpStore && isRedundant(v, known):
				v.Remove()
				changed = true
			case v.Op.Writes():
				known = slices.DeleteFunc(known, func(c content) bool { return mayOverwrite(v, c.access) })
				if v.Op == ir.OpStore {
					known = remember(known, content{v, v.Args[1]})
				}
			}
		}
		atExit[b.ID] = known
		arena.S = arena.S[:len(arena.S)+len(known)]
	}
	if changed {
		j.F.Compact()
	}
	return changed
}

// isRedundant reports whether store puts back a part of a slice that is there already, as
// p.s = p.s[:n] does. Any other store stays, as a program may write a page to see it fault.
func isRedundant(store *ir.Value, known []content) bool {
	x := store.Args[1]
	if x.Type != ir.Ptr && x.Flags&ir.Header == 0 {
		return false
	}
	return slices.ContainsFunc(known, func(c content) bool { return c.value == x && sameMemory(c.access, store) })
}

// replaceLoad makes load yield the content that it would read.
func replaceLoad(load *ir.Value, c content) {
	width := load.Width
	if c.access.Op == ir.OpStore && width != ir.Full {
		// A narrow store has dropped the high bits of its value.
		load.Reset(ir.OpExt, c.value)
		load.Width = width
		return
	}
	load.Replace(c.value)
}

// remember adds c to a list, and forgets the oldest content if the list is full.
func remember(known []content, c content) []content {
	if len(known) == maxContents {
		known = slices.Delete(known, 0, 1)
	}
	return append(known, c)
}

// knownOnEntry appends to the empty list known what is known at the start of b.
func knownOnEntry(known []content, cfg *ir.CFG, b *ir.Block, atExit [][]content, writes []writeSet) []content {
	first := true
	for _, p := range b.Preds {
		switch {
		case cfg.Dominates(b, p):
			// This is a back edge. The loop's writes account for it below.
		case cfg.Rank(p) > cfg.Rank(b):
			// This edge closes a cycle that is no natural loop, whose writes are not listed.
			return known[:0]
		case first:
			known = append(known, atExit[p.ID]...)
			first = false
		default:
			known = slices.DeleteFunc(known, func(c content) bool { return !slices.Contains(atExit[p.ID], c) })
		}
	}
	if l := cfg.Loop(b); l != nil && l.Header == b {
		known = slices.DeleteFunc(known, func(c content) bool { return writes[l.Index].mayOverwrite(c.access) })
	}
	return known
}
