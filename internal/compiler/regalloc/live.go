package regalloc

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

type blockInfo struct {
	start, end  position // end is the position of the edge
	liveIn      []*ir.Value
	entry, exit []held
	hasCall     bool
}

func class(t ir.Type) int {
	if t.IsFloat() {
		return 1
	}
	return 0
}

// markCold extends coldness to the blocks that lead only to a panic, and to
// those that only cold blocks lead to.
func markCold(cfg *ir.CFG) {
	isHot := func(b *ir.Block) bool { return !b.Cold }
	for _, b := range slices.Backward(cfg.Order) {
		if b.Control.Op != ir.OpReturn && !slices.ContainsFunc(b.Succs, isHot) {
			b.Cold = true
		}
	}
	cfg.Order[0].Cold = false
	for _, b := range cfg.Order[1:] {
		if !slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return !p.Cold && cfg.Rank(p) < cfg.Rank(b) }) {
			b.Cold = true
		}
	}
}

func resize[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// edgeArgs yields each phi of b's only successor with its argument from b.
func edgeArgs(b *ir.Block, visit func(phi, arg *ir.Value)) {
	if len(b.Succs) != 1 {
		return
	}
	if phis := b.Succs[0].Phis(); len(phis) > 0 {
		i := b.Succs[0].PredIndex(b)
		for _, phi := range phis {
			visit(phi, phi.Args[i])
		}
	}
}

// findUses numbers the instructions and lists the uses of each value in order.
// A phi uses its argument on the edge. It also notes where values are wanted.
func (a *Allocator) findUses() {
	a.values = resize(a.values, a.f.NumValues())
	a.blocks = slices.Grow(a.blocks[:0], a.f.NumBlocks())[:a.f.NumBlocks()]
	for i, old := range a.blocks {
		a.blocks[i] = blockInfo{liveIn: old.liveIn[:0]}
	}
	a.blockAt, a.stamp = slices.Grow(a.blockAt[:0], a.f.NumValues()+2*a.f.NumBlocks()), 0
	for v := range a.f.All {
		for _, arg := range v.Args {
			a.info(arg).end++
		}
	}
	total := int32(0)
	for i := range a.values {
		info := &a.values[i]
		count := info.end
		*info = valueInfo{reg: NoReg, hint: NoReg, uses: total, next: total, end: total, from: forever}
		total += count
	}
	a.uses = resize(a.uses, int(total))

	use := func(v *ir.Value) {
		info := a.info(v)
		a.uses[info.end] = position(len(a.blockAt) - 1)
		info.end++
	}
	visit := func(v *ir.Value) {
		a.blockAt = append(a.blockAt, v.Block)
		if v.Op == ir.OpPhi || v.Op == ir.OpResult {
			return
		}
		for _, arg := range v.Args {
			use(arg)
		}
		if v.Op.IsCall() {
			a.blocks[v.Block.ID].hasCall = true
			a.hintArgs(v.CallArgs(), v.Sig.In)
		} else if v.Op == ir.OpReturn {
			a.hintArgs(v.Args, a.f.Sig.Out)
		}
	}
	for _, b := range a.cfg.Order {
		a.blocks[b.ID].start = position(len(a.blockAt))
		a.blockAt = append(a.blockAt, b)
		for _, v := range b.Values {
			visit(v)
		}
		visit(b.Control)
		a.blocks[b.ID].end = position(len(a.blockAt))
		a.blockAt = append(a.blockAt, b)
		edgeArgs(b, func(phi, arg *ir.Value) {
			if use(arg); !arg.Op.Floats() && arg != phi {
				a.info(arg).phi = phi
			}
		})
	}
}

// hintArgs steers each argument that has no use before the call to its register.
func (a *Allocator) hintArgs(args []*ir.Value, pieces []ir.Piece) {
	for _, p := range pieces {
		if p.Reg == ir.OnStack {
			continue
		}
		if v := args[0]; v.Block == a.blockAt[len(a.blockAt)-1] && !v.Block.Cold && v.Op != ir.OpPhi && a.info(v).hint == NoReg {
			a.info(v).hint = a.m.ArgReg(p)
		}
		args = args[1:]
	}
}

// findLiveness walks up from each use of each value to its definition.
func (a *Allocator) findLiveness() {
	var work []*ir.Block
	for _, def := range a.cfg.Order {
		for i, v := range def.Values {
			info := a.info(v)
			info.cover(a.blocks[def.ID].start + 1 + position(i))
			if v.Op == ir.OpPhi {
				info.cover(a.blocks[def.ID].start)
			}
			for _, at := range a.uses[info.uses:info.end] {
				info.cover(at)
				if b := a.blockAt[at]; b != def {
					work = append(work, b)
				}
			}
			for len(work) > 0 {
				b := work[len(work)-1]
				work = work[:len(work)-1]
				bi := &a.blocks[b.ID]
				if n := len(bi.liveIn); n > 0 && bi.liveIn[n-1] == v {
					continue
				}
				bi.liveIn = append(bi.liveIn, v)
				info.cover(bi.start)
				for _, p := range b.Preds {
					if info.cover(a.blocks[p.ID].end); p != def {
						work = append(work, p)
					}
				}
			}
		}
	}
}

func (info *valueInfo) cover(at position) { info.from, info.to = min(info.from, at), max(info.to, at) }

// findLastUses sets last for each value that is live anywhere in b.
func (a *Allocator) findLastUses(b *ir.Block) {
	bi := &a.blocks[b.ID]
	for _, v := range bi.liveIn {
		a.info(v).last = bi.start
	}
	at := bi.start
	note := func(v *ir.Value) {
		at++
		if v.Op != ir.OpPhi && v.Op != ir.OpResult {
			for _, arg := range v.Args {
				a.info(arg).last = at
			}
		}
		a.info(v).last = 0
	}
	for _, v := range b.Values {
		note(v)
	}
	note(b.Control)
	edgeArgs(b, func(_, arg *ir.Value) {
		if !arg.Op.Floats() {
			a.info(arg).last = bi.end
		}
	})
	for _, s := range b.Succs {
		for _, v := range a.blocks[s.ID].liveIn {
			a.info(v).last = forever
		}
	}
}

// far is the distance of a use that comes only after the current loop.
const far position = 1 << 26

// distance estimates how soon v is needed. A use in the current loop counts even
// if it lies behind, and uses on cold paths count for little.
func (a *Allocator) distance(v *ir.Value) position {
	info := a.info(v)
	for info.next < info.end && a.uses[info.next] <= a.now {
		info.next++
	}
	ahead := a.hotUse(a.uses[info.next:info.end])
	if v.Op.Floats() {
		return ahead - a.now
	}
	penalty := position(0)
	for l := a.cfg.Loop(a.block); l != nil; l = l.Parent {
		start, end := a.span(l)
		if ahead <= end {
			break
		}
		if again := a.useWithin(v, l); again <= end && !l.Contains(a.cfg.Loop(v.Block)) {
			return penalty + end - a.now + again - start
		}
		penalty = min(penalty+far, 8*far)
	}
	return penalty + min(ahead, 8*far) - a.now
}

// hotUse returns the first of uses that is not on a cold path.
func (a *Allocator) hotUse(uses []position) position {
	const patience = 8
	for i, at := range uses {
		if a.block.Cold || !a.blockAt[at].Cold || i == patience {
			return at
		}
	}
	return forever
}

// useWithin returns the first hot use of v from the start of l on.
func (a *Allocator) useWithin(v *ir.Value, l *ir.Loop) position {
	uses := a.uses[a.info(v).uses:a.info(v).end]
	i, _ := slices.BinarySearch(uses, a.blocks[l.Header.ID].start)
	return a.hotUse(uses[i:])
}

func (a *Allocator) span(l *ir.Loop) (start, end position) {
	return a.blocks[l.Header.ID].start, a.blocks[l.Last.ID].end
}

type loopInfo struct {
	pressure    [2]int32
	calls       bool // on a hot path
	alwaysCalls bool // in every iteration
	hasInner    bool
}

// measureLoops finds out how crowded each loop is and whether it calls.
func (a *Allocator) measureLoops() {
	a.loops = resize(a.loops, len(a.cfg.Loops))
	everyIteration := func(l *ir.Loop, b *ir.Block) bool {
		return !slices.ContainsFunc(l.Header.Preds, func(p *ir.Block) bool {
			return !p.Cold && a.cfg.Dominates(l.Header, p) && !a.cfg.Dominates(b, p)
		})
	}
	for _, b := range a.cfg.Order {
		l := a.cfg.Loop(b)
		if l == nil || b.Cold {
			continue
		}
		li := &a.loops[l.Index]
		for c, n := range a.pressure(b) {
			li.pressure[c] = max(li.pressure[c], n)
		}
		if a.blocks[b.ID].hasCall {
			li.calls = true
			li.alwaysCalls = li.alwaysCalls || everyIteration(l, b)
		}
	}
	for _, l := range a.cfg.Loops {
		if l.Parent == nil {
			continue
		}
		inner, outer := &a.loops[l.Index], &a.loops[l.Parent.Index]
		outer.hasInner = true
		outer.calls = outer.calls || inner.calls
		outer.alwaysCalls = outer.alwaysCalls || inner.alwaysCalls && everyIteration(l.Parent, l.Header)
		for c, n := range inner.pressure {
			outer.pressure[c] = max(outer.pressure[c], n)
		}
	}
}

// pressure returns the most values of each class that are live at once in b.
func (a *Allocator) pressure(b *ir.Block) (most [2]int32) {
	a.findLastUses(b)
	var live [2]int32
	for _, v := range a.blocks[b.ID].liveIn {
		live[class(v.Type)]++
	}
	most = live
	at := a.blocks[b.ID].start
	for _, v := range b.Values {
		at++
		for _, arg := range v.Args {
			if info := a.info(arg); v.Op != ir.OpPhi && info.last == at && !arg.Op.Floats() {
				info.last = 0
				live[class(arg.Type)]--
			}
		}
		if c := class(v.Type); a.info(v).last > at {
			live[c]++
			most[c] = max(most[c], live[c])
		}
	}
	return most
}
