package guard

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"
)

func (in *Instance) callbackFunc(name string) any {
	switch name {
	case "time.AfterFunc":
		return in.timeAfterFunc
	case "context.AfterFunc":
		return in.contextAfterFunc
	case "runtime.SetFinalizer":
		return in.setFinalizer
	case "runtime.addCleanup":
		return in.addCleanup
	}
	return nil
}

// A callback is a loaded function that the host will call some day. The host
// holds only this, so that closing the instance can cut it loose.
type callback struct {
	target atomic.Pointer[target] // nil once the instance is closed
	cancel func()                 // undoes the registration, if that is possible
}

type target struct {
	instance *Instance
	fn       func(arg any)
}

func (in *Instance) newCallback(fn func(arg any)) *callback {
	c := new(callback)
	c.target.Store(&target{in, fn})
	return c
}

// call runs the function on the calling goroutine, which must be a new one.
func (c *callback) call() {
	if t := c.target.Load(); t != nil {
		t.instance.Adopt(func() { t.fn(nil) })
	}
}

// finalize runs the function on a goroutine of its own, lest it hold up the
// host's finalizers.
func (c *callback) finalize(arg any) {
	t := c.target.Load()
	if t == nil {
		return
	}
	go func() {
		t.instance.finalizing.Lock()
		defer t.instance.finalizing.Unlock()
		if c.target.Load() != nil {
			t.instance.Adopt(func() { t.fn(arg) })
		}
	}()
}

func (c *callback) drop() {
	c.target.Store(nil)
	if c.cancel != nil {
		c.cancel()
	}
}

// callbacks is the set of an instance's callbacks. It holds them weakly, since
// only the collector knows when a timer can no longer be reset.
type callbacks struct {
	mu     sync.Mutex
	list   []weak.Pointer[callback]
	closed bool
}

func (s *callbacks) add(c *callback) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		c.drop()
		return
	}
	if len(s.list) == cap(s.list) {
		s.list = slices.DeleteFunc(s.list, func(w weak.Pointer[callback]) bool { return w.Value() == nil })
		s.list = slices.Grow(s.list, len(s.list)) // pays for the next sweep
	}
	s.list = append(s.list, weak.Make(c))
}

func (s *callbacks) isEmpty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.list) == 0
}

func (s *callbacks) close() {
	s.mu.Lock()
	list := s.list
	s.list, s.closed = nil, true
	s.mu.Unlock()
	for _, w := range list {
		if c := w.Value(); c != nil {
			c.drop()
		}
	}
}

func (in *Instance) timeAfterFunc(d time.Duration, fn func()) *time.Timer {
	c := in.newCallback(func(any) { fn() })
	timer := time.AfterFunc(d, c.call)
	c.cancel = func() { timer.Stop() }
	in.callbacks.add(c)
	return timer
}

func (in *Instance) contextAfterFunc(ctx context.Context, fn func()) (stop func() bool) {
	c := in.newCallback(func(any) { fn() })
	stop = context.AfterFunc(lasting(ctx), c.call)
	c.cancel = func() {
		defer func() { _ = recover() }() // ctx may be of a loaded type
		stop()
	}
	in.callbacks.add(c)
	return stop
}

// addCleanup stands in for the function by which package std implements
// runtime.AddCleanup. The function run has captured arg.
func (in *Instance) addCleanup(ptr unsafe.Pointer, run func(), arg any) runtime.Cleanup {
	if v := reflect.ValueOf(arg); ptr != nil && (v.Kind() == reflect.Pointer || v.Kind() == reflect.UnsafePointer) && v.UnsafePointer() == ptr {
		panic("runtime.AddCleanup: ptr is equal to arg, cleanup will never run")
	}
	c := in.newCallback(func(any) { run() })
	cleanup := runtime.AddCleanup((*byte)(ptr), func(c *callback) { c.finalize(nil) }, c)
	in.callbacks.add(c)
	return cleanup
}

// setFinalizer stands in for runtime.SetFinalizer. It panics where that would
// end the process, and lets a second finalizer replace the first.
func (in *Instance) setFinalizer(obj, finalizer any) {
	ptr, fn := reflect.ValueOf(obj), reflect.ValueOf(finalizer)
	if ptr.Kind() != reflect.Pointer || ptr.IsNil() {
		panic(fmt.Sprintf("runtime.SetFinalizer: first argument is %T, and must be a pointer that is not nil", obj))
	}
	if finalizer != nil && !canFinalize(fn.Type(), ptr.Type()) {
		panic(fmt.Sprintf("runtime.SetFinalizer: cannot pass %T to finalizer %T", obj, finalizer))
	}
	if in.variables.contains(ptr.Pointer()) {
		return // as the runtime does for a variable that it knows to be one
	}
	runtime.SetFinalizer(obj, nil)
	if finalizer == nil {
		return
	}
	c := in.newCallback(func(obj any) { fn.Call([]reflect.Value{reflect.ValueOf(obj)}) })
	runtime.SetFinalizer(obj, c.finalize)
	in.callbacks.add(c)
}

func canFinalize(fn, ptr reflect.Type) bool {
	return fn.Kind() == reflect.Func && fn.NumIn() == 1 && !fn.IsVariadic() && ptr.AssignableTo(fn.In(0))
}
