//go:build race

package unseen

import (
	"context"
	"runtime"
	"sync"
	"time"
	"unsafe"
)

// Begin hides what the goroutine does to synchronise, until End.
func Begin() { runtime.RaceDisable() }
func End()   { runtime.RaceEnable() }

// Lock takes mu without being ordered after its earlier holders. So the caller must be
// go:norace, and must call Reveal before it uses what they have made.
func Lock(mu *sync.Mutex) {
	Begin()
	mu.Lock()
	End()
}

// Reveal orders the goroutine, which has called Lock, after the earlier holders of mu.
func Reveal(mu *sync.Mutex) { runtime.RaceAcquire(unsafe.Pointer(mu)) }

// Unlock undoes Lock. Whoever takes mu in the usual way is still ordered after the caller.
func Unlock(mu *sync.Mutex) {
	runtime.RaceReleaseMerge(unsafe.Pointer(mu))
	Begin()
	mu.Unlock()
	End()
}

// AfterFunc is context.AfterFunc, which would take a lock of the context's. Stop must be called once.
func AfterFunc(ctx context.Context, f func()) (stop func() bool) {
	stopped := make(chan struct{})
	go func() {
		select {
		case <-ctx.Done():
			f()
		case <-stopped:
		}
	}()
	return func() bool {
		close(stopped)
		return ctx.Err() == nil
	}
}

// NewTimer is time.NewTimer, and also returns the channel to wait on. To receive from a
// timer's own would order the goroutine after all others that have set one. time.Sleep does not.
func NewTimer(d time.Duration) (<-chan time.Time, *time.Timer) {
	expired := make(chan time.Time)
	return expired, time.AfterFunc(d, func() {
		Begin()
		close(expired)
		End()
	})
}
