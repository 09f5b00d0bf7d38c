//go:build amd64 || arm64

package goroutine

// Current returns the calling goroutine.
func Current() *G

// callerFrame returns the place of its caller's frame record.
func callerFrame() Depth
