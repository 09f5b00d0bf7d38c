package debugger

// This file has the functions that compiled code calls; see debug.go in package lower.

import (
	"reflect"
	"sync/atomic"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/image"
)

func init() {
	image.RegisterSupport(object.DebugEnter, enter)
	image.RegisterSupport(object.DebugDeclare, (*frame).declare)
	image.RegisterSupport(object.DebugStatement, (*frame).statement)
}

// A ThreadID is the number of a goroutine.
type ThreadID int

// A thread is a goroutine, from when it enters debugged code until it has left all of that.
type thread struct {
	id   ThreadID
	top  atomic.Pointer[frame]
	step atomic.Pointer[step] // nil unless it is taking one

	// Only the goroutine itself uses these.
	evaluating bool            // it is running an expression, so nothing stops it
	seenPanic  goroutine.Depth // the latest one that notePanic has dealt with
}

// A frame is the record of one call. Its goroutine may be running while the client reads it.
//
// To write site and vars atomically would take half of the program's time, so those are races, which
// stay within the functions marked norace. Each word is read whole, and any mix of old and new ones makes sense.
type frame struct {
	thread   *thread
	instance *instance
	fn       *function
	caller   *frame // the next one of debugged code, or nil
	outer    *frame // if fn is the body of a loop, that of the function around it

	site *site // the latest that it has reached, or nil
	vars []any // for each of fn.Vars, a pointer to its latest instance, or nil

	// A panic is known by the place of its record on the stack.
	enteredIn goroutine.Depth // the one that was in progress when the call began, or 0
	unwoundBy goroutine.Depth // the one that has ended the call, or 0
}

// enter begins a call of a function. It returns the record of that, and a function to defer.
func enter(in *instance, index int, outer *frame) (*frame, func()) {
	d := in.debugger
	t := d.currentThread()
	fn := (*in.program.funcs.Load())[index]
	f := &frame{thread: t, instance: in, fn: fn, outer: outer, vars: make([]any, len(fn.Vars))}

	value, panicking := goroutine.Current().Panic()
	f.enteredIn = panicking
	f.caller = t.top.Load()
	// A function of the host may have recovered the panic that ended these.
	for f.caller != nil && f.caller.unwoundBy != 0 && f.caller.unwoundBy != panicking {
		f.caller = f.caller.caller
	}
	if f.caller != nil {
		f.caller.notePanic(value, panicking) // If there is one, this call may be about to recover it.
	}
	t.top.Store(f)

	if fn.isEntry && d.stopOnEntry.CompareAndSwap(true, false) {
		d.mu.Lock()
		d.setStep(t, &step{kind: StepIn, reason: Entry})
		d.mu.Unlock()
	}
	return f, f.leave
}

func (d *Debugger) currentThread() *thread {
	id := ThreadID(goabi.GoroutineID())
	if t, ok := d.threads.Load(id); ok {
		return t.(*thread)
	}
	t := &thread{id: id}
	d.threads.Store(id, t)
	return t
}

// declare is given a pointer to a new instance of a variable.
//
//go:norace
func (f *frame) declare(index int, pointer any) { f.vars[index] = pointer }

// variable returns what declare was last given for a variable, and whether it has been called.
//
//go:norace
func (f *frame) variable(index int) (pointer reflect.Value, ok bool) {
	// Its type never changes. But the first time, one of its two words may be there without the other.
	pointer = reflect.ValueOf(f.vars[index])
	return pointer, pointer.IsValid() && !pointer.IsNil()
}

//go:norace
func (f *frame) currentSite() *site { return f.site }

// statement comes before each statement. Unless there may be a reason to stop, it is quick.
//
//go:norace
func (f *frame) statement(index int) {
	s := &f.fn.sites[index]
	previous := f.site
	f.site = s
	if s.trap.Load() != nil || f.thread.step.Load() != nil || f.instance.debugger.stop.Load() != nil {
		f.arrive(s, previous)
	}
}

// leave is the last of the function's deferred calls.
func (f *frame) leave() {
	t := f.thread
	if f.caller == nil && !t.evaluating {
		defer f.instance.debugger.endThread(t) // also if the guards end a wait below
	}
	value, panicking := goroutine.Current().Panic()
	if panicking != 0 && panicking != f.enteredIn {
		f.unwind(value, panicking)
		return
	}
	t.top.Store(f.caller)
	if s := t.step.Load(); s != nil && s.from == f && !t.evaluating {
		f.stepToCaller(s)
	}
}

// unwind is leave for a panic or a Goexit. The frame stays on the thread, as it does on the
// real stack, so that a stop further out can show where the panic began.
func (f *frame) unwind(value any, panicking goroutine.Depth) {
	t := f.thread
	f.unwoundBy = panicking
	if t.evaluating {
		return
	}
	if s := t.step.Load(); s != nil && s.from == f {
		t.step.CompareAndSwap(s, &step{kind: StepIn, reason: Stepped}) // to whatever runs next
	}
	f.notePanic(value, panicking)
	if f.caller == nil && !f.instance.debugger.allPanics.Load() {
		f.stopForPanic(value)
	}
}

// notePanic stops for a panic that is new, if the client wants all of them.
func (f *frame) notePanic(value any, panicking goroutine.Depth) {
	t := f.thread
	if t.evaluating || t.seenPanic == panicking {
		return
	}
	t.seenPanic = panicking
	if panicking != f.enteredIn && f.instance.debugger.allPanics.Load() {
		f.stopForPanic(value)
	}
}

func (f *frame) stopForPanic(value any) {
	// Neither a Goexit nor the work of the guards is the program's panic.
	if value != nil && !guard.IsStopped() {
		f.await(func() *Stop { return &Stop{Reason: Panicked, Panic: value} })
	}
}

// endThread forgets a goroutine that has left debugged code.
func (d *Debugger) endThread(t *thread) {
	d.threads.Delete(t.id)
	t.top.Store(nil)
}

// function returns the frame of the function that the source shows around f's code.
func (f *frame) function() *frame {
	for f.outer != nil {
		f = f.outer
	}
	return f
}
