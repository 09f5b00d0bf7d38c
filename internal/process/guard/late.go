package guard

import (
	"runtime"
	"strings"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// The standard library calls loaded code from goroutines of its own: net/http dials through a
// plugin's function, and database/sql rolls back through a plugin's driver. Such a goroutine has
// no task, and nobody can put a Do round it. So as it first enters loaded code, it gets a
// backstop: a deferred call under all its frames. A panic then unwinds as usual, and may be
// recovered as usual. If it reaches the backstop, it ends the goroutine in place of the process.
//
// A goroutine that runs the host's own code gets none. The host can call Do, or recover.

// enterWithoutTask is called at the first poll of a goroutine that has no task.
func enterWithoutTask() {
	goroutine.Current().Resume()
	addBackstop()
}

// Closed is what the functions of a released image call. It panics with ErrClosed.
func Closed() {
	if current() == nil {
		addBackstop() // The call has not got as far as a poll.
	}
	panic(ErrClosed)
}

// addBackstop gives the calling goroutine a backstop, if it is the library's.
func addBackstop() {
	if runsNoHostCode(EntryFunction()) {
		goroutine.Current().DeferLast(backstop)
	}
}

// backstop ends its goroutine if loaded code is to blame for the panic that has called it.
func backstop() {
	value, _ := goroutine.Current().Panic()
	culprit := panicker()
	switch {
	case value == nil:
		return // It is a Goexit.
	case culprit != Shared:
		culprit.reportPanic(value)
	case value != ErrClosed:
		return // The panic is the host's own.
	}
	goabi.ReplaceFinalizerGoroutine(EntryFunction())
	runtime.Goexit()
}

// panicker is [Caller] for a goroutine that is panicking, whose frames are still on the stack.
// If a function without a frame has faulted, the frame pointers skip its caller. So this asks
// the runtime first, which misses only wrappers.
func panicker() *Instance {
	var pcs [32]uintptr
	n := runtime.Callers(1, pcs[:])
	if in := firstInstance(pcs[:n]); in != nil {
		return in
	}
	return Caller()
}

// firstInstance returns the open instance that has the first of some return addresses, or nil.
func firstInstance(returns []uintptr) *Instance {
	loadedCode.RLock()
	defer loadedCode.RUnlock()
	for _, pc := range returns {
		if in := instanceBefore(pc); in != nil {
			return in
		}
	}
	return nil
}

// reportPanic reports the panic that is in progress on a goroutine without a task.
func (in *Instance) reportPanic(value any) {
	err := errorOf(value)
	if p, ok := err.(*PanicError); ok && p.text == "" {
		p.text = describe(value)
	}
	in.env.report(err)
}

// runsNoHostCode reports whether a goroutine that started in the given function is one over
// which the host has no say.
func runsNoHostCode(entry string) bool {
	switch {
	case entry == "":
		return true // It started in loaded code, as with time.AfterFunc(d, loaded) in the host.
	case strings.HasPrefix(entry, "runtime."):
		return goabi.RunsFinalizers(entry)
	case strings.HasPrefix(entry, "sync."), strings.HasPrefix(entry, "testing."):
		return false // These only start the host's functions, and someone waits for those to return.
	}
	return goabi.IsStandardFunc(entry)
}

// EntryFunction returns the name of the outermost function on the calling goroutine's stack,
// or "" if that is loaded code.
func EntryFunction() string {
	pcs := make([]uintptr, 64)
	n := runtime.Callers(1, pcs)
	for n == len(pcs) {
		pcs = make([]uintptr, 8*len(pcs))
		n = runtime.Callers(1, pcs)
	}
	// The last is runtime.goexit. Code that has been given back jumps to Closed, and leaves no frame.
	pc := pcs[n-2]
	name := runtime.FuncForPC(pc - 1).Name()
	if !goabi.IsHostCode(pc) || strings.HasSuffix(name, "/guard.Closed") {
		return ""
	}
	return name
}
