package guard

import (
	"bytes"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// This file meters the functions of the standard library that allocate as much as an argument
// says, or as a reader gives. Those whose size is plain to see are in compiler/opt/meter.go.

func init() {
	Register(Funcs{
		"io.ReadAll":               Bound(func(in *Instance) any { return in.readAll }),
		"io/ioutil.ReadAll":        Bound(func(in *Instance) any { return in.readAll }),
		"os.ReadFile":              Bound(func(in *Instance) any { return in.readFile }),
		"io/ioutil.ReadFile":       Bound(func(in *Instance) any { return in.readFile }),
		"io.Copy":                  Bound(func(in *Instance) any { return in.copy }),
		"io.CopyN":                 Bound(func(in *Instance) any { return in.copyN }),
		"(*bytes.Buffer).ReadFrom": Bound(func(in *Instance) any { return in.readFrom }),

		"reflect.New":             Bound(func(in *Instance) any { return in.reflectNew }),
		"reflect.MakeSlice":       Bound(func(in *Instance) any { return in.reflectMakeSlice }),
		"reflect.MakeChan":        Bound(func(in *Instance) any { return in.reflectMakeChan }),
		"reflect.MakeMapWithSize": Bound(func(in *Instance) any { return in.reflectMakeMap }),
	})
}

// takeAhead accounts for an allocation that the host's code is about to make. One that is
// past all bounds is left for that code to refuse.
func takeAhead(in *Instance, size int64) {
	if size <= 0 || size > abi.MaxAlloc {
		return
	}
	if size >= abi.LargeAlloc {
		Reserve(in, size) // Nothing says when the promise has been kept, so it expires.
	}
	charge(in, size, nil)
}

// BuilderGrows is what compiled code calls before it adds n bytes to a builder that may lack the room.
func BuilderGrows(in *Instance, b *strings.Builder, n int64, doubles bool) {
	capacity := int64(b.Cap())
	switch {
	case doubles:
		takeAhead(in, 2*capacity+n)
	case capacity < 256: // as append does
		takeAhead(in, max(int64(b.Len())+n, 2*capacity))
	default:
		takeAhead(in, max(int64(b.Len())+n, capacity+capacity/4))
	}
}

// BufferGrows is BuilderGrows for a buffer, which always doubles.
func BufferGrows(in *Instance, b *bytes.Buffer, n int64, _ bool) {
	needed, capacity := int64(b.Len())+n, int64(b.Cap())
	// It makes do with its array if moving the unread bytes to the start leaves enough room.
	reuses := needed <= capacity/2 || b.Len() == 0 && n <= capacity
	if !reuses {
		takeAhead(in, max(needed, 2*capacity))
	}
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
	switch dst.(type) {
	case *bytes.Buffer, *strings.Builder:
		dst = meteredWriter{in, dst}
	}
	return io.CopyN(dst, src, n)
}

// A meteredWriter writes to a *bytes.Buffer or a *strings.Builder.
type meteredWriter struct {
	instance *Instance
	to       io.Writer
}

func (w meteredWriter) Write(p []byte) (int, error) {
	Interrupted()
	switch to := w.to.(type) {
	case *bytes.Buffer:
		if len(p) > to.Available() {
			BufferGrows(w.instance, to, int64(len(p)), true)
		}
	case *strings.Builder:
		if len(p) > to.Cap()-to.Len() {
			BuilderGrows(w.instance, to, int64(len(p)), false)
		}
	}
	return w.to.Write(p)
}

// These stand in for the functions of package reflect, which are left to refuse a wrong type.

func (in *Instance) reflectNew(t reflect.Type) reflect.Value {
	if t != nil {
		takeAhead(in, int64(t.Size()))
	}
	return reflect.New(t)
}

func (in *Instance) reflectMakeSlice(t reflect.Type, length, capacity int) reflect.Value {
	if t.Kind() == reflect.Slice {
		if elem := int64(t.Elem().Size()); elem > 0 && int64(capacity) <= abi.MaxAlloc/elem {
			takeAhead(in, elem*int64(max(capacity, 0)))
		}
	}
	return reflect.MakeSlice(t, length, capacity)
}

func (in *Instance) reflectMakeChan(t reflect.Type, capacity int) reflect.Value {
	if t.Kind() == reflect.Chan {
		takeAhead(in, ChanBytes(goabi.TypeOf(t), int64(capacity)))
	}
	return reflect.MakeChan(t, capacity)
}

func (in *Instance) reflectMakeMap(t reflect.Type, hint int) reflect.Value {
	if t.Kind() == reflect.Map {
		takeAhead(in, MapBytes(goabi.TypeOf(t), int64(hint)))
	}
	return reflect.MakeMapWithSize(t, hint)
}
