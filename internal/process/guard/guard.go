package guard

import (
	"runtime"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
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

// Grace is how long the deferred functions of a stopped task may take.
const Grace = 100 * time.Millisecond

// These bound what a stopped task may still do. See the type grace.
const (
	spareChecks = 16  // the checks that a function may pass after the deadline; enough for a short one
	maxRenewals = 16  // how often a new panic renews the spare checks
	maxRecovers = 256 // how often loaded code may recover the stop
	deferSearch = 64  // how many frames are searched for a deferred call
)

// Interrupted is what compiled code calls at a loop's back edge if the low byte
// of the word at abi.GStackGuard1 is not 0xff. It may panic or return.
func Interrupted() {
	if t := current(); t != nil {
		t.check()
	}
}

// InterruptedAtEntry is Interrupted for the poll in a function's prologue.
//
// A function that is stopped there has not reached its first defer statement,
// so "defer wg.Done()" would be lost, and so would all of a function that is
// itself deferred. As these polls are needed only to end a recursion, the first
// few let it pass.
func InterruptedAtEntry() {
	t := current()
	if t == nil {
		return
	}
	if t.cause() != nil && t.grace.raises == 0 && t.grace.entries < spareChecks {
		t.grace.entries++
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
	var base goroutine.Depth
	if t != nil {
		base = t.base
	}
	if g.Unwinding() > base && g.Depth() < MaxDepth+deferDepth {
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
// runaway recursion did so.
func Unrecoverable() bool {
	t := current()
	if t == nil || t.cause() == nil {
		return false
	}
	t.grace.recovers++
	return t.grace.recovers > maxRecovers
}

// check panics if the task has been stopped, unless it is running a deferred function
// that may go on. It reports whether that is so.
func (t *task) check() (inGrace bool) {
	if t.evicted.Load() != nil {
		t.checkEvicted()
	}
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
	t.grace.raised()
	g := goroutine.Current()
	if g.Depth() > t.base+sealDepth && t.catches {
		// Host code such as package json recovers and panics again at each level
		// of a recursion, and the runtime takes quadratic time over that. It cannot
		// recover a sealed panic. The seal is deferred, as the panic does not exist yet.
		defer g.Seal()
	}
	panic(t.cause())
}

// cleaningUp reports whether the task runs a deferred function that may go on.
func (t *task) cleaningUp() bool {
	g := t.g.Load()
	// A panic or a Goexit in the task's own frames runs nothing but deferred functions.
	frame := g.Unwinding()
	if frame > t.base {
		return t.grace.allows(frame)
	}
	// Otherwise a function may be returning, and making its deferred calls on the way.
	searched := 0
	for pc := range g.Returns(t.base) {
		if makesDeferredCall(pc) {
			return t.grace.allows(0)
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
	f := runtime.FuncForPC(pc - 1)
	if f == nil {
		return false
	}
	outermost := runtime.FuncForPC(f.Entry()) // The first may be a function that was inlined into this one.
	return f.Entry() == goabi.HelperAddr(abi.DeferReturn) || strings.Contains(outermost.Name(), ".deferwrap")
}

// A grace rations the deferred functions of a stopped task.
//
// Together they have until the deadline. After that each still gets a few
// checks, so that one which never ends does not take down those that only
// release a lock. The supply is finite: it is renewed as the panic moves on to
// an outer frame, and a few times when it cuts a function short.
type grace struct {
	deadline time.Time
	frame    goroutine.Depth // the outermost that a panic has reached
	spare    int             // the checks that may still pass after the deadline
	raises   int             // how often the stop has been a panic
	recovers int             // how often loaded code has called recover since the stop
	entries  int             // prologues passed before the first raise
}

// start sets the deadline, the first time that it is called.
func (g *grace) start() {
	if g.deadline.IsZero() {
		g.deadline = time.Now().Add(Grace)
	}
}

// raised notes that the stop is about to be a panic, which ends the running function.
func (g *grace) raised() {
	g.start()
	g.raises++
	if g.raises <= maxRenewals && g.over() {
		g.spare = spareChecks
	}
}

func (g *grace) over() bool { return time.Until(g.deadline) <= 0 }

// allows reports whether a function deferred by the given frame may pass a
// check. The frame is 0 if its function is returning normally.
func (g *grace) allows(frame goroutine.Depth) bool {
	g.start()
	moved := frame != 0 && (g.frame == 0 || frame < g.frame)
	if moved {
		g.frame = frame
	}
	if !g.over() {
		return true
	}
	if moved {
		// Each raise is a nested panic, which walks all the earlier ones. So
		// the same cleanup in a million frames must soon be allowed to finish.
		g.spare = spareChecks * max(g.raises, 1)
	}
	g.spare--
	return g.spare >= 0
}

// An eviction asks a task to stop if it is inside the code of a closed instance.
type eviction struct {
	contains func(pc uintptr) bool
	next     *eviction
}

// evict adds an eviction for the task to answer at its next check. As for stop, the
// caller holds the lock of one of the task's scopes.
func (t *task) evict(contains func(pc uintptr) bool) {
	e := &eviction{contains: contains}
	for {
		e.next = t.evicted.Load()
		if t.evicted.CompareAndSwap(e.next, e) {
			break
		}
	}
	t.interrupt()
}

// checkEvicted answers the evictions. Only the task can, as only it can read
// its own stack.
func (t *task) checkEvicted() {
	g := t.g.Load()
	// Resume first, so that an interruption which comes meanwhile is not lost.
	g.Resume()
	for e := t.evicted.Swap(nil); e != nil; e = e.next {
		for pc := range g.Returns(t.base) {
			if e.contains(pc) {
				t.stop(ErrClosed)
				break
			}
		}
	}
	if t.hasInterrupt() {
		g.Interrupt()
	}
}
