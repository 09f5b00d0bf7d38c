package goabi

import (
	"fmt"
	"reflect"
	"unsafe"
)

type hashFunc = func(p unsafe.Pointer, seed uintptr) uintptr

// A hasher gives the results of runtime.typehash, without working out its steps anew for
// each key. It serves all the types of one layout, so reloading makes no new ones.
type hasher struct {
	id int
	fn hashFunc
}

// hashers keeps them alive, as descriptors do not. It is guarded by stores.
var hashers = make(map[string]*hasher)

// MapOf is reflect.MapOf. Unless the type is the host's, it gets a hasher. Maps that
// already exist are not disturbed, since the results are the same.
func MapOf(key, elem reflect.Type) *Type {
	t := TypeOf(reflect.MapOf(key, elem))
	stores.Lock()
	defer stores.Unlock()
	if m := as[mapType](t); !InHost(unsafe.Pointer(t)) {
		m.hasher = hasherFor(m.key).fn
	}
	return t
}

func cachedHasher(key string, fn hashFunc) *hasher {
	if hashers[key] == nil {
		hashers[key] = &hasher{len(hashers), fn}
	}
	return hashers[key]
}

// hasherOf returns the host's own hasher for K.
func hasherOf[K comparable]() *hasher {
	m := reflect.TypeFor[map[K]bool]()
	return cachedHasher(m.String(), as[mapType](TypeOf(m)).hasher)
}

func hasherFor(t *Type) *hasher {
	switch size, kind, regular := t.size, reflect.Kind(t.kind), t.tflag&tflagRegularMemory != 0; {
	case regular && size == 4:
		return hasherOf[uint32]()
	case regular && size == 8:
		return hasherOf[uint64]()
	case regular:
		return cachedHasher(fmt.Sprint("bytes ", size), func(p unsafe.Pointer, seed uintptr) uintptr { return memhash(p, seed, size) })
	case kind == reflect.String:
		return hasherOf[string]()
	case kind == reflect.Float32:
		return hasherOf[float32]()
	case kind == reflect.Float64:
		return hasherOf[float64]()
	case kind == reflect.Complex64:
		return hasherOf[complex64]()
	case kind == reflect.Complex128:
		return hasherOf[complex128]()
	case kind == reflect.Interface && len(as[interfaceType](t).methods) == 0:
		return hasherOf[any]()
	case kind == reflect.Interface:
		return hasherOf[error]()
	case kind == reflect.Array:
		return arrayHasher(as[arrayType](t))
	}
	return structHasher(as[structType](t))
}

func arrayHasher(t *arrayType) *hasher {
	elem, n, stride := hasherFor(t.elem), t.len, t.elem.size
	return cachedHasher(fmt.Sprint("array ", elem.id, n, stride), func(p unsafe.Pointer, seed uintptr) uintptr {
		for i := range n {
			seed = elem.fn(unsafe.Add(p, i*stride), seed)
		}
		return seed
	})
}

func structHasher(t *structType) *hasher {
	type step struct {
		offset uintptr
		hash   hashFunc
	}
	var steps []step
	key := []byte("struct")
	for _, f := range t.fields {
		if f.name.text() != "_" {
			field := hasherFor(f.typ)
			steps, key = append(steps, step{f.offset, field.fn}), fmt.Appendf(key, " %d:%d", f.offset, field.id)
		}
	}
	return cachedHasher(string(key), func(p unsafe.Pointer, seed uintptr) uintptr {
		for _, s := range steps {
			seed = s.hash(unsafe.Add(p, s.offset), seed)
		}
		return seed
	})
}

//go:linkname memhash runtime.memhash
func memhash(p unsafe.Pointer, seed, size uintptr) uintptr
