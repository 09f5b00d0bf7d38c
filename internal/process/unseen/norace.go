//go:build !race

package unseen

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// See race.go and atomic_race.go.

type (
	Bool   = atomic.Bool
	Int64  = atomic.Int64
	Uint32 = atomic.Uint32
)

func Begin()                {}
func End()                  {}
func Lock(mu *sync.Mutex)   { mu.Lock() }
func Reveal(*sync.Mutex)    {}
func Unlock(mu *sync.Mutex) { mu.Unlock() }

func AfterFunc(ctx context.Context, f func()) (stop func() bool) { return context.AfterFunc(ctx, f) }

func NewTimer(d time.Duration) (<-chan time.Time, *time.Timer) {
	timer := time.NewTimer(d)
	return timer.C, timer
}
