//go:build unix

package guard

import (
	"os"
	"syscall"
)

// A pipe feeds an output. Its reading end never blocks, so anyone who holds the
// output's lock can empty it, and then knows that no text is on its way.
type pipe struct {
	out  *output
	r, w *os.File
	conn syscall.RawConn // of r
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
	p.conn, _ = r.SyscallConn() // fails only for a nil file
	go p.pump()
	return p, nil
}

// pump empties the pipe whenever it has something, until either end is closed.
func (p *pipe) pump() {
	defer p.r.Close()
	_ = p.conn.Read(func(fd uintptr) (done bool) {
		for {
			if err := p.drain(fd); err != nil {
				return err != syscall.EAGAIN
			}
		}
	})
}

func (p *pipe) flush() {
	_ = p.conn.Control(func(fd uintptr) { _ = p.drain(fd) })
}

// drain passes on what the pipe holds. It returns nil if there may be more
// already, so that a busy writer cannot detain the caller.
func (p *pipe) drain(fd uintptr) error {
	p.out.mu.Lock()
	defer p.out.mu.Unlock()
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
		_, _ = p.out.w.Write(p.buf[:n]) // there is nobody to tell
		total += n
	}
	return nil
}

// close closes both ends, since a child process may still have the writing one.
func (p *pipe) close() {
	p.w.Close()
	p.r.Close()
}
