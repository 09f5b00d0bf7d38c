package guard

import (
	"fmt"
	"runtime"
)

// maxLockedThreads is the number of threads past which loaded code may lock no more. It is
// half of the runtime's usual limit, past which that ends the process.
var maxLockedThreads = 5000

// lockOSThread stands in for runtime.LockOSThread. A goroutine that waits on a locked thread makes the runtime start another.
func lockOSThread() {
	if threads, _ := runtime.ThreadCreateProfile(nil); threads > maxLockedThreads {
		abortCurrent(fmt.Errorf("%w: the process has more than %d threads", ErrLimit, maxLockedThreads))
	}
	runtime.LockOSThread()
}

func init() { Register(Funcs{"runtime.LockOSThread": Fixed(lockOSThread)}) }
