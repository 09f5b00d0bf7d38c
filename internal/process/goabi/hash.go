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
// For a struct or an array there are several ways to hash, and a map must be hashed
// in one, whichever type it is converted to. So there the host's way comes first, and
// a type that may already have maps is left alone.
func MapOf(key, elem reflect.Type, hash HashFunc) *Type {
	stores.Lock()
	defer stores.Unlock()
	existed := false
	if TypeOf(key).isCompound() {
		wanted := mapType{Type: Type{kind: uint8(reflect.Map)}, key: TypeOf(key), elem: TypeOf(elem)}
		existed = typeCaches()[reflect.Map].has(&wanted.Type)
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
	if m := as[mapType](t); m.key.isCompound() {
		for _, twin := range unlisted().maps {
			if twin.Reflect().ConvertibleTo(t.Reflect()) {
				m.hasher = twin.hasher
			}
		}
	}
}

func (t *Type) isCompound() bool {
	return reflect.Kind(t.kind) == reflect.Struct || reflect.Kind(t.kind) == reflect.Array
}
