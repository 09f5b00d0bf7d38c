// Package progress shows a user at a terminal what they are waiting for.
//
// A wait of over a second gets one line, which is drawn again and again, and is erased
// before anything else is printed:
//
//	graft: compiling (3s) 41/120 k8s.io/api/core/v1
//	graft: downloading (2s) 3.1 MB k8s.io/api v0.31.0
//
// It takes only carriage returns and spaces, so any terminal will do.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"
)

const (
	delay    = time.Second // from the start of a wait, or from other output, until the line appears
	interval = 100 * time.Millisecond
)

// A Display is the line on one terminal. It is safe for concurrent use. A nil Display shows nothing.
type Display struct {
	screen io.Writer
	width  func() int

	mu      sync.Mutex
	waits   []*wait // those that have not ended, from the oldest
	timer   *time.Timer
	due     time.Time // nothing is drawn before this
	drawn   int       // the columns that the line takes now
	midLine bool      // other output has left a line unfinished, which must not be overwritten
}

type wait struct {
	start   time.Time
	verb    string
	subject string
	arrived int // the bytes of a download so far
}

const downloading = "downloading"

// New returns the display for screen, or nil if that is no terminal.
func New(screen *os.File) *Display {
	conn, err := screen.SyscallConn() // Fd might make the file blocking.
	if err != nil {
		return nil
	}
	var fd int
	conn.Control(func(handle uintptr) { fd = int(handle) })
	if !term.IsTerminal(fd) {
		return nil
	}
	width := func() int {
		columns, _, err := term.GetSize(fd)
		if err != nil || columns <= 0 {
			return 80
		}
		return columns
	}
	return &Display{screen: screen, width: width}
}

// Begin starts a wait for the compiling of subject. Waits may overlap, and the line is
// about the oldest, or a download. End may be called more than once. When it returns the line is erased.
func (d *Display) Begin(subject string) (end func()) {
	return d.begin(&wait{verb: "compiling", subject: subject})
}

// BeginResolving is Begin for the choosing of subject's versions.
func (d *Display) BeginResolving(subject string) (end func()) {
	return d.begin(&wait{verb: "resolving", subject: subject})
}

func (d *Display) begin(w *wait) (end func()) {
	if d == nil {
		return func() {}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	w.start = time.Now()
	d.waits = append(d.waits, w)
	if len(d.waits) == 1 {
		d.due = w.start.Add(delay)
		d.timer = time.AfterFunc(delay, d.tick)
	}
	return func() { d.end(w) }
}

func (d *Display) end(w *wait) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waits = slices.DeleteFunc(d.waits, func(other *wait) bool { return other == w })
	d.erase()
	if len(d.waits) == 0 {
		d.timer.Stop()
	}
}

// Update says how far the latest wait has got: done packages of total, and path is under way.
func (d *Display) Update(done, total int, path string) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, w := range slices.Backward(d.waits) {
		if w.verb != downloading {
			w.subject = fmt.Sprintf("%d/%d %s", done, total, path)
			return
		}
	}
}

// Hide erases the line, and keeps it away for a while.
func (d *Display) Hide() {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hide()
}

func (d *Display) hide() {
	d.erase()
	d.due = time.Now().Add(delay)
}

func (d *Display) tick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.waits) == 0 {
		return
	}
	d.timer.Reset(interval)
	if d.midLine || time.Now().Before(d.due) {
		return
	}
	w := d.waits[0]
	subject := w.subject
	if i := slices.IndexFunc(d.waits, func(w *wait) bool { return w.verb == downloading }); i >= 0 {
		w = d.waits[i]
		subject = fmt.Sprintf("%.1f MB %s", float64(w.arrived)/1e6, w.subject)
	}
	d.draw(fmt.Sprintf("graft: %s (%ds) %s", w.verb, int(time.Since(w.start).Seconds()), subject))
}

// draw replaces the line with text. A carriage return could not undo a line that had
// wrapped, so the text is cut short of the edge, and has only what takes one column.
func (d *Display) draw(text string) {
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r >= unicode.MaxASCII {
			return '?'
		}
		return r
	}, text)
	room := d.width() - 1
	text = text[:min(len(text), room)]
	fmt.Fprintf(d.screen, "\r%-*s", min(d.drawn, room), text)
	d.drawn = len(text)
}

func (d *Display) erase() {
	if d.drawn > 0 {
		fmt.Fprintf(d.screen, "\r%*s\r", d.drawn, "")
		d.drawn = 0
	}
}

// Writer returns a writer to w, which may be the same terminal, that first erases the line.
func (d *Display) Writer(w io.Writer) io.Writer {
	if d == nil {
		return w
	}
	return writer{d, w}
}

type writer struct {
	*Display
	to io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hide()
	w.midLine = p[len(p)-1] != '\n'
	return w.to.Write(p)
}

// Downloading starts a wait for a download. The result counts the bytes that are written to it, until it is closed.
func (w writer) Downloading(name string) io.WriteCloser {
	c := counter{Display: w.Display, wait: &wait{verb: downloading, subject: name}}
	w.begin(c.wait)
	return c
}

type counter struct {
	*Display
	wait *wait
}

func (c counter) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wait.arrived += len(p)
	return len(p), nil
}

func (c counter) Close() error {
	c.end(c.wait)
	return nil
}
