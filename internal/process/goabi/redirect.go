package goabi

import (
	"strings"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// The host's code has no guards, but each of its functions checks the stack on entry, and that is also
// where the scheduler takes the processor away. A goroutine that waits there has the registers
// of a call that is yet to begin. So changing its program counter makes it call another function:
//
//	fmt.(*pp).printValue, at its entry    =>    fn, at its entry
//	fmt.(*pp).printValue                        fmt.(*pp).printValue
//	...                                         ...

// A gobuf has the registers of a goroutine that is not running.
type gobuf struct {
	sp, pc uintptr
	_      uintptr // g
	ctxt   unsafe.Pointer
	_      [2]uintptr // lr, bp
}

// gSched is the offset of g.sched, a gobuf.
const gSched = 56

// RedirectRecursion makes another goroutine call fn in place of the host's function that it is
// entering, if it is deep in the host's code, and reports whether it has. That may take a few tries.
//
// It stops the world, and goes on only if wanted agrees, given the goroutine's depth.
// Wanted must not wait for anything. Fn must capture nothing, and must never return.
//
//go:norace
//go:nocheckptr
func RedirectRecursion(target *goroutine.G, wanted func(goroutine.Depth) bool, fn func()) bool {
	rt := findWorldFuncs()
	if rt == nil {
		return false
	}
	gp := (*g)(unsafe.Pointer(target))
	saved := (*gobuf)(unsafe.Add(unsafe.Pointer(gp), gSched))
	u := new(unwinder)

	stopped := rt.stopTheWorld(stwAllGoroutinesStack)
	defer rt.startTheWorld(stopped)
	if gp.atomicstatus.Load() != gRunnable || !wanted(goroutine.Depth(gp.stktopsp-saved.sp)) || !rt.isEnteringHostFunc(u, gp) {
		return false
	}
	saved.pc = funcPC(fn)
	saved.ctxt = nil
	return true
}

// isEnteringHostFunc reports whether a goroutine that is ready to run is at the entry of
// a function, with only the host's frames near it, and at a place where a panic does no harm.
func (rt *worldFuncs) isEnteringHostFunc(u *unwinder, gp *g) bool {
	const (
		nearFrames = 8 // those that may be in the middle of something
		hostFrames = 256
	)
	frames := 0
	for rt.unwind(u, gp); frames < hostFrames; rt.next(u) {
		if !IsHostCode(u.frame.pc) {
			return false
		}
		// Every other way to lose the processor leaves a function of the runtime innermost.
		if frames < nearFrames && mustFinish(u.frame.pc) {
			return false
		}
		frames++
	}
	return true
}

// mustFinish reports whether the function of a frame may leave a lock or a map broken if a panic unwinds it.
func mustFinish(pc uintptr) bool {
	_, name := FuncOfFrame(pc)
	for _, prefix := range [...]string{"runtime.", "internal/runtime/", "sync.", "internal/sync."} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
