package goroutine

// ThreadLocalOffset returns where the runtime keeps the current goroutine, as an
// offset from the base of the thread's segment. On Windows that word points to
// the one that holds the goroutine.
func ThreadLocalOffset() uintptr
