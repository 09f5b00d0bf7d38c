package park

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// A semaphore is a queue that is one of the runtime's semaphores. A type of package sync
// counts its waiters in a word of its own, and releases the semaphore once for each.
type semaphore interface {
	queue
	// withdraw takes one waiter, which is parked, off that count. It reports false
	// if a release for it may be on its way. The semaphore's root is locked.
	withdraw() bool
}

// A semaRoot holds the waiters of the semaphores whose addresses hash to it. It has a
// binary tree with the first waiter of each, from which the others hang in a list.
type semaRoot struct {
	lock  runtimeLock
	treap *sudog
	nwait atomic.Uint32
}

// semTabSize is the number of roots in runtime.semtable.
const semTabSize = 251

// cacheLine returns the bytes that each root is padded to.
func cacheLine() int {
	if runtime.GOARCH == "arm64" {
		return 128
	}
	return 64
}

// rootOffset returns where the root of a semaphore is in the table.
func rootOffset(sema *uint32) int {
	return int((uintptr(unsafe.Pointer(sema))>>3)%semTabSize) * cacheLine()
}

// semtable returns the runtime's table of roots, which the linker does not let us name.
var semtable = sync.OnceValue(func() unsafe.Pointer {
	// Another word could hold the same bits as a root by chance, so two probes must agree.
	var previous unsafe.Pointer
	for {
		probe := new(uint32)
		root := findRoot(probe)
		if root == nil {
			continue
		}
		table := unsafe.Add(root, -rootOffset(probe))
		if table == previous {
			return table
		}
		previous = table
	}
})

// findRoot parks a goroutine on a semaphore that nobody else knows, and returns the root
// that points to its sudog. It returns nil if that is not at the top of its tree.
//
//go:norace
//go:nocheckptr
func findRoot(probe *uint32) unsafe.Pointer {
	started := make(chan *goroutine.G, 1)
	go func() {
		started <- goroutine.Current()
		semacquire(probe)
	}()
	defer semrelease(probe, false, 0)

	waiting := waitingOf(<-started)
	sg := *waiting
	for sg == nil || sg.elem.vu != uintptr(unsafe.Pointer(probe)) {
		runtime.Gosched()
		sg = *waiting
	}
	if sg.parent != nil {
		return nil
	}
	treap := goabi.FindPointerTo(unsafe.Pointer(sg))
	if treap == nil {
		return nil
	}
	return unsafe.Add(treap, -int(unsafe.Offsetof(semaRoot{}.treap)))
}

// removeFromSemaphore is the method remove of q, whose semaphore is sema.
//
//go:norace
//go:nocheckptr
func removeFromSemaphore(q semaphore, sema *uint32, s sleepers) (removed sudogList) {
	root := (*semaRoot)(unsafe.Add(semtable(), rootOffset(sema)))
	var key queue = q // Converting may allocate, so it comes before the lock.
	root.lock.lock()
	defer root.lock.unlock()
	first := root.find(sema)
	if first == nil {
		return removed
	}
	for previous := first; previous.waitlink != nil; {
		sg := previous.waitlink
		if s.of(sg, key) == nil || !q.withdraw() {
			previous = sg
			continue
		}
		unlinkAfter(first, previous)
		root.release(sg, &removed)
	}
	if s.of(first, key) != nil && q.withdraw() {
		closedFuncs().dequeue(root, sema) // It puts the next waiter in the tree.
		root.release(first, &removed)
	}
	return removed
}

// find returns the first waiter of a semaphore, or nil.
//
//go:norace
func (root *semaRoot) find(sema *uint32) *sudog {
	addr := uintptr(unsafe.Pointer(sema))
	sg := root.treap
	for sg != nil && sg.elem.vu != addr {
		if addr < sg.elem.vu {
			sg = sg.prev
		} else {
			sg = sg.next
		}
	}
	return sg
}

// unlinkAfter takes the sudog that follows previous out of the list that starts at first.
//
//go:norace
//go:nocheckptr
func unlinkAfter(first, previous *sudog) {
	sg := previous.waitlink
	previous.waitlink = sg.waitlink
	if first.waitlink == nil {
		first.waittail = nil
	} else if first.waittail == sg {
		first.waittail = previous
	}
	sg.waitlink = nil
	sg.elem = traceable{}
	*waitingOf(sg.g) = nil
}

// release lists a sudog that has left the root.
//
//go:norace
func (root *semaRoot) release(sg *sudog, removed *sudogList) {
	root.nwait.Add(^uint32(0))
	sg.ticket = 1 // With this the goroutine returns, and leaves the semaphore's count alone.
	removed.push(sg)
}
