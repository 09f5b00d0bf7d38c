package guard

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// This file reads the stack of a panic, while its frames are still there.

// traceback is debug.Stack, except that it shows only the end of a deep stack.
// That function would spend a second on counting the frames that it leaves out.
func traceback() []byte {
	const (
		deep  = 1 << 20 // bytes of stack
		shown = 100     // frames
	)
	if goroutine.Current().Depth() < deep {
		return debug.Stack()
	}
	const elided = "...outer frames elided...\n"
	pcs := make([]uintptr, shown)
	pcs = pcs[:runtime.Callers(1, pcs)]
	text := appendFrames([]byte("goroutine [running]:\n"), pcs)
	text = append(text, elided...)
	if entry, _ := innermostLoaded(pcs); entry != 0 {
		return text
	}
	// The recursion is in the host's code. What the reader needs is the call that has started it.
	for pc := range goroutine.Current().Returns(0) {
		if !goabi.IsHostCode(pc) {
			return append(appendFrames(text, []uintptr{pc}), elided...)
		}
	}
	return text
}

func appendFrames(text []byte, pcs []uintptr) []byte {
	frames := runtime.CallersFrames(pcs)
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		text = fmt.Appendf(text, "%s(...)\n\t%s:%d\n", f.Function, f.File, f.Line)
	}
	return text
}

// isHostsPanic reports whether the panic that is being recovered began in the host's own
// code, as when a backend aborts a request. Loaded code may have passed it on since, so
// it looks at the earliest panic whose frames are still deeper than base.
func isHostsPanic(base goroutine.Depth) bool {
	byHost := false
	searching := false // for the function that has panicked
	for pc := range goroutine.Current().Returns(base) {
		f := runtime.FuncForPC(pc - 1)
		switch {
		case f == nil:
			// It is code in C.
		case f.Entry() == goabi.HelperAddr(abi.Panic):
			byHost = false
			searching = true
		case searching && !goabi.IsHostCode(pc):
			searching = false
		case searching && !panicsForCaller(f.Name()):
			byHost = true
			searching = false
		}
	}
	return byHost
}

// panicsForCaller reports whether the named function of the host panics only for its caller's mistakes.
func panicsForCaller(name string) bool {
	guards := strings.TrimSuffix(reflect.TypeFor[task]().PkgPath(), "guard")
	for _, prefix := range []string{"runtime.", "internal/", "sync.", "sync/", "reflect.", guards} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
