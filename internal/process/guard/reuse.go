package guard

import (
	"sync"

	"github.com/graftgo/graft/internal/object/abi"
)

// To allocate its record is half the cost of a short call, so the record is used again if
// nothing can still point to it. Once the call has begun, there are only three ways to get such a pointer:
//
//	current      on the call's own goroutine, which loaded code reaches through a guard or a stand-in
//	a scope      that has the task, whose members another goroutine visits or stops
//	the context  when it ends
//
// Each of those exposes the task, and the record of an exposed call is left to the collector.

var spareCalls = sync.Pool{New: func() any { return new(call) }}

// newCall returns a zero call.
func newCall() *call {
	if abi.Race {
		return new(call)
	}
	return spareCalls.Get().(*call)
}

// expose notes that a pointer to the task may outlive it.
func (t *task) expose() {
	// The race detector would take the flag, and the pool, for an order between calls.
	if !abi.Race && !t.exposed.Load() {
		t.exposed.Store(true)
	}
}

// recycle is called once the call's task has left its scopes, so that none can expose it any more.
func (c *call) recycle() {
	if abi.Race || c.task.exposed.Load() || c.task.cause() != nil {
		return
	}
	*c = call{}
	spareCalls.Put(c)
}
