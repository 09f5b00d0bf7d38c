package guard

import (
	"errors"
	"reflect"
	"strconv"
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
