package guard

import (
	"errors"
	"sync"
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/goabi/park"
)

// The stand-ins for Mutex and RWMutex differ from the real methods in three ways. A stop ends the
// wait for a lock. The locks that a task holds are in its ledger, so a stop or a panic that
// ends the task can release them. And unlocking a free lock is a panic, not a fatal error.
//
// A stop comes where the code expects none, so a deferred Unlock may find its lock released:
//
//	mu.Lock()
//	defer mu.Unlock()    does nothing, as the task has had mu and no longer does
//	mu.Unlock()
//	time.Sleep(d)        the stop comes here
//	mu.Lock()

// A lockMode says what a hold's lock is, and how it is held.
type lockMode uint8

const (
	exclusive lockMode = iota // a Mutex
	writing                   // an RWMutex
	reading                   // an RWMutex
)

// A lockError is what unlocking a free lock panics with. The texts are those of package sync.
type lockError lockMode

func (e lockError) RuntimeError() {}

func (e lockError) Error() string {
	return [...]string{
		exclusive: "sync: unlock of unlocked mutex",
		writing:   "sync: Unlock of unlocked RWMutex",
		reading:   "sync: RUnlock of unlocked RWMutex",
	}[e]
}

func mutexHold(mu *sync.Mutex) hold   { return hold{unsafe.Pointer(mu), exclusive} }
func writeHold(rw *sync.RWMutex) hold { return hold{unsafe.Pointer(rw), writing} }
func readHold(rw *sync.RWMutex) hold  { return hold{unsafe.Pointer(rw), reading} }

func mutexLock(mu *sync.Mutex)         { lock(mutexHold(mu), park.MutexOf(mu).LockIfIdle()) }
func mutexTryLock(mu *sync.Mutex) bool { return tried(mutexHold(mu), mu.TryLock()) }

// mutexUnlock is unlock, with a short cut for the commonest case.
func mutexUnlock(mu *sync.Mutex) {
	t := taskOf(goroutine.Current())
	h := mutexHold(mu)
	if t == nil || t.ledger == nil || !t.ledger.removeNewest(h) {
		unlock(h)
	} else if !park.MutexOf(mu).Unlock() {
		t.foundFree(h)
	}
}

func writeLock(rw *sync.RWMutex)         { lock(writeHold(rw), rw.TryLock()) }
func writeTryLock(rw *sync.RWMutex) bool { return tried(writeHold(rw), rw.TryLock()) }
func writeUnlock(rw *sync.RWMutex)       { unlock(writeHold(rw)) }

func readLock(rw *sync.RWMutex)         { lock(readHold(rw), rw.TryRLock()) }
func readTryLock(rw *sync.RWMutex) bool { return tried(readHold(rw), rw.TryRLock()) }
func readUnlock(rw *sync.RWMutex)       { unlock(readHold(rw)) }

// acquire waits for the lock, and takes it.
func (h hold) acquire(w *park.Waiter) {
	switch h.mode {
	case exclusive:
		(*park.Mutex)(h.lock).Lock(w)
	case writing:
		(*park.RWMutex)(h.lock).Lock(w)
	case reading:
		(*park.RWMutex)(h.lock).RLock(w)
	}
}

// tryAcquire takes the lock if that needs no waiting.
func (h hold) tryAcquire() bool {
	switch h.mode {
	case exclusive:
		return (*sync.Mutex)(h.lock).TryLock()
	case writing:
		return (*sync.RWMutex)(h.lock).TryLock()
	}
	return (*sync.RWMutex)(h.lock).TryRLock()
}

// release releases the lock, or reports false if it is not held in that mode.
func (h hold) release() bool {
	switch h.mode {
	case exclusive:
		return (*park.Mutex)(h.lock).Unlock()
	case writing:
		return (*park.RWMutex)(h.lock).Unlock()
	}
	return (*park.RWMutex)(h.lock).RUnlock()
}

// exists reports whether anyone holds the lock in that mode.
func (h hold) exists() bool {
	switch h.mode {
	case exclusive:
		return (*park.Mutex)(h.lock).IsLocked()
	case writing:
		return (*park.RWMutex)(h.lock).IsLocked()
	}
	return (*park.RWMutex)(h.lock).IsRLocked()
}

// tried records h if an attempt to take the lock has succeeded, and reports whether it has.
func tried(h hold, succeeded bool) bool {
	if succeeded {
		lock(h, true)
	}
	return succeeded
}

// lock takes a lock, unless the caller just has, and records the hold.
func lock(h hold, taken bool) {
	t := taskOf(goroutine.Current())
	if t == nil {
		if !taken {
			h.acquire(nil)
		}
		unowned.add(h.lock)
		return
	}
	if t.ledger == nil {
		t.ledger = openLedger()
	}
	l := t.ledger
	if h.lock == l.borrowed {
		// The host takes this lock for its own, and will release it. A stop must not come between.
		l.borrowed = nil
		if !taken {
			h.acquire(nil)
		}
		return
	}
	l.taken.add(h.lock)
	if !taken {
		t.await(h)
	}
	l.add(h)
}

// await takes a lock that may be held.
func (t *task) await(h hold) {
	t.releaseStale(h.lock)
	if !h.tryAcquire() { // A stop must not beat a lock that is free.
		h.acquire(&t.waiter)
	}
}

// releaseStale lets a deferred function have a lock whose Unlock the stop has skipped.
func (t *task) releaseStale(lock unsafe.Pointer) {
	if !t.isUnwinding() {
		return
	}
	for _, mode := range []lockMode{exclusive, writing, reading} {
		h := hold{lock, mode}
		for t.ledger.remove(h) {
			h.release()
		}
	}
}

// unlock releases a lock, or panics if it is free.
func unlock(h hold) {
	t := current()
	var released bool
	if t != nil && t.ledger != nil && t.ledger.remove(h) {
		released = h.release()
	} else {
		released = t.unlockForeign(h)
	}
	if !released {
		t.foundFree(h)
	}
}

// foundFree panics for an Unlock that had nothing to release, unless a stop is to blame. The task may be nil.
func (t *task) foundFree(h hold) {
	if !t.isUnwinding() && !forcedReleases.excuse(t, h.lock) {
		panic(lockError(h.mode))
	}
}

// unlockForeign is unlock for a hold that is not in the task's ledger. The task may be nil.
func (t *task) unlockForeign(h hold) (released bool) {
	if !h.exists() {
		return false
	}
	if t.isUnwinding() && t.ledger != nil && t.ledger.taken.mayHave(h.lock) && !t.ledger.struck.Load() {
		return false // The task has let go of it already, and someone else has it now.
	}
	isKnown := unowned.remove(h.lock) || strikeOut(h.lock)
	if !isKnown && t != nil {
		if t.ledger == nil {
			t.ledger = openLedger()
		}
		t.ledger.borrowed = h.lock
	}
	return h.release()
}

// maxOvertime is how long a stop waits for a task that is running to let go of its locks.
const maxOvertime = 5 * time.Millisecond

// finishesCriticalSection reports whether a stop is to be put off for now. What a lock
// protects may be half changed, and the next holder would find it so.
func (t *task) finishesCriticalSection() bool {
	if t.cause() == nil || t.isUnwinding() || t.ledger.isEmpty() {
		return false
	}
	// A task that is past a limit must not go on allocating.
	return !errors.Is(t.cause(), ErrLimit) && t.ledger.overtime.within(maxOvertime)
}

// goroutineWithLock is Goroutine for one that is to release a lock which it has not taken.
// That is taken to be the latest of its parent's, which it holds from the start.
func (in *Instance) goroutineWithLock(fn func()) func() {
	t := in.spawn()
	if parent := current(); parent != nil && !parent.ledger.isEmpty() {
		h := parent.ledger.pop()
		t.ledger = openLedger()
		t.ledger.taken.add(h.lock)
		t.ledger.add(h)
	}
	return func() { in.run(t, fn) }
}

// settleLocks closes the task's ledger. If the task has been cut short, its locks are
// released. If not, it has left them locked on purpose, for someone else to unlock.
func (t *task) settleLocks(cutShort bool) {
	if t.ledger == nil {
		return
	}
	t.ledger.close(func(h hold) {
		if !cutShort {
			unowned.add(h.lock)
			return
		}
		forcedReleases.add(h.lock)
		h.release()
	})
	t.ledger = nil
}
