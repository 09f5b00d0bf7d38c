package park

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// This file has what the package needs of the runtime. Its structures are guarded by its
// own locks, which the race detector does not know, so code that touches them is go:norace.
// Such code must not block or allocate while it holds one.

// A sudog is the runtime's record of a goroutine in a queue.
type sudog struct {
	g          *goroutine.G
	next, prev *sudog // in a list; or the children in a semaphore's tree
	elem       traceable
	_          [2]int64 // acquiretime, releasetime
	ticket     uint32
	isSelect   bool
	success    bool
	parent     *sudog // in a semaphore's tree
	waitlink   *sudog // the next that waits for the same semaphore
	waittail   *sudog // the last of those, in the first; nil if that is alone
}

// A traceable is a runtime.maybeTraceablePtr, whose vp the collector may clear for a while.
type traceable struct {
	vp unsafe.Pointer
	vu uintptr
}

// The offsets of fields of runtime.g.
const (
	gParam      = 136 // the sudog that has woken it
	gWaiting    = 320 // its sudogs
	gSelectDone = 376 // whether a case of its select has been chosen
)

func paramOf(g *goroutine.G) **sudog   { return (**sudog)(unsafe.Add(unsafe.Pointer(g), gParam)) }
func waitingOf(g *goroutine.G) **sudog { return (**sudog)(unsafe.Add(unsafe.Pointer(g), gWaiting)) }

func selectDoneOf(g *goroutine.G) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Add(unsafe.Pointer(g), gSelectDone))
}

// A sudogList holds sudogs that have been taken out of a queue, and whose goroutines are yet to be readied.
type sudogList struct{ first *sudog }

//go:norace
func (l *sudogList) push(sg *sudog) {
	sg.next = l.first
	l.first = sg
}

// pop takes a sudog off the list and returns its goroutine, or nil.
//
//go:norace
func (l *sudogList) pop() *goroutine.G {
	sg := l.first
	if sg == nil {
		return nil
	}
	l.first = sg.next
	sg.next = nil
	return sg.g
}

// A runtimeLock is a runtime.mutex.
type runtimeLock struct{ key uintptr }

func (l *runtimeLock) lock()   { closedFuncs().lock(l) }
func (l *runtimeLock) unlock() { closedFuncs().unlock(l) }

//go:linkname goready runtime.goready
func goready(g unsafe.Pointer, traceSkip int)

//go:linkname canSpin sync.runtime_canSpin
func canSpin(spins int) bool

//go:linkname doSpin sync.runtime_doSpin
func doSpin()

//go:linkname semacquire sync.runtime_Semacquire
func semacquire(sema *uint32)

//go:linkname semacquireReader sync.runtime_SemacquireRWMutexR
func semacquireReader(sema *uint32, first bool, skipFrames int)

//go:linkname semacquireWriter sync.runtime_SemacquireRWMutex
func semacquireWriter(sema *uint32, first bool, skipFrames int)

//go:linkname semrelease sync.runtime_Semrelease
func semrelease(sema *uint32, handOff bool, skipFrames int)

//go:linkname notifyListAdd sync.runtime_notifyListAdd
func notifyListAdd(l *notifyList) (ticket uint32)

//go:linkname notifyListWait sync.runtime_notifyListWait
func notifyListWait(l *notifyList, ticket uint32)

// A funcTable has the functions that the linker does not let us name.
type funcTable struct {
	lock, unlock        func(*runtimeLock)
	dequeue             func(root *semaRoot, sema *uint32) (first *sudog, _, _ int64)
	semacquireMutex     func(sema *uint32, first bool, skipFrames int)
	semacquireWaitGroup func(sema *uint32, durable bool)
}

var closedFuncs = sync.OnceValue(func() *funcTable {
	t := new(funcTable)
	find(&t.lock, "runtime.lock2")
	find(&t.unlock, "runtime.unlock2")
	find(&t.dequeue, "runtime.(*semaRoot).dequeue")
	find(&t.semacquireMutex, "internal/sync.runtime_SemacquireMutex")
	find(&t.semacquireWaitGroup, "sync.runtime_SemacquireWaitGroup")

	// This waits for nothing. It keeps the last of those functions in the binary.
	new(sync.WaitGroup).Wait()
	return t
})

// find sets *fn to the host's function of the given name, whose type must be F.
func find[F any](fn *F, name string) {
	entry := goabi.FindFunc(name)
	if entry == 0 {
		panic("graft: this program lacks " + name)
	}
	funcval := &entry // A word that holds an entry is all that a funcval without captures is.
	*fn = *(*F)(unsafe.Pointer(&funcval))
}
