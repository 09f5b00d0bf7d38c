package guard

import (
	"sync"
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// Guarded code calls the functions here for operations that may block. One that can go
// ahead costs what it does in gc's code. One that must wait becomes a select, with one
// more case by which a stop wakes it:
//
//	ch <- x        for {
//	                   select {
//	                   case ch <- x: return
//	                   case <-t.alarm(): // which panics if the task has been stopped
//	                   }
//	               }
//
// The pointers elem, cases and order lead into the caller's stack, and must not
// be stored in the heap.

// Send does ch <- *elem.
func Send(ch, elem unsafe.Pointer) {
	if goabi.TrySend(ch, elem) {
		return
	}
	t := current()
	if t == nil {
		goabi.Send(ch, elem)
		return
	}
	var order [4]uint16
	for {
		cases := [2]goabi.SelectCase{{Chan: ch, Elem: elem}, {Chan: t.alarm()}}
		chosen, _ := goabi.Select(unsafe.Pointer(&cases), unsafe.Pointer(&order), 1, 1, true)
		if chosen == 0 {
			return
		}
	}
}

// Recv does *elem, ok = <-ch. A nil elem discards the value.
func Recv(ch, elem unsafe.Pointer) (ok bool) {
	received, ok := goabi.TryRecv(ch, elem)
	if received {
		return ok
	}
	t := current()
	if t == nil {
		return goabi.Recv(ch, elem)
	}
	var order [4]uint16
	for {
		cases := [2]goabi.SelectCase{{Chan: ch, Elem: elem}, {Chan: t.alarm()}}
		chosen, ok := goabi.Select(unsafe.Pointer(&cases), unsafe.Pointer(&order), 0, 2, true)
		if chosen == 0 {
			return ok
		}
	}
}

// Select does a select statement that has no default. The arguments are those
// of runtime.selectgo, with room in cases and order for one more case.
func Select(cases, order unsafe.Pointer, nsends, nrecvs int) (chosen int, recvOK bool) {
	t := current()
	if t == nil {
		return goabi.Select(cases, order, nsends, nrecvs, true)
	}
	// Trying first gains nothing here, as it locks every channel. But a stop
	// must not beat a case that is ready.
	if t.hasInterrupt() {
		chosen, recvOK = goabi.Select(cases, order, nsends, nrecvs, false)
		if chosen >= 0 {
			return chosen, recvOK
		}
	}
	n := nsends + nrecvs
	extra := unsafe.Add(cases, n*abi.SelectCaseSize)
	// The spare case holds garbage. Clear it as numbers, so that no write barrier sees that.
	*(*[2]uintptr)(extra) = [2]uintptr{}
	for {
		(*goabi.SelectCase)(extra).Chan = t.alarm()
		chosen, recvOK = goabi.Select(cases, order, nsends, nrecvs+1, true)
		if chosen < n {
			return chosen, recvOK
		}
	}
}

// Block does select {}.
func Block() {
	Recv(nil, nil)
}

// alarm is called before each attempt to block. It panics if the task must
// stop, and otherwise returns a channel that is ready when that may have changed.
func (t *task) alarm() unsafe.Pointer {
	wake := t.wake.Load()
	if wake == nil {
		wake = new(make(chan struct{}, 1))
		t.wake.Store(wake)
	}
	inGrace := t.check()
	if inGrace {
		// A deferred function of a stopped task may wait, but only until the deadline.
		return chanAddr(time.After(time.Until(t.grace.deadline)))
	}
	return chanAddr(*wake)
}

// chanAddr returns ch as the runtime knows it: a pointer to its hchan.
func chanAddr[E any](ch <-chan E) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&ch))
}

// sleep stands in for time.Sleep.
func sleep(d time.Duration) {
	if d <= 0 || current() == nil {
		time.Sleep(d)
		return
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	Recv(chanAddr(timer.C), nil)
}

// waitGroupWait stands in for WaitGroup.Wait. A stop also ends the goroutines
// that the caller waits for, and unless they deferred their Done it would wait
// for ever. This way only a helper goroutine does.
func waitGroupWait(wg *sync.WaitGroup) {
	if current() == nil {
		wg.Wait()
		return
	}
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		wg.Wait()
	}()
	var misuse any // what Wait has panicked with
	Recv(chanAddr(done), unsafe.Pointer(&misuse))
	if misuse != nil {
		panic(misuse)
	}
}
