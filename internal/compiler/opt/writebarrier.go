package opt

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// maxInlineCopy is the size past which the runtime's routines copy and clear faster.
const maxInlineCopy = 1024

// A copy that needs barriers is done in line if it is no larger than this, and has no more pointers.
const maxBarrierCopy, maxBarrierPointers = 256, 8

// maxFreshStores bounds the stores to a new object that are remembered. Later ones get barriers.
const maxFreshStores = 32

// addWriteBarriers marks the stores of pointers that need a write barrier, and hands
// large copies, and those that need many barriers, to the runtime.
//
// The barrier shows the collector the old and the new pointer. A store can do without
// it if it is to the stack, or if both pointers are nil or never freed. The old one
// is known to be nil in memory that has just been allocated:
//
//	p = mallocgc(...)
//	store [p], &global      no barrier
//	store [p+8], nil        removed, as the memory is zero
//	store [p+16], q         barrier, for q
func (j *Job) addWriteBarriers() bool {
	var fresh freshObject
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case v.IsControl():
			fresh.addr = nil
			return
		case v.Op == ir.OpResult && v.Args[0].Sym == j.helper(abi.Mallocgc):
			fresh.addr = v
			fresh.written = fresh.written[:0]
		case v.Op == ir.OpStore:
			addr, x := v.Args[0], v.Args[1]
			wasZero := fresh.isStillZero(v)
			if wasZero && x.IsConst(0) {
				return
			}
			fresh.noteStore(v)
			neitherIsFreed := wasZero && x.Op == ir.OpAddr
			if x.Type == ir.Ptr && !inFrame(addr) && !neitherIsFreed {
				v.Flags |= ir.Barrier
			}
		case v.Op.Writes():
			fresh.addr = nil
			if v.Op == ir.OpMove || v.Op == ir.OpZero {
				delegated := j.delegateCopy(b, v)
				if delegated {
					return
				}
			}
		}
		b.Append(v)
	})
	return true
}

// A freshObject is the block's last allocation, for as long as all writes to it are known.
type freshObject struct {
	addr    *ir.Value // nil if there is none
	written []int64   // the offsets of the stores to it, each of at most a word
}

// isStillZero reports whether store is to a part of o that nothing has written.
func (o *freshObject) isStillZero(store *ir.Value) bool {
	overlaps := func(off int64) bool { return off-wordSize < store.Aux && store.Aux < off+wordSize }
	return store.Args[0] == o.addr && !slices.ContainsFunc(o.written, overlaps)
}

func (o *freshObject) noteStore(store *ir.Value) {
	if store.Args[0] == o.addr && len(o.written) < maxFreshStores {
		o.written = append(o.written, store.Aux)
	} else {
		o.addr = nil // any other address may point into the object
	}
}

// inFrame reports whether the address v is known to lie in the stack.
func inFrame(v *ir.Value) bool {
	op := origin(v).Op
	return op == ir.OpSlotAddr || op == ir.OpInArgs || op == ir.OpOutArgs
}

// delegateCopy emits a call of the runtime in place of a Move or a Zero that needs
// many barriers or is large. It reports whether it did. One that needs few is marked.
func (j *Job) delegateCopy(b *ir.Builder, v *ir.Value) bool {
	layout := v.Sym.Layout
	dst := v.Args[0]
	call := func(h abi.Helper, args ...*ir.Value) { b.CallScalars(j.helper(h), nil, args...) }
	needsBarriers := layout.HasPointers() && !inFrame(dst)
	switch {
	case needsBarriers && layout.Size <= maxBarrierCopy && countPointers(layout) <= maxBarrierPointers:
		v.Flags |= ir.Barrier
		return false
	case needsBarriers && v.Op == ir.OpMove:
		call(abi.TypedMemmove, b.F.Addr(ir.I64, v.Sym), dst, v.Args[1])
	case needsBarriers:
		call(abi.MemclrPointers, dst, b.Int(layout.Size))
	case layout.Size <= maxInlineCopy || slices.ContainsFunc(v.Args, isBeingPassed):
		return false
	case v.Op == ir.OpMove:
		call(abi.Memmove, dst, v.Args[1], b.Int(layout.Size))
	default:
		call(abi.Memclr, dst, b.Int(layout.Size))
	}
	return true
}

func countPointers(layout *object.Layout) (n int) {
	for range layout.Pointers {
		n++
	}
	return n
}

// isBeingPassed reports whether addr is among the stack arguments and results of a
// call, or the function's own results. No call can copy those: it would overwrite
// the first kind, and the second has no stack map.
func isBeingPassed(addr *ir.Value) bool {
	return addr.Op == ir.OpOutArgs || addr.Op == ir.OpInArgs && addr.Type == ir.I64
}
