package goroutine

import "unsafe"

// Panic returns the value of the latest panic in progress, and the place of its record, which tells
// it from the others. The place is 0 if there is none. The value is nil for a Goexit.
//
//go:nosplit
//go:norace
func (g *G) Panic() (value any, place Depth) {
	p := g._panic
	if p == nil {
		return nil, 0
	}
	return p.arg, Depth(g.stack.hi - uintptr(unsafe.Pointer(p)))
}
