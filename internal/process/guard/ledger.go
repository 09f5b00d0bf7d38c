package guard

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/process/unseen"
)

// A lock does not know who holds it, so each task keeps a ledger of those that it has
// taken. A stop releases what is left in it.
//
// Usually a task releases its own locks, and then only it touches its ledger, with plain
// loads and stores. But Go lets any goroutine unlock a lock. One that does must first strike
// the hold from the ledger that has it, or a stop would release the lock a second time,
// perhaps from under its next holder. So all ledgers are listed, and can be searched.

// A hold is one locking of a Mutex or an RWMutex.
type hold struct {
	lock unsafe.Pointer // nil if the hold has been struck out
	mode lockMode
}

// A ledger has the holds of one task. Its methods are for that task alone.
//
// Other goroutines strike holds out while the task runs. The lock in question orders that after
// the hold's writing, but the search reads the other holds too, so both sides are go:norace.
type ledger struct {
	holds      []hold // oldest first; it is replaced only under the lock of the shard
	first, end int    // the holds that may be in use
	inline     [4]hold
	taken      lockFilter     // every lock that the task has tried to take
	borrowed   unsafe.Pointer // a lock of the host's, which the task has released and may take back
	struck     atomic.Bool    // another goroutine has struck a hold out
	overtime   stopwatch      // since the stop; see finishesCriticalSection
	shard      *ledgerShard
	prev, next *ledger // in the shard
}

// A ledgerShard lists some of the ledgers. There are several, so that calls do not queue for one.
type ledgerShard struct {
	mu    sync.Mutex
	first *ledger
	_     [48]byte // fills the cache line
}

var ledgers [32]ledgerShard

// scatter returns the given number of bits that depend on all of an address.
func scatter(p unsafe.Pointer, bits int) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return uint64(uintptr(p)) * goldenRatio >> (64 - bits)
}

// openLedger returns an empty ledger, which is listed until it is closed.
//
//go:norace
func openLedger() *ledger {
	l := new(ledger)
	l.holds = l.inline[:]
	l.shard = &ledgers[scatter(unsafe.Pointer(l), 16)%uint64(len(ledgers))]
	unseen.Lock(&l.shard.mu)
	defer unseen.Unlock(&l.shard.mu)
	l.next = l.shard.first
	if l.next != nil {
		l.next.prev = l
	}
	l.shard.first = l
	return l
}

// close takes the ledger off the list, and calls settle for each hold that is left, newest first.
//
//go:norace
func (l *ledger) close(settle func(hold)) {
	unseen.Lock(&l.shard.mu)
	defer unseen.Unlock(&l.shard.mu)
	for !l.isEmpty() {
		settle(l.pop())
	}
	if l.prev != nil {
		l.prev.next = l.next
	} else {
		l.shard.first = l.next
	}
	if l.next != nil {
		l.next.prev = l.prev
	}
}

//go:norace
func (l *ledger) add(h hold) {
	if l.end == len(l.holds) {
		l.makeRoom()
	}
	l.holds[l.end] = h
	l.end++
}

// makeRoom closes the gaps between the holds, and doubles their array if it is still more than half full.
func (l *ledger) makeRoom() {
	l.shard.mu.Lock()
	defer l.shard.mu.Unlock()
	kept := slices.DeleteFunc(l.holds, func(h hold) bool { return h.lock == nil })
	l.first, l.end = 0, len(kept)
	if 2*len(kept) > len(l.holds) {
		l.holds = make([]hold, 2*len(l.holds))
		copy(l.holds, kept)
	}
}

// removeNewest strikes out a hold if it is the newest, and reports whether it was.
//
//go:norace
func (l *ledger) removeNewest(h hold) bool {
	if l.end == l.first || l.holds[l.end-1] != h {
		return false
	}
	l.end--
	l.holds[l.end].lock = nil
	return true
}

// remove strikes out a hold, or reports false if there is no such. Locks are mostly
// released in the order of their taking or in the reverse, so it searches from both ends.
//
//go:norace
func (l *ledger) remove(h hold) bool {
	for older, newer := l.first, l.end-1; older <= newer; older, newer = older+1, newer-1 {
		switch h {
		case l.holds[newer]:
			l.holds[newer].lock = nil
		case l.holds[older]:
			l.holds[older].lock = nil
		default:
			continue
		}
		l.trim()
		return true
	}
	return false
}

// trim moves the ends past the holds that have been struck out.
//
//go:norace
func (l *ledger) trim() {
	for l.first < l.end && l.holds[l.end-1].lock == nil {
		l.end--
	}
	for l.first < l.end && l.holds[l.first].lock == nil {
		l.first++
	}
	if l.first == l.end {
		l.first, l.end = 0, 0
	}
}

// isEmpty reports whether the task holds no lock. The ledger may be nil.
func (l *ledger) isEmpty() bool {
	if l == nil {
		return true
	}
	l.trim()
	return l.end == 0
}

// pop removes the newest hold from a ledger that is not empty.
//
//go:norace
func (l *ledger) pop() hold {
	l.end--
	h := l.holds[l.end]
	l.holds[l.end].lock = nil
	return h
}

// strikeOut removes a hold on lock from whichever ledger has one, and reports whether any did.
//
// The holds of readers are all alike, so it may strike out one whose task has yet to
// unlock. That one then finds nothing in its ledger, and strikes out the other.
func strikeOut(lock unsafe.Pointer) bool {
	for i := range ledgers {
		if ledgers[i].strikeOut(lock) {
			return true
		}
	}
	return false
}

//go:norace
func (s *ledgerShard) strikeOut(lock unsafe.Pointer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l := s.first; l != nil; l = l.next {
		for i := range l.holds {
			if l.holds[i].lock == lock {
				l.holds[i].lock = nil
				l.struck.Store(true)
				return true
			}
		}
	}
	return false
}

// A lockFilter is a Bloom filter: a set of locks that may claim to have a few more than it does.
type lockFilter [4]uint64

func (f *lockFilter) place(lock unsafe.Pointer) (word *uint64, bits uint64) {
	h := scatter(lock, 14)
	return &f[h>>12], 1<<(h>>6&63) | 1<<(h&63)
}

func (f *lockFilter) add(lock unsafe.Pointer) {
	word, bits := f.place(lock)
	*word |= bits
}

func (f *lockFilter) mayHave(lock unsafe.Pointer) bool {
	word, bits := f.place(lock)
	return *word&bits == bits
}

// unowned counts the holds that are in no ledger: those of code outside any task, and those that
// a task has left behind on purpose. Releasing one of these needs no search. It is only a
// cache, in which a lock takes the place of any other that falls in the same slot.
var unowned unownedHolds

// Each word of an unownedHolds has the address of a lock, and below that a count.
type unownedHolds [1 << 10]atomic.Uint64

const (
	countBits = 16
	maxCount  = 1<<countBits - 1
)

// slot returns the word for a lock, and what that holds if the lock's count is zero.
func (u *unownedHolds) slot(lock unsafe.Pointer) (word *atomic.Uint64, none uint64) {
	return &u[scatter(lock, 10)], uint64(uintptr(lock)) << countBits
}

func (u *unownedHolds) add(lock unsafe.Pointer) {
	word, none := u.slot(lock)
	for {
		old := word.Load()
		next := none + 1
		if old&^maxCount == none {
			next = min(old+1, none+maxCount)
		}
		if word.CompareAndSwap(old, next) {
			return
		}
	}
}

// remove takes one off the lock's count, or reports false if that is zero.
func (u *unownedHolds) remove(lock unsafe.Pointer) bool {
	word, none := u.slot(lock)
	for {
		old := word.Load()
		if old&^maxCount != none || old == none {
			return false
		}
		if word.CompareAndSwap(old, old-1) {
			return true
		}
	}
}
