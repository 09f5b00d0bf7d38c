package guard

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/graftgo/graft/internal/process/goabi"
)

// These stand in for the functions of package context that derive one which can end. They may
// call the methods of a loaded context after its package is closed.

func init() {
	Register(Funcs{
		"context.WithCancel":        Fixed(withCancel),
		"context.WithCancelCause":   Fixed(withCancelCause),
		"context.WithDeadline":      Fixed(withDeadline),
		"context.WithDeadlineCause": Fixed(withDeadlineCause),
		"context.WithTimeout":       Fixed(withTimeout),
		"context.WithTimeoutCause":  Fixed(withTimeoutCause),
	})
}

func withCancel(parent context.Context) (context.Context, context.CancelFunc) {
	return context.WithCancel(lasting(parent))
}

func withCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	return context.WithCancelCause(lasting(parent))
}

func withDeadline(parent context.Context, t time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadline(lasting(parent), t)
}

func withDeadlineCause(parent context.Context, t time.Time, cause error) (context.Context, context.CancelFunc) {
	return context.WithDeadlineCause(lasting(parent), t, cause)
}

func withTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(lasting(parent), d)
}

func withTimeoutCause(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(lasting(parent), d, cause)
}

// A lastingContext is a parent that still answers once its package is closed.
//
// When a context ends, package context calls the methods of its parent, from a
// timer or a goroutine of its own. ErrClosed there would end the process.
type lastingContext struct {
	context.Context
	done <-chan struct{}
}

// lasting wraps a parent that is, or may defer to, a context of a loaded type.
// It passes nil on, for package context to refuse.
func lasting(parent context.Context) context.Context {
	if parent == nil || goabi.IsSelfContained(parent) {
		return parent
	}
	return &lastingContext{Context: parent, done: parent.Done()}
}

func (c *lastingContext) Done() <-chan struct{} { return c.done }

func (c *lastingContext) Err() (err error) {
	defer ifClosed(func() {
		select {
		case <-c.done:
			err = context.Canceled
		default:
		}
	})
	return c.Context.Err()
}

func (c *lastingContext) Value(key any) any {
	defer ifClosed(func() {})
	return c.Context.Value(key)
}

// String names the parent as package context would have.
func (c *lastingContext) String() string {
	if s, ok := c.Context.(fmt.Stringer); ok {
		return s.String()
	}
	return reflect.TypeOf(c.Context).String()
}

// ifClosed, when deferred, recovers a panic with ErrClosed and calls then. Other panics go on.
func ifClosed(then func()) {
	switch v := recover(); v {
	case nil:
	case ErrClosed:
		then()
	default:
		panic(v)
	}
}

// WithCancelCause is context.WithCancelCause for the stand-ins of other packages.
func WithCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	return withCancelCause(parent)
}
