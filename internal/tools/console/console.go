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
//
// Another front end needs no terminal: it calls [Console.Eval], [Console.Complete],
// [Console.Doc] and [Incomplete]. Only terminal.go knows of the line editor.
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
	"github.com/graftgo/graft/internal/tools/journal"
	"github.com/graftgo/graft/internal/tools/progress"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A Console is one conversation with a user or a script.
type Console struct {
	// Progress shows the wait for an input that is slow to compile, as one with a large import is.
	Progress *progress.Display

	// Display, unless nil, is given the values that would be printed.
	Display Display

	// Get is "graft get" for the module that holds dir. It writes its messages to log.
	Get func(ctx context.Context, dir string, args []string, log io.Writer) error

	engine  *engine.Engine
	session *repl.Session
	journal journal.Journal // for :save

	dir       string     // where the session started
	tags      []string   // of its builds
	ownModule *ownModule // nil until :get makes one

	out, errs io.Writer

	// notify, unless nil, offers the line editor the failure of a goroutine. It takes that while the user types.
	mu     sync.Mutex // guards notify
	notify func(message string) bool

	// These two are nil unless there is a terminal.
	interrupts <-chan os.Signal        // Ctrl-C
	abortReads func() (restore func()) // makes reads of standard input fail until restore

	pending string // the lines of an unfinished input
	comment string // the latest inputs, if they are lines of comment
	count   int    // how many inputs there have been
	status  int    // the outcome of the last one, as an exit status
	done    bool   // the user has asked to leave
}

// New returns a console that writes where the engine's code does.
func New(cfg engine.Config, session repl.Config) (*Console, error) {
	c := &Console{
		out:  cmp.Or[io.Writer](cfg.Runtime.Stdout, os.Stdout),
		errs: cmp.Or[io.Writer](cfg.Runtime.Stderr, os.Stderr),
		dir:  session.Dir,
		tags: session.Tags,
	}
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
		c.feed(line)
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

// feed takes one line, and evaluates the input if that completes it.
func (c *Console) feed(line string) {
	if c.pending == "" && strings.TrimSpace(line) == "" {
		return
	}
	c.pending += line + "\n"
	if !needsMore(c.pending) {
		c.flush()
	}
}

// flush evaluates what is pending.
func (c *Console) flush() {
	if c.pending != "" {
		input := c.pending
		c.pending = ""
		c.submit(input)
	}
}

// needsMore reports whether one input, code or a command, needs more lines.
func needsMore(input string) bool {
	name, text := cutCommand(input)
	return (name == "" || takesCode(name)) && repl.Incomplete(text)
}

// splitInputs cuts text that has come at once, as a paste or a notebook's cell does.
// A command is an input of its own, and all the code between two commands is one.
func splitInputs(text string) (inputs []string) {
	input := ""
	for line := range strings.SplitSeq(text, "\n") {
		atCommand := isCommand(line) || isCommand(input)
		if input != "" && atCommand && !needsMore(input) {
			inputs = append(inputs, input)
			input = ""
		}
		if input != "" || strings.TrimSpace(line) != "" {
			input += line + "\n"
		}
	}
	if input != "" {
		inputs = append(inputs, input)
	}
	return inputs
}

// Incomplete reports whether text, which may have commands in it, needs more lines.
func Incomplete(text string) bool {
	inputs := splitInputs(text)
	return inputs != nil && needsMore(inputs[len(inputs)-1])
}

// submit evaluates one input, which Ctrl-C may stop, and reports how it has ended.
func (c *Console) submit(input string) {
	if c.done {
		return
	}
	c.status = 0
	c.count++
	evaluate := c.prepare(fmt.Sprint("input", c.count), input)
	c.report(c.interruptibly(evaluate))
}

// prepare returns the function that evaluates an input, whose positions are to be in the given file.
func (c *Console) prepare(file, input string) func(context.Context) error {
	name, text := cutCommand(input)
	in := repl.Input{Name: file, Text: text, NameValue: true, Record: true}

	// Typed line by line, a doc comment is an input of its own. It is kept for the next.
	in.Comment, c.comment = c.comment, ""
	if line := strings.TrimSpace(text); name == "" && strings.HasPrefix(line, "//") && !strings.Contains(line, "\n") {
		c.comment = in.Comment + line + "\n"
	}

	if name == "" {
		return func(ctx context.Context) error { return c.evaluate(ctx, in, c.print) }
	}
	if cmd, _ := findCommand(name); cmd.name == "quit" {
		c.done = true
		return func(context.Context) error { return nil }
	}
	return func(ctx context.Context) error { return c.runCommand(ctx, name, in) }
}

func (c *Console) evaluate(ctx context.Context, in repl.Input, show func(repl.Result)) error {
	prog, err := c.compile(ctx, in)
	if err != nil {
		return err
	}
	return c.run(ctx, in, prog, show)
}

func (c *Console) compile(ctx context.Context, in repl.Input) (*repl.Program, error) {
	end := c.Progress.Begin(in.Name)
	defer end()
	// After an interrupt the prompt may come back before the compiler does.
	defer context.AfterFunc(ctx, end)()
	return c.session.Compile(ctx, in)
}

// run runs a compiled input, and then tells the user what else it has changed.
func (c *Console) run(ctx context.Context, in repl.Input, prog *repl.Program, show func(repl.Result)) error {
	if err := prog.Run(ctx, show); err != nil {
		return err
	}
	if prog.Record != nil {
		c.journal.Add(prog.Record, !in.NameValue)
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
	switch {
	case r.Printing:
	case c.Display != nil:
		c.Display.Result(r)
	default:
		fmt.Fprintln(c.out, FormatValues(r.Values...))
	}
}

// ErrAbandoned is the error of an input that was interrupted, and has not stopped.
var ErrAbandoned = errors.New("interrupted; the input is blocked in a library function, and stops when that returns")

// interruptibly calls fn with a context that Ctrl-C ends.
func (c *Console) interruptibly(fn func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := inBackground(ctx, fn)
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
	return awaitStop(done)
}

// inBackground calls fn on a goroutine of its own. Nothing can stop a call such as a read, so it may have to be left behind.
func inBackground(ctx context.Context, fn func(context.Context) error) (done <-chan error) {
	outcome := make(chan error, 1)
	go func() { outcome <- fn(ctx) }()
	return outcome
}

// awaitStop returns the outcome of an input that has been interrupted, if that comes soon.
func awaitStop(done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-time.After(5 * guard.Grace):
		return ErrAbandoned
	}
}
