package guard

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

var (
	// ErrClosed is graft.ErrClosed.
	ErrClosed = errors.New("graft: package or engine is closed")

	// ErrStackOverflow is graft.ErrStackOverflow.
	ErrStackOverflow = errors.New("stack overflow: goroutine stack exceeds " + strconv.Itoa(MaxDepth>>20) + " MB")

	// ErrLimit is graft.ErrLimit.
	ErrLimit = errors.New("graft: limit exceeded")

	// errGoexit is the value of the PanicError that ends a call in which loaded
	// code tried to end the caller's goroutine.
	errGoexit = errors.New("runtime.Goexit called on a goroutine of the host")
)

// A memoryError is the cause of a stop that saves the process from running out of memory.
type memoryError string

const (
	errFilling memoryError = "the process is running out of memory, and this code is filling it"
	errBarred  memoryError = "the process is running out of memory, and this package holds it"
)

func (e memoryError) Error() string { return ErrLimit.Error() + ": " + string(e) }
func (memoryError) Unwrap() error   { return ErrLimit }

// An ExitError is graft.ExitError.
type ExitError struct {
	Code int

	prefix string // of its text; see Named
}

func (e *ExitError) Error() string { return e.prefix + "exit status " + strconv.Itoa(e.Code) }

// A PanicError is graft.PanicError.
type PanicError struct {
	Value any
	Stack []byte

	// The methods of Value may be loaded code, which can misbehave and may be
	// closed by the time anyone looks. So its text is taken early, under guard.
	text string

	prefix string // of its text; see Named
}

// newPanicError records the current stack.
func newPanicError(value any) *PanicError {
	return &PanicError{Value: value, Stack: traceback()}
}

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

func (e *PanicError) Error() string {
	if e.text != "" {
		return e.prefix + "panic: " + e.text
	}
	return e.prefix + "panic: " + describe(e.Value)
}

// Is reports whether Value is an error that matches target. It stands in for
// Unwrap, which would let errors.Is call the value's methods without a guard.
func (e *PanicError) Is(target error) bool {
	err, ok := e.Value.(error)
	if !ok {
		return false
	}
	matches, _ := examine(func() bool { return !WrapsEndlessly(err) && errors.Is(err, target) })
	return matches
}

// As reports whether Value is an error that errors.As can store in target. Like Is, it stands in for Unwrap.
func (e *PanicError) As(target any) bool {
	err, ok := e.Value.(error)
	if !ok {
		return false
	}
	to := reflect.ValueOf(target).Elem()
	found := reflect.New(to.Type()) // The examiner may be left behind, so it must not have the target.
	matches, _ := examine(func() bool { return !WrapsEndlessly(err) && errors.As(err, found.Interface()) })
	if matches {
		to.Set(found.Elem())
	}
	return matches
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
