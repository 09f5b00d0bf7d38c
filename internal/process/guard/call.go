package guard

import (
	"context"
	"sync/atomic"

	"github.com/graftgo/graft/internal/process/unseen"
)

// A call is one use of Do: the task on the caller's goroutine, and the goroutines
// that belong to it.
type call struct {
	task     task
	scope    scope     // the task and those goroutines
	instance *Instance // whose Do it is; nil for the engine's

	budgets     atomic.Pointer[budget] // a list; see Instance.budget
	pauses      pauses
	initialises bool // it runs the initialisers of a package
}

// Do calls fn and returns why it did not finish, if it did not. In that case
// the goroutines that belong to the call are stopped too.
func (e *Engine) Do(ctx context.Context, fn func()) error { return e.do(ctx, newCall(), fn) }

// Do is the engine's Do with the instance's settings. No other instance waits for it to close.
func (in *Instance) Do(ctx context.Context, fn func()) error {
	c := newCall()
	c.instance = in
	return in.engine.do(ctx, c, fn)
}

// Init is Do for the instance's initialisers. The goroutines that they start are the package's.
func (in *Instance) Init(ctx context.Context, fn func()) error {
	return in.engine.do(ctx, &call{instance: in, initialises: true}, fn)
}

// do makes a call, and names its error.
func (e *Engine) do(ctx context.Context, c *call, fn func()) error {
	e.begin(c)
	defer c.recycle()
	defer c.task.leave()
	err := e.run(ctx, c, fn)
	return Named(c.task.name, err)
}

// run calls fn for a call that has begun, and settles its outcome.
func (e *Engine) run(ctx context.Context, c *call, fn func()) error {
	if ctx.Err() != nil {
		return contextError(ctx)
	}
	t := &c.task
	if err := t.cause(); err != nil {
		return err
	}
	if c.instance != nil && c.instance.draining.Load() && t.outer == nil {
		return ErrClosed
	}
	if ctx.Done() != nil {
		unregister := unseen.AfterFunc(ctx, func() { e.expire(ctx, c) })
		defer func() {
			hasStarted := !unregister()
			if hasStarted {
				t.expose()
			}
		}()
	}
	// The first end counts, so this one has an effect only if run never returns.
	defer c.scope.end(errGoexit)

	err := t.run(fn)
	failure := err
	if t.hostPanicked {
		failure = nil // The plugin has done nothing wrong, so its goroutines run on.
	}
	if cause := c.scope.end(failure); cause != nil {
		err = cause
	}
	if err == nil && ctx.Err() != nil {
		// The call has returned within its grace, but perhaps only because it gave up.
		err = contextError(ctx)
	}
	e.streams.pipes.flush(ctx)
	return err
}

// begin makes c a call on the current goroutine. It stops whenever the task that
// the goroutine had before would.
func (e *Engine) begin(c *call) {
	t := &c.task
	t.call = c
	t.serial = newSerial()
	t.env = e.env
	t.outer = current()
	t.members = append(t.inline[:0], member{scope: &e.calls}, member{scope: &c.scope, inherited: true})
	if in := c.instance; in != nil {
		t.instance = in
		t.env = in.env
		t.members = append(t.members, member{scope: &in.calls})
	}
	if t.outer != nil {
		for i := range t.outer.members {
			m := &t.outer.members[i]
			t.members = append(t.members, member{scope: m.scope, inherited: m.inherited})
		}
	}
	t.name = t.env.name
	t.join()
}

// liveCall returns the unfinished call that the task makes or belongs to, or nil. The task may be nil.
func (t *task) liveCall() *call {
	if t == nil || t.call == nil || t.call.scope.ended.Load() {
		return nil
	}
	return t.call
}

// isCall reports whether the task is that of a call itself, and so runs on the caller's goroutine.
func (t *task) isCall() bool { return t.call != nil && t == &t.call.task }

// abort stops the work that the task is part of, and may be called from any goroutine.
//
// If the task makes or belongs to an unfinished call, that is the whole call, whose Do
// returns cause. Otherwise it is the task and the goroutines that descend from it, and
// OnError gets cause.
func (t *task) abort(cause error) {
	if c := t.liveCall(); c != nil && c.scope.end(cause) != nil {
		return
	}
	if t.isCall() {
		return // It has just returned.
	}
	// A task may be interrupted only under the lock of a scope that still holds it.
	t.instance.goroutines.each(func(m *member) {
		if m.task == t {
			t.blame(cause)
		}
	})
	t.instance.stopDescendants(t, cause)
}

// abortCurrent aborts the calling goroutine's task, and unwinds it at once. Without a
// task, it is an ordinary panic with cause.
func abortCurrent(cause error) {
	t := current()
	if t == nil {
		panic(cause)
	}
	t.abort(cause)
	t.stop(cause)
	t.raise()
}
