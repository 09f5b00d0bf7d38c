// Atomic operations lose no update, order the accesses around them, and panic on nil.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

var shared struct {
	narrow, lock atomic.Int32
	wide, token  atomic.Int64
	exchanged    atomic.Int64
	guarded      int
}

func work(id int64) {
	s := &shared
	for range 20000 {
		s.narrow.Add(-1)
		s.wide.Add(1 << 33)
		s.exchanged.Add(id - s.token.Swap(id))
		for !s.lock.CompareAndSwap(0, -1) {
			runtime.Gosched()
		}
		s.guarded++
		s.lock.Store(0)
	}
}

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

var none *atomic.Int64

func main() {
	var wg sync.WaitGroup
	for id := range int64(4) {
		wg.Go(func() { work(id << 32) })
	}
	wg.Wait()
	s := &shared
	fmt.Println(s.narrow.Load(), s.wide.Add(1), s.guarded, s.exchanged.Load() == s.token.Load())
	fmt.Println(s.wide.CompareAndSwap(1, 2), s.narrow.CompareAndSwap(-80000, 3), s.narrow.Swap(4))

	try(func() { none.Load() })
	try(func() { none.Store(1) })
	try(func() { none.Add(1) })
	try(func() { none.CompareAndSwap(0, 1) })
	try(func() { atomic.AddUint32(nil, 1) })
}
