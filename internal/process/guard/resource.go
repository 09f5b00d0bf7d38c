package guard

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"weak"
)

// A Resource is a kind of thing that an instance opens and its closing closes: a file, a
// listener, a registration. A value of type T is a pointer, or an interface that holds one.
//
// Closing takes three steps, each for all resources before the next. A kind may omit any.
type Resource[T any] struct {
	// Interrupt ends the waits of goroutines, which have just been stopped. Their deferred
	// functions may still have something to write, so it closes no more than it must.
	Interrupt func(T)
	// Shutdown comes when those goroutines have unwound. It alone may block or call
	// loaded code, which still works. It runs under guard, and for a limited time.
	Shutdown func(T)
	// Close gives the resource back to the system.
	Close func(T)
}

// A step is one of the functions of a Resource.
type step int

const (
	interruptStep step = iota
	shutdownStep
	closeStep
)

// A resourceKind is a Resource, whatever its type.
type resourceKind interface {
	// action returns the function that takes a step for the resource that pointer is, or nil.
	action(s step, pointer reflect.Value) func()
}

func (r *Resource[T]) action(s step, pointer reflect.Value) func() {
	fn := [...]func(T){r.Interrupt, r.Shutdown, r.Close}[s]
	if fn == nil {
		return nil
	}
	return func() { fn(pointer.Interface().(T)) }
}

// Own makes value a resource of the instance, unless it is one already. That does not
// keep it alive: once loaded code has dropped it, it is left to its own finalizer.
func (r *Resource[T]) Own(in *Instance, value T) {
	pointer := reflect.ValueOf(value)
	if in == Shared || pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return
	}
	o := owned{kind: r, typ: pointer.Type(), object: weak.Make((*byte)(pointer.UnsafePointer()))}
	if in.resources.add(o) {
		return
	}
	// A goroutine that has outlived the instance has opened it.
	for _, s := range []step{interruptStep, shutdownStep, closeStep} {
		take(s, []owned{o})
	}
}

// An owned is one resource of an instance.
type owned struct {
	kind   resourceKind
	typ    reflect.Type // of the pointer to it
	object weak.Pointer[byte]
}

// resources is the set of an instance's resources.
type resources struct {
	mu      sync.Mutex
	set     map[owned]struct{}
	sweepAt int // the size at which to drop those that have been collected
	closed  bool
}

// add reports false if it is too late.
func (s *resources) add(o owned) bool {
	const leastSweep = 32
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if len(s.set) >= s.sweepAt {
		// A map never shrinks, so make a new one. Waiting until it has doubled keeps the
		// cost of sweeping constant for each resource.
		alive := make(map[owned]struct{})
		for o := range s.set {
			if o.object.Value() != nil {
				alive[o] = struct{}{}
			}
		}
		s.set = alive
		s.sweepAt = max(2*len(alive), leastSweep)
	}
	s.set[o] = struct{}{}
	return true
}

func (s *resources) list() []owned {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.set))
}

// close empties the set for good, and returns what it had.
func (s *resources) close() []owned {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := slices.Collect(maps.Keys(s.set))
	s.set = nil
	s.closed = true
	return list
}

// interruptResources takes the first step of closing the instance's resources.
func (in *Instance) interruptResources() { take(interruptStep, in.resources.list()) }

// ShutDownResources takes the second step. It comes after [Instance.Wait], and before the
// code is released. The last is taken by [Instance.Release].
func (in *Instance) ShutDownResources() { take(shutdownStep, in.resources.list()) }

// take takes a step for each of the resources that is still alive.
func take(s step, list []owned) {
	var actions []func()
	for _, o := range list {
		object := o.object.Value()
		if object == nil {
			continue
		}
		pointer := reflect.NewAt(o.typ.Elem(), reflect.ValueOf(object).UnsafePointer())
		if action := o.kind.action(s, pointer); action != nil {
			actions = append(actions, action)
		}
	}
	if s == shutdownStep {
		shutDown(actions)
		return
	}
	for _, action := range actions {
		action()
	}
}

// shutDown runs the actions side by side, so that one that is stuck holds up no other.
func shutDown(actions []func()) {
	if len(actions) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*Grace)
	defer cancel()
	done := make(chan struct{}, len(actions))
	for _, action := range actions {
		go func() {
			// The instance's own engine may be closed. A failure is of no use to anyone now.
			_ = Shared.engine.Do(ctx, action)
			done <- struct{}{}
		}()
	}
	for range actions {
		select {
		case <-done:
		case <-ctx.Done():
			return
		}
	}
}
