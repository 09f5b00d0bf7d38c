package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file is the alias analysis: whether a write may change what an access reads.
// It goes by addresses alone. Types prove nothing, because package reflect, or the
// host, can lay any type over any other.

// isPlainWrite reports whether v writes memory at its first argument, and does nothing else.
func isPlainWrite(v *ir.Value) bool {
	return v.Op == ir.OpStore || v.Op == ir.OpMove || v.Op == ir.OpZero
}

// accessType returns the type that a Load or a Store moves.
func accessType(v *ir.Value) ir.Type {
	if v.Op == ir.OpStore {
		return v.Args[1].Type
	}
	return v.Type
}

// accessSize returns the number of bytes that a Load or a plain write touches.
func accessSize(v *ir.Value) int64 {
	if v.Op == ir.OpMove || v.Op == ir.OpZero {
		return v.Sym.Layout.Size
	}
	return v.Width.Size(accessType(v))
}

// sameMemory reports whether two loads or stores access the same bytes in the same way.
func sameMemory(a, b *ir.Value) bool {
	return a.Args[0] == b.Args[0] && a.Aux == b.Aux && a.Width == b.Width && accessType(a) == accessType(b)
}

// origin returns the pointer that the address v is derived from. On a long chain it
// stops at a pointer on the way, of which callers then know nothing.
func origin(v *ir.Value) *ir.Value {
	const maxSteps = 16
	v = v.Source()
	for range maxSteps {
		derived := v.Op == ir.OpOffset || v.Op == ir.OpAdd && v.Type == ir.Ptr
		if !derived {
			break
		}
		v = v.Args[0].Source()
	}
	return v
}

// isObject reports whether v is the address of a known allocation, symbol or slot.
func isObject(v *ir.Value) bool {
	return v.Op == ir.OpAlloc || v.Op == ir.OpAddr || v.Op == ir.OpSlotAddr
}

// inHost reports whether v is the address of memory that Graft has not laid out.
// The host may export one variable under several names, whole or in part, so
// such symbols may overlap one another.
func inHost(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Sym.Data == nil }

// mayOverwrite reports whether write, whose op Writes, may change the memory of a Load or a Store.
func mayOverwrite(write, access *ir.Value) bool {
	if write.Op == ir.OpVarDef {
		p := origin(access.Args[0])
		return p.Op == ir.OpSlotAddr && p.Index == write.Index
	}
	if !isPlainWrite(write) { // a call or an atomic operation
		return write.Op != ir.OpCall || write.Sym.Flags&ir.NoWrite == 0
	}
	p, q := write.Args[0].Source(), access.Args[0]
	if p == q {
		return write.Aux < access.Aux+accessSize(access) && access.Aux < write.Aux+accessSize(write)
	}
	return mayAlias(origin(p), origin(q))
}

// mayAlias reports whether two origins may point into the same object.
func mayAlias(p, q *ir.Value) bool {
	switch {
	case p == q, inHost(p) && inHost(q):
		return true
	case isObject(p) && isObject(q):
		// Two Allocs are two objects, but a symbol or a slot has a value for each offset.
		return p.Op == q.Op && p.Op != ir.OpAlloc && p.Sym == q.Sym && p.Index == q.Index
	case p.Op == ir.OpAlloc && q.Op == ir.OpParam, q.Op == ir.OpAlloc && p.Op == ir.OpParam:
		return false // the parameter was there before the allocation
	}
	return true
}

// maxLoopWrites bounds the writes that are listed for a loop.
const maxLoopWrites = 24

// A writeSet lists the values of a loop that may write memory. One that has more than
// maxLoopWrites is incomplete, and stands for a loop that may write anything.
type writeSet []*ir.Value

func (s writeSet) isFull() bool { return len(s) > maxLoopWrites }

// mayOverwrite reports whether the loop may change the memory of a Load or a Store.
func (s writeSet) mayOverwrite(access *ir.Value) bool {
	return s.isFull() || slices.ContainsFunc(s, func(write *ir.Value) bool { return mayOverwrite(write, access) })
}

// loopWrites returns the writes of each loop and the loops within it, by Loop.Index.
func loopWrites(cfg *ir.CFG) []writeSet {
	writes := make([]writeSet, len(cfg.Loops))
	for _, b := range cfg.Order {
		for l := cfg.Loop(b); l != nil && !writes[l.Index].isFull(); l = l.Parent {
			for _, v := range b.Values {
				if v.Op.Writes() && !writes[l.Index].isFull() {
					writes[l.Index] = append(writes[l.Index], v)
				}
			}
		}
	}
	// The climb above stops at a full loop, so those around it are made full here.
	for _, l := range cfg.Loops {
		if l.Parent != nil && writes[l.Index].isFull() {
			writes[l.Parent.Index] = writes[l.Index]
		}
	}
	return writes
}
