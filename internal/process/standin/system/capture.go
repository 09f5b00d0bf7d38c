package system

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/graftgo/graft/internal/process/guard"
)

// A capture keeps the output of a child from using up the memory. Package exec copies that on
// goroutines of its own, which cannot be stopped. So a write fails instead, which closes the pipe.
type capture struct {
	refusal atomic.Pointer[error]
}

// bound returns what the child is to write to in place of w.
func (c *capture) bound(w io.Writer) io.Writer {
	if guard.IsBuffer(w) {
		// Two of these are equal if their buffers are, so package exec still gives both streams one pipe.
		return boundedWriter{c, w}
	}
	return w
}

type boundedWriter struct {
	capture *capture
	to      io.Writer
}

func (w boundedWriter) Write(p []byte) (n int, err error) {
	defer func() {
		// A buffer panics if it is nil, and may if it is in a race. Here that would end the process.
		if failure := recover(); failure != nil {
			err = fmt.Errorf("exec: writing to a %T: %v", w.to, failure)
		}
		if err != nil {
			w.capture.refusal.Store(&err)
		}
	}()
	return guard.Checked(w.to).Write(p)
}

// An excerpt is the start and the end of a child's errors, as exec.ExitError has them.
type excerpt struct {
	head, tail []byte
	omitted    int
}

const excerptPart = 32 << 10

func (e *excerpt) Write(p []byte) (int, error) {
	toHead := min(len(p), excerptPart-len(e.head))
	e.head = append(e.head, p[:toHead]...)
	e.tail = append(e.tail, p[toHead:]...)
	excess := max(len(e.tail)-excerptPart, 0)
	e.tail = e.tail[excess:]
	e.omitted += excess
	return len(p), nil
}

func (e *excerpt) bytes() []byte {
	text := e.head
	if e.omitted > 0 {
		text = fmt.Appendf(text, "\n... omitting %d bytes ...\n", e.omitted)
	}
	return append(text, e.tail...)
}
