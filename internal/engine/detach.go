package engine

import (
	"context"
	"errors"
	"runtime"
	"slices"
)

// detach runs compile on a goroutine of its own, so that the caller can leave as soon
// as the context ends. Parsing and type checking cannot be interrupted at will, and
// one large declaration may keep them busy for a second. The goroutine is then a
// straggler: it stops at its next chance.
func (e *Engine) detach(ctx context.Context, compile func() (*Program, error)) (*Program, error) {
	if ctx.Done() == nil {
		return compile() // this goroutine has the warmer stack
	}
	if err := e.awaitStragglers(ctx); err != nil {
		return nil, err
	}
	var (
		prog     *Program
		err      = errGoexit
		panicked any // in the host's file system, which the host may mean to recover
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { panicked = recover() }()
		prog, err = compile()
	}()
	select {
	case <-done:
		if panicked != nil {
			panic(panicked)
		}
		return prog, err
	case <-ctx.Done():
		e.mu.Lock()
		defer e.mu.Unlock()
		e.stragglers = append(e.stragglers, done)
		return nil, ctx.Err()
	}
}

var errGoexit = errors.New("the file system called runtime.Goexit")

// awaitStragglers waits while they have all the processors. Otherwise a host that keeps
// retrying a slow load under a short deadline would pile them up, each with its memory.
func (e *Engine) awaitStragglers(ctx context.Context) error {
	for {
		e.mu.Lock()
		e.stragglers = slices.DeleteFunc(e.stragglers, isClosed)
		running := slices.Clone(e.stragglers)
		e.mu.Unlock()
		if len(running) < runtime.GOMAXPROCS(0) {
			return nil
		}
		select {
		case <-running[0]:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
