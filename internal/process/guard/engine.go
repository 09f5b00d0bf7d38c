// Package guard is the Go code that guarded compiled code calls: the checks that
// let a host stop it, and the stand-ins for the parts of the standard library
// that would otherwise give it the process.
//
// A task is a stretch of work on one goroutine: a call under [Engine.Do], or a
// goroutine that loaded code started. A scope is a set of tasks that stop
// together. There is one for each call, each instance and each engine:
//
//	Do(ctx, f)            engine, call
//	  go g()                      call, g's instance
//	    time.AfterFunc(h)               h's instance
//
// To stop a task is to record the cause, interrupt its goroutine and wake it if
// it waits. Compiled code polls for the interruption and calls [Interrupted],
// which panics with the cause. The interruption lasts as long as the task, so
// recovering only puts that off until the next poll. The task's deferred calls run
// (cleanup.go), and then the locks that it still holds are released (lock.go).
//
// Loaded code that the host calls outside Do has no task and cannot be stopped.
package guard

import (
	"context"
	"fmt"
)

// An Engine holds what the instances of one graft.Engine share. It is safe for
// concurrent use.
type Engine struct {
	calls   scope
	streams streams
	imports Imports
	graces  graces
	env     *environment // what an instance has unless it is given its own
}

// NewEngine returns an engine that has no instances.
func NewEngine(cfg Config) *Engine {
	e := &Engine{imports: noImports{}}
	e.env = e.streams.environment(cfg, new(environment))
	e.graces.shortest = cfg.Limits.grace()
	e.graces.longest = cfg.Limits.grace()
	for _, out := range e.env.outputs() {
		out.ofEngine = true
	}
	return e
}

// Close stops every call in flight and makes later ones fail.
func (e *Engine) Close() {
	e.calls.stop(ErrClosed)
}

// Release frees the engine's pipes. It follows Close, once the instances have
// had their time to write last words.
func (e *Engine) Release() { e.streams.release(e.env) }

// contextError returns an error that matches both ctx's error and its cause.
func contextError(ctx context.Context) error {
	err := ctx.Err()
	if cause := context.Cause(ctx); cause != err {
		return fmt.Errorf("%w: %w", err, cause)
	}
	return err
}
