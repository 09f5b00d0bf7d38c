package guard

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/unseen"
)

// This file counts what loaded code allocates. Compiled code takes each allocation out of its
// goroutine's credit, and calls Allocated when that is spent; see compiler/opt/meter.go. What was
// spent is then charged to the instance whose code has called, and the goroutine gets more.
//
// A task starts with no credit, and settles up as it ends, so the count is exact for a call into one
// instance. One that goes through several has each credit charged to whichever uses it up.
//
// In all these functions the instance is nil if it has been closed, or if the code serves all.

// Credits grow with what a task has allocated, so that a long call seldom reports, and a short one
// is counted closely. A goroutine with no task always gets the same, and never settles up.
const (
	minCredit      = 512
	maxCredit      = 32 << 10
	tasklessCredit = 4 << 10
)

// A meter is a task's account. Only its goroutine uses it, except where a field says otherwise.
type meter struct {
	payer     *Instance     // who is charged for the rest of the credit, when the task ends
	total     int64         // the bytes that it has reported, with its stack and the goroutines that it started
	stack     atomic.Uint32 // the largest size of its stack that it has reported
	granted   uint32        // its latest credit, in full
	leaping   bool          // it counts in watcher.leaps
	mayDouble bool          // it has been promised the room for its stack to double
	texts     *series       // those that the host's code has returned to it; nil until one is large

	// These are for a census.
	epoch        atomic.Uint32 // the latest in which its stack was made or has grown
	summoned     atomic.Bool   // see summon
	pursued      atomic.Bool   // see stopRunaway
	examinations atomic.Int32  // see suspects.examine
	largest      int64         // the most that it has asked for at once
	liveAtStart  int64         // the process's live memory when it started

	// What the goroutine had before the task.
	outer        goroutine.Meter
	panicOnFault bool
}

// startMeter is called as the task takes its goroutine.
func (t *task) startMeter(g *goroutine.G) {
	// A goroutine that has a large stack already may be about to end, and must not sit on that.
	if watch.isHalted() && g.StackSize() <= freeDepth {
		t.waitToStart()
	}
	watch.schedule.stir()
	t.meter.epoch.Store(watch.epoch.Load())
	t.meter.liveAtStart = watch.live.Load()
	t.meter.outer = g.SwapMeter(goroutine.Meter{})
	// A data race can tear a string or an interface, and lead any code to read where nothing is.
	t.meter.panicOnFault = debug.SetPanicOnFault(true)
}

// stopMeter is called as the task gives its goroutine back.
func (t *task) stopMeter(g *goroutine.G) {
	t.settle(g)
	t.waivePromise(g)
	g.SwapMeter(t.meter.outer)
	debug.SetPanicOnFault(t.meter.panicOnFault)
}

// settle charges what the task has spent of its credit, and takes away the rest.
func (t *task) settle(g *goroutine.G) {
	spent := int64(t.meter.granted) - g.Credit()
	t.meter.granted = 0
	g.SetCredit(0)
	if spent > 0 && t.meter.payer != nil {
		t.meter.payer.count(t, spent)
	}
}

// charge does what compiled code does in line after it has allocated.
func charge(in *Instance, size int64, object unsafe.Pointer) {
	g := goroutine.Current()
	if size > g.Credit() {
		Allocated(in, size, object)
		return
	}
	g.SetCredit(g.Credit() - size)
}

// Allocated is what compiled code calls when it has allocated an object that its credit does not cover.
//
// A task that is past its budget stops at its next check, and so not in the middle of a statement.
func Allocated(in *Instance, size int64, object unsafe.Pointer) {
	g := goroutine.Current()
	t := current()
	if size >= abi.LargeAlloc && object != nil {
		watch.keepPromise(g)
	}
	in.holdIfLeaking(t)
	if in.isBarred(t) {
		watch.spend(t, size)    // The object is garbage, but a stream of such calls could outrun the collector.
		abortCurrent(errBarred) // At its next check, the object might be in a variable for good.
	}
	if t == nil {
		spent := size + max(tasklessCredit-g.Credit(), 0)
		g.SetCredit(tasklessCredit)
		if in != nil {
			in.count(nil, spent)
			watch.sample(in, nil, spent, object)
		}
		return
	}

	spent := size + int64(t.meter.granted) - g.Credit()
	t.meter.total += spent
	// The credit is uneven, lest the same allocation of each call be the one that is sampled.
	usual := min(max(t.meter.total, minCredit), maxCredit)
	credit := usual/2 + rand.Int64N(usual/2)
	if in != nil {
		t.meter.payer = in
	}
	if in = t.meter.payer; in != nil {
		credit = min(credit, in.count(t, spent))
		watch.sample(in, t, spent, object)
	}
	t.meter.granted = uint32(credit)
	g.SetCredit(credit)
}

// Reserve is what compiled code calls before it allocates abi.LargeAlloc bytes or more.
// It returns only if they can be had.
func Reserve(in *Instance, size int64) {
	t := current()
	if b := in.budget(t); b != nil {
		t.settle(goroutine.Current())
		if size > b.left.Load() {
			abortCurrent(b.exceeded())
		}
	}
	watch.admit(size)
}

// MapBytes returns what make allocates for a map of type t and the given hint.
func MapBytes(t *goabi.Type, hint int64) int64 { return t.MapBytes(hint) }

// ChanBytes returns what make allocates for a channel of type t, or zero if it is going to panic.
func ChanBytes(t *goabi.Type, capacity int64) int64 {
	const header = 112
	elem := int64(t.Reflect().Elem().Size())
	if capacity < 0 || capacity > (abi.MaxAlloc-header)/max(elem, 1) {
		return 0
	}
	return header + capacity*elem
}

// count charges the instance for bytes that the calling goroutine has allocated, and stops
// its task, which may be nil, if that is too much. It returns how much more the task may have.
func (in *Instance) count(t *task, bytes int64) (left int64) {
	unseen.Begin()
	in.allocated.Add(bytes)
	unseen.End()
	b := in.budget(t)
	if b == nil {
		return maxCredit
	}
	unseen.Begin()
	left = b.left.Add(-bytes)
	unseen.End()
	if left < 0 {
		if t.cause() == nil {
			t.abort(b.exceeded())
		}
		return maxCredit // for its deferred functions
	}
	return left
}

// A budget is what remains of Limits.Alloc, for one instance in one call.
type budget struct {
	instance *Instance
	left     atomic.Int64
	next     *budget // for the same call
}

// budget returns the instance's budget in the call that t takes part in, or nil if there is no limit.
func (in *Instance) budget(t *task) *budget {
	if in == nil || in.env.limits.Alloc <= 0 {
		return nil
	}
	c := t.liveCall()
	if c == nil {
		return nil
	}
	for {
		first := c.budgets.Load()
		for b := first; b != nil; b = b.next {
			if b.instance == in {
				return b
			}
		}
		b := &budget{instance: in, next: first}
		b.left.Store(in.env.limits.Alloc)
		c.budgets.CompareAndSwap(first, b)
	}
}

func (b *budget) exceeded() error {
	return fmt.Errorf("%w: the call allocates more than %d bytes", ErrLimit, b.instance.env.limits.Alloc)
}
