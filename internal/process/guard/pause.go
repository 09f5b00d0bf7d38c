package guard

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// pauses says how a debugger has held up the tasks of a call.
type pauses struct {
	begun, ended atomic.Int64
}

// Pause holds the calling goroutine for a debugger, until resume is closed. A stop reaches it
// there as in any other wait, so Close and cancelling still work. Only a deadline is put off.
func Pause(resume <-chan struct{}) {
	for t := current(); t != nil; t = t.outer {
		if c := t.liveCall(); c != nil {
			c.pauses.begun.Add(1)
			defer c.pauses.ended.Add(1)
		}
	}
	Recv(chanAddr(resume), nil)
}

// IsStopped reports whether the calling goroutine's task has been told to end.
func IsStopped() bool {
	t := current()
	return t != nil && t.cause() != nil
}

// outwait delays the stop of a call that has missed its deadline, for as long as a debugger keeps
// pausing it. The call must then run for a whole Grace with no pause, so that it can be stepped through.
// It reports false if the call returns meanwhile, which closes left.
func (p *pauses) outwait(ctx context.Context, left <-chan struct{}) (mustStop bool) {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return true
	}
	for ended := int64(0); p.begun.Load() != ended; {
		ended = p.ended.Load()
		select {
		case <-left:
			return false
		case <-time.After(Grace):
		}
	}
	return true
}
