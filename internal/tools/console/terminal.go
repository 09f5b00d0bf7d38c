package console

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"

	"golang.org/x/term"
)

const (
	firstPrompt = "> "
	nextPrompt  = ". "
)

// OnTerminal reports whether there is a user to prompt.
func OnTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// A terminal reads lines through the editor of x/term. That one understands
// bracketed paste, so the tabs in pasted code do not ask for completion.
type terminal struct {
	*Console
	in, screen *os.File
	keys       *keyboard
	editor     *term.Terminal
	width      int
	cooked     *term.State // to go back to; nil unless the terminal is raw
}

func newTerminal(c *Console) *terminal {
	t := &terminal{
		Console: c,
		in:      os.Stdin,
		screen:  os.Stdout,
		keys:    newKeyboard(os.Stdin),
		width:   80, // until the terminal tells
	}
	device := struct {
		io.Reader
		io.Writer
	}{t.keys, t.screen}
	t.editor = term.NewTerminal(device, firstPrompt)
	t.editor.History = openHistory(historyFile())
	t.editor.AutoCompleteCallback = t.complete
	return t
}

// Interact prompts for inputs until the user leaves, and returns the exit status.
func (c *Console) Interact() int {
	t := newTerminal(c)
	restore := enableEscapes(t.screen)
	defer restore()

	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	c.interrupts = interrupts
	c.abortReads = reopenStdin()

	fmt.Fprintf(c.out, "Graft, with %s. Type :help for help; Ctrl-D leaves.\n", runtime.Version())
	for !c.done {
		line, err := t.readLine()
		switch err {
		case nil:
			c.feed(line, t.keys.pasting)
		case errCancelled:
			c.pending = ""
		case io.EOF:
			// Ctrl-D drops an unfinished input, and leaves only if there is none.
			fmt.Fprintln(c.out)
			c.done = c.pending == ""
			c.pending = ""
		default:
			c.report(err)
			return c.status
		}
	}
	return 0
}

// reopenStdin gives inputs a standard input whose reads can be cut short. Otherwise an
// interrupted fmt.Scan would go on taking the keys that are meant for the prompt. It
// returns the function that cuts them short, which does nothing if the system has no
// /dev/tty that takes deadlines.
func reopenStdin() (abortReads func() (restore func())) {
	tty, err := os.Open("/dev/tty")
	if err == nil {
		err = tty.SetReadDeadline(time.Time{})
	}
	if err != nil {
		tty.Close()
		return func() func() { return func() {} }
	}
	os.Stdin = tty
	return func() func() {
		tty.SetReadDeadline(time.Now())
		return func() { tty.SetReadDeadline(time.Time{}) }
	}
}

// readLine prompts for a line. The terminal is raw only meanwhile, so inputs find it
// as a program would. During a paste it stays raw, or it would echo the rest.
func (t *terminal) readLine() (string, error) {
	if t.cooked == nil {
		if err := t.enterRawMode(); err != nil {
			return "", err
		}
	}
	prompt := firstPrompt
	if t.pending != "" {
		prompt = nextPrompt
	}
	t.editor.SetPrompt(prompt)
	line, err := t.editor.ReadLine()
	if t.keys.takeCancelled() {
		err = errCancelled
	} else if err == term.ErrPasteIndicator {
		err = nil // the line was pasted, which is no failure
	}
	if !t.keys.pasting || err != nil || isCommand(line) {
		t.leaveRawMode()
	}
	return line, err
}

// errCancelled says that Ctrl-C has ended the line.
var errCancelled = errors.New("the line was dropped")

// enterRawMode gives the terminal to the editor.
func (t *terminal) enterRawMode() (err error) {
	t.cooked, err = term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return err
	}
	keepNewlines(t.screen)
	if width, height, err := term.GetSize(int(t.screen.Fd())); err == nil && width > 0 {
		// The editor must know its column. A full row of spaces wraps unless it starts
		// in the first, so this ends a line that an input has left open, and no other.
		fmt.Fprintf(t.screen, "%*s\r", width, "")
		t.width = width
		t.editor.SetSize(width, height)
	}
	t.editor.SetBracketedPasteMode(true)
	t.setAsyncErrs(t.editor)
	// A signal that came too late for one input is not meant for the next.
	select {
	case <-t.interrupts:
	default:
	}
	return nil
}

// leaveRawMode puts the terminal back as it was, for an input to run.
func (t *terminal) leaveRawMode() {
	t.setAsyncErrs(t.errs)
	t.editor.SetBracketedPasteMode(false)
	term.Restore(int(t.in.Fd()), t.cooked)
	t.cooked = nil
}

func (t *terminal) setAsyncErrs(w io.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asyncErrs = w
}
