package load

import (
	"syscall"
	"time"
)

// processorTime returns how long the process has run for in user mode.
func processorTime() time.Duration {
	self, _ := syscall.GetCurrentProcess()
	var created, exited, kernel, user syscall.Filetime
	syscall.GetProcessTimes(self, &created, &exited, &kernel, &user) // fails only for bad arguments
	ticks := time.Duration(user.HighDateTime)<<32 | time.Duration(user.LowDateTime)
	return ticks * 100 * time.Nanosecond
}
