package goabi

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Forget takes the given types out of those caches of the standard library that
// work out again what they lack. Otherwise they would grow with each reload.
func Forget(types []*Type) {
	if len(types) == 0 {
		return
	}
	for _, m := range hostSyncMaps() {
		if key, value := anyEntry(m); typeName(key) == "reflect.layoutKey" {
			forgetLayouts(m, types)
		} else if _, byType := key.(reflect.Type); byType && (isPlan(value) || isSizeCache(m)) {
			for _, t := range types {
				m.Delete(t.Reflect())
			}
		}
	}
}

// isPlan reports whether x is something that only one of the standard encoders can have made.
func isPlan(x any) bool {
	t := reflect.TypeOf(x)
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t != nil && slices.Contains([]string{"encoding/json", "encoding/json/v2", "encoding/xml"}, t.PkgPath()) && !token.IsExported(t.Name())
}

// isSizeCache reports whether m is that of package binary.
func isSizeCache(m *sync.Map) bool {
	type probe struct{}
	binary.Size(probe{})
	_, ok := m.Load(reflect.TypeFor[probe]())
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

func forgetLayouts(m *sync.Map, types []*Type) {
	forgotten := make(map[*Type]bool, len(types))
	for _, t := range types {
		forgotten[t] = true
	}
	for key, value := range m.Range {
		call, frame := (*layoutKey)((*eface)(unsafe.Pointer(&key)).data), (*layoutType)((*eface)(unsafe.Pointer(&value)).data).t
		stale := forgotten[call.rcvr] || forgotten[&call.ftyp.Type]
		call.ftyp.eachPart(func(t *Type) { stale = stale || forgotten[t] })
		// The collector does not follow that pointer, so only the cache keeps a large frame's type alive.
		if stale && frame.size <= maxWithoutHeader {
			m.Delete(key)
		}
	}
}
