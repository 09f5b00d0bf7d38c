package guard

import (
	"sync/atomic"
	"time"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// This file holds tasks up, so that they do not outrun the watcher of the process's memory.

// halt makes all tasks wait at their next check, until a reading finds that they may go on.
//
// It does not need the lock, whose holder may be behind a thousand goroutines in
// the scheduler's queue, each of which takes a megabyte of stack before it comes to wait.
func (w *watcher) halt() {
	if !w.halted.Swap(true) {
		w.eachTask((*task).summon)
	}
}

// isHalted reports whether tasks are to wait before they start or go on.
func (w *watcher) isHalted() bool { return w.halted.Load() || w.leaps.Load() > 0 }

// heedHalt is for a task that has just been woken. Closing a channel may wake thousands, and whoever
// halts them may lose its processor before it has summoned them all. The task's next check
// would be too late if its next frame is large.
func (t *task) heedHalt() {
	watch.schedule.stir()
	if watch.isHalted() {
		t.answerSummons()
	}
	if t.lacksMemory() {
		t.check()
	}
}

// hasHaltToHeed reports whether heedHalt may have work. It saves a wait the calls,
// except under the race detector, from which stir must hide its flag.
func (t *task) hasHaltToHeed() bool {
	return abi.Race || !watch.schedule.stirred.Load() || watch.isHalted() || t.stopped.Load() != nil
}

// summon makes the task answer to the watcher at its next check. It does not wake one that
// waits, as that one takes no memory. The caller is the task, or holds the lock of one of its scopes.
func (t *task) summon() {
	t.meter.summoned.Store(true)
	if g := t.g.Load(); g != nil {
		g.Interrupt()
	}
}

// answerSummons holds the task up for as long as the watcher wants, unless it is stopped.
func (t *task) answerSummons() {
	g := goroutine.Current()
	// Resume first, so that an interruption which comes meanwhile is not lost.
	g.Resume()
	t.meter.summoned.Store(false)
	hadPromise := t.meter.mayDouble
	for {
		news := watch.news.next()
		c := watch.census.Load()
		held := watch.isHalted() && !t.meter.leaping || c != nil && c.holds(t)
		if t.cause() != nil {
			break
		}
		if s := c.currentSuspects(); s != nil && s.examine(t, g) {
			t.summon() // It may be inside a suspect only at its next check.
			break
		}
		if !held {
			break
		}
		t.waivePromise(g) // Whoever holds the task up may be waiting for that room.
		t.awaitNews(news)
	}
	if t.hasInterrupt() {
		g.Interrupt()
	}
	if hadPromise && !t.meter.mayDouble {
		deepen(g, t) // The very next call may double the stack.
	}
}

// waitToStart holds up a task that is about to start while all are halted. Its first check would be too
// late if its first frame is large. So a goroutine waits even if it is stopped, as it still enters its function.
func (t *task) waitToStart() {
	for {
		news := watch.news.next()
		if !watch.isHalted() || t.isCall() && t.cause() != nil {
			return
		}
		t.awaitNews(news)
	}
}

// awaitNews waits for news from the watcher. A call also looks up now and then, as its context may end.
// Goroutines do not, for they may be so many that the census would get no time to run.
func (t *task) awaitNews(news <-chan struct{}) {
	if !t.isCall() {
		<-news
		return
	}
	select {
	case <-news:
	case <-time.After(20 * time.Millisecond):
	}
}

// A broadcast wakes all who wait for something to change. The zero value is ready.
type broadcast struct {
	waiting atomic.Pointer[chan struct{}]
}

// next returns a channel that the next send closes. The caller gets it before it looks at what may change.
func (b *broadcast) next() <-chan struct{} {
	for {
		if ch := b.waiting.Load(); ch != nil {
			return *ch
		}
		b.waiting.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

func (b *broadcast) send() {
	if ch := b.waiting.Swap(nil); ch != nil {
		close(*ch)
	}
}
