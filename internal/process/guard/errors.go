package guard

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"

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

// An ExitError is graft.ExitError.
type ExitError struct {
	Code int
}

func (e *ExitError) Error() string { return "exit status " + strconv.Itoa(e.Code) }

// A PanicError is graft.PanicError.
type PanicError struct {
	Value any
	Stack []byte

	// The methods of Value may be loaded code, which can misbehave and may be
	// closed by the time anyone looks. So its text is taken early, under guard.
	text string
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
	pcs := make([]uintptr, shown)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	text := []byte("goroutine [running]:\n")
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		text = fmt.Appendf(text, "%s(...)\n\t%s:%d\n", f.Function, f.File, f.Line)
	}
	return append(text, "...outer frames elided...\n"...)
}

func (e *PanicError) Error() string {
	if e.text != "" {
		return "panic: " + e.text
	}
	return "panic: " + describe(e.Value)
}

// Is reports whether Value is an error that matches target. It stands in for
// Unwrap, which would let errors.Is panic in the methods of a closed package.
func (e *PanicError) Is(target error) bool {
	defer func() { _ = recover() }()
	err, _ := e.Value.(error)
	return err != nil && errors.Is(err, target)
}

// As reports whether Value is an error that errors.As can store in target. Like Is, it stands in for Unwrap.
func (e *PanicError) As(target any) bool {
	defer func() { _ = recover() }()
	err, _ := e.Value.(error)
	return err != nil && errors.As(err, target)
}

// describe formats a panic's value. Package fmt survives a method that panics,
// but not one that panics with another such value.
func describe(value any) (text string) {
	defer func() {
		if recover() != nil {
			text = fmt.Sprintf("value of type %T", value)
		}
	}()
	return fmt.Sprint(value)
}
