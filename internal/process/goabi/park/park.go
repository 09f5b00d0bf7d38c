// Package park has the waits of channels and of package sync, in a form that
// another goroutine can cut short.
//
// A goroutine waits just as it would in gc's code: the runtime puts a record of it,
// a sudog, in the queue of a channel, a semaphore or a condition variable. So a wait costs
// no more than usual, needs no helper, and keeps its turn among the host's own. It only
// notes in its [Waiter] which queue that is:
//
//	waiter                             another goroutine
//	  Check() finds nothing
//	  notes the queue, and parks         Alarm()
//	                                     locks the queue, takes the sudog out, and readies it
//	  sees that it has been roused
//	  Check() panics, or it waits again
//
// Two things must hold. Whoever takes a sudog out of a queue, under the queue's lock, is the
// only one to ready its goroutine. And once a waiter has gone, the state of what it waited
// for is as if it had never come, since the host may be using that with the real package sync.
package park

import (
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// An Owner is the one on whose behalf a Waiter waits.
type Owner interface {
	// BeforeWait is called before each attempt to wait. It gives the wait up by panicking.
	BeforeWait()
}

// A Waiter makes the waits of one goroutine. Only Alarm may be called from another.
// The functions of this package take a nil Waiter for a wait that nothing cuts short.
type Waiter struct {
	Owner Owner

	// At most one of these is in use. Channels have a field of their own, which saves an allocation.
	channel unsafe.Pointer // an *hchan; see forgetChannel
	other   atomic.Pointer[queue]

	alarmed atomic.Bool // since the last BeforeWait
	roused  atomic.Bool // the wait has ended by an alarm

	// These are for a Cond.
	ticket       atomic.Uint32 // which it held when it was roused
	leavingSince time.Time     // if it waits only to give its ticket back
}

// A queue is something that goroutines wait for. Two are equal if they have the same waiters.
type queue interface {
	// remove takes out the sleepers that are in the queue and free to go, and lists them.
	remove(sleepers sleepers) sudogList
}

// Alarm makes the goroutine g, which is w's, call BeforeWait again if it is waiting or about to.
func (w *Waiter) Alarm(g *goroutine.G) {
	w.alarmed.Swap(true) // See TryEnterChannel.
	if w.queue() != nil {
		rouser.add(g, w)
	}
}

// queue returns what w is waiting for, or nil.
func (w *Waiter) queue() queue {
	// Nobody waits for a closed channel. It may have been left here by a send that has panicked.
	if c := (*hchan)(atomic.LoadPointer(&w.channel)); c != nil && c.closed.Load() == 0 {
		return c
	}
	if q := w.other.Load(); q != nil {
		return *q
	}
	return nil
}

// check asks the owner, whose answer covers all the alarms so far.
func (w *Waiter) check() {
	if w == nil {
		return
	}
	if w.alarmed.Load() {
		w.alarmed.Store(false)
	}
	w.Owner.BeforeWait()
}

// wait calls park, which waits in q. It reports false if an alarm has ended that.
func (w *Waiter) wait(q queue, park func()) bool {
	if w == nil {
		park()
		return true
	}
	w.other.Store(new(q))
	w.catchUp()
	park()
	w.other.Store(nil)
	return !w.wasRoused()
}

// catchUp follows the noting of a queue. It repeats an alarm that came too
// late for the owner to see, and too early to find the queue.
func (w *Waiter) catchUp() {
	if w.alarmed.Load() {
		rouser.add(goroutine.Current(), w)
	}
}

func (w *Waiter) wasRoused() bool { return w.roused.Load() && w.roused.Swap(false) }

// sleepers are the waiters that are to be roused, by goroutine.
type sleepers map[*goroutine.G]*Waiter

// of returns the waiter of a sudog in q, or nil if that is not to be roused. The
// goroutine may have gone on to wait in the host's code, where it must be left alone.
//
//go:norace
func (s sleepers) of(sg *sudog, q queue) *Waiter {
	w := s[sg.g]
	if w == nil || w.queue() != q {
		return nil
	}
	return w
}

// A rouserState is the work of the goroutine that rouses waiters, which runs only
// while there are some. They are roused in batches, so that a queue is searched
// once for all that are in it.
type rouserState struct {
	mu      sync.Mutex
	added   sleepers
	running bool
}

var rouser rouserState

func (r *rouserState) add(g *goroutine.G, w *Waiter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w.queue() == nil {
		return // It must not take the place of a waiter that g has gone on to use.
	}
	if r.added == nil {
		r.added = make(sleepers)
	}
	r.added[g] = w
	if !r.running {
		r.running = true
		go r.run()
	}
}

// run rouses waiters until none is left. One that has noted its queue may not have parked
// yet, or may be about to get what it waits for, so it can take several tries.
func (r *rouserState) run() {
	const eagerTries = 4
	pending := make(sleepers)
	for tries := 0; r.refill(pending); tries++ {
		if tries > eagerTries {
			time.Sleep(50 * time.Microsecond)
		} else if tries > 0 {
			runtime.Gosched()
		}
		pending.rouse()
	}
}

// refill moves the latest waiters to pending, and reports whether there is any work.
func (r *rouserState) refill(pending sleepers) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(pending, r.added)
	r.added = nil
	r.running = len(pending) > 0
	return r.running
}

// rouse tries once to rouse each sleeper, and drops those that need nothing more.
func (s sleepers) rouse() {
	queues := make(map[queue]struct{})
	for g, w := range s {
		q := w.queue()
		if q == nil || !w.alarmed.Load() {
			delete(s, g)
			continue
		}
		queues[q] = struct{}{}
	}
	for q := range queues {
		removed := q.remove(s)
		for g := removed.pop(); g != nil; g = removed.pop() {
			s[g].roused.Store(true)
			delete(s, g)
			goready(unsafe.Pointer(g), 0)
		}
	}
}
