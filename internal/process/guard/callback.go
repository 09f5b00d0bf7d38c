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

	"github.com/graftgo/graft/internal/process/goabi"
)

// A callback is a loaded function that the host will call some day. The host
// holds only this, so that closing the instance can cut it loose.
type callback struct {
	target atomic.Pointer[target] // nil once the instance is closed
	cancel func()                 // undoes the registration, if that is possible
}

// A target is the part of a callback that would keep its instance alive.
type target struct {
	instance *Instance
	fn       func(arg any)
}

func (in *Instance) newCallback(fn func(arg any)) *callback {
	c := new(callback)
	c.target.Store(&target{instance: in, fn: fn})
	return c
}

// call runs the function on the calling goroutine, which must be a new one.
func (c *callback) call() {
	if t := c.target.Load(); t != nil {
		t.instance.Adopt(func() {
			if err := t.instance.admitGoroutine(nil); err != nil {
				abortCurrent(err)
			}
			t.fn(nil)
		})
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

// drop makes sure that the function is never called.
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
		// Sweep out those that have been collected. Then leave room for as many again
		// as remain, so that the cost of sweeping is constant for each that is added.
		s.list = slices.DeleteFunc(s.list, func(w weak.Pointer[callback]) bool { return w.Value() == nil })
		s.list = slices.Grow(s.list, len(s.list))
	}
	s.list = append(s.list, weak.Make(c))
}

func (s *callbacks) isEmpty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.list) == 0
}

// close drops all the callbacks, present and future.
func (s *callbacks) close() {
	s.mu.Lock()
	list := s.list
	s.list = nil
	s.closed = true
	s.mu.Unlock()
	for _, w := range list {
		if c := w.Value(); c != nil {
			c.drop()
		}
	}
}

// timeAfterFunc stands in for time.AfterFunc.
func (in *Instance) timeAfterFunc(d time.Duration, fn func()) *time.Timer {
	c := in.newCallback(func(any) { fn() })
	timer := time.AfterFunc(d, c.call)
	c.cancel = func() { timer.Stop() }
	in.callbacks.add(c)
	return timer
}

// contextAfterFunc stands in for context.AfterFunc.
func (in *Instance) contextAfterFunc(ctx context.Context, fn func()) (stop func() bool) {
	c := in.newCallback(func(any) { fn() })
	stop = context.AfterFunc(lasting(ctx), c.call)
	c.cancel = func() {
		defer func() { _ = recover() }() // Stopping may call a method of ctx, which may be loaded code.
		stop()
	}
	in.callbacks.add(c)
	return stop
}

// addCleanup stands in for the function by which package std implements
// runtime.AddCleanup. The function run has captured arg.
func (in *Instance) addCleanup(ptr unsafe.Pointer, run func(), arg any) runtime.Cleanup {
	v := reflect.ValueOf(arg)
	isPointer := v.Kind() == reflect.Pointer || v.Kind() == reflect.UnsafePointer
	if ptr != nil && isPointer && v.UnsafePointer() == ptr {
		panic("runtime.AddCleanup: ptr is equal to arg, cleanup will never run")
	}
	c := in.newCallback(func(any) { run() })
	cleanup := runtime.AddCleanup((*byte)(ptr), func(c *callback) { c.finalize(nil) }, c)
	in.callbacks.add(c)
	return cleanup
}

// settingFinalizer keeps two goroutines from giving one object a finalizer at once, which is fatal.
var settingFinalizer sync.Mutex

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
	if in.variables.contains(ptr.Pointer()) || goabi.HeapBase(ptr.UnsafePointer()) == nil {
		return // The runtime, too, ignores a finalizer on a package-level variable.
	}
	if !goabi.TakesFinalizer(ptr.UnsafePointer(), goabi.TypeOf(ptr.Type().Elem())) {
		panic("runtime.SetFinalizer: pointer not at beginning of allocated block")
	}
	settingFinalizer.Lock()
	defer settingFinalizer.Unlock()
	runtime.SetFinalizer(obj, nil)
	if finalizer == nil {
		return
	}
	c := in.newCallback(func(obj any) { fn.Call([]reflect.Value{reflect.ValueOf(obj)}) })
	runtime.SetFinalizer(obj, c.finalize)
	in.callbacks.add(c)
}

// canFinalize reports whether the runtime takes a function of type fn as the finalizer of a ptr.
func canFinalize(fn, ptr reflect.Type) bool {
	return fn.Kind() == reflect.Func && fn.NumIn() == 1 && !fn.IsVariadic() && ptr.AssignableTo(fn.In(0))
}
