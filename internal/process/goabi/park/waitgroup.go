package park

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// A WaitGroup is a sync.WaitGroup, which the host may use at the same time.
type WaitGroup struct {
	state atomic.Uint64 // the counter in the high half; in the low, inBubble and the number of waiters
	sema  uint32
}

// inBubble marks a WaitGroup that belongs to a bubble of package synctest.
const inBubble = 1 << 31

// WaitGroupOf returns wg as a WaitGroup.
func WaitGroupOf(wg *sync.WaitGroup) *WaitGroup { return (*WaitGroup)(unsafe.Pointer(wg)) }

// Wait waits until the counter is zero.
func (wg *WaitGroup) Wait(w *Waiter) {
	for wg.mustWait() {
		w.check()
		old := wg.state.Load()
		if old>>32 == 0 || !wg.state.CompareAndSwap(old, old+1) {
			continue
		}
		durable := old&inBubble != 0
		if !w.wait(wg, func() { closedFuncs().semacquireWaitGroup(&wg.sema, durable) }) {
			continue
		}
		if wg.state.Load() != 0 {
			panic("sync: WaitGroup is reused before previous Wait has returned")
		}
		break
	}
	raceAcquire(unsafe.Pointer(wg))
}

func (wg *WaitGroup) mustWait() bool { return wg.state.Load()>>32 != 0 }

func (wg *WaitGroup) remove(s sleepers) sudogList { return removeFromSemaphore(wg, &wg.sema, s) }

func (wg *WaitGroup) withdraw() bool {
	old := wg.state.Load()
	return old>>32 != 0 && old&(inBubble-1) != 0 && wg.state.CompareAndSwap(old, old-1)
}
