package compile

import (
	"fmt"
	"runtime/debug"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/source/load"
)

// An InternalError is a fault in the compiler.
type InternalError struct {
	Func, Pass string // where it happened
	Cause      string // what the compiler panicked with
	Stack      []byte // the compiler's own
}

func (e *InternalError) Error() string {
	return fmt.Sprintf("internal compiler error in %s, at %s: %s\n\n%s", e.Func, e.Pass, e.Cause, e.Stack)
}

// cancelled is what the front end panics with when its context ends.
type cancelled struct{ err error }

// poll ends the compilation if its context has ended.
func (c *compiler) poll() {
	if err := c.ctx.Err(); err != nil {
		panic(cancelled{err})
	}
}

// pollWithinFunctions lets the end of the context stop the work on a function, which
// may be a table of megabytes. Half a function is of no use to a later program, so a
// [Session] stops only between them.
func (c *compiler) pollWithinFunctions() {
	c.lowered.Poll = c.poll
	after := c.passes.After
	c.passes.After = func(pass string, f *ir.Func) {
		c.poll()
		if after != nil {
			after(pass, f)
		}
	}
}

// failure returns the error that a panic on the calling goroutine stands for.
func (c *compiler) failure(cause any) error {
	if cause == ErrInseparable {
		return ErrInseparable
	}
	switch cause := cause.(type) {
	case cancelled:
		return cause.err
	case *InternalError:
		return cause
	case *load.Error:
		return load.ErrorList{cause}
	case *concrete.LimitError:
		return load.ErrorList{c.prog.Errorf(c.lowered.At, "%s", cause.Msg)}
	}
	// If no function is in hand, the object was being written.
	err := &InternalError{Func: c.prog.Root.Path, Pass: "objwriter", Cause: fmt.Sprint(cause), Stack: debug.Stack()}
	switch {
	case c.job != nil:
		err.Func = c.job.F.Sym.Name
		err.Pass = c.job.Pass
	case c.lowering != nil:
		err.Func = c.lowering.Name
		err.Pass = "lower (" + c.prog.Fset.Position(c.lowered.At).String() + ")"
	}
	return err
}
