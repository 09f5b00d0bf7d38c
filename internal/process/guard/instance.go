package guard

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// An Instance is one loaded copy of a package, as the compiled code sees its
// surroundings. Func, Var and Err are for the one goroutine that links it;
// the rest is safe for concurrent use.
type Instance struct {
	engine     *Engine
	env        *environment
	calls      scope // under its own Do
	goroutines scope
	draining   atomic.Bool  // it is about to close, and its Do admits no new call
	allocated  atomic.Int64 // see Stats
	barred     atomic.Int64 // if not zero, it may not allocate until the live memory is below this; see census
	hostHeld   []int64      // what the host's code held for it at the latest alarms; see hostGrowth
	leaks      atomic.Bool  // the host's code was filling the memory for it at the latest alarm
	texts      series       // those that the host's code has returned to it
	callbacks  callbacks    // timers, finalizers and the like
	coroutines callbacks    // those of iter.Pull, which only closing calls
	finalizing sync.Mutex   // finalizers run one at a time
	variables  variables

	stdio     stdio
	locals    sync.Map // see memoize
	resources resources
	err       error
}

// Shared stands in for the instance in code that outlives it: the promoted
// methods of a type such as struct{ sync.WaitGroup }, which is the same in every
// program. It is never closed, and Func may be asked for methods concurrently.
var Shared = NewEngine(Config{}).NewInstance(Config{})

// NewInstance returns an instance that has run nothing yet. What cfg leaves unset, it
// takes from the engine. Release must be called once its code can no longer run.
func (e *Engine) NewInstance(cfg Config) *Instance {
	env := e.streams.environment(cfg, e.env)
	e.graces.add(env.limits.grace())
	return &Instance{engine: e, env: env}
}

// Release frees the pipes that only this instance uses, and any resources that are left.
func (in *Instance) Release() {
	watch.remove(in)
	take(closeStep, in.resources.close())
	in.forgetCode()
	in.engine.streams.release(in.env)
}

// Err reports whether Func or Var lacked a resource. If so, the code that was
// linked to them must not run.
func (in *Instance) Err() error { return in.err }

// exit stands in for os.Exit. It ends the task in place of the process.
func exit(code int) { fail(&ExitError{Code: code}) }

// goexit stands in for runtime.Goexit, which must not end the host's goroutine.
func goexit() {
	if t := current(); t != nil && t.isCall() {
		failWith(errGoexit)
	}
	runtime.Goexit()
}

// Goroutine returns what the statement go fn() is to start in place of fn. Loaded
// code starts it by itself, so that a traceback says who created the goroutine.
func (in *Instance) Goroutine(fn func()) func() {
	t := in.spawn()
	return func() { in.run(t, fn) }
}

// spawn returns the task for a goroutine that the calling one is about to start.
func (in *Instance) spawn() *task {
	parent := current()
	if parent != nil && parent.bornStopped {
		// It runs only to reach its defer statements. If it could start
		// others, a chain of goroutines would outlive any stop.
		parent.raise()
	}
	t := parent.newChild(in)
	if err := in.admitGoroutine(parent); err != nil {
		if parent.holdsLock() && !parent.initialises() {
			parent.recallSpared()
		}
		t.leave()
		abortCurrent(err)
	}
	return t
}

// run is the body of a goroutine. It runs fn as the task t, and reports a failure.
func (in *Instance) run(t *task, fn func()) {
	var err error
	// The task must have ended by the time of the report, which calls the host.
	func() {
		defer t.leave()
		err = t.run(fn)
		if t.cause() != nil {
			err = nil // If something else has stopped it, that knows already.
		}
		if fault := t.fault.Load(); fault != nil {
			err = *fault
		}
	}()
	if err != nil {
		t.env.report(err)
	}
}

// Adopt calls fn as a goroutine of the instance that takes part in no call. The
// calling goroutine must have no task.
func (in *Instance) Adopt(fn func()) {
	in.run(newGoroutine(in, nil), fn)
}

// waitGroupGo stands in for WaitGroup.Go. The real one does not call Done after a
// panic, as the process is about to end. Here the process goes on, so this one does.
func (in *Instance) waitGroupGo(wg *sync.WaitGroup, fn func()) {
	if in == Shared {
		in = Caller() // The method was reached through an interface, or through a type that all instances share.
	}
	t := in.spawn()
	wg.Add(1)
	go func() {
		defer in.Adopt(wg.Done) // Done needs a guard, as it panics if fn has called it too.
		in.run(t, fn)
	}()
}

// Drain makes the instance's Do refuse new calls, and waits until ctx ends for those in
// flight that may use the instance: its own, and those of the engine's Do.
func (in *Instance) Drain(ctx context.Context) error {
	in.draining.Store(true)
	return in.engine.calls.wait(ctx, func(t *task) bool { return t.instance == nil || t.instance == in })
}

// Evict stops the calls in flight that have a frame in the instance's code,
// which contains reports. It does not wait for them.
func (in *Instance) Evict(contains func(pc uintptr) bool) {
	in.engine.calls.each(func(m *member) { m.task.evict(contains) })
}

// Close drops the instance's callbacks and stops its goroutines and the calls of its
// own Do, present and future. It does not wait for them.
func (in *Instance) Close() {
	in.calls.stop(ErrClosed)
	in.goroutines.stop(ErrClosed)
	in.callbacks.close()
	in.interruptResources()
}

// Wait waits until the instance's goroutines have ended, or ctx has. Then it ends the
// suspended iterators, one at a time: their deferred calls never expect to run beside other code.
func (in *Instance) Wait(ctx context.Context) error {
	defer in.env.flushUnlessStalled()
	if err := cmp.Or(in.goroutines.wait(ctx, everyTask), ctx.Err()); err != nil {
		return err
	}
	select {
	case <-in.EndIterators():
		return nil
	case <-ctx.Done():
		return contextError(ctx)
	}
}

// EndIterators starts to end the suspended iterators, and returns a channel that is
// closed when it is done. It is safe once no other code of the instance can run.
func (in *Instance) EndIterators() <-chan struct{} {
	ended := make(chan struct{})
	if in.coroutines.isEmpty() {
		// Start no goroutine, so that closing leaves none behind even for a moment.
		close(ended)
		return ended
	}
	go func() {
		defer close(ended)
		in.coroutines.close()
	}()
	return ended
}
