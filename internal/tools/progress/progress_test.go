package progress

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A screen is a terminal that knows newlines and carriage returns.
type screen struct {
	done   string // the finished lines
	line   []byte
	column int
}

func (s *screen) Write(p []byte) (int, error) {
	for _, b := range p {
		switch b {
		case '\n':
			*s = screen{done: s.String() + "\n"}
		case '\r':
			s.column = 0
		default:
			if s.column == len(s.line) {
				s.line = append(s.line, 0)
			}
			s.line[s.column] = b
			s.column++
		}
	}
	return len(p), nil
}

func (s *screen) String() string { return s.done + strings.TrimRight(string(s.line), " ") }

func TestDisplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(screen)
		d := &Display{screen: s, width: func() int { return 36 }}
		after := func(wait time.Duration, want string) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			d.mu.Lock() // the next tick will write to the screen
			defer d.mu.Unlock()
			if s.String() != want {
				t.Fatalf("the screen has %q, want %q", s, want)
			}
		}
		endFirst := d.Begin("a/path/that/is/too/long")
		after(delay-1, "")
		after(1, "graft: compiling (1s) a/path/that/i")
		d.Update(1, 2, "π")
		endSecond := d.Begin("b")
		after(time.Second, "graft: compiling (2s) 1/2 ?")

		fmt.Fprint(d.Writer(s), "unfinished")
		after(2*time.Second, "unfinished")
		fmt.Fprintln(d.Writer(s))
		endFirst()
		after(delay-interval, "unfinished\n")
		after(interval, "unfinished\ngraft: compiling (4s) b")

		endSecond()
		after(0, "unfinished\n")
		after(time.Minute, "unfinished\n")
		if s.column != 0 {
			t.Errorf("the cursor is left in column %d", s.column)
		}
	})
}
