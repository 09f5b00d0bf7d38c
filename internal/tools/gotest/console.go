package gotest

import (
	"bytes"
	"io"
	"sync"
)

// A console keeps the output of packages in the order in which they started.
// The oldest section that is open writes through, and the others are held.
type console struct {
	stdout, stderr io.Writer

	mu       sync.Mutex
	sections []*section // from the oldest that is open
}

// A section is the output for one package.
type section struct {
	*console
	held   []chunk
	closed bool
}

type chunk struct {
	to   io.Writer
	data []byte
}

// newSection adds a section after all the others.
func (c *console) newSection() *section {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &section{console: c}
	c.sections = append(c.sections, s)
	return s
}

// write sends data to s.stdout or s.stderr, now or when its turn comes.
func (s *section) write(to io.Writer, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sections[0] == s {
		to.Write(data)
	} else {
		s.held = append(s.held, chunk{to, bytes.Clone(data)})
	}
}

// close ends s. If it was the oldest, the sections after it write what they hold, up
// to and including the first that is still open.
func (s *section) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for len(s.sections) > 0 {
		first := s.sections[0]
		for _, c := range first.held {
			c.to.Write(c.data)
		}
		first.held = nil
		if !first.closed {
			break
		}
		s.sections = s.sections[1:]
	}
}

// Write writes to standard error out of turn. It is for news of downloads.
func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stderr.Write(p)
}
