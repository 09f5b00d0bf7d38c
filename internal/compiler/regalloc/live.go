package regalloc

import (
	"math"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file finds out where each value is used and where it is live, before any
// register is chosen.

// A position is a point in the function. Positions grow in the order in which the
// blocks are allocated. Besides one for each value, a block has three:
//
//	10  entry          blockInfo.start
//	11  v5 = phi ...
//	12  v6 = add ...
//	13  jump b3        its control
//	14  edge           blockInfo.end; here the phis of b3 use their arguments
type position int32

// forever lies after every position.
const forever position = math.MaxInt32

// propagateCold marks more blocks as cold: those that lead only to cold blocks or to
// a panic, and those that only cold blocks lead to.
func propagateCold(cfg *ir.CFG) {
	isHot := func(b *ir.Block) bool { return !b.Cold }
	for _, b := range slices.Backward(cfg.Order) {
		if b.Control.Op != ir.OpReturn && !slices.ContainsFunc(b.Succs, isHot) {
			b.Cold = true
		}
	}

	cfg.Order[0].Cold = false // The entry runs even if the function always panics.
	for _, b := range cfg.Order[1:] {
		// A back edge does not count, or a loop would keep itself hot.
		isHotForwardEdge := func(p *ir.Block) bool { return !p.Cold && cfg.Rank(p) < cfg.Rank(b) }
		if !slices.ContainsFunc(b.Preds, isHotForwardEdge) {
			b.Cold = true
		}
	}
}

// eachPhiArg calls visit for each phi of b's successor, with its argument from b.
// As no edge is critical, a block with several successors feeds no phi.
func eachPhiArg(b *ir.Block, visit func(phi, arg *ir.Value)) {
	if len(b.Succs) != 1 {
		return
	}
	succ := b.Succs[0]
	phis := succ.Phis()
	if len(phis) == 0 {
		return
	}
	i := succ.PredIndex(b)
	for _, phi := range phis {
		visit(phi, phi.Args[i])
	}
}

// readsArgs reports whether v uses its arguments at its own position. A phi uses
// them on the edges, and the argument of a Result only says which call it belongs to.
func readsArgs(v *ir.Value) bool { return v.Op != ir.OpPhi && v.Op != ir.OpResult }

// findUses numbers the positions and lists the uses of each value in order. It
// also gives values their first hints.
func (a *Allocator) findUses() {
	a.reserveUses()
	for _, b := range a.cfg.Order {
		info := &a.blocks[b.ID]
		info.start = a.newPosition(b)
		for _, v := range b.Values {
			a.recordUses(v)
		}
		a.recordUses(b.Control)
		info.end = a.newPosition(b)

		eachPhiArg(b, func(phi, arg *ir.Value) {
			a.addUse(arg, info.end)
			if !arg.Op.Floats() && arg != phi {
				a.info(arg).phi = phi
			}
		})
	}
}

// reserveUses initialises each valueInfo, with an empty range of a.uses that has room to grow.
func (a *Allocator) reserveUses() {
	// For the moment, usesEnd is the number of uses.
	for v := range a.f.All {
		for _, arg := range v.Args {
			a.info(arg).usesEnd++
		}
	}
	total := int32(0)
	for i := range a.values {
		count := a.values[i].usesEnd
		a.values[i] = valueInfo{
			reg:       NoReg,
			hint:      NoReg,
			liveFrom:  forever,
			usesStart: total,
			usesEnd:   total,
			nextUse:   total,
		}
		total += count
	}
	a.uses = zeroed(a.uses, int(total))
}

// newPosition returns the next position, which belongs to b.
func (a *Allocator) newPosition(b *ir.Block) position {
	a.blockAt = append(a.blockAt, b)
	return position(len(a.blockAt) - 1)
}

func (a *Allocator) addUse(v *ir.Value, at position) {
	info := a.info(v)
	a.uses[info.usesEnd] = at
	info.usesEnd++
}

// usesOf returns the positions at which v is used, in order.
func (a *Allocator) usesOf(v *ir.Value) []position {
	info := a.info(v)
	return a.uses[info.usesStart:info.usesEnd]
}

// recordUses gives v the next position, and records the uses of its arguments there.
func (a *Allocator) recordUses(v *ir.Value) {
	at := a.newPosition(v.Block)
	if !readsArgs(v) {
		return
	}
	for _, arg := range v.Args {
		a.addUse(arg, at)
	}
	switch {
	case v.Op.IsCall():
		a.blocks[v.Block.ID].hasCall = true
		a.hintArgRegs(v.Block, v.CallArgs(), v.Sig.In)
		if v.Op != ir.OpCall {
			a.hintReg(v.Block, v.Args[0], a.m.Context)
		}
	case v.Op == ir.OpReturn:
		a.hintArgRegs(v.Block, v.Args, a.f.Sig.Out)
	}
}

// hintArgRegs steers the arguments of a call or a return in b to the registers in which they are passed.
func (a *Allocator) hintArgRegs(b *ir.Block, args []*ir.Value, pieces []ir.Piece) {
	for _, p := range pieces {
		if p.Reg != ir.OnStack {
			a.hintReg(b, args[0], a.m.ArgReg(p))
			args = args[1:]
		}
	}
}

// hintReg steers v to r, in which b passes it. That is done only if b itself computes v, and
// only if b is hot, so that neither a distant call nor a rare one decides where a value lives.
func (a *Allocator) hintReg(b *ir.Block, v *ir.Value, r Reg) {
	if !b.Cold && v.Block == b && v.Op != ir.OpPhi && a.info(v).hint == NoReg {
		a.info(v).hint = r
	}
}

// findLiveness fills in the liveIn of each block, and the interval of each value.
//
// In SSA form that takes no fixed point. A value is live on every path from its
// definition to a use, so it is enough to walk up from each use to the definition.
func (a *Allocator) findLiveness() {
	var work []*ir.Block
	for _, def := range a.cfg.Order {
		start := a.blocks[def.ID].start
		for i, v := range def.Values {
			info := a.info(v)
			info.def = start + 1 + position(i)
			info.extendLife(info.def)
			if v.Op == ir.OpPhi {
				info.extendLife(start) // All phis get their values at once, on entry.
			}
			for _, at := range a.usesOf(v) {
				info.extendLife(at)
				if b := a.blockAt[at]; b != def {
					work = append(work, b)
				}
			}
			work = a.propagateLiveIn(v, def, work)
		}
	}
}

// propagateLiveIn makes v live into the blocks of work, and into all those between
// them and def, which defines it. It returns the emptied list, to be used again.
func (a *Allocator) propagateLiveIn(v *ir.Value, def *ir.Block, work []*ir.Block) []*ir.Block {
	info := a.info(v)
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]

		// Values are done one at a time, so if v is in the list, it is the last.
		block := &a.blocks[b.ID]
		if endsWith(block.liveIn, v) {
			continue
		}
		block.liveIn = append(block.liveIn, v)
		info.extendLife(block.start)
		for _, p := range b.Preds {
			info.extendLife(a.blocks[p.ID].end)
			if p != def {
				work = append(work, p)
			}
		}
	}
	return work
}

func endsWith[T comparable](list []T, x T) bool { return len(list) > 0 && list[len(list)-1] == x }

// extendLife widens the value's interval to include at.
func (info *valueInfo) extendLife(at position) {
	info.liveFrom = min(info.liveFrom, at)
	info.liveTo = max(info.liveTo, at)
}

// findLastUses sets lastUse for each value that is live anywhere in b. It goes
// forward, so each use overwrites the one before.
func (a *Allocator) findLastUses(b *ir.Block) {
	block := &a.blocks[b.ID]
	for _, v := range block.liveIn {
		a.info(v).lastUse = block.start
	}

	at := block.start
	visit := func(v *ir.Value) {
		at++
		if readsArgs(v) {
			for _, arg := range v.Args {
				a.info(arg).lastUse = at
			}
		}
		a.info(v).lastUse = 0 // It is dead unless a use follows.
	}
	for _, v := range b.Values {
		visit(v)
	}
	visit(b.Control)

	eachPhiArg(b, func(_, arg *ir.Value) {
		if !arg.Op.Floats() { // The edge rematerialises a floating one.
			a.info(arg).lastUse = block.end
		}
	})
	for _, s := range b.Succs {
		for _, v := range a.blocks[s.ID].liveIn {
			a.info(v).lastUse = forever
		}
	}
}

// markLiveIn makes isLiveIn answer for b. A fresh stamp unmarks all other values at once.
func (a *Allocator) markLiveIn(b *ir.Block) {
	a.liveInStamp++
	for _, v := range a.blocks[b.ID].liveIn {
		a.info(v).liveInStamp = a.liveInStamp
	}
}

// isLiveIn reports whether v is live into the block last given to markLiveIn.
func (a *Allocator) isLiveIn(v *ir.Value) bool { return a.info(v).liveInStamp == a.liveInStamp }
