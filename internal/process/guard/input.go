package guard

import (
	"bytes"
	"io"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"
	"weak"
)

// An input is a standard input that comes from a reader of the host.
//
// The stand-ins for fmt.Scan take from the reader just what they need. But os.Stdin must be a
// file, and so is a pipe. Nothing tells when someone wants to read that, so a goroutine keeps it
// full. What is left there when the input is closed goes back to the reader; see giveBack.
type input struct {
	r     io.Reader
	users int // the environments that have it; guarded by the lock of its streams

	ahead  *readAhead
	closed chan struct{}

	mu   sync.Mutex
	pipe *os.File      // the end to read from
	done chan struct{} // closed when nothing feeds that any more
}

func newInput(r io.Reader) *input {
	return &input{r: r, ahead: takeLeftover(r), closed: make(chan struct{})}
}

// Read reads what the pipe has, if there is one, and otherwise from the reader.
func (in *input) Read(b []byte) (int, error) {
	in.mu.Lock()
	pipe := in.pipe
	in.mu.Unlock()
	if pipe != nil && isOpen(pipe) {
		return pipe.Read(b)
	}
	if f, ok := in.r.(*os.File); ok {
		return f.Read(b)
	}
	return in.ahead.read(in.r, b, in.closed)
}

// file returns a file that yields the reader's data.
func (in *input) file() (*os.File, error) {
	if f, ok := in.r.(*os.File); ok {
		return f, nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.pipe != nil && isOpen(in.pipe) {
		return in.pipe, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	previous := in.done
	done := make(chan struct{})
	in.pipe = r
	in.done = done
	go func() {
		defer close(done)
		defer w.Close() // A pipe can tell of an error only by ending.
		if previous != nil {
			<-previous
		}
		in.feed(w)
	}()
	return r, nil
}

// feed copies from the reader to the pipe, until either ends or the input is closed.
func (in *input) feed(w *os.File) {
	buf := make([]byte, 4<<10)
	for {
		n, err := in.ahead.read(in.r, buf, in.closed)
		if err != nil {
			return
		}
		written, err := w.Write(buf[:n])
		if err != nil {
			in.ahead.unread(buf[written:n])
			return
		}
	}
}

// close ends all reads, and gives back what loaded code has not used. It accepts a nil input.
func (in *input) close() {
	if in == nil {
		return
	}
	close(in.closed)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.pipe != nil {
		_ = in.pipe.SetReadDeadline(time.Time{})
		unused, _ := io.ReadAll(in.pipe)
		in.pipe.Close()
		waitFor(in.done, Grace) // A child process may hold the pipe open, and not read.
		in.ahead.unread(unused)
	}
	in.giveBack()
}

// giveBack returns what has been read ahead to the reader, if that can take it. Otherwise
// it is kept for the next instance that is given the same reader.
func (in *input) giveBack() {
	_, isSeeker := in.r.(io.Seeker)
	buffer, isBuffer := in.r.(*bytes.Buffer)
	if isSeeker || isBuffer {
		in.ahead.settle(Grace) // A Read of these does not wait for anything.
	}
	a := in.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.pending != nil:
		keepLeftover(in.r, a)
	case len(a.data) == 0:
	case isBuffer:
		*buffer = *bytes.NewBuffer(append(a.data, buffer.Bytes()...))
	case isSeeker && seeksBack(in.r.(io.Seeker), len(a.data)):
	default:
		keepLeftover(in.r, a)
	}
}

func seeksBack(s io.Seeker, n int) bool {
	_, err := s.Seek(-int64(n), io.SeekCurrent)
	return err == nil
}

// A readAhead has what has been taken from a reader and not yet used. It calls the reader on a
// goroutine of its own, so that a wait can end without losing the data that comes afterwards.
type readAhead struct {
	mu      sync.Mutex
	data    []byte
	err     error         // of the last Read; it is reported once, after the data
	pending chan struct{} // closed when the Read in progress has returned; nil if there is none
}

// read fills b from the data, or else by one Read of r. It fails once closed is.
func (a *readAhead) read(r io.Reader, b []byte, closed <-chan struct{}) (int, error) {
	for {
		select {
		case <-closed:
			return 0, os.ErrClosed
		default:
		}
		n, pending, err := a.tryRead(r, b)
		if pending == nil {
			return n, err
		}
		select {
		case <-pending:
		case <-closed:
		}
	}
}

// tryRead is read without the wait. If it has nothing yet, it returns what to wait for.
func (a *readAhead) tryRead(r io.Reader, b []byte) (n int, pending <-chan struct{}, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case len(a.data) > 0 || len(b) == 0:
		n = copy(b, a.data)
		a.data = a.data[n:]
		return n, nil, nil
	case a.err != nil:
		err, a.err = a.err, nil
		return 0, nil, err
	case a.pending == nil:
		a.pending = make(chan struct{})
		go a.fill(r, len(b))
	}
	return 0, a.pending, nil
}

func (a *readAhead) fill(r io.Reader, size int) {
	buf := make([]byte, size)
	n, err := r.Read(buf)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.data = append(a.data, buf[:n]...)
	a.err = err
	close(a.pending)
	a.pending = nil
}

// unread puts data back in front.
func (a *readAhead) unread(data []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.data = slices.Concat(data, a.data)
}

// settle waits for the Read in progress, but no longer than limit.
func (a *readAhead) settle(limit time.Duration) {
	a.mu.Lock()
	pending := a.pending
	a.mu.Unlock()
	if pending != nil {
		waitFor(pending, limit)
	}
}

func waitFor(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

// leftovers has what closed inputs had read ahead, for as long as the host keeps the reader.
var leftovers sync.Map // from readerKey to *readAhead

type readerKey struct {
	typ    reflect.Type
	object weak.Pointer[byte]
}

// keyOf returns the identity of r, and its address. That is nil if r has no identity: it is
// no pointer, or it can be reset to read something else, which must not get another's data.
func keyOf(r io.Reader) (readerKey, *byte) {
	v := reflect.ValueOf(r)
	if v.Kind() != reflect.Pointer || v.IsNil() || v.MethodByName("Reset").IsValid() {
		return readerKey{}, nil
	}
	object := (*byte)(v.UnsafePointer())
	return readerKey{v.Type(), weak.Make(object)}, object
}

func keepLeftover(r io.Reader, a *readAhead) {
	if key, object := keyOf(r); object != nil {
		leftovers.Store(key, a)
		runtime.AddCleanup(object, func(key readerKey) { leftovers.Delete(key) }, key)
	}
}

func takeLeftover(r io.Reader) *readAhead {
	key, _ := keyOf(r)
	if a, ok := leftovers.LoadAndDelete(key); ok {
		return a.(*readAhead)
	}
	return new(readAhead)
}
