package guard

import (
	"math/rand/v2"
	"slices"
	"unsafe"
	"weak"

	"github.com/graftgo/graft/internal/process/goabi"
)

// This file tells who holds memory, as opposed to who allocates it. Now and then an object is
// picked to stand for all that its task has allocated meanwhile, and gets a weak pointer.
// After a collection, the samples that are left are what each task has kept.

// sampleEvery is the mean number of bytes from one sample to the next.
const sampleEvery = 256 << 10

// goroutineBytes is about what a goroutine takes besides its stack: its task, and the runtime's records.
const goroutineBytes = 1 << 10

type sample struct {
	object   weak.Pointer[byte]
	bytes    int64 // that it stands for
	number   uint64
	instance *Instance
	task     *task // nil for code that runs without one
}

// sample is told of bytes that the calling goroutine has allocated, and of the last object among them.
func (w *watcher) sample(in *Instance, t *task, bytes int64, object unsafe.Pointer) {
	if bytes < sampleEvery && bytes <= rand.Int64N(sampleEvery) {
		return
	}
	bytes = max(bytes, sampleEvery)
	// This may start a new epoch, and so comes before the sample is filed.
	w.spend(t, bytes)
	if !w.sampling.Load() {
		return
	}
	base := goabi.HeapBase(object)
	if base == nil {
		return
	}
	s := sample{object: weak.Make((*byte)(base)), bytes: bytes, instance: in, task: t}

	w.mu.Lock()
	defer w.mu.Unlock()
	if _, open := w.instances.Load(in); !open {
		return
	}
	w.lastSample++
	s.number = w.lastSample
	if len(w.samples) == cap(w.samples) {
		// As for callbacks, leaving room for as many again makes the cost of sweeping constant.
		w.dropSamples(sample.isDead)
		w.samples = slices.Grow(w.samples, len(w.samples))
	}
	w.samples = append(w.samples, s)
}

func (s sample) isDead() bool { return s.object.Value() == nil }

func (w *watcher) dropSamples(drop func(sample) bool) { w.samples = slices.DeleteFunc(w.samples, drop) }

// holdings says who has the memory that has become live in this epoch.
type holdings struct {
	// What is allocated during a collection seems to be alive, even if it is garbage. So it is left out.
	known uint64 // the number of the last sample before that
	live  int64  // all that the process has

	families   []*family
	byInstance map[*Instance]int64
	total      int64
}

// A family is the tasks that abort stops together: a call with its goroutines, or a
// goroutine of the package with its descendants.
type family struct {
	head  *task
	bytes int64

	greediest *task
	itsBytes  int64
}

// A familyTree sorts tasks into families.
type familyTree struct {
	families []*family
	byCall   map[*call]*family
	bySerial map[serial]*family
}

// add returns the family of a task, whose parent has been added if it is alive.
func (tree *familyTree) add(t *task) *family {
	c := t.liveCall()
	f, head := tree.bySerial[t.parent], t
	if c != nil {
		f, head = tree.byCall[c], &c.task
	}
	if f == nil {
		f = &family{head: head}
		tree.families = append(tree.families, f)
	}
	if c != nil {
		tree.byCall[c] = f
	}
	tree.bySerial[t.serial] = f // That serves also for what a call has started under a lock.
	return f
}

// holdings adds up the stacks, and the samples up to the given number. The lock is held.
func (w *watcher) holdings(known uint64) holdings {
	h := holdings{known: known, live: w.reading.Live, byInstance: make(map[*Instance]int64)}
	heap := make(map[*task]int64)
	for _, s := range w.samples {
		switch {
		case s.isDead():
		case s.number > known:
			h.live -= s.bytes
		default:
			heap[s.task] += s.bytes
			h.byInstance[s.instance] += s.bytes
			h.total += s.bytes
		}
	}

	tree := familyTree{byCall: make(map[*call]*family), bySerial: make(map[serial]*family)}
	epoch := w.epoch.Load()
	w.eachTask(func(t *task) {
		stack := t.stackGainedIn(epoch)
		if t.instance != nil {
			h.byInstance[t.instance] += stack
		}
		h.total += stack

		f, bytes := tree.add(t), heap[t]+stack
		delete(heap, t)
		f.bytes += bytes
		if bytes > f.itsBytes {
			f.greediest, f.itsBytes = t, bytes
		}
	})
	// What a goroutine has left behind still counts for its call.
	for t, bytes := range heap {
		if f := tree.byCall[t.liveCall()]; f != nil {
			f.bytes += bytes
		}
	}
	h.families = tree.families
	return h
}

// stackGainedIn returns what the task's goroutine takes, or zero if its stack is older than the epoch.
func (t *task) stackGainedIn(epoch uint32) int64 {
	g := t.g.Load()
	switch {
	case g == nil:
		return goroutineBytes
	case t.meter.epoch.Load() != epoch:
		return 0
	}
	return goroutineBytes + g.StackSize()
}

// fillers returns the tasks to abort. They are those that hold about as much as any does,
// provided that together they hold enough to explain the growth.
func (h holdings) fillers(enough int64) (fillers []*task) {
	var most, together int64
	for _, f := range h.families {
		most = max(most, f.bytes)
	}
	for _, f := range h.families {
		if f.bytes < max(most/4, heavyTask) {
			continue
		}
		together += f.bytes
		if f.itsBytes > f.bytes/2 {
			fillers = append(fillers, f.greediest) // Outside a call, this spares its parent.
		} else {
			fillers = append(fillers, f.head)
		}
	}
	if together < max(enough, h.total/2) {
		return nil
	}
	return fillers
}
