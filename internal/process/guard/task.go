package guard

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/goabi/park"
	"github.com/graftgo/graft/internal/process/unseen"
)

// A task is a call under Do, or a goroutine that loaded code started.
type task struct {
	// Other goroutines use these to stop the task. Each side stores its own
	// part before it loads the other's, so no stop is missed.
	g        atomic.Pointer[goroutine.G] // nil unless it is running
	stopped  atomic.Pointer[error]       // the cause
	requests atomic.Pointer[request]     // see ask
	fault    atomic.Pointer[error]       // the cause, if it is the task's own and so must be reported

	waiter park.Waiter // makes its waits, so that a stop can end them

	exposed     atomic.Bool // see reuse.go
	isCoroutine atomic.Bool // it runs only while another task waits for it

	instance *Instance    // that started the goroutine, or whose Do it is; nil under the engine's Do
	env      *environment // its limits, and where a goroutine's failure is reported
	call     *call        // that it makes or belongs to, which may have finished; nil if it is the package's
	members  []member     // its place in each of its scopes
	inline   [3]member    // the array of members, if there are no more than usual

	serial, parent serial // its own, and that of the task that it descends from; see abort

	outer        *task           // what the goroutine was doing before this call
	base         goroutine.Depth // the frames that are deeper than this are the task's
	catches      bool            // run is there to recover a stop; a coroutine's task lacks that
	bornStopped  bool            // one of its scopes had stopped before it started
	hostPanicked bool            // it has ended with a panic of the host's own
	cleanup      cleanup
	meter        meter

	ledger   *ledger   // the locks that it holds; nil until it takes one
	onces    int32     // the functions of Once.Do that it is in
	spared   int32     // the goroutines that it has started under a lock
	sparedIn *Instance // whose those are

	name        string        // for the errors of a call
	outerLabels *goabi.Labels // what the goroutine had before, if the environment has a name
}

// A serial numbers a task, from 1. Unlike a pointer, it keeps no ancestor alive.
type serial uint64

var lastSerial atomic.Uint64

func newSerial() serial {
	unseen.Begin()
	defer unseen.End()
	return serial(lastSerial.Add(1))
}

// current returns the calling goroutine's task, or nil. Its scopes keep it alive.
func current() *task { return taskOf(goroutine.Current()) }

// taskOf is current for a caller that has its goroutine at hand. Unlike that, it is inlined.
func taskOf(g *goroutine.G) *task {
	t := (*task)(g.Tag())
	if t != nil {
		t.expose()
	}
	return t
}

// join enters the task in each of its scopes.
func (t *task) join() {
	for i := range t.members {
		t.members[i].task = t
		t.members[i].join()
	}
}

// leave ends the task, and gives its goroutine back to the outer task, if there is one.
func (t *task) leave() {
	if g := t.g.Load(); g != nil {
		t.stopMeter(g) // This may abort the task's call, and so comes while it is still part of that.
	}
	t.settleLocks(t.isUnwinding())
	for i := range t.members {
		t.members[i].leave()
	}
	g := t.g.Swap(nil)
	if g == nil {
		return
	}
	if t.env.name != "" {
		goabi.SetLabels(t.outerLabels)
	}
	g.SetTag(unsafe.Pointer(t.outer))
	if t.outer != nil && t.outer.hasInterrupt() {
		g.Interrupt()
	}
}

// attach makes t the calling goroutine's task, until leave.
func (t *task) attach() {
	g := goroutine.Current()
	t.base = g.Depth()
	t.startMeter(g)
	t.waiter.Owner = t
	if t.env.name != "" {
		t.outerLabels = t.env.label()
	}
	g.SetTag(unsafe.Pointer(t))
	t.g.Store(g)
	if t.hasInterrupt() {
		g.Interrupt()
	}
}

// run calls fn as the task and returns why it failed: the stop, if there was
// one, and otherwise the panic. The caller must have deferred leave.
func (t *task) run(fn func()) error {
	t.attach()
	t.catches = true
	var err error
	if !t.lacksMemory() { // Even the first frame of fn may be too much.
		err = t.catch(fn)
	}
	t.settleLocks(err != nil || t.cause() != nil)
	if t.spared > manySpared && errors.Is(t.cause(), ErrLimit) {
		t.recallSpared()
	}
	// Describing the value may run loaded code, so it is done before Close can stop waiting for the task.
	if p, ok := err.(*PanicError); ok && p.text == "" && t.cause() == nil {
		p.text = describe(p.Value)
	}
	if cause := t.cause(); cause != nil {
		return cause
	}
	return err
}

// catch calls fn and turns a panic into an error. It leaves a stop to the caller.
func (t *task) catch(fn func()) (err error) {
	returned := false
	func() {
		defer func() {
			goroutine.Current().Unseal() // See raise.
			v := recover()
			if v != nil && t.cause() == nil {
				err = errorOf(v)
				t.hostPanicked = isHostsPanic(t.base)
				t.noteCulprit()
			}
		}()
		fn()
		returned = true
	}()
	if !returned && err == nil && t.cause() == nil {
		err = newPanicError(nil) // With GODEBUG=panicnil=1, recover returns nil for panic(nil).
	}
	return err
}

// errorOf returns the error for a panic with v. It must be called while the panic's
// frames are still on the stack, as it takes a traceback.
func errorOf(v any) error {
	// An exit or an overflow on a goroutine without a task is a plain panic,
	// which host code may carry over to this one.
	switch v := v.(type) {
	case *ExitError:
		if v != nil {
			return v
		}
	case *PanicError:
		if v != nil && v.text != "" {
			return v
		}
	}
	return newPanicError(v)
}

// cause returns why the task has been stopped, or nil.
func (t *task) cause() error {
	if cause := t.stopped.Load(); cause != nil {
		return *cause
	}
	return nil
}

// lacksMemory reports whether the task has been stopped to save the process's memory.
func (t *task) lacksMemory() bool {
	_, ok := t.cause().(memoryError)
	return ok
}

// hasInterrupt reports whether a stop, a request or a summons is waiting for the task.
func (t *task) hasInterrupt() bool {
	return t.stopped.Load() != nil || t.requests.Load() != nil || t.meter.summoned.Load()
}

// stop stops the task, and reports false if something else already has.
func (t *task) stop(cause error) bool {
	first := t.stopped.CompareAndSwap(nil, &cause)
	t.interrupt()
	return first
}

// blame is stop for a cause that nobody else knows of, which the task reports as it ends.
func (t *task) blame(cause error) bool {
	first := t.cause() == nil && t.fault.CompareAndSwap(nil, &cause)
	t.stop(cause)
	return first
}

// interrupt makes the task call check soon, whether it runs or waits.
func (t *task) interrupt() {
	if g := t.g.Load(); g != nil {
		g.Interrupt()
		t.waiter.Alarm(g)
	}
}

// fail stops the calling goroutine's task with cause. Without a task, it is an
// ordinary panic.
func fail(cause error) {
	t := current()
	if t == nil {
		panic(cause)
	}
	first := t.blame(cause)
	if first && t.isCall() {
		t.call.scope.stop(cause)
	}
	t.raise()
}
