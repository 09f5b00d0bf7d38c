package guard

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// An output is a standard stream that ends in a writer of the host. Loaded code
// writes to it directly, or through a pipe where it needs an *os.File.
//
// The methods flush and close accept a nil output.
type output struct {
	mu sync.Mutex // serialises the calls of w
	w  io.Writer

	ofEngine bool         // w is in the engine's Config, and not only in an instance's
	stallsAt atomic.Int64 // when the Write in progress counts as stalled, since epoch; 0 if there is none

	piping sync.Mutex // guards the making of a pipe
	pipe   atomic.Pointer[pipe]

	pipes *pipeSet // of the engine
	users int      // the environments that have it; guarded by the lock of its streams
}

// Write writes b after whatever is in the pipe.
func (o *output) Write(b []byte) (int, error) {
	o.flush()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.deliver(b)
}

// file returns a file that leads to the writer.
func (o *output) file() (*os.File, error) {
	if f, ok := o.w.(*os.File); ok {
		return f, nil
	}
	o.piping.Lock()
	defer o.piping.Unlock()
	if p := o.pipe.Load(); p != nil {
		if isOpen(p.w) {
			return p.w, nil
		}
		p.flush() // Its last text must come before the new pipe's.
	}
	p, err := newPipe(o)
	if err != nil {
		return nil, err
	}
	o.pipe.Store(p)
	return p.w, nil
}

// flush passes on everything that has been written to the pipe.
func (o *output) flush() {
	if o == nil {
		return
	}
	if p := o.pipe.Load(); p != nil {
		p.flush()
	}
}

// close passes on the last text, and frees the pipe.
func (o *output) close() {
	if o == nil {
		return
	}
	o.unlessStalled(func() {
		p := o.pipe.Swap(nil)
		if p != nil {
			p.flush()
			p.close()
		}
	})
}

// isOpen reports whether loaded code has left an end of a pipe open. One
// instance that closes it must not take it from those that are loaded later.
func isOpen(f *os.File) bool {
	conn, err := f.SyscallConn()
	return err == nil && conn.Control(func(uintptr) {}) == nil
}
