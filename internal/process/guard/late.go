package guard

import (
	"runtime"
	"strings"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// The standard library calls loaded code from goroutines of its own: an idle timer of net/http
// closes a plugin's net.Conn, and database/sql rolls back through a plugin's driver. Such a
// goroutine has no task, and nobody can put a Do round it. So when a guard panics there, the
// goroutine first gets a backstop: a deferred call under all its frames. The panic then
// unwinds as usual, and may be recovered as usual. If it reaches the backstop, it ends
// the goroutine in place of the process.
//
// A goroutine that runs the host's own code gets none. The host can call Do, or recover.

// Closed is what the functions of a released image call. It panics with ErrClosed.
func Closed() {
	if current() == nil {
		addBackstop(ErrClosed, nil)
	}
	panic(ErrClosed)
}

// panicWithoutTask panics with the failure of loaded code that runs outside any task.
func panicWithoutTask(cause error) {
	addBackstop(cause, Caller().env)
	panic(cause)
}

// addBackstop prepares for a panic with cause, if the calling goroutine is the library's.
// Env, unless it is nil, is told if the goroutine ends for that reason.
func addBackstop(cause error, env *environment) {
	entry := EntryFunction()
	if !runsNoHostCode(entry) {
		return
	}
	g := goroutine.Current()
	g.DeferLast(func() {
		if !g.IsPanickingWith(cause) {
			return // Someone has recovered it, and this is another panic or a Goexit.
		}
		if env != nil {
			env.report(cause)
		}
		goabi.ReplaceFinalizerGoroutine(entry)
		runtime.Goexit()
	})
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
