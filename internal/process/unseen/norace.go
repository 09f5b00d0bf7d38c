//go:build !race

package unseen

import (
	"context"
	"sync"
)

// See race.go.

func Begin()                {}
func End()                  {}
func Lock(mu *sync.Mutex)   { mu.Lock() }
func Reveal(*sync.Mutex)    {}
func Unlock(mu *sync.Mutex) { mu.Unlock() }

func AfterFunc(ctx context.Context, f func()) (stop func() bool) { return context.AfterFunc(ctx, f) }
