package guard

import (
	"time"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// MaxDepth is the number of bytes of stack past which a recursion is
// stopped. Stacks double, and this leaves a stack of 64 MB with some to spare.
const MaxDepth = 60 << 20

// freeDepth is the depth up to which compiled code never calls Overflow.
const freeDepth = 512 << 10

// deferDepth is the further stack that deferred functions may use.
const deferDepth = 2 << 20

// sealDepth is the depth of stack past which nothing but the task itself can recover a stop. See raise.
const sealDepth = 256 << 10

// Grace is how long a call has to return by itself, unless its limits say otherwise.
// It is also how long the deferred functions of a stopped task may take between them.
const Grace = 100 * time.Millisecond

// Interrupted is what compiled code calls at a loop's back edge if its goroutine
// has been interrupted. It may panic or return.
func Interrupted() {
	if t := current(); t != nil && !t.finishesCriticalSection() {
		t.check()
	}
}

// InterruptedAtEntry is Interrupted for the poll in a function's prologue.
//
// A function that is stopped there has not reached its first defer statement,
// so "defer wg.Done()" would be lost, and so would all of a function that is
// itself deferred. As these polls are needed only to end a recursion, the first
// few let it pass, unless there is no memory for their frames.
func InterruptedAtEntry() {
	t := current()
	if t == nil {
		enterWithoutTask()
		return
	}
	if t.finishesCriticalSection() {
		return
	}
	if t.cause() != nil && !t.isUnwinding() && !t.lacksMemory() && t.cleanup.entries < spareChecks {
		t.cleanup.entries++
		return
	}
	t.check()
}

// Overflow is what a prologue calls when the stack is deeper than freeDepth and the goroutine's
// mark. Past MaxDepth it panics, except that it returns to a deferred function which a
// panic has called and which stays close to the limit.
func Overflow() {
	g := goroutine.Current()
	t := current()
	if g.Depth() < MaxDepth {
		deepen(g, t)
		return
	}
	var base, overflow goroutine.Depth
	if t != nil {
		base, overflow = t.base, t.cleanup.overflow
	}
	if g.Unwinding() > base && g.Depth() < max(MaxDepth, overflow)+deferDepth {
		return
	}
	if t != nil && t.cause() != nil {
		t.raise() // The task has failed already, so a second traceback would be wasted.
	}
	failWith(ErrStackOverflow)
}

// failWith stops the calling goroutine's task as if it had panicked with err.
func failWith(err error) {
	p := newPanicError(err)
	p.text = err.Error()
	fail(p)
}

// Unrecoverable reports whether a recover in compiled code must do nothing and
// return nil. It need be asked only while the goroutine is interrupted.
//
// A deferred function may recover a stop and panic again. But the runtime takes
// quadratic time over nested panics, which would be hours if every frame of a
// runaway recursion did so. And the function of a Once that recovered a stop would seem to be done.
func Unrecoverable() bool {
	t := current()
	if t == nil || t.cause() == nil {
		return false
	}
	t.cleanup.recovers++
	return t.cleanup.recovers > maxRecovers || t.onces > 0 && t.isUnwinding()
}

// check panics if the task has been stopped, unless it is running a deferred function
// that may go on. It reports whether that is so.
func (t *task) check() (cleaningUp bool) {
	t.answerRequests()
	t.reportStack(goroutine.Current())
	if t.meter.summoned.Load() {
		t.answerSummons()
	}
	if t.cause() == nil {
		return false
	}
	if !t.cleaningUp() {
		t.raise()
	}
	return true
}

// raise panics with the cause of the stop.
func (t *task) raise() {
	if !t.isUnwinding() {
		t.noteCulprit()
	}
	t.cleanup.raised()
	g := goroutine.Current()
	if g.Depth() > t.base+sealDepth && t.catches && t.cleanup.shields == 0 {
		// Host code such as package json recovers and panics again at each level
		// of a recursion, and the runtime takes quadratic time over that. It cannot
		// recover a sealed panic. The seal is deferred, as the panic does not exist yet.
		defer g.Seal()
	}
	panic(t.cause())
}

// isUnwinding reports whether a stop has cut the task's code short. The task may be nil.
func (t *task) isUnwinding() bool { return t != nil && t.cleanup.raises > 0 }

// A request is a function for a task to call at its next check. Only the task can read its own stack.
type request struct {
	answer func()
	next   *request
}

// ask adds a request. As for stop, the caller holds the lock of one of the task's scopes.
func (t *task) ask(answer func()) {
	r := &request{answer: answer}
	for {
		r.next = t.requests.Load()
		if t.requests.CompareAndSwap(r.next, r) {
			break
		}
	}
	t.interrupt()
}

// answerRequests calls the requests that have come.
func (t *task) answerRequests() {
	if t.requests.Load() == nil {
		return
	}
	g := t.g.Load()
	// Resume first, so that an interruption which comes meanwhile is not lost.
	g.Resume()
	for r := t.requests.Swap(nil); r != nil; r = r.next {
		r.answer()
	}
	if t.hasInterrupt() {
		g.Interrupt()
	}
}

// evict asks the task to stop if it has a frame in the code of a closed instance.
func (t *task) evict(contains func(pc uintptr) bool) {
	t.ask(func() {
		for pc := range goroutine.Current().Returns(t.base) {
			if contains(pc) {
				t.stop(ErrClosed)
				return
			}
		}
	})
}
