package park

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// An RWMutex is a sync.RWMutex, which the host may use at the same time.
//
// A writer takes w, and then shuts new readers out by making readerCount negative. It
// waits for those that were in already, which readerWait counts down.
type RWMutex struct {
	w                    Mutex
	writerSem, readerSem uint32
	readerCount          atomic.Int32 // those that hold it or wait, less maxReaders if there is a writer
	readerWait           atomic.Int32
}

const maxReaders = 1 << 30

// RWMutexOf returns rw as an RWMutex.
func RWMutexOf(rw *sync.RWMutex) *RWMutex { return (*RWMutex)(unsafe.Pointer(rw)) }

// IsLocked reports whether a writer holds rw, and is not just waiting for readers.
func (rw *RWMutex) IsLocked() bool { return rw.readerCount.Load() < 0 && rw.readerWait.Load() == 0 }

// IsRLocked reports whether rw may have a reader.
func (rw *RWMutex) IsRLocked() bool { return countsReaders(rw.readerCount.Load()) }

func countsReaders(readerCount int32) bool { return readerCount != 0 && readerCount != -maxReaders }

// RLock locks rw for reading.
func (rw *RWMutex) RLock(w *Waiter) {
	for locked := false; !locked; {
		w.check()
		noWriter := rw.readerCount.Add(1) >= 0
		locked = noWriter || w.wait((*readers)(rw), func() { semacquireReader(&rw.readerSem, false, 0) })
	}
	raceAcquire(unsafe.Pointer(&rw.readerSem))
}

// RUnlock undoes RLock, or reports false if rw has no reader.
func (rw *RWMutex) RUnlock() bool {
	raceReleaseMerge(unsafe.Pointer(&rw.writerSem))
	for {
		old := rw.readerCount.Load()
		if !countsReaders(old) {
			return false
		}
		if !rw.readerCount.CompareAndSwap(old, old-1) {
			continue
		}
		if old < 0 && rw.readerWait.Add(-1) == 0 {
			semrelease(&rw.writerSem, false, 0)
		}
		return true
	}
}

// Lock locks rw for writing.
func (rw *RWMutex) Lock(w *Waiter) {
	rw.w.Lock(w)
	inside := rw.readerCount.Add(-maxReaders) + maxReaders
	if inside != 0 && rw.readerWait.Add(inside) != 0 {
		rw.awaitReaders(w)
	}
	raceAcquire(unsafe.Pointer(&rw.readerSem))
	raceAcquire(unsafe.Pointer(&rw.writerSem))
}

// awaitReaders waits until the last reader has left.
//
// A writer cannot withdraw at this point, since no one word tells the readers that are
// inside from those that wait for it. So if it gives up, a goroutine waits in its place and unlocks.
func (rw *RWMutex) awaitReaders(w *Waiter) {
	locked := false
	defer func() {
		if !locked {
			go func() {
				rw.awaitReaders(nil)
				rw.Unlock()
			}()
		}
	}()
	for !locked {
		w.check()
		locked = w.wait((*writer)(rw), func() { semacquireWriter(&rw.writerSem, false, 0) })
	}
}

// Unlock undoes Lock, or reports false if no writer holds rw.
func (rw *RWMutex) Unlock() bool {
	// A goroutine that has waited in a writer's place is not ordered after the earlier
	// writers. So it must add to what they have released, and not replace that.
	raceReleaseMerge(unsafe.Pointer(&rw.readerSem))
	for {
		old := rw.readerCount.Load()
		if old >= 0 || rw.readerWait.Load() != 0 {
			return false
		}
		waiting := old + maxReaders
		if !rw.readerCount.CompareAndSwap(old, waiting) {
			continue
		}
		for range waiting {
			semrelease(&rw.readerSem, false, 0)
		}
		return rw.w.Unlock()
	}
}

// readers is the queue of the readers of an RWMutex.
type readers RWMutex

func (r *readers) remove(s sleepers) sudogList { return removeFromSemaphore(r, &r.readerSem, s) }

// withdraw need not fear that a later writer has counted this reader as inside. None
// starts until the last one has released each reader, which takes the lock of the root.
func (r *readers) withdraw() bool {
	old := r.readerCount.Load()
	return old < 0 && r.readerCount.CompareAndSwap(old, old-1)
}

// writer is the queue of the one writer that waits for the readers of an RWMutex.
type writer RWMutex

func (w *writer) remove(s sleepers) sudogList { return removeFromSemaphore(w, &w.writerSem, s) }

// withdraw has nothing to undo. See awaitReaders.
func (*writer) withdraw() bool { return true }
