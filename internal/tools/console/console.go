// Package console is the front end of "graft repl". It gathers lines into inputs,
// hands those to package repl, and prints what comes of them:
//
//	> max(1,
//	. 2)
//	2 (int)
//
// Lines come from a terminal, through [Console.Interact], or from a pipe or a file,
// through [Console.Read]. Either way they collect until they are a complete input, which is
// Go code or a command such as ":type x". An input that panics, exits or is interrupted
// is reported, and the session goes on.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/tools/progress"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A Console is one conversation with a user or a script.
type Console struct {
	// Progress shows the wait for an input that is slow to compile, as one with a large import is.
	Progress *progress.Display

	engine  *engine.Engine
	session *repl.Session

	out, errs io.Writer

	// asyncErrs is where the failures of goroutines are reported. While the user types
	// it is the line editor, which draws the prompt again below the message.
	mu        sync.Mutex // guards asyncErrs
	asyncErrs io.Writer

	// These two are nil unless there is a terminal.
	interrupts <-chan os.Signal        // Ctrl-C
	abortReads func() (restore func()) // makes reads of standard input fail until restore

	pending string // the lines of an unfinished input
	count   int    // how many inputs there have been
	status  int    // the outcome of the last one, as an exit status
	done    bool   // the user has asked to leave
}

// New returns a console that writes where the engine's code does.
func New(cfg engine.Config, session repl.Config) (*Console, error) {
	c := &Console{
		out:  cmp.Or[io.Writer](cfg.Runtime.Stdout, os.Stdout),
		errs: cmp.Or[io.Writer](cfg.Runtime.Stderr, os.Stderr),
	}
	c.asyncErrs = c.errs
	cfg.Runtime.OnError = c.goroutineFailed
	cfg.Runtime.Limits.Grace = -1 // An input cannot see Ctrl-C, so it would make no use of any.
	session.HoldUndefined = true

	var err error
	c.engine, err = engine.New(cfg)
	if err != nil {
		return nil, err
	}
	c.session, err = repl.New(c.engine, session)
	if err != nil {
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
		c.feed(line, false)
		if err == io.EOF {
			c.flush()
			break
		}
		if err != nil {
			c.report(err)
			break
		}
	}
	return c.status
}

// readLine reads up to the next newline, a byte at a time so as to take nothing more.
func readLine(r io.Reader) (string, error) {
	var line []byte
	b := make([]byte, 1)
	for {
		_, err := io.ReadFull(r, b)
		if err != nil || b[0] == '\n' {
			return string(line), err
		}
		line = append(line, b[0])
	}
}

// feed takes one line, and evaluates the input if that completes it. If midPaste is
// set, the line was pasted along with further ones, which belong to the same input.
func (c *Console) feed(line string, midPaste bool) {
	// A command is an input of its own, even in a paste, so it ends the code before it.
	if isCommand(line) && !c.incomplete() {
		c.flush()
	}
	if c.pending == "" && strings.TrimSpace(line) == "" {
		return
	}
	c.pending += line + "\n"
	if midPaste && !isCommand(c.pending) {
		return
	}
	if !c.incomplete() {
		c.flush()
	}
}

// incomplete reports whether what is pending needs more lines.
func (c *Console) incomplete() bool {
	cmd, text := cutCommand(c.pending)
	return (cmd == "" || takesCode(cmd)) && repl.Incomplete(text)
}

// flush evaluates what is pending.
func (c *Console) flush() {
	if c.pending == "" {
		return
	}
	name, text := cutCommand(c.pending)
	c.pending = ""
	c.status = 0
	c.count++
	in := repl.Input{Name: fmt.Sprint("input", c.count), Text: text}

	if cmd, _ := findCommand(name); name != "" && cmd.name == "quit" {
		c.done = true
		return
	}
	err := c.interruptibly(func(ctx context.Context) error {
		if name != "" {
			return c.runCommand(ctx, name, in)
		}
		return c.evaluate(ctx, in, c.print)
	})
	c.report(err)
}

func (c *Console) evaluate(ctx context.Context, in repl.Input, show func(repl.Result)) error {
	prog, err := c.compile(ctx, in)
	if err != nil {
		return err
	}
	return c.run(ctx, prog, show)
}

func (c *Console) compile(ctx context.Context, in repl.Input) (*repl.Program, error) {
	end := c.Progress.Begin(in.Name)
	defer end()
	// After an interrupt the prompt may come back before the compiler does.
	defer context.AfterFunc(ctx, end)()
	return c.session.Compile(ctx, in)
}

// run runs a compiled input, and then tells the user what else it has changed.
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
// such as a read, so fn has a goroutine of its own, which can be left behind.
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

	// The user has pressed Ctrl-C. Ask fn to stop, and give it a while to do so.
	cancel()
	restore := c.abortReads()
	defer restore()
	fmt.Fprintln(c.errs) // after the terminal's ^C
	select {
	case err := <-done:
		return err
	case <-time.After(5 * guard.Grace):
		return errAbandoned
	}
}
