package load

// GrowStack gives the calling goroutine the stack that checking or compiling a small program takes.
// Each time that a stack doubles, the runtime reads the tables of every function on it, and the
// first reading of each page of those costs a fault. So it is best done once, with few frames.
func GrowStack() { withLargeFrame(false) }

//go:noinline
func withLargeFrame(touch bool) {
	if touch { // The runtime goes by the size of the frame, and so no page of it is touched.
		var frame [24 << 10]byte
		keep(frame[:])
	}
}

//go:noinline
func keep([]byte) {}
