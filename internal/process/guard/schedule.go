package guard

import (
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/graftgo/graft/internal/process/unseen"
)

// A schedule brings about the readings that loaded code does not ask for, as the host's code may be taking
// memory on its behalf. One comes after each collection, and others from a timer. That
// stops when nothing happens, so that an idle process sleeps, and a deadlocked one is found out.
type schedule struct {
	timer   atomic.Pointer[time.Timer]
	ticking atomic.Bool // the timer is set
	stirred atomic.Bool // a task has started or woken since the latest reading

	// These are under the watcher's lock.
	listening bool      // for the end of the next collection
	busyUntil time.Time // when the process counts as idle, unless something happens
}

// stir is called as a task starts or wakes.
func (s *schedule) stir() {
	unseen.Begin()
	if !s.stirred.Load() {
		s.stirred.Store(true)
		if timer := s.timer.Load(); timer != nil && !s.ticking.Load() {
			timer.Reset(0)
		}
	}
	unseen.End()
}

// planReading sets the timer after a reading, if there is a reason. Growth is that
// of the memory in use since the one before. The lock is held.
func (w *watcher) planReading(growth int64) {
	s, r := &w.schedule, w.reading
	s.ticking.Store(false) // This comes first, so that no stir is missed.

	// A task that waits for the network wakes without a stir, so the timer runs on for a while.
	const linger = time.Second
	now := time.Now()
	if s.stirred.Swap(false) || r.Running > 1 {
		s.busyUntil = now.Add(linger)
	}

	room := w.ceiling() - r.Used
	// Stacks start no collection, and are not metered up to freeDepth.
	stacksMatter := int64(runtime.NumGoroutine())*2*freeDepth > room/2
	const noise = 256 << 10 // more than the readings themselves take
	isChanging := w.sampling.Load() && max(growth, -growth) > noise
	timer := s.timer.Load()
	if timer == nil || !now.Before(s.busyUntil) && !stacksMatter && !isChanging {
		return
	}

	// The next reading must come before the ceiling can be reached.
	const bytesPerMillisecond = 4 << 20 // more than one processor can fill
	delay := room / (bytesPerMillisecond * int64(runtime.GOMAXPROCS(0)))
	unseen.Begin() // or else whoever next hears from any timer is ordered after this reading
	timer.Reset(time.Duration(min(max(delay, 2), 250)) * time.Millisecond)
	unseen.End()
	s.ticking.Store(true)
}

// makeTimer makes the timer if there is none, unless the caller is in a bubble of package synctest,
// whose timers no other goroutine may touch. The next collection then makes it. The lock is held.
func (w *watcher) makeTimer() {
	now := time.Now()
	inBubble := now == now.Round(0) // The clock of a bubble has no monotonic reading.
	if w.schedule.timer.Load() == nil && !inBubble {
		timer := time.AfterFunc(math.MaxInt64, w.tick)
		timer.Stop()
		w.schedule.timer.Store(timer)
	}
}

// listen has a reading taken after the next collection. That is how the watcher learns
// of a heap that only the host's code is filling, be it on behalf of loaded code.
func (w *watcher) listen() {
	if w.schedule.listening {
		return
	}
	w.schedule.listening = true
	runtime.SetFinalizer(new(sentinel), (*sentinel).collected)
}

// A sentinel is an object that each collection finds dead. It has a pointer, so as to have a block to itself.
type sentinel struct{ _ *byte }

// collected sets itself again, which unlike a cleanup allocates nothing that a benchmark of the host's would see.
func (s *sentinel) collected() {
	watch.mu.Lock()
	defer watch.mu.Unlock()
	watch.makeTimer()
	watch.schedule.listening = watch.open > 0
	if watch.schedule.listening {
		runtime.SetFinalizer(s, (*sentinel).collected)
		watch.read()
	}
}

// tick takes a reading that loaded code has not asked for.
func (w *watcher) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read()
}
