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

// Meter returns the meter of g, which only that goroutine may use.
//
//go:nocheckptr
func (g *G) Meter() *Meter { return (*Meter)(unsafe.Add(unsafe.Pointer(g), abi.GCredit)) }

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
