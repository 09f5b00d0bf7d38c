//go:build amd64 || arm64

package goroutine

// Current returns the calling goroutine.
func Current() *G { return readG() }

// readG copies the register that has the goroutine. Guards ask for that on their shortest paths, where
// the stack-based convention of assembly would show. A func value is called by registers, whatever its code.
var readG func() *G

// callerFrame returns the place of its caller's frame record.
func callerFrame() Depth
