package graft

import "github.com/graftgo/graft/internal/process/guard"

// A PanicError reports a panic that nothing recovered. Its fields are
//
//	Value any    // what was passed to panic
//	Stack []byte // where, as runtime/debug.Stack prints it
//
// If Value is an error, [errors.Is] and [errors.As] look into it. If it has a cycle, or
// its own method fails to give its text, the error's text has only its type.
//
// A runaway recursion is a PanicError whose Value is [ErrStackOverflow]. Outside
// [Engine.Do] it is an ordinary panic with that *PanicError.
type PanicError = guard.PanicError

// An ExitError reports that loaded code has called os.Exit or log.Fatal, or has
// failed to parse its flags. Its field is
//
//	Code int // the exit status, which may be 0
//
// Outside [Engine.Do] an exit is an ordinary panic with an *ExitError.
type ExitError = guard.ExitError

var (
	// ErrClosed is the error of using a closed engine or package, and the value
	// that the functions of a closed package panic with.
	ErrClosed = guard.ErrClosed

	// ErrLimit matches the error of a call or a goroutine that has been stopped for
	// going past one of its [Limits], or for filling the process's memory.
	ErrLimit = guard.ErrLimit

	// ErrStackOverflow is the Value of a [PanicError] for loaded code that has
	// gone on calling with 60 MB of its goroutine's stack in use.
	ErrStackOverflow = guard.ErrStackOverflow
)
