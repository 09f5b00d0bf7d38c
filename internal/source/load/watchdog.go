package load

import (
	"fmt"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Type checking may use a fixed amount of memory and time, and more for each byte
// of source. Ordinary code needs 100 bytes and half a microsecond for each.
const (
	maxMemory        = 512 << 20
	maxMemoryPerByte = 200
	maxTime          = 1500 * time.Millisecond
	maxTimePerByte   = 20 * time.Microsecond
)

const watchInterval = 20 * time.Millisecond

// A watchdog refuses a program whose type checking uses too much. It is the last resort
// against what package typesize cannot foresee, such as a field whose type doubles each
// time it is selected.
//
// Only the command has one. There the size of the heap is that of the load, and the
// exit that follows a refusal stops the checking that is left running.
type watchdog struct {
	active atomic.Int32  // calls of go/types in progress
	spent  time.Duration // charged to checking so far
	cpu    time.Duration // of the process, at the last tick
}

// watchTicks returns what drives the watchdog, or nil if the load has none.
func (l *loader) watchTicks() <-chan time.Time {
	if !l.tree.IsOS() {
		return nil
	}
	return time.Tick(watchInterval)
}

// wait waits until done is closed, or the watchdog refuses the program.
func (l *loader) wait(done <-chan struct{}, ticks <-chan time.Time) error {
	for {
		select {
		case <-done:
			return nil
		case <-ticks:
			if err := l.watch.tick(int(l.size.Load()), processorTime()); err != nil {
				return err
			}
		}
	}
}

// tick checks the limits for a program of so many bytes, given the processor time that
// the process has used. It charges that rather than wall time, so that a busy machine is
// not held against the program, but only one thread's worth, so that many processors are
// not either.
func (w *watchdog) tick(size int, cpu time.Duration) error {
	used := min(cpu-w.cpu, watchInterval)
	w.cpu = cpu
	if w.active.Load() == 0 {
		return nil
	}
	w.spent += used

	const message = "types expand too much: checking them needs more than the limit of "
	memoryLimit := maxMemory + maxMemoryPerByte*uint64(size)
	if heapBytes() > memoryLimit {
		return ErrorList{{Msg: fmt.Sprintf(message+"%d MB", memoryLimit>>20)}}
	}
	timeLimit := maxTime + maxTimePerByte*time.Duration(size)
	if w.spent > timeLimit {
		return ErrorList{{Msg: fmt.Sprintf(message+"%.1f seconds", timeLimit.Seconds())}}
	}
	return nil
}

func heapBytes() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
