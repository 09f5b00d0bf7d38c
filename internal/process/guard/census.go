package guard

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A census collects the garbage, to see what is truly live. If that is past the alarm, it
// looks for who has added it since the floor was set, and takes the first of these steps that
// explains the growth:
//
//  1. It stops the calls and goroutines that hold the most, going by their samples and stacks.
//  2. It stops those that are inside a function for which the host's code has allocated it.
//
// If memory is still nearly full after that, an instance that holds the growth is barred:
// its code may not allocate until it has let go, or has been closed. If the host
// itself is filling the memory, nothing is stopped.
type census struct {
	hold     atomic.Int32
	done     chan struct{}
	suspects atomic.Pointer[suspects] // set during step 2
}

// A holdLevel says which tasks wait for a census, so that they do not outrun it.
type holdLevel = int32

const (
	holdNone  holdLevel = iota
	holdHeavy           // those that have allocated heavyTask bytes, and go on allocating
	holdAll
)

const heavyTask = 1 << 20

// startCensus returns the census that is being taken, which it starts if need be. The lock is held.
func (w *watcher) startCensus(h holdLevel) *census {
	c := w.census.Load()
	if c == nil {
		c = &census{done: make(chan struct{})}
		w.census.Store(c)
		w.plain = max(w.plain, w.reading.Plain)
		go w.take(c)
	}
	if h > c.hold.Load() {
		c.hold.Store(h)
		if h == holdAll {
			w.halt()
		}
	}
	return c
}

// holds reports whether the calling goroutine, whose task may be nil, is to wait for the census if it allocates.
func (c *census) holds(t *task) bool {
	h := c.hold.Load()
	return h == holdAll || h == holdHeavy && (t == nil || t.meter.total >= heavyTask)
}

// take takes the census.
func (w *watcher) take(c *census) {
	start := time.Now()
	wereUnwinding := w.anyUnwinding()
	h := w.collect()
	if wereUnwinding && w.isAlarming(h) {
		// Thousands of stopped goroutines take a while to end. Nobody else is to pay for what they still hold.
		w.awaitStopped()
		h = w.collect()
	}
	sites := allocationSites()

	alarmed := w.isAlarming(h)
	w.mu.Lock()
	floor := w.floor
	growth := h.live - floor
	// Ordinary calls have a few megabytes in hand, which is all new but no growth.
	enough := max(growth/3, w.reading.Capacity/32)
	w.mu.Unlock()

	var fillers []*task
	if alarmed {
		fillers = h.fillers(enough)
		w.markLeaks(sites, floor, enough)
	}
	for _, t := range fillers {
		t.abort(errFilling)
	}
	if len(fillers) > 0 || w.stopSuspects(c, sites, alarmed, growth, enough) {
		w.news.send()
		w.awaitStopped()
		h = w.collect()
		sites = allocationSites()
	}
	if alarmed {
		w.countLeaks(h, sites, floor)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if alarmed {
		w.bar(h, enough)
		w.setFloor(h.live, h.known)
	}
	w.census.Store(nil)
	w.lastCensus = time.Since(start)
	close(c.done)
	w.read()
	w.news.send()
}

// collect runs a collection, and returns who holds what it has left.
func (w *watcher) collect() holdings {
	w.mu.Lock()
	known := w.lastSample
	w.mu.Unlock()
	runtime.GC()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read()
	return w.holdings(known)
}

// isAlarming reports whether so much is live that somebody may have to be stopped.
func (w *watcher) isAlarming(h holdings) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return h.live >= w.alarm()
}

// awaitStopped gives the tasks that have been stopped some time to let go of their memory.
func (w *watcher) awaitStopped() {
	const patience = 2 * time.Second
	for start := time.Now(); w.anyUnwinding() && time.Since(start) < patience; {
		time.Sleep(10 * time.Millisecond)
	}
}

// anyUnwinding reports whether a task that has been stopped for lack of memory is yet to end.
func (w *watcher) anyUnwinding() (found bool) {
	w.eachTask(func(t *task) { found = found || t.lacksMemory() && t.g.Load() != nil })
	return found
}

// eachInstance yields the instances that are open.
func (w *watcher) eachInstance(yield func(*Instance) bool) {
	w.instances.Range(func(in, _ any) bool { return yield(in.(*Instance)) })
}

// eachTask calls f for the calls and the goroutines of all open instances, with one of the task's
// scopes locked. It visits a goroutine after the one that started it.
func (w *watcher) eachTask(f func(*task)) {
	visit := func(m *member) { f(m.task) }
	examiner.calls.each(visit) // It calls the methods of their panics' values.
	seen := make(map[*Engine]bool)
	for in := range w.eachInstance {
		if !seen[in.engine] {
			seen[in.engine] = true
			in.engine.calls.each(visit)
		}
		in.goroutines.each(visit)
	}
}

// bar bars the instances that hold enough to explain the growth, if memory is nearly full. The lock is held.
func (w *watcher) bar(h holdings, enough int64) {
	if h.live < w.reading.Capacity/16*13 {
		return
	}
	for in, bytes := range h.byInstance {
		if bytes >= enough {
			in.barred.Store(h.live - bytes/4*3)
			w.nextAppeal = time.Time{}
			w.anyBarred = true
		}
	}
}

// liftBars frees the instances for which enough memory has come back. The lock is held.
func (w *watcher) liftBars() {
	w.anyBarred = false
	for in := range w.eachInstance {
		if w.reading.Live < in.barred.Load() {
			in.barred.Store(0)
		}
		w.anyBarred = w.anyBarred || in.barred.Load() != 0
	}
}

// isBarred reports whether the instance, which may be nil, is barred. The deferred
// functions of a task that has been stopped are exempt.
func (in *Instance) isBarred(t *task) bool {
	return in != nil && in.barred.Load() != 0 && (t == nil || t.cause() == nil) && watch.staysBarred(in)
}

// staysBarred is called when a barred instance allocates. It may have let go of its memory, which only
// a collection can show. So now and then this waits for one, but not so often as to slow the process.
func (w *watcher) staysBarred(in *Instance) bool {
	w.mu.Lock()
	var c *census
	if now := time.Now(); now.After(w.nextAppeal) {
		w.nextAppeal = now.Add(max(time.Second, 10*w.lastCensus))
		c = w.startCensus(holdNone)
	}
	w.mu.Unlock()
	if c != nil {
		<-c.done
	}
	return in.barred.Load() != 0
}
