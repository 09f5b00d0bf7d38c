package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"

	"golang.org/x/term"

	"github.com/graftgo/graft/internal/tools/lineedit"
)

// OnTerminal reports whether there is a user to prompt.
func OnTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// Interact prompts for inputs until the user leaves, and returns the exit status.
func (c *Console) Interact() int {
	read := c.reader()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	c.interrupts = interrupts
	c.abortReads = reopenStdin()

	fmt.Fprintf(c.out, "Graft, with %s. Type :help for help; Ctrl-D leaves.\n", runtime.Version())
	for !c.done {
		c.takeInterrupt() // a signal that came too late for one input is not meant for the next
		text, err := read()
		switch err {
		case nil:
			for _, input := range splitInputs(text) {
				c.submit(input)
			}
		case lineedit.ErrCancelled:
		case io.EOF:
			return 0
		default:
			c.report(err)
			return c.status
		}
	}
	return 0
}

// reader returns the function that prompts for an input.
func (c *Console) reader() func() (string, error) {
	history := lineedit.OpenHistory(lineedit.HistoryFile())
	if os.Getenv("TERM") == "dumb" {
		keys := os.Stdin
		return func() (string, error) { return c.readPlain(keys, history) }
	}
	editor := lineedit.New(lineedit.Config{
		Incomplete: Incomplete,
		Complete:   func(text string) (string, []string) { return c.Complete(context.Background(), text) },
		History:    history,
		Colour:     os.Getenv("NO_COLOR") == "",
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notify = editor.Notify
	return editor.Read
}

// readPlain prompts on a terminal that cannot move its cursor, and so does what editing there is by itself.
func (c *Console) readPlain(keys io.Reader, history *lineedit.History) (text string, err error) {
	for prompt := lineedit.FirstPrompt; text == "" || Incomplete(text); prompt = lineedit.NextPrompt {
		fmt.Fprint(c.out, prompt)
		line, err := readLine(keys)
		if err != nil {
			fmt.Fprintln(c.out)
			return "", err
		}
		// At Ctrl-C the terminal has dropped only the line.
		if c.takeInterrupt() {
			text = ""
		}
		text += line + "\n"
	}
	history.Add(text)
	return text, nil
}

// takeInterrupt reports whether Ctrl-C has sent a signal, and forgets it.
func (c *Console) takeInterrupt() bool {
	select {
	case <-c.interrupts:
		return true
	default:
		return false
	}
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
