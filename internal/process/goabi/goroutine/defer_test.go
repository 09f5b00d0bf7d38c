//go:build amd64 || arm64

package goroutine

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestDeferLast(t *testing.T) {
	cause := errors.New("cause")
	var order []string
	done := make(chan struct{})
	go func() {
		for range 1 {
			defer func() { order = append(order, "linked") }()
		}
		func() {
			defer func() { order = append(order, "open-coded") }()
			g := Current()
			g.DeferLast(func() { order = append(order, "replaced") })
			g.DeferLast(func() {
				if value, _ := g.Panic(); value == cause {
					order = append(order, "last")
				}
				close(done)
				runtime.Goexit()
			})
			deep(10000, func() {
				runtime.GC()
				panic(cause)
			})
		}()
	}()
	<-done
	if !slices.Equal(order, []string{"open-coded", "linked", "last"}) {
		t.Errorf("the order was %v", order)
	}
}

// The runtime puts a record that is in a frame at the head of the list with no write barrier.
func TestDeferLastOutlivesCollections(t *testing.T) {
	const goroutines = 200
	var over atomic.Bool
	var ran atomic.Int32
	var group sync.WaitGroup
	for range goroutines {
		group.Add(1)
		go func() {
			Current().DeferLast(func() {
				ran.Add(1)
				group.Done()
			})
			for !over.Load() {
				runtime.Gosched()
				sleepUnderDefer()
			}
			runtime.Goexit()
		}()
	}
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		runtime.GC()
	}
	over.Store(true)
	group.Wait()
	if ran.Load() != goroutines {
		t.Errorf("%d of %d deferred calls have run", ran.Load(), goroutines)
	}
}

var never int

// sleepUnderDefer has a record in its frame: with a defer statement in a loop, none is open-coded.
func sleepUnderDefer() {
	defer func() {}()
	for range never {
		defer func() {}()
	}
	time.Sleep(time.Millisecond)
}
