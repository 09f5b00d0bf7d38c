// Package lineedit reads Go from a terminal. The editing and the drawing are those of
// github.com/reeflective/readline. This package adds what Go and the REPL call for:
// indentation and pasting (keys.go), a search for plain text (search.go), colour
// (colour.go), and the history file (history.go).
//
// Nothing touches the terminal, the user's settings or the signals before [New].
package lineedit

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/reeflective/readline"
	"golang.org/x/term"
)

// The prompts of an input's first line and of its others have the same width.
const (
	FirstPrompt = "> "
	NextPrompt  = ". "
)

// ErrCancelled says that Ctrl-C has dropped the input.
var ErrCancelled = readline.ErrInterrupt

// A Config tells an editor about the language.
type Config struct {
	// Incomplete reports whether text needs more lines.
	Incomplete func(text string) bool
	// Complete returns the word that text ends in, and what it could become.
	Complete func(text string) (word string, names []string)

	History *History
	Colour  bool
}

// An Editor reads inputs from the process's terminal. Only Notify may be called from other goroutines.
type Editor struct {
	Config
	shell        *readline.Shell
	keys, screen *os.File
	builtin      map[string]func() // the library's commands, of which keys.go replaces some

	search     *search // nil unless the user is searching
	pasteEnded bool    // the latest paste ended in a newline

	mu      sync.Mutex
	reading bool
	notices []string // shown below the input, and printed for good when that ends
}

// New returns an editor for standard input and output, which must be a terminal.
func New(cfg Config) *Editor {
	e := &Editor{Config: cfg, shell: readline.NewShell(), keys: os.Stdin, screen: os.Stdout}
	for name, value := range map[string]any{
		"enable-bracketed-paste": true,
		"convert-meta":           false,  // it would take é for Alt-I
		"revert-all-at-newline":  true,   // editing a recalled input leaves the history alone
		"cursor-position-probe":  false,  // a terminal that does not answer would hang the editor
		"multiline-column":       false,  // draw supplies the prompts
		"comment-begin":          "\x00", // and the colour of comments
	} {
		e.shell.Config.Set(name, value)
	}
	e.shell.Prompt.Primary(func() string { return FirstPrompt })
	e.shell.SyntaxHighlighter = e.draw
	e.shell.History.Add("history", historySource{cfg.History})
	e.bindKeys()
	return e
}

// Read returns the next input, which may have many lines. The error is io.EOF after Ctrl-D,
// and [ErrCancelled] after Ctrl-C. The terminal is raw only meanwhile.
func (e *Editor) Read() (string, error) {
	// The library knows only these variables, which an input may have changed.
	stdin, stdout := os.Stdin, os.Stdout
	os.Stdin, os.Stdout = e.keys, e.screen
	defer func() { os.Stdin, os.Stdout = stdin, stdout }()
	defer enableEscapes(e.screen)()

	// The editor starts in the first column. A full row of spaces wraps unless it starts
	// there too, so this ends a line that an input has left open, and no other.
	if width, _, err := term.GetSize(int(e.screen.Fd())); err == nil {
		fmt.Fprintf(e.screen, "%*s\r", width, "")
	}

	e.setReading(true)
	text, err := e.shell.Readline()
	e.setReading(false)
	if err == nil {
		e.History.Add(text)
	}
	return text, err
}

func (e *Editor) setReading(reading bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reading = reading
	for _, notice := range e.notices {
		fmt.Fprintln(e.screen, notice)
	}
	e.notices = nil
	e.shell.Hint.ClearTransient()
}

// Notify shows a message without spoiling what the user is typing. It does nothing,
// and reports false, if the editor is not reading.
func (e *Editor) Notify(message string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.reading {
		return false
	}
	e.notices = append(e.notices, message)
	all := strings.Join(e.notices, "\n")
	e.shell.Hint.SetTransient(strings.NewReplacer("\n", "\r\n", "\t", "    ").Replace(all))
	return true
}

// spareRows makes sure of two rows below the cursor, by scrolling if need be, and moves nothing else.
// The library steps down a row to clear what is there, and cannot tell when it is in the last.
const spareRows = "\x1bD\x1bD\x1b[2A"

// draw returns what the library is to write for the input.
func (e *Editor) draw(input []rune) string {
	const newline = "\n\r" + NextPrompt // the library leaves room for a prompt at the start of each line
	if e.Colour {
		return colour(string(input), newline) + spareRows
	}
	return strings.ReplaceAll(string(input), "\n", newline) + spareRows
}

// printBelow prints lines of text below the input, which is then drawn again below those.
func (e *Editor) printBelow(text string) {
	e.shell.Display.CursorBelowLine()
	fmt.Fprint(e.screen, text)
	e.shell.Display.PrintPrimaryPrompt()
}
