package goabi

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"slices"
	"sync"
)

// Forget takes the given types out of those caches of the standard library that
// work out again what they lack. Otherwise they would grow with each reload.
func Forget(types []*Type) {
	if len(types) == 0 {
		return
	}
	for m := range hostSyncMaps {
		key, value := anyEntry(m)
		_, byType := key.(reflect.Type)
		switch {
		case hasType(key, "reflect.layoutKey"):
			forgetLayouts(m, types)
		case byType && (isEncoderValue(value) || isSizeCache(m)):
			for _, t := range types {
				m.Delete(t.Reflect())
			}
		}
	}
}

// encoders lists the packages that cache how to encode each type.
var encoders = []string{"encoding/json", "encoding/json/v2", "encoding/xml"}

// isEncoderValue reports whether x is of a private type of one of the encoders,
// so that a map which holds it must be one of their caches.
func isEncoderValue(x any) bool {
	if x == nil {
		return false
	}
	t := reflect.TypeOf(x)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return slices.Contains(encoders, t.PkgPath()) && !token.IsExported(t.Name())
}

// isSizeCache reports whether m is where package binary keeps the sizes of structs.
// Its values are plain integers, so it is known by an entry that is put there on purpose.
func isSizeCache(m *sync.Map) bool {
	type marker struct{}
	binary.Size(marker{})
	_, ok := m.Load(reflect.TypeFor[marker]())
	return ok
}

// These are an entry of reflect.layoutCache, which has the frames of calls by reflection.
type (
	layoutKey struct {
		ftyp *funcType
		rcvr *Type
	}
	layoutType struct{ t *Type }
)

// maxWithoutHeader is the size of the largest object that has no pointer to its type: gc.MinSizeForMallocHeader.
const maxWithoutHeader = 512

// forgetLayouts deletes from m, reflect.layoutCache, the calls that mention any of types.
func forgetLayouts(m *sync.Map, types []*Type) {
	forgotten := make(map[*Type]bool, len(types))
	for _, t := range types {
		forgotten[t] = true
	}
	for key, value := range m.Range {
		call := (*layoutKey)(efaceOf(&key).data)
		frame := (*layoutType)(efaceOf(&value).data).t
		stale := forgotten[call.rcvr] || forgotten[&call.ftyp.Type]
		call.ftyp.eachPart(func(t *Type) { stale = stale || forgotten[t] })
		// A large frame on the heap points to its type, but the collector does not follow
		// that pointer. Only the cache keeps the type alive, so its entry must stay.
		if stale && frame.size <= maxWithoutHeader {
			m.Delete(key)
		}
	}
}
