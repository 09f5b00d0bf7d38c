package guard

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// This file meters the functions of the standard library that keep as much as a reader gives.

func init() {
	Register(Funcs{
		"io.ReadAll":               Bound(func(in *Instance) any { return in.readAll }),
		"io/ioutil.ReadAll":        Bound(func(in *Instance) any { return in.readAll }),
		"os.ReadFile":              Bound(func(in *Instance) any { return in.readFile }),
		"io/ioutil.ReadFile":       Bound(func(in *Instance) any { return in.readFile }),
		"io.Copy":                  Bound(func(in *Instance) any { return in.copy }),
		"io.CopyN":                 Bound(func(in *Instance) any { return in.copyN }),
		"io.CopyBuffer":            Bound(func(in *Instance) any { return in.copyBuffer }),
		"io.TeeReader":             Fixed(teeReader),
		"io.MultiWriter":           Fixed(multiWriter),
		"(*bytes.Buffer).ReadFrom": Bound(func(in *Instance) any { return in.readFrom }),

		"(*bufio.Reader).ReadBytes":  Bound(func(in *Instance) any { return in.readBytes }).KeepingNoMore(),
		"(*bufio.Reader).ReadString": Bound(func(in *Instance) any { return in.readString }).KeepingNoMore(),
	})
}

// A meteredReader is for code that keeps all that it reads, in arrays that it fills one after another.
type meteredReader struct {
	io.Reader
	instance *Instance
	total    int64
	next     int64 // the next array takes up to this many times the total
	copies   bool  // one more such array follows the last read
}

func (r *meteredReader) Read(p []byte) (int, error) {
	Interrupted()
	n, err := r.Reader.Read(p)
	if n <= 0 || n > len(p) {
		return n, err
	}
	r.total += int64(n)
	charge(r.instance, int64(n), nil)
	isFull := len(p)-n < bytes.MinRead && err == nil
	size := r.next * r.total
	if size >= abi.LargeAlloc && (isFull || r.copies && err != nil) {
		watch.admit(size)
	}
	return n, err
}

// readAll stands in for io.ReadAll, which in the end copies all that it has read.
func (in *Instance) readAll(r io.Reader) ([]byte, error) {
	return io.ReadAll(&meteredReader{Reader: r, instance: in, next: 1, copies: true})
}

// readFile stands in for os.ReadFile.
func (in *Instance) readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return in.readAll(f) // Nothing says where it ends.
	}
	size := info.Size() + bytes.MinRead // With that to spare, the buffer finds the end without growing.
	takeAhead(in, size)
	data := bytes.NewBuffer(make([]byte, 0, size))
	_, err = data.ReadFrom(f)
	return data.Bytes(), err
}

// readFrom stands in for bytes.Buffer.ReadFrom.
func (in *Instance) readFrom(b *bytes.Buffer, r io.Reader) (int64, error) {
	return b.ReadFrom(&meteredReader{Reader: r, instance: in, total: int64(b.Len()), next: 2})
}

// copy stands in for io.Copy.
func (in *Instance) copy(dst io.Writer, src io.Reader) (int64, error) {
	switch dst := dst.(type) {
	case *bytes.Buffer:
		if _, writesItself := src.(io.WriterTo); !writesItself {
			return in.readFrom(dst, src)
		}
		return io.Copy(meteredWriter{in, dst}, src)
	case *strings.Builder:
		return io.Copy(meteredWriter{in, dst}, src)
	}
	return io.Copy(dst, src)
}

// copyN stands in for io.CopyN.
func (in *Instance) copyN(dst io.Writer, src io.Reader, n int64) (int64, error) {
	if IsBuffer(dst) {
		dst = meteredWriter{in, dst}
	}
	return io.CopyN(dst, src, n)
}

// copyBuffer stands in for io.CopyBuffer.
func (in *Instance) copyBuffer(dst io.Writer, src io.Reader, scratch []byte) (int64, error) {
	if IsBuffer(dst) {
		dst = meteredWriter{in, dst}
	}
	return io.CopyBuffer(dst, src, scratch)
}

// teeReader stands in for io.TeeReader.
func teeReader(r io.Reader, w io.Writer) io.Reader { return io.TeeReader(r, Checked(w)) }

// multiWriter stands in for io.MultiWriter.
func multiWriter(writers ...io.Writer) io.Writer {
	checked := make([]io.Writer, len(writers))
	for i, w := range writers {
		checked[i] = Checked(w)
	}
	return io.MultiWriter(checked...)
}

// readBytes stands in for bufio.Reader.ReadBytes.
func (in *Instance) readBytes(r *bufio.Reader, delimiter byte) ([]byte, error) {
	line := []byte{}
	for {
		part, err := r.ReadSlice(delimiter)
		takeAhead(in, appendTakes(len(line), cap(line), int64(len(part))))
		line = append(line, part...)
		if err != bufio.ErrBufferFull {
			return line, err
		}
		Interrupted()
	}
}

// readString stands in for bufio.Reader.ReadString.
func (in *Instance) readString(r *bufio.Reader, delimiter byte) (string, error) {
	line, err := in.readBytes(r, delimiter)
	return unsafe.String(unsafe.SliceData(line), len(line)), err
}

// A meteredWriter writes to a *bytes.Buffer or a *strings.Builder.
type meteredWriter struct {
	instance *Instance
	to       io.Writer
}

func (w meteredWriter) Write(p []byte) (int, error) {
	Interrupted()
	takeAhead(w.instance, writeTakes(w.to, p))
	return w.to.Write(p)
}

// writeTakes returns what a buffer or a builder allocates to write p. It is zero for any other writer.
func writeTakes(w io.Writer, p []byte) int64 {
	switch w := w.(type) {
	case *bytes.Buffer:
		return bufferTakes(w, int64(len(p)))
	case *strings.Builder:
		return appendTakes(w.Len(), w.Cap(), int64(len(p)))
	}
	return 0
}

// IsBuffer reports whether w is a *bytes.Buffer or a *strings.Builder.
func IsBuffer(w io.Writer) bool {
	switch w.(type) {
	case *bytes.Buffer, *strings.Builder:
		return true
	}
	return false
}

// Checked returns w or, if that is a buffer, a writer to it that fails with ErrLimit when the process has no room
// for it to grow. It is for a writer that a goroutine of the host's may use, which cannot be stopped.
func Checked(w io.Writer) io.Writer {
	if IsBuffer(w) {
		return checkedWriter{w}
	}
	return w
}

type checkedWriter struct{ to io.Writer }

func (w checkedWriter) Write(p []byte) (int, error) {
	if size := writeTakes(w.to, p); size >= abi.LargeAlloc {
		if err := watch.request(size); err != nil {
			return 0, err
		}
	}
	return w.to.Write(p)
}
