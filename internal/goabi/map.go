package goabi

import (
	"reflect"
	"unsafe"
)

// What compiled code relies on about maps.
const (
	MapLen    = 0  // maps.Map.used
	MapSeed   = 8  // maps.Map.seed
	MapDirPtr = 16 // maps.Map.dirPtr, which in a small map points to its one group

	MapIterKey  = 0  // maps.Iter.key, nil once the iteration has ended
	MapIterElem = 8  // maps.Iter.elem
	MapIterMap  = 24 // maps.Iter.m

	MapMaxInline = 128  // larger keys and elements are stored indirectly, which rules out the fast functions
	MapZeroSize  = 1024 // a missing element this small is read from runtime.zeroVal

	// A group is a control word and this many slots, each a struct of a key and an element.
	MapGroupSlots       = 8
	MapCtrlEmpty  int64 = -0x7f7f7f7f7f7f7f80 // 0x80 in each byte
)

// These tell for each word of a maps.Map and of a maps.Iter whether it is a pointer.
var (
	MapWords     = []bool{false, false, true, false, false, false}
	MapIterWords = []bool{true, true, true, true, false, false, false, false, false, true, true, false}
)

// HasUsualGroups reports whether groups are as MapGroupSlots says. An experiment of the runtime's may change that.
func HasUsualGroups() bool {
	return as[mapType](TypeOf(reflect.TypeFor[map[string]bool]())).group.Reflect().NumField() == 2
}

type hashFunc = func(p unsafe.Pointer, seed uintptr) uintptr

// spedUp has the map types that MapOf has returned. It is guarded by stores.
var spedUp = make(map[*Type]bool)

// MapOf is reflect.MapOf. If reflect made the type, it gets a hash function that takes
// the steps of runtime.typehash without working them out anew for each key. The
// results are the same, so maps that already exist are not disturbed.
func MapOf(key, elem reflect.Type) *Type {
	t := TypeOf(reflect.MapOf(key, elem))
	stores.Lock()
	defer stores.Unlock()
	if m := as[mapType](t); !InHost(unsafe.Pointer(t)) && !spedUp[t] {
		spedUp[t], m.hasher = true, hasherFor(m.key)
	}
	return t
}

func hasherFor(t *Type) hashFunc {
	like := func(m reflect.Type) hashFunc { return as[mapType](TypeOf(m)).hasher }
	switch size, regular := t.size, t.tflag&tflagRegularMemory != 0; {
	case regular && size == 4:
		return like(reflect.TypeFor[map[uint32]bool]())
	case regular && size == 8:
		return like(reflect.TypeFor[map[uint64]bool]())
	case regular:
		return func(p unsafe.Pointer, seed uintptr) uintptr { return memhash(p, seed, size) }
	case reflect.Kind(t.kind) == reflect.String:
		return like(reflect.TypeFor[map[string]bool]())
	case reflect.Kind(t.kind) != reflect.Struct:
		return func(p unsafe.Pointer, seed uintptr) uintptr { return typehash(t, p, seed) }
	}
	type step struct {
		offset uintptr
		hash   hashFunc
	}
	var steps []step
	for _, f := range as[structType](t).fields {
		if f.name.text() != "_" {
			steps = append(steps, step{f.offset, hasherFor(f.typ)})
		}
	}
	return func(p unsafe.Pointer, seed uintptr) uintptr {
		for _, s := range steps {
			seed = s.hash(unsafe.Add(p, s.offset), seed)
		}
		return seed
	}
}

//go:linkname memhash runtime.memhash
func memhash(p unsafe.Pointer, seed, size uintptr) uintptr

//go:linkname typehash runtime.typehash
func typehash(t *Type, p unsafe.Pointer, seed uintptr) uintptr
