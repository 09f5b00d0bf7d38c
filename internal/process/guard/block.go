package guard

import (
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/goabi/park"
	"github.com/graftgo/graft/internal/process/unseen"
)

// Guarded code calls the functions here for operations that may block. One that can go
// ahead does so, even in a stopped task. One that must wait does that through
// package park, which lets a stop wake it.
//
// The pointers elem, cases and order lead into the caller's stack, and must not
// be stored in the heap.

// BeginWait reports whether the caller may itself call the runtime to wait for ch, and then
// EndWait. If not, it must leave the operation to Send, Recv or Select.
func BeginWait(ch unsafe.Pointer) bool {
	g := goroutine.Current()
	t := taskOf(g)
	if t == nil || ch == nil || t.hasInterrupt() {
		return false
	}
	if t.hasStackToSettle(g) {
		t.settleStack(g)
	}
	return t.waiter.TryEnterChannel(ch)
}

// BeginSelect is BeginWait for a select statement. The arguments are those of runtime.selectgo.
func BeginSelect(cases unsafe.Pointer, nsends, nrecvs int) bool {
	// A send that panics skips EndWait. That is harmless only if it is the channel that has been noted.
	return nsends <= 1 && BeginWait(park.FirstChannel(cases, nsends+nrecvs))
}

// EndWait reports whether the operation since BeginWait has taken place. If not, a stop
// has ended the wait, and the caller must leave the operation to Send, Recv or Select.
func EndWait() bool {
	t := taskOf(goroutine.Current())
	tookPlace := t.waiter.LeaveChannel()
	if t.hasHaltToHeed() {
		t.heedHalt()
	}
	return tookPlace
}

// Send does ch <- *elem.
func Send(ch, elem unsafe.Pointer) {
	if goabi.TrySend(ch, elem) {
		return
	}
	if w := currentWaiter(); w != nil {
		park.Send(w, ch, elem)
	} else {
		goabi.Send(ch, elem)
	}
}

// Recv does *elem, ok = <-ch. A nil elem discards the value.
func Recv(ch, elem unsafe.Pointer) (ok bool) {
	received, ok := goabi.TryRecv(ch, elem)
	if received {
		return ok
	}
	if t := current(); t != nil {
		ok = park.Recv(&t.waiter, ch, elem)
		t.heedHalt()
		return ok
	}
	return goabi.Recv(ch, elem)
}

// Select does a select statement that has no default. The arguments are those of runtime.selectgo.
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
	chosen, recvOK = park.Select(&t.waiter, cases, order, nsends, nrecvs)
	t.heedHalt()
	return chosen, recvOK
}

// Block does select {}.
func Block() {
	Recv(nil, nil)
}

// currentWaiter returns that of the calling goroutine's task, or nil.
func currentWaiter() *park.Waiter {
	if t := current(); t != nil {
		return &t.waiter
	}
	return nil
}

// BeforeWait panics if the task must stop. A deferred function may still wait, but not for long.
func (t *task) BeforeWait() {
	if !t.hasInterrupt() {
		t.settleStack(t.g.Load())
		return
	}
	cleaningUp := t.check()
	if cleaningUp {
		t.limitWait()
	}
}

// chanAddr returns ch as the runtime knows it: a pointer to its hchan.
func chanAddr[E any](ch <-chan E) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&ch))
}

// sleep stands in for time.Sleep.
func sleep(d time.Duration) {
	t := current()
	if d <= 0 || t == nil {
		time.Sleep(d)
		return
	}
	t.settleStack(t.g.Load()) // Making the timer may already wait, for the collector.
	expired, timer := unseen.NewTimer(d)
	defer timer.Stop()
	Recv(chanAddr(expired), nil)
}
