package goabi

import (
	"iter"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// Code may be freed only when no goroutine is inside it. A call that the host makes without Do
// leaves no trace but its frames, so all the stacks have to be read. The runtime's public
// tracebacks will not do: they leave out wrappers, and most of a deep stack. So this file
// drives the unwinder that the collector uses.

// A g is the start of a runtime.g, as far as the reason for which it waits.
type g struct {
	_            [7]uintptr // stack to m
	_            [6]uintptr // sched
	_            [3]uintptr // syscallsp, syscallpc, syscallbp
	stktopsp     uintptr    // the SP of the outermost frame
	_            uintptr    // param
	atomicstatus atomic.Uint32
	_            uint32 // stackLock
	goid         uint64
	_            uintptr // schedlink
	_            int64   // waitsince
	waitreason   uint8
}

// These are some values of g.atomicstatus, and a bit that may be added to any.
const (
	gIdle      = 0
	gRunnable  = 1
	gSyscall   = 3
	gWaiting   = 4
	gDead      = 6
	gDeadExtra = 11
	gScan      = 0x1000
)

func (gp *g) status() uint32 { return gp.atomicstatus.Load() &^ gScan }

func (gp *g) hasFrames() bool {
	status := gp.status()
	return status != gIdle && status != gDead && status != gDeadExtra
}

// An unwinder walks a stack from its innermost frame. After the last one, frame.pc is zero.
type unwinder struct {
	frame stkframe
	_     [3]uintptr
}

type stkframe struct {
	_  [2]unsafe.Pointer // fn
	pc uintptr
	_  [2]uintptr // continpc, lr
	sp uintptr
	_  [3]uintptr // fp, varp, argp
}

// unwindSilentErrors makes an unwinder stop at a frame that it cannot leave, where the collector's would throw.
const unwindSilentErrors = 2

// A worldStop is what stopTheWorld returns for startTheWorld.
//
//lint:ignore U1000 Its fields need names, as blank ones would not be passed on.
type worldStop struct {
	reason                                             uint8
	startedStopping, finishedStopping, stoppingCPUTime int64
}

// stwAllGoroutinesStack is the reason for stopping that an execution trace shows.
const stwAllGoroutinesStack = 6

// worldFuncs has the runtime's functions that reading all stacks takes.
type worldFuncs struct {
	stopTheWorld  func(reason uint8) worldStop
	startTheWorld func(worldStop)
	forEachG      func(func(*g))
	initAt        func(u *unwinder, pc, sp, lr uintptr, gp *g, flags uint8)
	next          func(*unwinder)
}

// findWorldFuncs returns nil if the linker has dropped any of them.
var findWorldFuncs = sync.OnceValue(func() *worldFuncs {
	complete := true
	find := func(name string) uintptr {
		entry := FindFunc("runtime." + name)
		complete = complete && entry != 0
		return entry
	}
	funcs := &worldFuncs{
		stopTheWorld:  funcAt[func(uint8) worldStop](find("stopTheWorld")),
		startTheWorld: funcAt[func(worldStop)](find("startTheWorld")),
		forEachG:      funcAt[func(func(*g))](find("forEachG")),
		initAt:        funcAt[func(*unwinder, uintptr, uintptr, uintptr, *g, uint8)](find("(*unwinder).initAt")),
		next:          funcAt[func(*unwinder)](find("(*unwinder).next")),
	}
	if !complete {
		return nil
	}
	return funcs
})

// WalkStacks stops the world, and calls visit for each frame of each goroutine, the caller's
// included. If that has missed none, it calls then before the world goes on.
//
// Both functions must be quick. They must not allocate, wait for a lock or enter the
// scheduler, as any system call but a raw one does.
func WalkStacks(visit func(goid uint64, pc uintptr), then func()) {
	rt := findWorldFuncs()
	if rt == nil {
		return
	}
	onAnotherStack(func() {
		self := (*g)(unsafe.Pointer(goroutine.Current()))
		u := new(unwinder)
		complete := true
		walk := func(gp *g) {
			if gp != self && gp.hasFrames() && !rt.walk(u, gp, visit) {
				complete = false
			}
		}

		stopped := rt.stopTheWorld(stwAllGoroutinesStack)
		defer rt.startTheWorld(stopped)
		rt.forEachG(walk)
		if complete {
			then()
		}
	})
}

// unwind puts u at the innermost frame of a goroutine that is not running.
func (rt *worldFuncs) unwind(u *unwinder, gp *g) {
	const saved = ^uintptr(0) // stands for the register that gp has saved
	rt.initAt(u, saved, saved, saved, gp, unwindSilentErrors)
}

// walk visits the frames of a goroutine that is not running, and reports whether it has reached the outermost.
func (rt *worldFuncs) walk(u *unwinder, gp *g, visit func(goid uint64, pc uintptr)) bool {
	for rt.unwind(u, gp); u.frame.pc != 0; rt.next(u) {
		visit(gp.goid, u.frame.pc)
	}
	return u.frame.sp == gp.stktopsp
}

// onAnotherStack calls fn while the calling goroutine is parked, since none can unwind itself.
// It uses a coroutine, which unlike a plain goroutine is gone when its caller goes on.
func onAnotherStack(fn func()) {
	next, stop := iter.Pull(func(func(struct{}) bool) { fn() })
	defer stop()
	next()
}
