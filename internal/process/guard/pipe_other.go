//go:build !linux && !darwin

package guard

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
)

// A pipe feeds an output. Reading from it blocks, so the only way to know that
// no text is on its way is to send a marker after it and see that come out.
type pipe struct {
	out    *output
	w      *os.File
	marker []byte // random, and its first byte occurs neither later in it nor in UTF-8

	flushing sync.Mutex
	arrived  chan struct{} // gets a value for each marker, and is closed at the end
}

func newPipe(out *output) (*pipe, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	marker := fmt.Appendf([]byte{0xff}, "%016x%016x", rand.Uint64(), rand.Uint64())
	p := &pipe{out: out, w: w, marker: marker, arrived: make(chan struct{})}
	out.pipes.open.Store(p, nil)
	go p.pump(r)
	return p, nil
}

// pump empties the pipe until its writing end is closed.
func (p *pipe) pump(r *os.File) {
	defer close(p.arrived)
	defer p.out.pipes.open.Delete(p)
	defer r.Close()
	buf := make([]byte, 16<<10)
	held := 0 // the bytes at the start of buf that are left from the last read
	for {
		n, err := r.Read(buf[held:])
		rest := p.passMarked(buf[:held+n])
		if err != nil {
			p.pass(rest)
			return
		}
		// Hold back what may be the start of a marker.
		end := bytes.LastIndexByte(rest, p.marker[0])
		if end < 0 || !bytes.HasPrefix(p.marker, rest[end:]) {
			end = len(rest)
		}
		p.pass(rest[:end])
		held = copy(buf, rest[end:])
	}
}

// passMarked passes on the text before each marker in data, and announces the marker.
// It returns what follows the last.
func (p *pipe) passMarked(data []byte) []byte {
	for {
		text, after, found := bytes.Cut(data, p.marker)
		if !found {
			return data
		}
		p.pass(text)
		p.arrived <- struct{}{}
		data = after
	}
}

func (p *pipe) pass(text []byte) {
	if len(text) > 0 {
		p.out.mu.Lock()
		defer p.out.mu.Unlock()
		_, _ = p.out.deliver(text) // There is nobody to tell of an error.
	}
}

// flush passes on all that has been written to the pipe.
func (p *pipe) flush() {
	p.flushing.Lock()
	defer p.flushing.Unlock()
	_, _ = p.w.Write(p.marker) // If this end is closed, the pump ends and closes arrived.
	<-p.arrived
}

func (p *pipe) close() { p.w.Close() }

// A pipeSet has the open pipes of an engine. The zero value is empty.
type pipeSet struct {
	open sync.Map // its keys are *pipe
}

// busy returns the pipes that may have text on its way. That is all of them, as the
// system has no call that tells.
func (s *pipeSet) busy() (pipes []*pipe) {
	for p := range s.open.Range {
		pipes = append(pipes, p.(*pipe))
	}
	return pipes
}
