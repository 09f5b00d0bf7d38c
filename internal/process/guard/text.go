package guard

import (
	"math"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/unseen"
)

// Loaded code can make a text grow without end while only the host's code allocates:
//
//	for { s = fmt.Sprint(s, s) }
//	for { b = strconv.AppendInt(b, n, 10) }
//
// The last step would leap over all of the watcher's marks, and nothing says beforehand how large it is. But
// the steps before it grow by a steady factor. So code that gets such a series must find room for the next step too.

// GotText is what compiled code calls when the host's code has returned a text of abi.LargeText bytes or more.
func GotText(in *Instance, size int64) {
	// The instance's series spans its calls, and the task's is not disturbed by the others.
	if in != nil {
		in.texts.extend(size)
	}
	if t := current(); t != nil {
		if t.meter.texts == nil {
			t.meter.texts = new(series)
		}
		t.meter.texts.extend(size)
	}
}

// A series follows the largest text that some code has got. The zero value is empty.
type series struct {
	threshold unseen.Int64 // the least size that makes a new step

	mu    sync.Mutex
	steps [3]int64 // the latest sizes, oldest first
}

// extend adds a size, unless it has hardly grown. It aborts the caller's task if the step after that would not fit.
func (s *series) extend(size int64) {
	if size < s.threshold.Load() {
		return
	}
	// A size that is refused is not added, so that the next call to get so far is refused too.
	if need := roomForNext(s.latest(), size); need > 0 {
		watch.admit(need)
		watch.keepPromise(goroutine.Current()) // That step may never come.
	}
	s.add(size)
}

//go:norace
func (s *series) latest() [3]int64 {
	unseen.Lock(&s.mu)
	defer unseen.Unlock(&s.mu)
	return s.steps
}

//go:norace
func (s *series) add(size int64) {
	unseen.Lock(&s.mu)
	defer unseen.Unlock(&s.mu)
	s.steps = [3]int64{s.steps[1], s.steps[2], size}
	s.threshold.Store(size + size/8)
}

// roomForNext returns the bytes that the host's code needs for the step after size, or zero unless the growth is steady.
func roomForNext(steps [3]int64, size int64) int64 {
	if steps[0] == 0 {
		return 0
	}
	factor := float64(size) / float64(steps[2])
	for i := range 2 {
		const tolerance = 0.15
		earlier := float64(steps[i+1]) / float64(steps[i])
		if math.Abs(earlier/factor-1) > tolerance {
			return 0
		}
	}

	// A function builds its result in a buffer, which grows in turn, and then copies it.
	// Append needs less, but may need it much later, when others have taken some of the room.
	const copies = 3
	// Sizes that leap further are more likely to be chosen, as 1, 10 and 100 MB are.
	const maxFactor = 4
	return int64(copies * min(factor, maxFactor) * float64(size))
}
