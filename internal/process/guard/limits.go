package guard

import (
	"cmp"
	"fmt"
	"time"
)

// Limits is graft.Limits.
type Limits struct {
	Goroutines int
	Alloc      int64
	Grace      time.Duration
}

// or returns l, with the fields that it leaves unset taken from base.
func (l Limits) or(base Limits) Limits {
	return Limits{
		Goroutines: cmp.Or(l.Goroutines, base.Goroutines),
		Alloc:      cmp.Or(l.Alloc, base.Alloc),
		Grace:      cmp.Or(l.Grace, base.Grace),
	}
}

// Stats is graft.Stats.
type Stats struct {
	Calls, Goroutines int
	Allocated         int64
}

// Stats returns what the instance is doing now.
func (in *Instance) Stats() Stats {
	return Stats{
		Calls:      in.calls.len(),
		Goroutines: in.goroutines.len(),
		Allocated:  in.allocated.Load(),
	}
}

// admitGoroutine returns why a goroutine that has just joined the instance may not run,
// if there is a reason. Parent is the task that is starting it, or nil.
func (in *Instance) admitGoroutine(parent *task) error {
	// Its stack starts small, but may grow for a while before anything is told of that.
	const firstStack, likelyStack = 2 << 10, 64 << 10
	if parent != nil {
		parent.meter.total += firstStack + goroutineBytes
	}
	watch.spend(parent, likelyStack)
	if in.isBarred(parent) {
		return errBarred
	}

	// To stop goroutines takes time, and more memory than they have while they wait. So they
	// must be stopped well before they fill it.
	const bytesToUnwind = 10 << 10
	alive := in.goroutines.len()
	if capacity := watch.capacity.Load(); capacity > 0 && int64(alive) > capacity/bytesToUnwind {
		return memoryError(fmt.Sprintf("the process has no room for more than %d goroutines", capacity/bytesToUnwind))
	}

	// A goroutine ends a moment after it says that it is done, or after its call is stopped. Code
	// that starts another just then has kept to the limit as well as it can, so this waits a little.
	// On a busy machine, that moment can last for several of the system's time slices.
	const firstPause, lastPause = 250 * time.Microsecond, 32 * time.Millisecond
	limit := in.env.limits.Goroutines
	for pause := firstPause; limit > 0 && alive > limit; pause *= 2 {
		if pause > lastPause {
			return fmt.Errorf("%w: more than %d goroutines", ErrLimit, limit)
		}
		time.Sleep(pause)
		alive = in.goroutines.len()
	}
	return nil
}
