//go:build unix

package load

import (
	"syscall"
	"time"
)

// processorTime returns how long the process has run for in user mode.
func processorTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano())
}
