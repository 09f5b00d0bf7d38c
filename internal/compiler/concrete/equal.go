package concrete

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
)

// A routine compares or hashes the values of all the types that have one layout. It is Go
// code, so it outlives any loaded package, and reloading makes no new ones.
type routine[F any] struct {
	id int
	fn F
}

type (
	equality = routine[goabi.EqualFunc]
	hasher   = routine[goabi.HashFunc]
)

// routines keeps them alive, by a description of what they do.
type routines[F any] map[string]*routine[F]

func (known routines[F]) intern(key string, fn F) *routine[F] {
	if known[key] == nil {
		known[key] = &routine[F]{len(known), fn}
	}
	return known[key]
}

// CallEqual is how compiled code calls the function of a Type.Equal symbol.
func CallEqual(equal goabi.EqualFunc, p, q unsafe.Pointer) bool { return equal(p, q) }

// equalityOf returns the equality of a comparable type.
func equalityOf(t *Type) *equality {
	switch {
	case t.IsRegular():
		return bytesEquality(t.Size())
	case t.Kind == reflect.Array:
		elem, n, stride := equalityOf(t.Elem()), t.Len(), t.Elem().Size()
		return shared.equals.intern(fmt.Sprint("array ", elem.id, n, stride), func(p, q unsafe.Pointer) bool {
			for off := int64(0); off < n*stride; off += stride {
				if !elem.fn(unsafe.Add(p, off), unsafe.Add(q, off)) {
					return false
				}
			}
			return true
		})
	case t.Kind == reflect.Struct:
		return structEquality(t)
	}
	like := standIns[t.Kind]
	if t.IsInterface() && !t.IsEmptyInterface() {
		like = reflect.TypeFor[error]()
	}
	return shared.equals.intern(like.String(), goabi.TypeOf(like).Equal())
}

func bytesEquality(size int64) *equality {
	fn := func(p, q unsafe.Pointer) bool {
		return unsafe.String((*byte)(p), size) == unsafe.String((*byte)(q), size)
	}
	for _, kind := range []reflect.Kind{reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64} {
		if int64(standIns[kind].Size()) == size {
			fn = goabi.TypeOf(standIns[kind]).Equal()
		}
	}
	return shared.equals.intern(fmt.Sprint("bytes ", size), fn)
}

// mayPanic reports whether comparing values of t can.
func mayPanic(t *Type) bool {
	return t.IsInterface() || t.Kind == reflect.Array && mayPanic(t.Elem()) ||
		slices.ContainsFunc(t.Fields(), func(f Field) bool { return mayPanic(f.Type) })
}

func lengthsEqual(p, q unsafe.Pointer) bool { return len(*(*string)(p)) == len(*(*string)(q)) }

// comparedParts yields the offsets and types of what counts in a struct. Neighbours
// that are plain bytes come together, as one array.
func (t *Type) comparedParts(yield func(int64, *Type) bool) {
	fields := t.Fields()
	end := func(i int) int64 { return t.Offset(i) + fields[i].Type.Size() }
	for i := 0; i < len(fields); i++ {
		off, part := t.Offset(i), fields[i].Type
		if fields[i].Name == "_" || part.Size() == 0 {
			continue
		}
		if part.IsRegular() {
			for i+1 < len(fields) && fields[i+1].Type.IsRegular() && fields[i+1].Name != "_" && t.Offset(i+1) == end(i) {
				i++
			}
			part = t.u.Basic(reflect.Uint8).Array(end(i) - off)
		}
		if !yield(off, part) {
			return
		}
	}
}

// structEquality puts off the text of strings for as long as no panic could show the order, as gc does.
func structEquality(t *Type) *equality {
	type step struct {
		off int64
		fn  goabi.EqualFunc
	}
	var steps, texts []step
	key := []byte("struct")
	for off, field := range t.comparedParts {
		eq := equalityOf(field)
		switch key = fmt.Appendf(key, " %d:%d", off, eq.id); {
		case field.Kind == reflect.String:
			steps, texts = append(steps, step{off, lengthsEqual}), append(texts, step{off, eq.fn})
		case mayPanic(field):
			steps, texts = append(append(steps, texts...), step{off, eq.fn}), nil
		default:
			steps = append(steps, step{off, eq.fn})
		}
	}
	steps = append(steps, texts...)
	return shared.equals.intern(string(key), func(p, q unsafe.Pointer) bool {
		for _, s := range steps {
			if !s.fn(unsafe.Add(p, s.off), unsafe.Add(q, s.off)) {
				return false
			}
		}
		return true
	})
}
