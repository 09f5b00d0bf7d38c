package compile

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

var stressCalls, nextStress atomic.Int64

// stress is what code calls on each entry and iteration under Debug.Stress. It
// moves the stack and collects: at first every time, and then with a spacing that
// grows with the count, so that a long loop still ends.
func stress() {
	const always, thinning = 256, 64
	n, due := stressCalls.Add(1), nextStress.Load()
	if n < due || !nextStress.CompareAndSwap(due, n+1+max(n-always, 0)/thinning) {
		return
	}
	var here byte
	moveStack(&here, uintptr(unsafe.Pointer(&here)), 64)
	runtime.GC() // which shrinks the stack again
}

// moveStack uses more stack until p, which points into it, is no longer at old.
func moveStack(p *byte, old uintptr, tries int) {
	var room [2048]byte
	if uintptr(unsafe.Pointer(p)) == old && tries > 0 {
		moveStack(p, old, tries-1)
	}
	runtime.KeepAlive(&room)
}
