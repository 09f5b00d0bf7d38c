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
	resumer  *task // of the latest call of next or stop
	task     *task // its own; nil until it first runs
	taskFor  *task // the resumer that task was made for

	thread goroutine.Thread // that its maker was locked to, or zero

	finish   func()       // the stop function of the real iter.Pull
	onClose  *callback    // kept alive from here, as the instance holds it weakly
	finished atomic.Bool  // its function has returned, so nothing switches to it again
	closed   atomic.Bool  // the instance has been closed
	users    atomic.Int32 // the calls of next and stop in flight, or abandoned
}

// abandoned is the value of users once closing has taken the coroutine over. It is so
// far below zero that late calls, each of which adds one for a moment, leave it negative.
const abandoned = -1 << 30

// use notes the start of a call of next or stop. It reports false if the coroutine has been abandoned.
func (c *coroutine) use() bool {
	c.checkThread()
	if c.users.Add(1) < 0 {
		c.users.Add(-1)
		return false
	}
	c.resumer = current()
	return true
}

// checkThread panics where the runtime would end the process: it switches
// to a coroutine only on a goroutine that is locked as its maker was.
func (c *coroutine) checkThread() {
	if !c.finished.Load() && goroutine.Current().LockedThread() != c.thread {
		panic("iter.Pull: OS thread locking must match locking at coroutine creation")
	}
}

// release notes the end of such a call.
func (c *coroutine) release() {
	c.users.Add(-1)
	if c.closed.Load() {
		c.abandon()
	}
}

// abandon ends the coroutine of a closed instance, now or when it next yields.
// While it is suspended no stop can reach it.
func (c *coroutine) abandon() {
	c.closed.Store(true)
	idle := c.users.CompareAndSwap(0, abandoned)
	if !idle {
		return // The call in flight comes back here through release.
	}
	// Finishing passes on the coroutine's panic or Goexit, so it gets a goroutine of its own.
	var ended sync.WaitGroup
	ended.Go(func() { c.instance.Adopt(c.finish) })
	ended.Wait()
}

// resumed is called on the coroutine each time that it gets control. For a new
// resumer it starts a new task, which takes part in that one's calls.
func (c *coroutine) resumed() {
	if c.task != nil {
		if c.taskFor == c.resumer {
			return
		}
		c.task.leave()
	}
	c.task = newGoroutine(c.instance, c.resumer)
	c.taskFor = c.resumer
	c.task.isCoroutine.Store(true)
	c.task.attach()
	c.task.base = 0 // The whole stack is the task's, not only the frames from here on.
}

// A signal is what the coroutine yields. Package std passes the real values beside it.
type signal = struct{}

// pull stands in for the function by which package std implements iter.Pull.
func (in *Instance) pull(body func(yield func(signal) bool)) (next func() (signal, bool), stop func()) {
	c := &coroutine{instance: in, thread: goroutine.Current().LockedThread()}
	resume, finish := iter.Pull(func(suspend func(signal) bool) {
		c.resumed()
		defer c.finished.Store(true)
		defer func() { c.task.leave() }()
		body(func(signal) bool {
			more := suspend(signal{})
			c.resumed()
			if c.users.Load() < 0 {
				Closed()
			}
			return more
		})
	})
	c.finish = finish
	// One that is made on a locked thread can be resumed only there, so closing must leave it.
	if c.thread == 0 {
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
	stop = func() {
		if c.use() {
			defer c.release()
			finish()
			c.finished.Store(true) // even if it never started
		}
	}
	return next, stop
}

// pull2 is pull for iter.Pull2.
func (in *Instance) pull2(body func(yield func(signal, signal) bool)) (next func() (signal, signal, bool), stop func()) {
	resume, stop := in.pull(func(suspend func(signal) bool) {
		body(func(signal, signal) bool { return suspend(signal{}) })
	})
	next = func() (signal, signal, bool) {
		_, ok := resume()
		return signal{}, signal{}, ok
	}
	return next, stop
}
