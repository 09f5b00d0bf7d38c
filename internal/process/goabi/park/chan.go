package park

import (
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
)

// An hchan is a channel as the runtime knows it.
type hchan struct {
	_            [3]uintptr // qcount, dataqsiz, buf
	_            uint32     // elemsize
	closed       atomic.Uint32
	_            [4]uintptr // timer, elemtype, sendx, recvx
	recvq, sendq waitq
	_            uintptr // bubble
	lock         runtimeLock
}

// A waitq is a doubly linked list of sudogs.
type waitq struct{ first, last *sudog }

// The pointers elem, cases and order below may lead into the caller's stack, and must
// not be stored in the heap. The waiter must not be nil.

// Send does ch <- *elem.
func Send(w *Waiter, ch, elem unsafe.Pointer) {
	if ch == nil {
		Block(w)
	}
	for {
		w.enterChannel(ch)
		goabi.Send(ch, elem)
		if w.LeaveChannel() {
			return
		}
	}
}

// Recv does *elem, ok = <-ch. A nil elem discards the value.
func Recv(w *Waiter, ch, elem unsafe.Pointer) (ok bool) {
	if ch == nil {
		Block(w)
	}
	for {
		w.enterChannel(ch)
		ok = goabi.Recv(ch, elem)
		if w.LeaveChannel() {
			return ok
		}
	}
}

// Select does a select statement that has no default. The arguments are those of runtime.selectgo.
func Select(w *Waiter, cases, order unsafe.Pointer, nsends, nrecvs int) (chosen int, recvOK bool) {
	ch := FirstChannel(cases, nsends+nrecvs)
	if ch == nil {
		Block(w)
	}
	defer w.forgetChannel() // A send on another channel may panic.
	for {
		w.enterChannel(ch)
		chosen, recvOK = goabi.Select(cases, order, nsends, nrecvs, true)
		if w.LeaveChannel() {
			return chosen, recvOK
		}
	}
}

// FirstChannel returns the first channel among the n cases of a select, or nil. The goroutine
// will be in the queue of each channel, so any one serves to rouse it.
func FirstChannel(cases unsafe.Pointer, n int) unsafe.Pointer {
	for _, c := range unsafe.Slice((*goabi.SelectCase)(cases), n) {
		if c.Chan != nil {
			// No channel is in a stack. Copying the word hides from gc that it comes from cases.
			return goabi.Pointer(uintptr(c.Chan))
		}
	}
	return nil
}

// Block does select {}. The runtime would put the goroutine in no queue for that.
func Block(w *Waiter) {
	w.check() // Making the channel may already wait, for the collector.
	never := make(chan struct{})
	Recv(w, *(*unsafe.Pointer)(unsafe.Pointer(&never)), nil)
}

// enterChannel comes before an operation that may wait for ch.
func (w *Waiter) enterChannel(ch unsafe.Pointer) {
	w.check()
	atomic.StorePointer(&w.channel, ch)
	w.catchUp()
}

// TryEnterChannel is enterChannel for a caller that has asked the owner already, and
// makes the operation by itself. After an alarm it does nothing, and reports false.
//
//go:norace
func (w *Waiter) TryEnterChannel(ch unsafe.Pointer) bool {
	w.channel = ch
	// This and Alarm both exchange the flag, so the later of them sees what came before the other.
	// To store the pointer atomically would take two calls more.
	if !w.alarmed.CompareAndSwap(false, false) {
		w.forgetChannel()
		return false
	}
	return true
}

// LeaveChannel comes after the operation, and reports whether that has really taken place.
// A send on a closed channel panics and so skips it, which [Waiter.queue] allows for.
func (w *Waiter) LeaveChannel() bool {
	w.forgetChannel()
	return !w.wasRoused()
}

// forgetChannel undoes the noting of a channel.
//
// The store need not be atomic, which would be slow. It matters only to one who finds
// the goroutine in the queue again, and the channel's lock orders it before that.
//
//go:norace
func (w *Waiter) forgetChannel() { w.channel = nil }

//go:norace
func (c *hchan) remove(s sleepers) (removed sudogList) {
	c.lock.lock()
	c.removeFrom(&c.recvq, s, &removed)
	c.removeFrom(&c.sendq, s, &removed)
	c.lock.unlock()
	return removed
}

// removeFrom does for each sleeper in q what the runtime does for a partner, but passes no value.
//
//go:norace
//go:nocheckptr
func (c *hchan) removeFrom(q *waitq, s sleepers, removed *sudogList) {
	for sg, next := q.first, (*sudog)(nil); sg != nil; sg = next {
		next = sg.next
		if s.of(sg, c) == nil {
			continue
		}
		if sg.isSelect && !selectDoneOf(sg.g).CompareAndSwap(0, 1) {
			continue // Another case has won, and the goroutine will remove this one itself.
		}
		q.unlink(sg)
		sg.elem = traceable{}
		sg.success = true // Otherwise a sender would take the channel for closed.
		*paramOf(sg.g) = sg
		removed.push(sg)
	}
}

//go:norace
func (q *waitq) unlink(sg *sudog) {
	if sg.prev != nil {
		sg.prev.next = sg.next
	} else {
		q.first = sg.next
	}
	if sg.next != nil {
		sg.next.prev = sg.prev
	} else {
		q.last = sg.prev
	}
	sg.prev, sg.next = nil, nil
}
