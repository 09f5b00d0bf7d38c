//go:build !amd64 && !arm64

package goroutine

import "runtime"

// Graft refuses to start on these processors, so nothing gets this far.

// Current returns the calling goroutine.
func Current() *G { panic("graft: unsupported processor " + runtime.GOARCH) }

func callerFrame() Depth { return 0 }
