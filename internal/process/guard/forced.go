package guard

import (
	"sync"
	"unsafe"
	"weak"

	"github.com/graftgo/graft/internal/process/goabi"
)

// forcedReleases has the latest locks that were released for a task that was cut short.
//
// The task may have passed such a lock on, say through a channel, to a goroutine that
// is yet to unlock it. That one has done nothing wrong if it finds the lock free.
var forcedReleases releaseLog

type releaseLog struct {
	mu     sync.Mutex
	ring   [256]forcedRelease
	oldest int
}

type forcedRelease struct {
	lock   uintptr            // not a pointer, which would keep a closed instance alive
	object weak.Pointer[byte] // that the lock is in, if that is on the heap
	newest serial             // of the goroutines that had been started by then
}

// isOf reports whether the release was of this lock, and not of an earlier one at its address.
func (r forcedRelease) isOf(lock unsafe.Pointer) bool {
	return r.lock == uintptr(lock) && r.object.Value() == objectOf(lock)
}

func objectOf(lock unsafe.Pointer) *byte { return (*byte)(goabi.HeapBase(lock)) }

func (r *releaseLog) add(lock unsafe.Pointer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ring[r.oldest] = forcedRelease{uintptr(lock), weak.Make(objectOf(lock)), serial(lastSerial.Load())}
	r.oldest = (r.oldest + 1) % len(r.ring)
}

// excuse reports whether a forced release explains why a task, which may be nil,
// has found a lock free. Each explains that once.
func (r *releaseLog) excuse(t *task, lock unsafe.Pointer) bool {
	// If the late Unlock met the lock's next holder, that is the one who finds it free.
	wasOvertaken := t != nil && t.ledger != nil && t.ledger.struck.Load()
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, release := range r.ring {
		mayBeHeir := t == nil || !t.isCall() && t.serial <= release.newest
		if release.isOf(lock) && (mayBeHeir || wasOvertaken) {
			r.ring[i] = forcedRelease{}
			return true
		}
	}
	return false
}
