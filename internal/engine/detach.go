package engine

import (
	"context"
	"errors"
)

// detach runs compile on a goroutine of its own, so that the caller can leave as soon
// as the context ends. Parsing and type checking cannot be interrupted at will, and
// one large declaration may keep them busy for a second. The goroutine stops at its
// next chance.
func detach(ctx context.Context, compile func() (*Program, error)) (*Program, error) {
	if ctx.Done() == nil {
		return compile() // this goroutine has the warmer stack
	}
	type outcome struct {
		prog  *Program
		err   error
		panic any // of the host's file system, which the host may mean to recover
	}
	done := make(chan outcome)
	go func() {
		out := outcome{err: errGoexit}
		defer func() {
			out.panic = recover()
			select {
			case done <- out:
			case <-ctx.Done():
			}
		}()
		out.prog, out.err = compile()
	}()
	select {
	case out := <-done:
		if out.panic != nil {
			panic(out.panic)
		}
		return out.prog, out.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var errGoexit = errors.New("the file system called runtime.Goexit")
