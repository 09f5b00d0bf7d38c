//go:build amd64 || arm64

package park

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

func TestMain(m *testing.M) {
	if err := goabi.Check(); err != nil {
		fmt.Println("skipped:", err)
		return
	}
	os.Exit(m.Run())
}

// A worker is a goroutine that is alarmed at random, and gives its wait up about half of the time.
type worker struct {
	Waiter
	g      atomic.Pointer[goroutine.G]
	giveUp atomic.Bool
}

func (w *worker) BeforeWait() {
	if w.giveUp.Swap(false) {
		panic(w)
	}
}

// try calls wait, and reports false if that was given up.
func (w *worker) try(wait func(*Waiter)) (ok bool) {
	defer func() {
		if v := recover(); v != nil && v != w {
			panic(v)
		}
	}()
	wait(&w.Waiter)
	return true
}

const (
	workers = 8
	rounds  = 2000
)

// harass has each worker call step for a number of rounds, while it alarms them.
func harass(step func(w *worker, id int)) {
	var all [workers]worker
	var running atomic.Int32
	running.Store(workers)
	for id := range all {
		w := &all[id]
		w.Owner = w
		go func() {
			defer running.Add(-1)
			w.g.Store(goroutine.Current())
			for range rounds {
				step(w, id)
			}
		}()
	}
	random := rand.New(rand.NewPCG(1, 2))
	for running.Load() > 0 {
		w := &all[random.IntN(workers)]
		if g := w.g.Load(); g != nil {
			w.giveUp.Store(random.IntN(2) == 0)
			w.Alarm(g)
		}
		runtime.Gosched()
	}
}

func chanAddr(ch chan int) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&ch)) }

func TestChannelsLoseNothing(t *testing.T) {
	first, second := make(chan int), make(chan int, 1)
	var balance atomic.Int64
	harass(func(w *worker, id int) {
		n := id + 1
		var sent bool
		ok := w.try(func(w *Waiter) {
			switch id % 3 {
			case 0:
				sent = true
				Send(w, chanAddr(first), unsafe.Pointer(&n))
			case 1:
				Recv(w, chanAddr(first), unsafe.Pointer(&n))
			default:
				elem := unsafe.Pointer(&n)
				cases := []goabi.SelectCase{{}, {Chan: chanAddr(second), Elem: elem}, {Chan: chanAddr(first), Elem: elem}, {Chan: chanAddr(second), Elem: elem}}
				chosen, _ := Select(w, unsafe.Pointer(&cases[0]), unsafe.Pointer(new([8]uint16)), 2, 2)
				sent = chosen == 1
			}
		})
		if ok && sent {
			balance.Add(int64(n))
		} else if ok {
			balance.Add(-int64(n))
		}
	})
	close(second)
	if lost := balance.Load() - int64(<-second); lost != 0 {
		t.Errorf("what was sent and what was received differ by %d", lost)
	}
}

// A section is what a lock protects. The race detector checks its use too.
type section struct {
	*testing.T
	writer int
	passes atomic.Int32
}

// pause lets others run, and sometimes lasts long enough to starve them.
func (s *section) pause() {
	runtime.Gosched()
	if s.passes.Add(1)%200 == 0 {
		time.Sleep(2 * starvesAfter)
	}
}

func (s *section) write(id int) {
	s.writer = id
	s.read()
}

func (s *section) read() {
	before := s.writer
	s.pause()
	if s.writer != before {
		s.Error("a writer has come in")
	}
}

func TestMutexBesideTheRealOne(t *testing.T) {
	var mu sync.Mutex
	m, s := MutexOf(&mu), section{T: t}
	harass(func(w *worker, id int) {
		if id < 2 {
			mu.Lock()
			s.write(id)
			mu.Unlock()
		} else if w.try(m.Lock) {
			s.write(id)
			m.Unlock()
		}
	})
	if m.state.Load() != 0 || m.sema != 0 {
		t.Errorf("the state is %#x and the semaphore %d", m.state.Load(), m.sema)
	}
}

func TestRWMutexBesideTheRealOne(t *testing.T) {
	var mu sync.RWMutex
	rw, s := RWMutexOf(&mu), section{T: t}
	harass(func(w *worker, id int) {
		switch {
		case id == 0:
			mu.Lock()
			s.write(id)
			mu.Unlock()
		case id == 1:
			mu.RLock()
			s.read()
			mu.RUnlock()
		case id < 4 && w.try(rw.Lock):
			s.write(id)
			rw.Unlock()
		case id >= 4 && w.try(rw.RLock):
			s.read()
			rw.RUnlock()
		}
	})
	mu.Lock() // This waits for any goroutine that has taken a writer's place.
	if rw.readerCount.Load() != -maxReaders || rw.readerWait.Load() != 0 || rw.readerSem != 0 || rw.writerSem != 0 {
		t.Errorf("the state is %+v", rw)
	}
}

func TestWaitGroup(t *testing.T) {
	harass(func(w *worker, _ int) {
		var wg sync.WaitGroup
		done := false
		wg.Go(func() {
			runtime.Gosched()
			done = true
		})
		if !w.try(WaitGroupOf(&wg).Wait) {
			wg.Wait()
		}
		if sema := WaitGroupOf(&wg).sema; !done || sema != 0 {
			t.Errorf("after Wait, done is %t and the semaphore %d", done, sema)
		}
	})
}

// One token goes round. A signal that was wasted on a waiter that has left would hang the two that cannot leave.
func TestCondLosesNoSignal(t *testing.T) {
	cond := sync.NewCond(new(sync.Mutex))
	c, taken := CondOf(cond), false
	harass(func(w *worker, id int) {
		cond.L.Lock()
		for taken {
			if id < 2 {
				cond.Wait()
			} else if w.try(func(w *Waiter) { c.Wait(w, cond.L.Unlock) }) {
				cond.L.Lock()
			} else {
				return
			}
		}
		taken = true
		cond.L.Unlock()
		runtime.Gosched()
		cond.L.Lock()
		taken = false
		cond.Signal()
		cond.L.Unlock()
	})
	if next := c.notify.notify.Load(); next != c.notify.wait {
		t.Errorf("the tickets from %d to %d are still out", next, c.notify.wait)
	}
}
