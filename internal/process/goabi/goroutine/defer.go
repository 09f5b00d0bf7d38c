package goroutine

import (
	"runtime"
	"unsafe"
)

// A _defer is the runtime's record of a deferred call that is not open-coded.
type _defer struct {
	heap bool
	_    bool    // rangefunc
	sp   uintptr // of the frame that has deferred it
	_    uintptr // pc
	fn   func()
	link *_defer
	_    unsafe.Pointer // head
}

// DeferLast defers fn in the frame of runtime.goexit, under all others of the calling goroutine.
// So a panic that nothing recovers calls it last, as does a Goexit. A goroutine that returns
// does not call it. There is no function to resume there, so fn must not recover.
//
// It replaces the function of an earlier DeferLast.
func (g *G) DeferLast(fn func()) {
	// The runtime overwrites g._defer with no write barrier. It keeps a record alive by this flag.
	d := &_defer{heap: true, fn: fn}
	g.appendDefer(d)
}

// appendDefer must not move the stack, in which sp and most of the records lie.
//
//go:nosplit
//go:norace
//go:noinline
func (g *G) appendDefer(d *_defer) {
	// This is the room that runtime.newproc1 leaves at the top of a stack.
	room := uintptr(32)
	if runtime.GOARCH == "arm64" {
		room = 48
	}
	d.sp = g.stack.hi - room

	last := &g._defer
	for *last != nil && (*last).sp != d.sp {
		last = &(*last).link
	}
	*last = d
}
