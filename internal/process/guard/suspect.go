package guard

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// What the host's code allocates for loaded code is not metered: the elements of a list.List, say,
// or a buffer that fmt.Fprintf fills. But the runtime's heap profile has the stack on which
// it was allocated. The innermost loaded function of such a stack is a suspect, and a task
// that is found inside one is taken to be filling the memory.

// suspects is the state of that search.
type suspects struct {
	funcs   map[uintptr]suspicion // by entry
	stopped atomic.Bool
}

// A suspicion says which of the tasks inside a suspect are guilty.
type suspicion struct {
	// liveAtStart is the most that the process can have had when such a task started. One
	// that came later has had no time to fill it.
	liveAtStart int64
	// buffer, unless it is zero, is the size of a buffer whose next doubling would be fatal. A task
	// that has asked for that much will ask again, and can be refused then.
	buffer int64
}

func (s suspicion) fallsOn(t *task) bool {
	return t.meter.liveAtStart <= s.liveAtStart && (s.buffer == 0 || t.meter.largest < s.buffer/2)
}

// examineFor is how long tasks are examined at each check.
const examineFor = 50 * time.Millisecond

// haltedChecks is the number of checks at which a task is examined, if all are halted meanwhile.
const haltedChecks = 32

// stopSuspects stops the tasks for which the host's code fills the memory, and reports whether there were any.
func (w *watcher) stopSuspects(c *census, sites map[uintptr]site, alarmed bool, growth, enough int64) bool {
	s := &suspects{funcs: make(map[uintptr]suspicion)}
	w.mu.Lock()
	r := w.reading
	for entry, site := range sites {
		liveAtStart := r.Live - min(site.bytes, growth)/4
		switch {
		case alarmed && site.bytes >= enough:
			s.funcs[entry] = suspicion{liveAtStart: liveAtStart}
		case site.buffer >= r.Capacity/16 && !w.hasRoom(2*site.buffer):
			s.funcs[entry] = suspicion{liveAtStart: liveAtStart, buffer: site.buffer}
		}
	}
	w.mu.Unlock()
	if len(s.funcs) == 0 {
		return false
	}
	c.suspects.Store(s)
	w.eachTask(func(t *task) {
		t.meter.examinations.Store(haltedChecks)
		t.summon()
	})
	w.news.send()

	// On a busy machine a task may not get to run at once, so there are a few rounds.
	const maxRounds = 8
	for round := 0; round < maxRounds && !s.stopped.Load(); round++ {
		time.Sleep(examineFor)
	}
	c.suspects.Store(nil)
	return s.stopped.Load()
}

// examine aborts the calling goroutine's task if it is guilty. It reports whether the task is
// to run on until its next check.
func (s *suspects) examine(t *task, g *goroutine.G) (runOn bool) {
	const maxFrames = 64
	if watch.halted.Load() && t.meter.examinations.Add(-1) < 0 {
		return false
	}
	frames := 0
	for pc := range g.Returns(t.base) {
		entry, _ := goabi.FuncOfFrame(pc)
		suspicion, isSuspect := s.funcs[entry]
		if isSuspect && suspicion.fallsOn(t) {
			s.stopped.Store(true)
			t.abort(errFilling)
			break
		}
		frames++
		if frames == maxFrames {
			break
		}
	}
	return true
}

// A site is what is live of what the host's code has allocated under one loaded function.
type site struct {
	bytes  int64
	buffer int64 // the size of the largest buffer among that
}

// allocationSites reads the heap profile, as of the last collection. It returns the sites by their functions' entries.
func allocationSites() map[uintptr]site {
	var records []runtime.MemProfileRecord
	n, complete := runtime.MemProfile(nil, false)
	for !complete {
		records = make([]runtime.MemProfileRecord, n+n/8+8)
		n, complete = runtime.MemProfile(records, false)
	}

	sites := make(map[uintptr]site)
	for _, record := range records[:n] {
		entry, depth := innermostLoaded(record.Stack())
		if entry == 0 || record.InUseObjects() <= 0 || isMetered(record.Stack()[:depth]) {
			continue
		}
		s := sites[entry]
		// The profile has an object with a probability that grows with its size.
		size := record.InUseBytes() / record.InUseObjects()
		probability := 1 - math.Exp(-float64(size)/float64(max(runtime.MemProfileRate, 1)))
		s.bytes += int64(float64(record.InUseBytes()) / probability)
		if slices.ContainsFunc(record.Stack()[:depth], isInBuffer) {
			s.buffer = max(s.buffer, size)
		}
		sites[entry] = s
	}
	return sites
}

// innermostLoaded returns the entry of the first loaded function in a stack, or zero, and how many frames come before it.
func innermostLoaded(stack []uintptr) (entry uintptr, depth int) {
	for i, pc := range stack {
		if !goabi.InHost(goabi.Pointer(pc)) {
			entry, _ = goabi.FuncOfFrame(pc)
			return entry, i
		}
	}
	return 0, 0
}

// isMetered reports whether frames of the host are those of an allocation that loaded code makes for itself.
func isMetered(frames []uintptr) bool {
	for _, pc := range frames {
		name := runtime.FuncForPC(pc - 1).Name()
		inRuntime := strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "internal/runtime/")
		if !inRuntime && !strings.Contains(name, "/process/goabi/") || name == "runtime.newdefer" {
			return false
		}
	}
	return true
}

// isInBuffer reports whether a return address is in a method of a buffer that grows.
func isInBuffer(pc uintptr) bool {
	name := runtime.FuncForPC(pc - 1).Name()
	return strings.HasPrefix(name, "bytes.(*Buffer).") || strings.HasPrefix(name, "strings.(*Builder).")
}

// currentSuspects returns those whom the census is looking for, or nil. The census may be nil.
func (c *census) currentSuspects() *suspects {
	if c == nil {
		return nil
	}
	return c.suspects.Load()
}
