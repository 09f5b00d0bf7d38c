//go:build !amd64

package goroutine

// ThreadLocalOffset returns 0: only on amd64 can assembly lose the register that holds the goroutine.
func ThreadLocalOffset() uintptr { return 0 }
