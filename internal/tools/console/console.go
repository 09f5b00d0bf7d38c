// Package console is the front end of "graft repl". It gathers lines into inputs,
// hands those to package repl, and prints what comes of them.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A Console is one conversation with a user or a script.
type Console struct {
	engine  *engine.Engine
	session *repl.Session

	out, errs io.Writer
	mu        sync.Mutex
	aside     io.Writer // for news of goroutines, which may come at any time

	interrupts <-chan os.Signal // nil unless on a terminal
	unblock    func() (restore func())

	pending string // the lines of an unfinished input
	count   int    // of inputs
	status  int    // of the last one, as an exit status
	done    bool
}

// New returns a console that writes where the engine's code does.
func New(cfg engine.Config, session repl.Config) (*Console, error) {
	c := &Console{out: cmp.Or[io.Writer](cfg.Runtime.Stdout, os.Stdout), errs: cmp.Or[io.Writer](cfg.Runtime.Stderr, os.Stderr)}
	c.aside, cfg.Runtime.OnError, session.Patient = c.errs, c.goroutineFailed, true
	var err error
	if c.engine, err = engine.New(cfg); err != nil {
		return nil, err
	}
	if c.session, err = repl.New(c.engine, session); err != nil {
		return nil, err
	}
	return c, nil
}

// Read evaluates all that r has, without prompts, and returns the exit status of
// the last input. Like a shell, it never reads ahead, so an input can take the lines
// that follow it from standard input.
func (c *Console) Read(r io.Reader) int {
	for !c.done {
		line, err := readLine(r)
		if c.feed(line, false); err == io.EOF {
			c.flush()
			break
		} else if err != nil {
			c.report(err)
			break
		}
	}
	return c.status
}

func readLine(r io.Reader) (string, error) {
	var line []byte
	for b := make([]byte, 1); ; line = append(line, b[0]) {
		if _, err := io.ReadFull(r, b); err != nil || b[0] == '\n' {
			return string(line), err
		}
	}
}

// feed takes one line, and evaluates the input if that completes it. More says that
// the line was pasted along with further ones, which belong to the same input.
func (c *Console) feed(line string, more bool) {
	if isCommand(line) && !c.incomplete() {
		c.flush()
	}
	if c.pending == "" && strings.TrimSpace(line) == "" {
		return
	}
	c.pending += line + "\n"
	if (!more || isCommand(c.pending)) && !c.incomplete() {
		c.flush()
	}
}

func (c *Console) incomplete() bool {
	cmd, text := cutCommand(c.pending)
	return (cmd == "" || takesCode(cmd)) && repl.Incomplete(text)
}

// flush evaluates what is pending.
func (c *Console) flush() {
	if c.pending == "" {
		return
	}
	c.count++
	name, text := cutCommand(c.pending)
	in := repl.Input{Name: fmt.Sprint("input", c.count), Text: text}
	c.pending, c.status = "", 0
	if cmd, _ := findCommand(name); name != "" && cmd.name == "quit" {
		c.done = true
		return
	}
	c.report(c.interruptibly(func(ctx context.Context) error {
		if name != "" {
			return c.command(ctx, name, in)
		}
		return c.evaluate(ctx, in, c.print)
	}))
}

func (c *Console) evaluate(ctx context.Context, in repl.Input, show func(repl.Result)) error {
	prog, err := c.session.Compile(ctx, in)
	if err != nil {
		return err
	}
	return c.run(ctx, prog, show)
}

func (c *Console) run(ctx context.Context, prog *repl.Program, show func(repl.Result)) error {
	if err := prog.Run(ctx, show); err != nil {
		return err
	}
	for _, note := range prog.Notes {
		fmt.Fprintln(c.errs, note)
	}
	if prog.HasMain {
		fmt.Fprintln(c.errs, "main is declared; main() runs it")
	}
	return nil
}

func (c *Console) print(r repl.Result) {
	if !r.Printing {
		fmt.Fprintln(c.out, formatResult(r))
	}
}

var errAbandoned = errors.New("interrupted; the input is blocked in a library function, and stops when that returns")

// interruptibly calls fn with a context that Ctrl-C ends. Nothing can stop a call
// such as Mutex.Lock, so fn has a goroutine of its own, which can be left behind.
func (c *Console) interruptibly(fn func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- fn(ctx) }()
	select {
	case err := <-done:
		return err
	case <-c.interrupts:
	}
	cancel()
	defer c.unblock()()
	fmt.Fprintln(c.errs) // after the terminal's ^C
	select {
	case err := <-done:
		return err
	case <-time.After(5 * guard.Grace):
		return errAbandoned
	}
}

// report prints how an input has failed, if it has.
func (c *Console) report(err error) {
	if err == nil {
		return
	}
	switch err := err.(type) {
	case *guard.ExitError:
		c.status = err.Code
	case *guard.PanicError:
		c.status = 2
	default:
		c.status = 1
	}
	fmt.Fprintln(c.errs, formatError(err))
}

func (c *Console) goroutineFailed(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(c.aside, "a goroutine has ended:", formatError(err))
}

func formatError(err error) string {
	if p, ok := err.(*guard.PanicError); ok {
		return p.Error() + formatStack(string(p.Stack))
	} else if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	return err.Error()
}

// formatStack returns the frames of a traceback that belong to the user's code and to
// the libraries that it called, a line each.
func formatStack(stack string) string {
	const shown = 12
	var frames []string
	lines := strings.Split(stack, "\n")
	for i := 1; i < len(lines); i++ {
		place, ok := strings.CutPrefix(lines[i], "\t")
		if !ok {
			continue
		}
		place, _, _ = strings.Cut(place, " +0x")
		name := lines[i-1][:max(strings.LastIndexByte(lines[i-1], '('), 0)]
		switch {
		case name == "panic":
			frames = nil // those were deferred calls
		case name == "" || strings.HasPrefix(name, "created by ") || place == "<autogenerated>:1" || isMachinery(name):
		case strings.HasPrefix(name, "main."+repl.StatementFunc):
			frames = append(frames, place)
		default:
			frames = append(frames, place+" in "+strings.TrimPrefix(name, "main."))
		}
	}
	if frames = slices.Compact(frames); len(frames) > shown {
		frames = append(frames[:shown], "...")
	}
	return strings.Join(append([]string{""}, frames...), "\n\t")
}

func isMachinery(name string) bool {
	return name == "main."+repl.EntryFunc || strings.HasPrefix(name, "main."+repl.EntryFunc+".") ||
		strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "runtime/debug.") ||
		strings.HasPrefix(name, "github.com/graftgo/graft/internal/")
}
