package park

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A Cond is a sync.Cond, which the host may use at the same time.
type Cond struct {
	l       sync.Locker
	notify  notifyList
	checker atomic.Uintptr // its own address, once it has been used
}

// A notifyList numbers its waiters with tickets, and Signal wakes the holder of the next.
// A waiter takes its ticket before it unlocks, and joins the list afterwards.
type notifyList struct {
	wait       uint32        // the next ticket to issue
	notify     atomic.Uint32 // the next to wake
	lock       runtimeLock
	head, tail *sudog
}

// CondOf returns c as a Cond.
func CondOf(c *sync.Cond) *Cond { return (*Cond)(unsafe.Pointer(c)) }

// Wait is the first half of the real Wait: it calls unlock, and waits to be signalled.
//
// A waiter that is roused keeps its ticket, so that it misses no signal if it goes on waiting.
func (c *Cond) Wait(w *Waiter, unlock func()) {
	self := uintptr(unsafe.Pointer(&c.checker))
	if !c.checker.CompareAndSwap(0, self) && c.checker.Load() != self {
		panic("sync.Cond is copied")
	}
	ticket := notifyListAdd(&c.notify)
	signalled := false
	defer func() {
		if !signalled {
			c.leave(ticket)
		}
	}()
	unlock()
	for !signalled {
		w.check()
		signalled = w.wait(c, func() { notifyListWait(&c.notify, ticket) })
		if !signalled {
			ticket = w.ticket.Load()
		}
	}
}

// leave gives a ticket back, lest a signal be wasted on it. Tickets change only
// while their holders are in the list, so it waits there once more, to be roused at once.
func (c *Cond) leave(ticket uint32) {
	w := &Waiter{leavingSince: time.Now()}
	w.alarmed.Store(true)
	signalled := w.wait(c, func() { notifyListWait(&c.notify, ticket) })
	cond := (*sync.Cond)(unsafe.Pointer(c))
	switch {
	case signalled:
		cond.Signal() // Another can make better use of it.
	case time.Since(w.leavingSince) >= lostAfter:
		// The ticket may not have been given back. A waiter that wakes for
		// nothing tests its condition again, but one that misses a signal sleeps for good.
		cond.Broadcast()
	}
}

// lostAfter is how long a ticket may be missing from the list before leavers stop waiting for it.
// On a busy machine its holder may be off the processor for a good part of a second.
const lostAfter = 5 * time.Second

//go:norace
func (c *Cond) remove(s sleepers) (removed sudogList) {
	now := time.Now()
	c.notify.lock.lock()
	c.removeLeavers(s, now, &removed)
	// The others go last, so that they take their new tickets with them.
	c.removeOthers(s, &removed)
	c.notify.lock.unlock()
	return removed
}

// removeLeavers takes out the sleepers that are giving their tickets back. The other
// waiters move up to the highest tickets, and the lowest count as woken. If B leaves:
//
//	notify = 4    A:4  B:5  C:6
//	notify = 5    A:5       C:6
//
// That takes every ticket's holder to be in the list. Until they are, the leavers stay.
//
//go:norace
func (c *Cond) removeLeavers(s sleepers, now time.Time, removed *sudogList) {
	l := &c.notify
	complete := l.isComplete()
	var returned uint32
	for previous, sg := (*sudog)(nil), l.head; sg != nil; sg = l.after(previous) {
		w := s.of(sg, c)
		isLeaving := w != nil && !w.leavingSince.IsZero()
		if !isLeaving || !complete && now.Sub(w.leavingSince) < lostAfter {
			previous = sg
			continue
		}
		l.unlink(previous, sg)
		removed.push(sg)
		returned++
	}
	if !complete || returned == 0 {
		return
	}
	ticket := l.notify.Add(returned)
	for sg := l.head; sg != nil; sg = sg.next {
		sg.ticket = ticket
		ticket++
	}
}

// removeOthers takes out the sleepers that keep their tickets.
//
//go:norace
func (c *Cond) removeOthers(s sleepers, removed *sudogList) {
	l := &c.notify
	for previous, sg := (*sudog)(nil), l.head; sg != nil; sg = l.after(previous) {
		w := s.of(sg, c)
		if w == nil || !w.leavingSince.IsZero() {
			previous = sg
			continue
		}
		w.ticket.Store(sg.ticket)
		l.unlink(previous, sg)
		removed.push(sg)
	}
}

// isComplete reports whether the list has each ticket from the next to wake up to its highest.
//
//go:norace
func (l *notifyList) isComplete() bool {
	var count, span uint32
	lowest := l.notify.Load()
	for sg := l.head; sg != nil; sg = sg.next {
		count++
		span = max(span, sg.ticket-lowest+1) // Tickets wrap around, and so does this.
	}
	return count == span
}

// after returns the sudog that follows previous, or the first if that is nil.
//
//go:norace
func (l *notifyList) after(previous *sudog) *sudog {
	if previous == nil {
		return l.head
	}
	return previous.next
}

// unlink takes out sg, which is the one after previous.
//
//go:norace
func (l *notifyList) unlink(previous, sg *sudog) {
	if previous == nil {
		l.head = sg.next
	} else {
		previous.next = sg.next
	}
	if l.tail == sg {
		l.tail = previous
	}
}
