package park

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A Mutex is a sync.Mutex. Its methods keep to the same protocol as the real ones,
// so the host may use those on it at the same time.
type Mutex struct {
	state atomic.Int32
	sema  uint32
}

// The parts of a Mutex's state.
const (
	mutexLocked   = 1
	mutexWoken    = 2 // a waiter is awake and competing, so Unlock need wake no other
	mutexStarving = 4 // Unlock passes the mutex straight to the first waiter

	mutexWaiterShift = 3 // the rest of the word counts the waiters
	mutexWaiter      = 1 << mutexWaiterShift
)

// starvesAfter is how long a waiter competes with newcomers before it claims its turn.
const starvesAfter = time.Millisecond

// MutexOf returns mu as a Mutex.
func MutexOf(mu *sync.Mutex) *Mutex { return (*Mutex)(unsafe.Pointer(mu)) }

// IsLocked reports whether anyone holds m.
func (m *Mutex) IsLocked() bool { return m.state.Load()&mutexLocked != 0 }

// swap changes the state if it is old. The race detector is told separately what that means.
func (m *Mutex) swap(old, next int32) bool {
	raceDisable()
	swapped := m.state.CompareAndSwap(old, next)
	raceEnable()
	return swapped
}

// LockIfIdle locks m if nobody else wants it, and reports whether it has. It is quicker than TryLock.
func (m *Mutex) LockIfIdle() bool {
	locked := m.swap(0, mutexLocked)
	if locked {
		raceAcquire(unsafe.Pointer(m))
	}
	return locked
}

// Lock locks m.
func (m *Mutex) Lock(w *Waiter) {
	for {
		w.check()
		if m.lockOrWithdraw(w) {
			raceAcquire(unsafe.Pointer(m))
			return
		}
	}
}

// lockOrWithdraw locks m, or reports false if an alarm has come first.
func (m *Mutex) lockOrWithdraw(w *Waiter) bool {
	var (
		since time.Time // when it first parked
		mine  int32     // mutexWoken, while that bit stands for this goroutine
		spins int
	)
	for {
		old := m.state.Load()
		next := old &^ mine
		switch {
		case old&(mutexLocked|mutexStarving) == 0:
			if m.swap(old, next|mutexLocked) {
				return true
			}
			continue
		case old&mutexStarving == 0 && canSpin(spins):
			// The holder is likely to be running, and soon done.
			doSpin()
			spins++
			continue
		}

		hasWaited := !since.IsZero()
		if hasWaited && time.Since(since) > starvesAfter {
			next |= mutexStarving
		}
		if !m.swap(old, next+mutexWaiter) {
			continue
		}
		if !hasWaited {
			since = time.Now()
		}
		// One that has waited before goes back to the front of the queue.
		if !w.wait(m, func() { closedFuncs().semacquireMutex(&m.sema, hasWaited, 0) }) {
			return false
		}
		if m.state.Load()&mutexStarving != 0 {
			m.accept(time.Since(since) > starvesAfter)
			return true
		}
		mine = mutexWoken
		spins = 0
	}
}

// accept takes a mutex that Unlock has passed on. That is slower than competing
// for it, so it goes on only while there are waiters and they are starved.
func (m *Mutex) accept(starved bool) {
	for {
		old := m.state.Load()
		next := (old - mutexWaiter) | mutexLocked
		if !starved || next < mutexWaiter {
			next &^= mutexStarving
		}
		if m.swap(old, next) {
			return
		}
	}
}

// Unlock unlocks m, or reports false if it is not locked.
func (m *Mutex) Unlock() bool {
	raceRelease(unsafe.Pointer(m))
	return m.swap(mutexLocked, 0) || m.unlockContended()
}

func (m *Mutex) unlockContended() bool {
	for {
		old := m.state.Load()
		if old&mutexLocked == 0 {
			return false
		}
		next := old &^ mutexLocked
		passOn := old&mutexStarving != 0
		wake := !passOn && old&mutexWoken == 0 && old >= mutexWaiter
		if wake {
			next = (next - mutexWaiter) | mutexWoken
		}
		if !m.swap(old, next) {
			continue
		}
		if passOn || wake {
			semrelease(&m.sema, passOn, 0)
		}
		return true
	}
}

func (m *Mutex) remove(s sleepers) sudogList { return removeFromSemaphore(m, &m.sema, s) }

func (m *Mutex) withdraw() bool {
	old := m.state.Load()
	beingWoken := old < mutexWaiter
	beingPassedOn := old&(mutexLocked|mutexStarving) == mutexStarving
	if beingWoken || beingPassedOn {
		return false
	}
	next := old - mutexWaiter
	if next < mutexWaiter {
		next &^= mutexStarving // There is nobody left to pass it to.
	}
	return m.swap(old, next)
}

// A Once is a sync.Once.
type Once struct {
	Done atomic.Bool
	M    sync.Mutex // held while the function runs
}

// OnceOf returns once as a Once.
func OnceOf(once *sync.Once) *Once { return (*Once)(unsafe.Pointer(once)) }
