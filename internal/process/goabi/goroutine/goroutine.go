// Package goroutine reads and marks the runtime's record of a goroutine.
//
// It is the part of goabi that needs assembly, kept apart so that the packages
// of the compiler remain pure Go, which Graft itself can load.
package goroutine

import (
	"iter"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/unseen"
)

// A G is the start of a runtime.g. Only Interrupt may be called from another
// goroutine than the one that it describes.
//
// Two words that the runtime hardly uses hold the guards' state:
//
//   - The runtime sets stackguard1 to all ones when it makes a g, and from then on needs it only to be
//     above any stack address. So it can hold the complement of a heap address, the tag. The runtime reuses
//     a g without resetting the word, so whoever sets a tag must restore the old one before the goroutine ends.
//   - Only a system stack ever has a writebuf, so its capacity is free to say whether the goroutine may go
//     ahead. The runtime clears that as a goroutine ends, so each new one starts out interrupted.
type G struct {
	stack       struct{ lo, hi uintptr }
	_           uintptr // stackguard0
	stackguard1 uintptr
	_panic      *_panic
	_defer      *_defer
}

// A _panic is the start of the runtime's record of a panic or a Goexit in progress.
type _panic struct {
	arg  any // nil for a Goexit
	link *_panic
	_    [2]uintptr // startPC, startSP
	_    [2]uintptr // the frame's sp and a pc, in an order that depends on the release
	fp   uintptr
	_    [3]uintptr // retpc, deferBitsPtr, slotsPtr
	_    [2]bool    // recovered, repanicked

	goexit bool
}

// SetTag attaches a heap address to g, and ends any interruption. The collector
// does not see the tag: the caller keeps it alive.
//
//go:norace
func (g *G) SetTag(tag unsafe.Pointer) {
	g.stackguard1 = ^uintptr(tag)
	g.Resume()
}

// Tag returns what SetTag attached, or nil.
//
//go:norace
//go:nocheckptr
func (g *G) Tag() unsafe.Pointer {
	addr := ^g.stackguard1
	return *(*unsafe.Pointer)(unsafe.Pointer(&addr))
}

// setGoAhead is hidden from the race detector, which would order each goroutine after all that have had its g.
func (g *G) setGoAhead(value uint32) {
	unseen.Begin()
	g.goAhead().Store(value)
	unseen.End()
}

//go:nocheckptr
func (g *G) goAhead() *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Add(unsafe.Pointer(g), abi.GGoAhead))
}

// Interrupt makes the polls in g's compiled code take their slow path.
func (g *G) Interrupt() { g.setGoAhead(0) }

// Resume undoes Interrupt.
func (g *G) Resume() { g.setGoAhead(abi.GoAhead) }

// Interrupted is the poll that compiled code makes.
func (g *G) Interrupted() bool { return g.goAhead().Load() == 0 }

// A Depth is a place in a stack, as the number of bytes in use above it. Unlike
// an address it stays true when the stack moves.
type Depth uintptr

// Depth returns the place of its caller, give or take a frame.
//
//go:nosplit
//go:norace
func (g *G) Depth() Depth {
	var here byte
	return Depth(g.stack.hi - uintptr(unsafe.Pointer(&here)))
}

// Unwinding returns the place of the frame whose deferred calls the latest
// panic or Goexit is making, or 0 if there is neither.
//
//go:nosplit
//go:norace
func (g *G) Unwinding() Depth {
	if g._panic == nil {
		return 0
	}
	return Depth(g.stack.hi - g._panic.fp)
}

// Seal makes the latest panic pass for a Goexit: recover returns nil, and a later
// panic that is recovered does not end it. It is for a deferred call.
//
//go:nosplit
//go:norace
func (g *G) Seal() { g._panic.goexit = true }

// Unseal undoes Seal for all of g's panics. A true Goexit is left alone.
//
//go:nosplit
//go:norace
func (g *G) Unseal() {
	for p := g._panic; p != nil; p = p.link {
		if p.arg != nil {
			p.goexit = false
		}
	}
}

// Returns yields the return address of each frame below base, innermost first.
// It follows frame pointers, so unlike runtime.Callers it is cheap and hides no
// wrapper. It stops where the chain leaves the stack, as it does in C code. Under
// a fault in a function that has no frame, it misses that function's caller.
func (g *G) Returns(base Depth) iter.Seq[uintptr] {
	return func(yield func(uintptr) bool) {
		for at := callerFrame(); at > base; {
			next, pc := g.frameRecord(at)
			if !yield(pc) || next >= at {
				return
			}
			at = next
		}
	}
}

// frameRecord reads the saved frame pointer and the return address at a place.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (g *G) frameRecord(at Depth) (next Depth, pc uintptr) {
	addr := g.stack.hi - uintptr(at)
	record := *(**[2]uintptr)(unsafe.Pointer(&addr))
	return Depth(g.stack.hi - record[0]), record[1]
}
