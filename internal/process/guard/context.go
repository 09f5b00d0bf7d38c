package guard

import (
	"context"
	"fmt"
	"reflect"
	"time"
)

func contextFunc(name string) any {
	switch name {
	case "context.WithCancel":
		return func(parent context.Context) (context.Context, context.CancelFunc) {
			return context.WithCancel(lasting(parent))
		}
	case "context.WithCancelCause":
		return func(parent context.Context) (context.Context, context.CancelCauseFunc) {
			return context.WithCancelCause(lasting(parent))
		}
	case "context.WithDeadline":
		return func(parent context.Context, t time.Time) (context.Context, context.CancelFunc) {
			return context.WithDeadline(lasting(parent), t)
		}
	case "context.WithDeadlineCause":
		return func(parent context.Context, t time.Time, cause error) (context.Context, context.CancelFunc) {
			return context.WithDeadlineCause(lasting(parent), t, cause)
		}
	case "context.WithTimeout":
		return func(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
			return context.WithTimeout(lasting(parent), d)
		}
	case "context.WithTimeoutCause":
		return func(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
			return context.WithTimeoutCause(lasting(parent), d, cause)
		}
	}
	return nil
}

// A lastingContext is a parent that still answers once its package is closed.
//
// When a context ends, package context calls the methods of its parent, from a
// timer or a goroutine of its own. ErrClosed there would end the process.
type lastingContext struct {
	context.Context
	done <-chan struct{}
}

func lasting(parent context.Context) context.Context {
	if parent == nil {
		return nil
	}
	// Those that can end answer for themselves, and the roots have no parent.
	switch reflect.TypeOf(parent).String() {
	case "*context.cancelCtx", "*context.timerCtx", "context.backgroundCtx", "context.todoCtx":
		return parent
	}
	return &lastingContext{parent, parent.Done()}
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

// ifClosed, when deferred, calls then in place of a panic with ErrClosed.
func ifClosed(then func()) {
	if v := recover(); v == ErrClosed {
		then()
	} else if v != nil {
		panic(v)
	}
}
