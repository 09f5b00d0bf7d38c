package guard

import (
	"cmp"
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
