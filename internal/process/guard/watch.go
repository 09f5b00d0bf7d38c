package guard

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/memory"
	"github.com/graftgo/graft/internal/process/unseen"
)

// watch keeps loaded code from using up the process's memory, which the runtime cannot survive.
//
// It takes a reading whenever loaded code has allocated a part of what was left, and otherwise by
// its schedule. It then acts by these marks, in parts of the process's capacity:
//
//	1/16   in use   allocations are sampled, to know later who holds what
//	1/4    in use   the runtime gets a soft limit, so that garbage alone never reaches the ceiling
//	2/3    live     the alarm: a census finds the tasks that fill the memory, and stops them
//	7/8    in use   the ceiling: all tasks wait for a census, and a large allocation is refused
//
// What is still live after a census is not held against anyone again. The alarm moves above
// it, and the ceiling too if it must.
var watch watcher

type watcher struct {
	// Loaded code reads these without the lock. A finalizer writes most of them, and the race detector
	// orders that after all that any goroutine has done, so it must not see those.
	slack     unseen.Int64           // the bytes that it may allocate before the next reading
	overdraft unseen.Int64           // how far past that it may go before it is halted
	halted    unseen.Bool            // all tasks are to wait; see halt
	leaps     atomic.Int32           // the goroutines that are asking for more stack after a leap; see deepen
	live      unseen.Int64           // of the latest reading
	capacity  unseen.Int64           // likewise
	sampling  unseen.Bool            // memory is full enough for samples to matter
	epoch     unseen.Uint32          // counts the changes of floor
	census    atomic.Pointer[census] // the one that is being taken

	news      broadcast // to the tasks that are held up
	instances sync.Map  // has those that are open as its keys

	mu       sync.Mutex
	open     int // the number of instances
	gauge    memory.Gauge
	reading  memory.Reading // the latest
	floor    int64          // the live memory that nobody is blamed for
	plain    int64          // Reading.Plain at the latest census
	samples  []sample       // of what has been allocated above the floor
	promises map[*goroutine.G]promise

	hostLimit, ownLimit int64 // the host's soft limit, and the one that replaces it, or zero

	lastSample uint64        // the number of the latest sample
	lastCensus time.Duration // how long the latest census took
	anyBarred  bool
	nextAppeal time.Time // see staysBarred

	searchedStacks int64 // the least of Reading.Stacks since the latest search for runaways

	schedule schedule
}

// A promise is a large allocation that has been admitted, and that a reading may not show yet.
type promise struct {
	size    int64
	expires time.Time // for one that nobody reports back on
}

// WatchMemory keeps the instance from using up the process's memory, until its Release.
// It must come before any of the instance's guarded code runs.
func (in *Instance) WatchMemory() { watch.add(in) }

// add starts to watch an instance.
func (w *watcher) add(in *Instance) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.promises == nil {
		// The runtime would start each goroutine with the mean of the stacks that its latest collection saw.
		// After one endless recursion that is megabytes, and a server's next thousand goroutines would kill it.
		goabi.FixFirstStacks(smallStack)
		w.promises = make(map[*goroutine.G]promise)
		w.floor = w.gauge.Read().Live
		w.read()
	}
	w.instances.Store(in, nil)
	w.open++
	w.makeTimer()
	w.listen()
	w.planReading(0)
}

// remove forgets an instance.
func (w *watcher) remove(in *Instance) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, ok := w.instances.LoadAndDelete(in); !ok {
		return
	}
	w.open--
	w.dropSamples(func(s sample) bool { return s.instance == in })
	if w.open == 0 {
		w.setSoftLimit(0)
	}
}

// spend notes that the calling goroutine, whose task may be nil, has taken some memory.
func (w *watcher) spend(t *task, bytes int64) {
	slack := w.slack.Add(-bytes)
	if slack < 0 {
		if -slack > w.overdraft.Load() {
			w.halt()
		}
		w.mu.Lock()
		if w.slack.Load() < 0 || w.halted.Load() { // or else another goroutine has just read
			w.read()
		}
		w.mu.Unlock()
	}
	c := w.census.Load()
	switch {
	case c == nil || !c.holds(t):
	case t == nil:
		<-c.done
	default:
		t.summon()
	}
}

// admit returns if the calling goroutine can allocate size bytes at once, and otherwise aborts its task.
func (w *watcher) admit(size int64) {
	if err := w.request(size); err != nil {
		abortCurrent(err)
	}
}

// request returns an error unless the calling goroutine can allocate size bytes at once.
func (w *watcher) request(size int64) error {
	t := current()
	if t != nil {
		t.meter.largest = max(t.meter.largest, size)
	}
	if w.census.Load() == nil && size <= w.slack.Load() {
		w.spend(t, size)
		return nil
	}
	// The room may be taken by garbage, or by somebody who is about to be stopped. The first
	// census may have begun too early to see that, so there is a second.
	const maxCensuses = 2
	for censuses := 0; ; {
		admitted, wait := w.promise(size, censuses < maxCensuses)
		switch {
		case admitted:
			w.spend(t, 0)
			return nil
		case wait == nil:
			return memoryError(fmt.Sprintf("the process has no room for %d more bytes", size))
		case wait == briefly:
			sleep(time.Millisecond)
		default:
			Recv(chanAddr(wait.done), nil)
			censuses++
		}
	}
}

// briefly stands for no census, but a short wait.
var briefly = new(census)

// promise promises size bytes to the calling goroutine if it can. Otherwise it returns
// what to wait for before trying again, or nil if it is no use.
func (w *watcher) promise(size int64, mayCollect bool) (admitted bool, wait *census) {
	w.mu.Lock()
	defer w.mu.Unlock()
	g, now := goroutine.Current(), time.Now()
	delete(w.promises, g)
	var promised int64
	for other, p := range w.promises {
		if now.After(p.expires) {
			delete(w.promises, other)
		} else {
			promised += p.size
		}
	}
	if size > w.reading.Capacity/32 {
		w.gauge.Forget()
	}
	w.read()
	switch {
	case w.hasRoom(promised + size):
		w.promises[g] = promise{size: size, expires: now.Add(time.Second)}
		return true, nil
	case promised > 0 && size < w.ceiling():
		return false, briefly // A promise that is being kept counts twice.
	case mayCollect && size < w.ceiling():
		return false, w.startCensus(holdHeavy)
	}
	return false, nil
}

// keepPromise notes that the goroutine has what it was promised, if anything.
//
//go:norace
func (w *watcher) keepPromise(g *goroutine.G) {
	unseen.Lock(&w.mu)
	defer unseen.Unlock(&w.mu)
	if len(w.promises) > 0 {
		unseen.Reveal(&w.mu)
		delete(w.promises, g)
	}
}

// The methods from here on are called with the lock held.

func (w *watcher) hasRoom(size int64) bool {
	r := w.reading
	return r.Used+size <= min(w.ceiling(), r.Capacity) && r.Fits(size)
}

// usualCeiling is the ceiling while the floor is low. A host that has set its own soft limit may run above that.
func (w *watcher) usualCeiling() int64 {
	capacity := w.reading.Capacity
	if w.hostLimit < capacity {
		return max(capacity/8*7, (w.hostLimit+capacity)/2)
	}
	return capacity / 8 * 7
}

func (w *watcher) alarm() int64 {
	capacity := w.reading.Capacity
	step := max((w.usualCeiling()-w.floor)/3, capacity/24)
	return max(capacity/3*2, w.floor+step)
}

func (w *watcher) ceiling() int64 { return max(w.usualCeiling(), w.alarm()+w.reading.Capacity/32) }

// read takes a reading, and acts on it.
func (w *watcher) read() {
	previous, r := w.reading, w.gauge.Read()
	w.reading = r
	w.live.Store(r.Live)
	w.capacity.Store(r.Capacity)
	w.floor = min(w.floor, r.Live)
	if r.SoftLimit != w.ownLimit {
		w.hostLimit, w.ownLimit = r.SoftLimit, 0
	}
	const minSlack, maxSlack = 256 << 10, 16 << 20
	w.slack.Store(min(max((w.ceiling()-r.Used)/16, minSlack), maxSlack))
	w.overdraft.Store(max((w.ceiling()-r.Used)/4, r.Capacity/64))
	defer w.endHalt()
	if w.open == 0 {
		w.schedule.ticking.Store(false)
		return
	}

	if r.Cycles != previous.Cycles && r.Live < r.Capacity/2 && w.census.Load() == nil {
		w.setFloor(r.Live, w.lastSample)
	}
	if w.anyBarred {
		w.liftBars()
	}
	w.sampling.Store(r.Used > r.Capacity/16)
	growth := r.Used - previous.Used
	w.adjustSoftLimit()
	w.considerCensus(growth)
	w.watchStacks()
	w.planReading(growth)
}

// adjustSoftLimit sets the soft limit while much memory is in use, unless the host has one that will do.
func (w *watcher) adjustSoftLimit() {
	r := w.reading
	switch {
	case r.Used > r.Capacity/4 && w.hostLimit >= r.Capacity:
		w.setSoftLimit((w.alarm() + w.ceiling()) / 2)
	case r.Used < r.Capacity/8:
		w.setSoftLimit(0)
	}
}

// considerCensus starts one if the reading calls for it. Growth is that of the memory in use since the one before.
func (w *watcher) considerCensus(growth int64) {
	r := w.reading
	switch {
	case r.Used >= w.ceiling():
		w.startCensus(holdAll)
	case growth >= r.Capacity/8 && !w.hasRoom(2*growth):
		w.startCensus(holdAll) // If that was a buffer which has doubled, the next time would be fatal.
	case r.Live >= w.alarm():
		w.startCensus(holdHeavy)
	case r.Plain >= max(r.Capacity/12, r.Live/2, w.plain/5*6):
		// This may be one buffer, which would leap over the marks as it doubles. With so few pointers, a census is cheap.
		w.startCensus(holdNone)
	case r.Plain < w.plain/2:
		w.plain = r.Plain
	}
}

// endHalt lets the tasks go on after a reading, unless a census holds them all.
func (w *watcher) endHalt() {
	if c := w.census.Load(); c != nil && c.hold.Load() == holdAll {
		return
	}
	if w.halted.Swap(false) {
		w.news.send()
	}
}

// setFloor starts a new epoch, in which nobody is blamed for that much memory, or for the samples up to a number.
func (w *watcher) setFloor(live int64, known uint64) {
	w.floor = live
	w.dropSamples(func(s sample) bool { return s.number <= known })
	w.epoch.Add(1)
}

// setSoftLimit replaces the host's soft limit or, given zero, puts that back.
func (w *watcher) setSoftLimit(limit int64) {
	// Setting it stops the world, so a small change is not made.
	change := max(limit-w.ownLimit, w.ownLimit-limit)
	if change <= w.reading.Capacity/128 {
		return
	}
	if limit != 0 {
		debug.SetMemoryLimit(limit)
	} else if latest := debug.SetMemoryLimit(w.hostLimit); latest != w.ownLimit {
		debug.SetMemoryLimit(latest) // The host has set that since the last reading.
	}
	w.ownLimit = limit
}
