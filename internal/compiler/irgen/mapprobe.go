package irgen

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A map is a directory of tables, and a table is an array of groups. A group has eight slots,
// and a word with a control byte for each. The bits of a key's hash say where to look:
//
//	the top ones        which table
//	those from 7 up     the first group to try; the next lie 1, 2, 3, ... groups further on
//	the low 7           the tag, which is the control byte of the key's slot
//
// A small map has just one group, and is searched as a table of that length.
//
// A set of a group's slots is a word with the top bit of each one's byte.
const (
	lowBits  = 0x0101010101010101
	highBits = abi.MapCtrlEmpty
)

// A probe emits the search for a routine's key. Its fields are IR variables.
type probe struct {
	*mapRoutine
	table    int32 // nil in a small map
	groups   int32
	mask     int32 // the number of groups, less one
	position int32 // of the group to try, before masking
	tags     int32 // the tag, in each byte
	anyTag   int32 // all ones if every key is to be compared, otherwise zero

	// If notesFree is set: the first group tried that has free slots, and those slots.
	notesFree            bool
	freeGroup, freeSlots int32
}

func (r *mapRoutine) newProbe() *probe {
	zeroed := func(t ir.Type) int32 {
		v := r.F.NewVar(t)
		r.Set(v, r.F.Const(t, 0))
		return v
	}
	return &probe{
		mapRoutine: r,
		table:      zeroed(ir.Ptr),
		groups:     r.F.NewVar(ir.Ptr),
		mask:       zeroed(ir.I64),
		position:   zeroed(ir.I64),
		tags:       zeroed(ir.I64),
		anyTag:     zeroed(ir.I64),
		freeGroup:  zeroed(ir.Ptr),
		freeSlots:  zeroed(ir.I64),
	}
}

func (p *probe) tagOf(hash *ir.Value) *ir.Value {
	return p.OpConst(ir.OpAnd, hash, 1<<abi.SlotTagBits-1)
}

// start prepares to look where a hash leads.
func (p *probe) start(hash *ir.Value) {
	p.Set(p.tags, p.OpConst(ir.OpMul, p.tagOf(hash), lowBits))
	p.startInEither(func() *ir.Value { return hash })
}

// startWithoutHashIfSmall is start for a search that is to compare all the keys of a small map.
func (p *probe) startWithoutHashIfSmall() {
	p.Set(p.anyTag, p.Int(-1))
	p.startInEither(func() *ir.Value {
		hash := p.hash()
		p.Set(p.anyTag, p.Int(0))
		p.Set(p.tags, p.OpConst(ir.OpMul, p.tagOf(hash), lowBits))
		return hash
	})
}

// startInEither finds the groups. It calls hash only to emit the code for a map that is not small.
func (p *probe) startInEither(hash func() *ir.Value) {
	p.Set(p.groups, p.Load(ir.Ptr, ir.Full, p.m, abi.MapDirPtr))
	p.EmitIf(ir.Ne, p.Load(ir.I64, ir.Full, p.m, abi.MapTables), p.Int(0), p.NewBlock(), func() {
		h := hash()
		// With one table the shift is by 64, which a single instruction would take for 0.
		shift := p.loadWord(p.m, abi.MapGlobalShift, 1)
		index := p.Op(ir.OpShr, p.OpConst(ir.OpShr, h, 1), p.OpConst(ir.OpSub, shift, 1))
		entry := p.Op(ir.OpAdd, p.Get(p.groups), p.OpConst(ir.OpMul, index, abi.PtrSize))
		table := p.Load(ir.Ptr, ir.Full, entry, 0)

		p.Set(p.table, table)
		p.Set(p.groups, p.Load(ir.Ptr, ir.Full, table, abi.TableGroups))
		p.Set(p.mask, p.Load(ir.I64, ir.Full, table, abi.TableLengthMask))
		p.Set(p.position, p.OpConst(ir.OpShr, h, abi.SlotTagBits))
	})
}

// ifInTable emits code that runs unless the map is small.
func (p *probe) ifInTable(body func(table *ir.Value)) {
	table := p.Get(p.table)
	p.EmitIf(ir.Ne, table, p.Nil(), p.NewBlock(), func() { body(table) })
}

// find returns the group that has the key, the index of its slot, and the slot. If no
// group does, it jumps to missing.
//
//	      step = 0
//	try:  group = groups[position & mask]
//	      for each slot of group that has the tag { if slot.key == key goto found }
//	      if group has an empty slot, or step == mask goto missing
//	      step++
//	      position += step
//	      goto try
func (p *probe) find(missing *ir.Block) (group, i, slot *ir.Value) {
	step, candidates := p.F.NewVar(ir.I64), p.F.NewVar(ir.I64)
	p.Set(step, p.Int(0))

	try := p.StartBlock()
	index := p.Op(ir.OpAnd, p.Get(p.position), p.Get(p.mask))
	groupSize := abi.PtrSize + abi.MapGroupSlots*p.slotSize
	group = p.Op(ir.OpAdd, p.Get(p.groups), p.OpConst(ir.OpMul, index, groupSize))
	controls := p.controls(group)
	p.Set(candidates, p.taggedSlots(controls))

	compare := p.StartBlock()
	nextSlot, nextGroup := p.NewBlock(), p.NewBlock()
	left := p.Get(candidates)
	p.JumpIf(ir.Eq, left, p.Int(0), nextGroup)
	i = p.first(left)
	slot = p.slot(group, i)
	p.jumpIfKeysDiffer(p.wanted, slot, nextSlot)
	found := p.Block

	p.Block = nextSlot
	p.Set(candidates, p.Op(ir.OpAnd, left, p.OpConst(ir.OpSub, left, 1)))
	p.Jump(compare)

	p.Block = nextGroup
	if p.notesFree {
		p.EmitIf(ir.Eq, p.Get(p.freeSlots), p.Int(0), p.NewBlock(), func() {
			p.Set(p.freeGroup, group)
			p.Set(p.freeSlots, p.OpConst(ir.OpAnd, controls, highBits))
		})
	}
	p.JumpIf(ir.Ne, p.emptySlots(controls), p.Int(0), missing)
	p.JumpIf(ir.Eq, p.Get(step), p.Get(p.mask), missing)
	p.Set(step, p.OpConst(ir.OpAdd, p.Get(step), 1))
	p.Set(p.position, p.Op(ir.OpAdd, p.Get(p.position), p.Get(step)))
	p.Jump(try)

	p.Block = found
	return group, i, slot
}

// noteFreeSlot makes find remember where the key could be added.
func (p *probe) noteFreeSlot() { p.notesFree = true }

// freeSlot returns the first slot that find has passed which is empty or deleted, or else jumps to full.
func (p *probe) freeSlot(full *ir.Block) (group, i *ir.Value) {
	p.JumpIf(ir.Eq, p.Get(p.freeSlots), p.Int(0), full)
	return p.Get(p.freeGroup), p.first(p.Get(p.freeSlots))
}

func (p *probe) controls(group *ir.Value) *ir.Value { return p.Load(ir.I64, ir.Full, group, 0) }

func (p *probe) slot(group, i *ir.Value) *ir.Value {
	return p.Offset(p.Op(ir.OpAdd, group, p.OpConst(ir.OpMul, i, p.slotSize)), abi.PtrSize)
}

// first returns the index of the first slot of a set.
func (p *probe) first(slots *ir.Value) *ir.Value {
	return p.OpConst(ir.OpShr, p.Op(ir.OpTrailingZeros, slots), 3)
}

// taggedSlots returns the slots whose control byte is the tag, and perhaps some others that are in
// use. Xoring makes the bytes that match zero, and only those borrow when one is taken from each.
func (p *probe) taggedSlots(controls *ir.Value) *ir.Value {
	differences := p.Op(ir.OpXor, controls, p.Get(p.tags))
	borrowed := p.Op(ir.OpOr, p.OpConst(ir.OpSub, differences, lowBits), p.Get(p.anyTag))
	inUse := p.OpConst(ir.OpAnd, p.Op(ir.OpNot, controls), highBits)
	return p.Op(ir.OpAnd, borrowed, inUse)
}

// emptySlots returns the slots that are free, and not by deletion. Bit 1 tells the two apart.
func (p *probe) emptySlots(controls *ir.Value) *ir.Value {
	notDeleted := p.Op(ir.OpNot, p.OpConst(ir.OpShl, controls, 6))
	return p.OpConst(ir.OpAnd, p.Op(ir.OpAnd, controls, notDeleted), highBits)
}
