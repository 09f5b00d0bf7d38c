//go:build !unix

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
	go p.pump(r)
	return p, nil
}

func (p *pipe) pump(r *os.File) {
	defer close(p.arrived)
	defer r.Close()
	buf, held := make([]byte, 16<<10), 0
	for {
		n, err := r.Read(buf[held:])
		rest := buf[:held+n]
		for {
			text, after, found := bytes.Cut(rest, p.marker)
			if !found {
				break
			}
			p.pass(text)
			p.arrived <- struct{}{}
			rest = after
		}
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

func (p *pipe) pass(text []byte) {
	if len(text) > 0 {
		p.out.mu.Lock()
		defer p.out.mu.Unlock()
		_, _ = p.out.w.Write(text) // there is nobody to tell
	}
}

func (p *pipe) flush() {
	p.flushing.Lock()
	defer p.flushing.Unlock()
	_, _ = p.w.Write(p.marker) // if that end is closed, the pump ends
	<-p.arrived
}

func (p *pipe) close() { p.w.Close() }
