package guard

import (
	"time"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// Loaded code can start a recursion that runs wholly in the host's code, where no guard sees it: package
// fmt prints a map that contains itself, or package xml encodes a ring. All that shows is a stack
// that has grown without a report. So the watcher looks for those, and makes the goroutine
// panic from outside.
//
// The host's code expects no such panic. So this is done only where the process would soon end otherwise.

const (
	// deepStack is the least size of a stack that is taken for a recursion.
	deepStack = 2 << 20
	// runawayStack is the size at which one is stopped however much memory is left. The runtime allows only one more doubling.
	runawayStack = 256 << 20
)

// watchStacks starts a search for runaways if the stacks have grown much since the last. The lock is held.
func (w *watcher) watchStacks() {
	stacks := w.reading.Stacks
	w.searchedStacks = min(w.searchedStacks, stacks)
	// A search visits all tasks, so the more there are, the longer it is put off.
	if stacks-w.searchedStacks >= max(2*deepStack, stacks/8) {
		w.searchedStacks = stacks
		go w.findRunaways()
	}
}

// findRunaways stops the recursions in the host's code that have little room left.
func (w *watcher) findRunaways() {
	sizes := make(map[*task]int64)
	var total int64
	w.eachTask(func(t *task) {
		if size := t.unreportedStack(); size >= deepStack {
			sizes[t] = size
			total += size
		}
	})

	// On a busy machine, they may all double four times before the next search can stop them.
	w.mu.Lock()
	isTight := !w.hasRoom((2 + 4 + 8 + 16) * total)
	w.mu.Unlock()

	for t, size := range sizes {
		if isTight || size >= runawayStack {
			go t.stopRunaway(size)
		}
	}
}

// unreportedStack returns the size of the task's stack if it has not reported that, and otherwise zero.
func (t *task) unreportedStack() int64 {
	g := t.g.Load()
	if g == nil || g.StackSize() <= int64(t.meter.stack.Load()) {
		return 0
	}
	return g.StackSize()
}

// stopRunaway makes the task panic, provided that its recursion goes on. Size is that of its stack.
func (t *task) stopRunaway(size int64) {
	// Each try stops the world. Those of two searches would leave the task no time to get to another place.
	if t.meter.pursued.Swap(true) {
		return
	}
	defer t.meter.pursued.Store(false)

	g := t.g.Load()
	isRunaway := func(depth goroutine.Depth) bool {
		// A stack doubles when it is full, so a recursion that is short of half has turned back.
		return g.Tag() == unsafe.Pointer(t) && t.unreportedStack() > 0 && int64(depth) >= size/2
	}
	const maxTries = 100 // for each size of the stack
	for try := 0; g != nil && try < maxTries && t.unreportedStack() >= size; try++ {
		if goabi.RedirectRecursion(g, isRunaway, overflowInHost) {
			return
		}
		time.Sleep(50 * time.Microsecond)
		if grown := t.unreportedStack(); grown > size {
			size, try = grown, 0
		}
	}
}

// overflowInHost is what a runaway calls in place of its next function.
func overflowInHost() {
	g, t := goroutine.Current(), current()
	t.meter.stack.Store(uint32(g.StackSize()))
	t.cleanup.overflow = g.Depth()
	if g.Depth() < MaxDepth {
		abortCurrent(errFilling)
	}
	failWith(ErrStackOverflow)
}
