package goabi

import (
	"math"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

//go:linkname iscgo runtime.iscgo
var iscgo bool

// ReportDeadlocks makes a process that is linked with cgo end, as any other does,
// when all its goroutines are asleep. It must be called only once, and only if no
// C code will call Go.
//
// With cgo the runtime keeps an M ready for such a call, and checkdead takes
// that M for one that is running. Here it is counted among the idle ones.
func ReportDeadlocks() {
	if !iscgo {
		return
	}
	if incidlelocked := FindFunc("runtime.incidlelocked"); incidlelocked != 0 {
		funcAt[func(int32)](incidlelocked)(1)
	}
}

// These values of g.waitreason say that only another goroutine, or a timer, can end the wait. Between
// the first two lie those of channels, select and package sync.
const (
	firstWaitForOther = 15
	lastWaitForOther  = 25
	waitForCoroutine  = 38
)

// noTimer is the time of the next timer if there is none.
const noTimer = math.MaxInt64

// AllAsleep reports whether each of the program's goroutines waits for another, and no timer is set.
// Unlike checkdead it does not mind the caller, nor a goroutine of the runtime's that waits for input.
func AllAsleep() bool {
	rt := findWorldFuncs()
	systemEntry := FindFunc("runtime.isSystemGoroutine")
	timerEntry := FindFunc("runtime.timeSleepUntil")
	if rt == nil || systemEntry == 0 || timerEntry == 0 {
		return false
	}
	isSystem := funcAt[func(gp *g, fixed bool) bool](systemEntry)
	nextTimer := funcAt[func() int64](timerEntry)
	if nextTimer() != noTimer {
		return false // Most programs are spared the rest.
	}

	self := (*g)(unsafe.Pointer(goroutine.Current()))
	asleep := true
	visit := func(gp *g) {
		switch {
		case !asleep || gp == self || !gp.hasFrames():
		case isSystem(gp, false):
			asleep = gp.status() == gWaiting || gp.status() == gSyscall
		default:
			asleep = gp.status() == gWaiting && gp.waitsForOther()
		}
	}
	stopped := rt.stopTheWorld(stwAllGoroutinesStack)
	defer rt.startTheWorld(stopped)
	rt.forEachG(visit)
	return asleep && nextTimer() == noTimer
}

func (gp *g) waitsForOther() bool {
	return firstWaitForOther <= gp.waitreason && gp.waitreason <= lastWaitForOther || gp.waitreason == waitForCoroutine
}
