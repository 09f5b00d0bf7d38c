package guard

import (
	"runtime"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// This file counts stacks. The runtime doubles one without asking, and ends the process if it cannot.
// So a goroutine asks for that room itself, while its stack is still short of full.

// deepen is called when the goroutine has passed its depth mark, but not MaxDepth. That happens
// up to twice for each size that its stack can have: just after that has doubled, and shortly before it does so again.
// The task may be nil.
func deepen(g *goroutine.G, t *task) {
	const recentFrames = 8
	size, frame := g.StackSize(), int64(g.LargestFrame(recentFrames))
	depth := int64(g.Depth())
	isNearlyFull := depth >= nearlyFull(size, frame)
	// The mark comes first, as the deferred functions of a refused task run at this depth.
	g.SetDepthMark(nextMark(depth, size, frame))

	needed := 2 * size
	if frame >= abi.LargeFrame && t != nil {
		// With such a frame a new stack leaps to megabytes before any check, and the next goroutine's may
		// do the same. So leave room for those that have started, and let no other run while this one waits.
		needed += min(4*frame*int64(runtime.GOMAXPROCS(0)), watch.capacity.Load()/4)
		t.beginLeap()
		defer t.endLeap()
	}

	// The report comes first, as the other may have to wait for the lock.
	if t != nil {
		t.meter.mayDouble = false
		t.reportStack(g)
	} else {
		watch.spend(nil, size)
	}
	watch.keepPromise(g)
	if !isNearlyFull {
		return
	}
	// A task that has been stopped may pass a few prologues, but not one that costs this much.
	cleaningUp := t != nil && t.check()
	if cleaningUp {
		return
	}
	watch.admit(needed)
	if t != nil {
		t.meter.mayDouble = true
	}
}

// nearlyFull returns the depth at which a stack of the given size must ask for the room to double.
func nearlyFull(size, frame int64) int64 {
	if size >= MaxDepth+2*frame {
		return MaxDepth // It is not meant to double again, and no frame can take it from there past its end.
	}
	// The last check before it doubles may be a whole frame short of its end.
	return size - size/4 - frame
}

// nextMark returns the depth at which deepen is to be called again. A collection halves
// a stack that is mostly empty, so the marks of smaller sizes count too.
func nextMark(depth, size, frame int64) int64 {
	mark := size
	for ; nearlyFull(size, frame) > depth; size /= 2 {
		mark = nearlyFull(size, frame)
	}
	return mark
}

// beginLeap holds up all other tasks as they start or wake, until endLeap.
func (t *task) beginLeap() {
	t.meter.leaping = true
	watch.leaps.Add(1)
}

func (t *task) endLeap() {
	t.meter.leaping = false
	if watch.leaps.Add(-1) == 0 {
		watch.news.send()
	}
}

// settleStack is called as the task is about to wait. It is by waiting that thousands of
// tasks can each keep a stack that is short of freeDepth, or a promise that others wait for.
func (t *task) settleStack(g *goroutine.G) {
	t.reportStack(g)
	t.waivePromise(g)
}

// hasStackToSettle reports whether settleStack may have work. It saves a wait the calls.
func (t *task) hasStackToSettle(g *goroutine.G) bool {
	return g.StackSize() > smallStack || t.meter.mayDouble
}

// smallStack is the size up to which a stack is not reported.
const smallStack = 8 << 10

// waivePromise gives up the room for the stack to double. The task asks again at its next check of the depth.
func (t *task) waivePromise(g *goroutine.G) {
	if t.meter.mayDouble {
		t.meter.mayDouble = false
		watch.keepPromise(g)
		g.SetDepthMark(0)
	}
}

// reportStack tells the watcher if the task's stack has grown.
func (t *task) reportStack(g *goroutine.G) {
	size := g.StackSize()
	if size <= max(int64(t.meter.stack.Load()), smallStack) {
		return
	}
	t.meter.stack.Store(uint32(size))
	t.meter.total += size
	t.meter.epoch.Store(watch.epoch.Load())
	watch.spend(t, size)
}
