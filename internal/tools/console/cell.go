package console

// This file has what a notebook needs: to evaluate a whole cell, and to show values in its own way.

import (
	"context"
	"errors"
	"strings"

	"github.com/graftgo/graft/inspect"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A Display shows what a console would otherwise print.
type Display interface {
	// Result shows the values of an expression. It is called under the input's guards.
	Result(repl.Result)
	// View shows what :inspect has found.
	View(inspect.View)
}

// ErrQuit is the error of [Console.Eval] at :quit.
var ErrQuit = errors.New("quit")

// Eval evaluates code and commands, up to the first that fails. Positions have the given name
// for a file, and count from the start of text. It prints values and notes, but leaves the error
// to the caller; see [FormatError]. It returns soon after ctx ends. Calls must not overlap.
func (c *Console) Eval(ctx context.Context, name, text string) error {
	start := 0 // of the next input, or of the blank lines before it
	for _, input := range splitInputs(text) {
		// Blank lines stand for all that comes before the input, so that it keeps its line numbers.
		lines := strings.TrimSuffix(input, "\n")
		start += strings.Index(text[start:], lines)
		padding := strings.Repeat("\n", strings.Count(text[:start], "\n"))
		start += len(lines)

		evaluate := c.prepare(name, padding+input)
		if c.done {
			c.done = false // it is for the caller to say whether the session ends
			return ErrQuit
		}
		if err := untilDone(ctx, evaluate); err != nil {
			return err
		}
	}
	return nil
}

// untilDone calls fn, and leaves it behind if it has not returned a while after ctx has ended.
func untilDone(ctx context.Context, fn func(context.Context) error) error {
	done := inBackground(ctx, fn)
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return awaitStop(done)
	}
}
