package goabi

import (
	"reflect"
	"unsafe"
)

// A HashFunc hashes the value at an address.
type HashFunc = func(p unsafe.Pointer, seed uintptr) uintptr

// HashFor returns the host's function for keys of type K.
func HashFor[K comparable]() HashFunc {
	return as[mapType](TypeOf(reflect.TypeFor[map[K]bool]())).hasher
}

// Memhash hashes size bytes.
//
//go:linkname Memhash runtime.memhash
func Memhash(p unsafe.Pointer, seed, size uintptr) uintptr

// MapOf is reflect.MapOf. A type that reflect makes gets the given function, which the
// caller keeps alive forever, in place of one that walks the key's type for each key.
//
// A struct or an array can be hashed in several ways, and one map must always be hashed
// in the same way, whichever type it is converted to. So for such keys the host's
// function is preferred, and a type that may already have maps is left alone.
func MapOf(key, elem reflect.Type, hash HashFunc) *Type {
	stores.Lock()
	defer stores.Unlock()
	existed := false
	if TypeOf(key).isCompound() {
		wanted := mapType{Type: Type{kind: uint8(reflect.Map)}, key: TypeOf(key), elem: TypeOf(elem)}
		existed = typeCaches[reflect.Map].has(&wanted.Type)
	}
	t := TypeOf(reflect.MapOf(key, elem))
	if existed || InHost(unsafe.Pointer(t)) {
		return t
	}
	as[mapType](t).hasher = hash
	t.HashAsHost()
	return t
}

// HashAsHost gives a map type that has no maps yet the hash function of any
// of the host's that it can be converted to.
func (t *Type) HashAsHost() {
	m := as[mapType](t)
	if !m.key.isCompound() {
		return
	}
	for _, other := range unlisted().maps {
		if other.Reflect().ConvertibleTo(t.Reflect()) {
			m.hasher = other.hasher
		}
	}
}

func (t *Type) isCompound() bool {
	return t.reflectKind() == reflect.Struct || t.reflectKind() == reflect.Array
}
