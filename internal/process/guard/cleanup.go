package guard

import (
	"strings"
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// A stopped task runs all its deferred calls, but must end in time linear in their number,
// whatever they do. Together they have until a deadline. After that each one gets a ration,
// so that one which never ends does not take down those that only close a file.
//
// To cut a deferred call short is to panic inside the stop's own panic, and the runtime walks
// the frames of all the earlier panics for each new one. So after the deadline each
// deferred call runs behind a shield, which recovers that panic:
//
//	gopanic                     the stop
//	  f.deferwrap1              polls, and calls InterruptedAtDefer
//	    shield                  defers a recover
//	      f.deferwrap1          polls again, and this time goes on
//	        the deferred call

// These bound what a stopped task may still do.
const (
	spareChecks = 16                     // the checks that every ration has; enough for a short function
	rationTime  = time.Millisecond       // the rest of a ration, which halves with each call that overruns
	lateWait    = 500 * time.Microsecond // how long one wait may take after the deadline
	maxWaits    = 256                    // how many of those there may be
	maxRenewals = 16                     // how often a panic that no shield recovers renews the ration
	maxShields  = 3                      // how deeply nested a deferred call still gets spare checks
	maxRecovers = 256                    // how often loaded code may recover the stop
	deferSearch = 64                     // how many frames are searched for a deferred call
)

// A cleanup is the state of a task from its stop to its end. Only the task uses it.
type cleanup struct {
	raises   int // how often the stop has been a panic
	recovers int // how often loaded code has called recover since the stop
	entries  int // prologues passed before the first raise

	overflow goroutine.Depth // where a recursion in the host's code was stopped, if one was

	*allowance // nil until the task begins to unwind
}

// An allowance is the time that a cleanup has left. Its times are since epoch.
type allowance struct {
	deadline time.Duration
	isLate   bool // the deadline is known to have passed

	ration   ration
	overruns int             // the deferred calls that have been cut short
	frame    goroutine.Depth // the outermost that a panic has reached

	shields    int  // that are on the stack
	reentering bool // a shield is about to call a wrapper again

	waits int         // since the deadline
	timer *time.Timer // ends a wait
}

// A ration is what one deferred call may do after the deadline.
type ration struct {
	checks    int // that cost nothing
	stopwatch     // for those that follow
}

// A stopwatch adds up the time between a task's checks.
type stopwatch struct {
	used, lastCheck time.Duration
}

// within notes a check, and reports whether the time is still under the limit. The goroutine
// may have been kept off the processor, so no one step counts for more than a part of that.
func (s *stopwatch) within(limit time.Duration) bool {
	now := time.Since(epoch)
	s.used += min(now-s.lastCheck, limit/spareChecks+1)
	s.lastCheck = now
	return s.used < limit
}

// start sets the deadline, the first time that it is called.
func (c *cleanup) start() {
	if c.allowance == nil {
		c.allowance = &allowance{deadline: time.Since(epoch) + Grace}
		c.renew()
	}
}

// raised notes that the stop is about to be a panic, which ends the running function.
func (c *cleanup) raised() {
	c.start()
	c.raises++
	if !c.late() {
		return
	}
	c.overruns++
	if c.shields == 0 && c.raises <= maxRenewals {
		c.renew()
	}
}

func (a *allowance) late() bool {
	a.isLate = a.isLate || time.Since(epoch) >= a.deadline
	return a.isLate
}

func (a *allowance) renew() { a.ration = ration{checks: spareChecks} }

// allows reports whether a deferred function may pass a check.
func (a *allowance) allows() bool {
	r := &a.ration
	if !a.late() {
		return true
	}
	if r.checks > 0 {
		r.checks--
		return true
	}
	return r.within(rationTime >> a.overruns)
}

// reach notes that a panic is making the deferred calls of a frame. Those
// of the host have no shield, so there each frame gets a ration.
func (a *allowance) reach(frame goroutine.Depth) {
	if a.frame == 0 || frame < a.frame {
		a.frame = frame
		a.renew()
	}
}

// cleaningUp reports whether the task runs a deferred function that may go on.
func (t *task) cleaningUp() bool {
	c := &t.cleanup
	if c.allowance != nil && c.shields > 0 {
		return c.allows()
	}
	g := goroutine.Current()
	// A panic or a Goexit in the task's own frames runs nothing but deferred functions.
	if frame := g.Unwinding(); frame > t.base {
		c.start()
		c.reach(frame)
		return c.allows()
	}
	// Otherwise a function may be returning, and making its deferred calls on the way.
	searched := 0
	for pc := range g.Returns(t.base) {
		if makesDeferredCall(pc) {
			c.start()
			return c.allows()
		}
		searched++
		if searched == deferSearch {
			break // The safe answer is to stop the task.
		}
	}
	return false
}

// makesDeferredCall reports whether pc is a return address in a function that
// exists to make deferred calls: the runtime's, or a defer statement's wrapper.
func makesDeferredCall(pc uintptr) bool {
	entry, name := goabi.FuncOfFrame(pc)
	return entry == goabi.HelperAddr(abi.DeferReturn) || strings.Contains(name, ".deferwrap")
}

// limitWait sees to it that the wait which a deferred function is about to begin ends in time.
func (t *task) limitWait() {
	a := t.cleanup.allowance
	if a.late() {
		a.waits++
	}
	if a.waits > maxWaits {
		t.raise()
	}
	patience := max(a.deadline-time.Since(epoch), lateWait)
	if a.timer != nil {
		a.timer.Reset(patience)
		return
	}
	g := goroutine.Current()
	a.timer = time.AfterFunc(patience, func() { t.waiter.Alarm(g) })
}

// InterruptedAtDefer is Interrupted for the poll in the prologue of a defer statement's
// wrapper. It reports whether it has made the call itself, in which case the wrapper returns.
// Code is the wrapper's entry, and closure its funcval, or nil if it captures nothing.
func InterruptedAtDefer(code uintptr, closure unsafe.Pointer) (made bool) {
	t := current()
	if t == nil {
		return false
	}
	t.answerRequests()
	if t.cause() == nil {
		return false
	}
	c := &t.cleanup
	c.start()
	if c.reentering || !c.late() {
		c.reentering = false
		return false
	}
	if closure == nil {
		closure = unsafe.Pointer(&code) // A word that holds an entry is already a funcval.
	}
	c.shield(*(*func())(unsafe.Pointer(&closure)))
	return true
}

// shield calls the wrapper of a deferred call with a ration, and recovers any panic that comes out
// of it. The task fails with the cause of its stop anyway. The wrapper may be in the stack.
func (a *allowance) shield(wrapper func()) {
	// One that is deferred by another shares its time, or else there would be no end of them.
	outerChecks := a.ration.checks
	if a.shields == 0 {
		a.renew()
	} else if a.shields < maxShields {
		a.ration.checks = spareChecks
	}
	a.shields++
	defer func() {
		_ = recover()
		a.shields--
		a.reentering = false
		if a.shields < maxShields {
			a.ration.checks = outerChecks
		}
	}()
	a.reentering = true
	wrapper()
}
