package guard

import (
	"iter"
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// A coroutine is the goroutine behind iter.Pull. It takes part in the calls of
// whichever task resumed it last. Only one side runs at a time.
type coroutine struct {
	instance *Instance
	resumer  *task
	task     *task
	taskFor  *task // the resumer that task was made for

	finish   func()
	onClose  *callback
	unwanted atomic.Bool  // the instance has been closed
	users    atomic.Int32 // the calls of next and stop in flight, or abandoned
}

const abandoned = -1 << 30

// use notes a call of next or stop, unless the coroutine has been abandoned.
func (c *coroutine) use() bool {
	if c.users.Add(1) < 0 {
		c.users.Add(-1)
		return false
	}
	c.resumer = current()
	return true
}

func (c *coroutine) release() {
	if c.users.Add(-1); c.unwanted.Load() {
		c.abandon()
	}
}

// abandon ends the coroutine of a closed instance, now or when it next yields.
// While it is suspended no stop can reach it.
func (c *coroutine) abandon() {
	if c.unwanted.Store(true); c.users.CompareAndSwap(0, abandoned) {
		var ended sync.WaitGroup // finish passes on a panic or a Goexit, so it gets a goroutine
		ended.Go(func() { c.instance.Adopt(c.finish) })
		ended.Wait()
	}
}

// resumed is called on the coroutine each time it gets control.
func (c *coroutine) resumed() {
	if c.task != nil {
		if c.taskFor == c.resumer {
			return
		}
		c.task.leave()
	}
	c.task, c.taskFor = newGoroutine(c.instance, c.resumer), c.resumer
	c.task.suspends.Store(true)
	c.task.attach()
	c.task.base = 0
}

type signal = struct{}

// pull stands in for the function by which package std implements iter.Pull.
func (in *Instance) pull(body func(yield func(signal) bool)) (next func() (signal, bool), stop func()) {
	c := &coroutine{instance: in}
	resume, finish := iter.Pull(func(suspend func(signal) bool) {
		c.resumed()
		defer func() { c.task.leave() }()
		body(func(signal) bool {
			more := suspend(signal{})
			if c.resumed(); c.users.Load() < 0 {
				Closed()
			}
			return more
		})
	})
	// One that is made on a locked thread can be resumed only there.
	if c.finish = finish; !goroutine.Current().IsLocked() {
		c.onClose = &callback{cancel: c.abandon}
		in.coroutines.add(c.onClose)
	}
	next = func() (signal, bool) {
		if !c.use() {
			Closed()
		}
		defer c.release()
		return resume()
	}
	return next, func() {
		if c.use() {
			defer c.release()
			finish()
		}
	}
}

func (in *Instance) pull2(body func(yield func(signal, signal) bool)) (next func() (signal, signal, bool), stop func()) {
	resume, stop := in.pull(func(suspend func(signal) bool) {
		body(func(signal, signal) bool { return suspend(signal{}) })
	})
	return func() (signal, signal, bool) {
		_, ok := resume()
		return signal{}, signal{}, ok
	}, stop
}
