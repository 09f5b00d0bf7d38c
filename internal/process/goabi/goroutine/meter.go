package goroutine

import (
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A Meter is what guarded code tests before it reports a goroutine's use of memory. Both
// numbers are zero in a new g, and keep their values when the runtime reuses one.
type Meter struct {
	Credit    uint32 // the bytes that it may still allocate
	DepthMark uint32 // the depth of stack that it may reach
}

// Only a goroutine itself may use its meter. The race detector must not see that, as it
// does not know that one goroutine ends before the next gets its g.

//go:nocheckptr
func (g *G) meter() *Meter { return (*Meter)(unsafe.Add(unsafe.Pointer(g), abi.GCredit)) }

// SwapMeter sets g's meter, and returns what it was.
//
//go:norace
func (g *G) SwapMeter(m Meter) (old Meter) {
	old, *g.meter() = *g.meter(), m
	return old
}

// Credit returns the Credit of g's meter.
//
//go:norace
func (g *G) Credit() int64 { return int64(g.meter().Credit) }

// SetCredit sets that.
//
//go:norace
func (g *G) SetCredit(bytes int64) { g.meter().Credit = uint32(bytes) }

// SetDepthMark sets the DepthMark of g's meter.
//
//go:norace
func (g *G) SetDepthMark(depth int64) { g.meter().DepthMark = uint32(depth) }

// StackSize returns the size of g's stack. Any goroutine may ask, but one that
// does so just as the stack moves gets zero, or rarely another wrong answer.
//
//go:norace
func (g *G) StackSize() int64 {
	const maxStack = 1 << 30
	size := g.stack.hi - g.stack.lo
	if size > maxStack || size&(size-1) != 0 {
		return 0
	}
	return int64(size)
}

// LargestFrame returns the size of the largest of the given number of innermost frames. G must be the caller's.
func (g *G) LargestFrame(frames int) (largest Depth) {
	at := callerFrame()
	for range frames {
		next, _ := g.frameRecord(at)
		if next >= at {
			break // The chain has left the stack.
		}
		largest = max(largest, at-next)
		at = next
	}
	return largest
}
