package irgen

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the code of the routines of maproutine.go.

// A mapRoutine is the state of emitting one routine.
type mapRoutine struct {
	*Builder
	mapShape

	mapType, m *ir.Value
	wanted     Value     // the key
	toRuntime  *ir.Block // calls the runtime's function; the map must be as it was
}

func newMapRoutine(b *Builder, s mapShape, params []Value) *mapRoutine {
	r := &mapRoutine{
		Builder:   b,
		mapShape:  s,
		mapType:   params[0].Scalar(),
		m:         params[1].Ptr(),
		wanted:    params[2],
		toRuntime: b.ColdBlock(),
	}
	if !b.passesKeyByValue(s.key) {
		r.wanted = b.LoadValue(Memory(s.key, params[2].Ptr()))
	}
	return r
}

// end returns from the routine, and ends the current block.
func (r *mapRoutine) end(results ...*ir.Value) { r.End(ir.OpReturn, results) }

// leaveToRuntime emits the block toRuntime.
func (r *mapRoutine) leaveToRuntime() {
	r.Block = r.toRuntime
	r.end(r.callMapHelper(r.op, r.mapType, r.m, r.wanted, false)...)
	r.Block = r.NewBlock()
}

// jumpIfEmpty jumps if the map is nil or has no entries.
func (r *mapRoutine) jumpIfEmpty(to *ir.Block) {
	r.JumpIf(ir.Eq, r.m, r.Nil(), to)
	r.JumpIf(ir.Eq, r.Load(ir.I64, ir.Full, r.m, abi.MapLen), r.Int(0), to)
}

// leaveIfUnusual leaves a race for the runtime to report, and a foreign hash for it to compute.
func (r *mapRoutine) leaveIfUnusual() {
	r.JumpIf(ir.Ne, r.Load(ir.I32, ir.U8, r.m, abi.MapWritingFlag), r.Bool(false), r.toRuntime)
	if isCompound(r.key) {
		r.jumpIfForeignHash(r.mapType, r.toRuntime)
	}
}

func (r *mapRoutine) setWriting(writing bool) {
	r.Store(ir.U8, r.m, abi.MapWritingFlag, r.Bool(writing))
}

func (r *mapRoutine) hash() *ir.Value {
	return r.hashKey(r.wanted, r.Load(ir.I64, ir.Full, r.m, abi.MapSeed))
}

// count adds delta to a counter of the map or of a table.
func (r *mapRoutine) count(t ir.Type, width ir.Width, owner *ir.Value, offset, delta int64) {
	r.Store(width, owner, offset, r.OpConst(ir.OpAdd, r.Load(t, width, owner, offset), delta))
}

// access emits mapaccess2. In a small map it compares a string with each key,
// which is quicker than hashing it.
func (r *mapRoutine) access() {
	missing := r.NewBlock()
	r.jumpIfEmpty(missing)
	r.leaveIfUnusual()

	p := r.newProbe()
	if isCompound(r.key) {
		p.start(r.hash())
	} else {
		p.startWithoutHashIfSmall()
	}
	_, _, slot := p.find(missing)
	r.end(r.Offset(slot, r.elemOffset), r.Bool(true))

	r.Block = missing
	r.end(r.F.Addr(ir.Ptr, r.Unit.External(object.Support, string(object.ZeroElem))), r.Bool(false))
	r.leaveToRuntime()
}

// assign emits mapassign.
func (r *mapRoutine) assign() {
	r.JumpIf(ir.Eq, r.m, r.Nil(), r.toRuntime)
	r.JumpIf(ir.Eq, r.Load(ir.Ptr, ir.Full, r.m, abi.MapDirPtr), r.Nil(), r.toRuntime)
	r.leaveIfUnusual()
	hash := r.hash()
	r.setWriting(true)

	missing, full := r.NewBlock(), r.ColdBlock()
	p := r.newProbe()
	p.start(hash)
	p.noteFreeSlot()
	_, _, slot := p.find(missing)
	if r.hasStrings() {
		// As in the runtime, the new key replaces an equal one, whose text may be part of something large.
		r.StoreValue(Memory(r.key, slot), r.wanted)
	}
	r.setWriting(false)
	r.end(r.Offset(slot, r.elemOffset))

	r.Block = missing
	group, i := p.freeSlot(full)
	control := r.Op(ir.OpAdd, group, i)
	p.ifInTable(func(table *ir.Value) {
		// A slot whose entry was deleted has been counted already.
		r.EmitIf(ir.Eq, r.Load(ir.I32, ir.U8, control, 0), r.F.Const(ir.I32, abi.SlotEmpty), r.NewBlock(), func() {
			r.JumpIf(ir.Eq, r.Load(ir.I32, ir.U16, table, abi.TableGrowthLeft), r.F.Const(ir.I32, 0), full)
			r.count(ir.I32, ir.U16, table, abi.TableGrowthLeft, -1)
		})
		r.count(ir.I32, ir.U16, table, abi.TableUsed, 1)
	})
	slot = p.slot(group, i)
	r.StoreValue(Memory(r.key, slot), r.wanted)
	r.Store(ir.U8, control, 0, r.Emit(ir.OpTrunc, ir.I32, p.tagOf(hash)))
	r.count(ir.I64, ir.Full, r.m, abi.MapLen, 1)
	r.setWriting(false)
	r.end(r.Offset(slot, r.elemOffset))

	r.Block = full
	r.setWriting(false)
	r.Jump(r.toRuntime)
	r.leaveToRuntime()
}

// hasStrings reports whether two keys can be equal without being the same bytes.
func (r *mapRoutine) hasStrings() bool { return !r.key.IsRegular() && r.key.HasPointers() }

// delete emits mapdelete.
func (r *mapRoutine) delete() {
	empty, done := r.NewBlock(), r.NewBlock()
	r.jumpIfEmpty(empty)
	// When the last entry goes, the runtime gives the map a new seed.
	r.JumpIf(ir.Eq, r.Load(ir.I64, ir.Full, r.m, abi.MapLen), r.Int(1), r.toRuntime)
	r.leaveIfUnusual()
	hash := r.hash()
	r.setWriting(true)

	p := r.newProbe()
	p.start(hash)
	group, i, slot := p.find(done)
	r.Clear(Memory(r.key, slot))
	r.Clear(Memory(r.elem, slot).Plus(r.elemOffset))
	r.count(ir.I64, ir.Full, r.m, abi.MapLen, -1)

	mark := func(control int64) { r.Store(ir.U8, r.Op(ir.OpAdd, group, i), 0, r.F.Const(ir.I32, control)) }
	p.ifInTable(func(table *ir.Value) {
		r.count(ir.I32, ir.U16, table, abi.TableUsed, -1)
		// Searches go on past a group that has no empty slot, and must still do so.
		r.EmitIf(ir.Eq, p.emptySlots(p.controls(group)), r.Int(0), r.NewBlock(), func() {
			mark(abi.SlotDeleted)
			r.Store(ir.U8, r.m, abi.MapHasTombstones, r.Bool(true))
			r.JumpAway(done)
		})
		r.count(ir.I32, ir.U16, table, abi.TableGrowthLeft, 1)
	})
	mark(abi.SlotEmpty)

	r.FallInto(done)
	r.setWriting(false)
	r.FallInto(empty)
	r.end()
	r.leaveToRuntime()
}
