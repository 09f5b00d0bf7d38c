//go:build race

package unseen

import (
	"context"
	"runtime"
	"sync"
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
