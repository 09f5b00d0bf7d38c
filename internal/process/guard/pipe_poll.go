//go:build linux || darwin

package guard

import (
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// A pipe feeds an output. Its reading end never blocks, so anyone who holds the
// output's lock can empty it, and then knows that no text is on its way.
type pipe struct {
	out  *output
	r, w *os.File
	conn syscall.RawConn // of r
	fd   int             // of r
	buf  []byte          // guarded by out.mu
}

// maxPipeSize is as much as an unprivileged process can make a pipe hold.
const maxPipeSize = 1 << 20

func newPipe(out *output) (*pipe, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pipe{out: out, r: r, w: w, buf: make([]byte, 16<<10)}
	// These fail only for a nil or a closed file.
	p.conn, _ = r.SyscallConn()
	_ = p.conn.Control(func(fd uintptr) { p.fd = int(fd) })

	if err := out.pipes.add(p); err != nil {
		p.close()
		return nil, err
	}
	go p.pump()
	return p, nil
}

// pump empties the pipe whenever it has something, until either end is closed.
func (p *pipe) pump() {
	defer p.closeReader()
	// Each time that the function reports false, Read waits for more text and calls it again.
	_ = p.conn.Read(func(fd uintptr) (done bool) {
		for {
			if err := p.drain(fd); err != nil {
				return err != syscall.EAGAIN
			}
		}
	})
}

// flush passes on all that has been written to the pipe.
func (p *pipe) flush() {
	_ = p.conn.Control(func(fd uintptr) { _ = p.drain(fd) })
}

// drain passes on what the pipe holds, and returns EAGAIN once it is empty. After
// a pipe's worth it returns nil, so that a busy writer cannot detain the caller.
func (p *pipe) drain(fd uintptr) error {
	p.out.mu.Lock()
	defer p.out.mu.Unlock()
	p.out.pipes.startDrain(p)
	defer p.out.pipes.endDrain(p)

	for total := 0; total < maxPipeSize; {
		n, err := syscall.Read(int(fd), p.buf)
		switch {
		case err == syscall.EINTR:
			continue
		case err != nil:
			return err
		case n == 0:
			return os.ErrClosed
		}
		_, _ = p.out.deliver(p.buf[:n]) // There is nobody to tell of an error.
		total += n
	}
	return nil
}

// close closes both ends, since a child process may still have the writing one.
func (p *pipe) close() {
	p.w.Close()
	p.closeReader()
}

func (p *pipe) closeReader() {
	p.out.pipes.remove(p) // This comes first, as the descriptor's number will be reused.
	p.r.Close()
}

// A pipeSet has the open pipes of an engine. It finds those to flush at a cost that does
// not depend on how many are idle. The zero value is empty.
//
// Text that has not reached its writer is in one of two places:
//
//	in the pipe              the poller says so, in one system call for all pipes
//	in a drain's buffer      the pipe is in draining, from before the read until after the write
//
// Text moves only from the first to the second, so looking in that order misses none.
type pipeSet struct {
	inUse atomic.Bool // byFD is not empty; without pipes, a flush takes no lock

	mu     sync.RWMutex
	byFD   map[int]*pipe
	poller poller // open only while byFD is not empty

	drainMu  sync.Mutex
	draining []*pipe
}

// maxReady is the most pipes that a poller reports at a time.
const maxReady = 64

func (s *pipeSet) add(p *pipe) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byFD) == 0 {
		poller, err := openPoller()
		if err != nil {
			return err
		}
		s.poller = poller
		s.byFD = make(map[int]*pipe)
		s.inUse.Store(true)
	}
	s.byFD[p.fd] = p
	return s.poller.add(p.fd) // After an error the caller closes p, which removes it.
}

// remove takes p out of the set, if it is there.
func (s *pipeSet) remove(p *pipe) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byFD[p.fd] != p {
		return
	}
	delete(s.byFD, p.fd)
	s.poller.remove(p.fd)
	if len(s.byFD) == 0 {
		s.inUse.Store(false)
		s.poller.close()
	}
}

func (s *pipeSet) startDrain(p *pipe) {
	s.drainMu.Lock()
	defer s.drainMu.Unlock()
	s.draining = append(s.draining, p)
}

func (s *pipeSet) endDrain(p *pipe) {
	s.drainMu.Lock()
	defer s.drainMu.Unlock()
	i := slices.Index(s.draining, p)
	s.draining = slices.Delete(s.draining, i, i+1)
}

// busy returns the pipes that may have text on its way.
func (s *pipeSet) busy() []*pipe {
	if !s.inUse.Load() {
		return nil
	}
	pipes := s.readable()
	s.drainMu.Lock()
	defer s.drainMu.Unlock()
	return append(pipes, s.draining...)
}

// readable returns the pipes that have something to read.
func (s *pipeSet) readable() (pipes []*pipe) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.byFD) == 0 {
		return nil
	}
	fds, err := s.poller.ready()
	if err != nil || len(fds) == maxReady {
		// The answer is missing or may be cut short, so any pipe may have text.
		return slices.Collect(maps.Values(s.byFD))
	}
	for _, fd := range fds {
		pipes = append(pipes, s.byFD[fd])
	}
	return pipes
}
