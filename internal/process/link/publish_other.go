//go:build (linux || darwin) && !arm64

package link

// publish has nothing to do on x86, which keeps instruction fetch coherent with stores.
func publish([]byte) {}
