package guard

import (
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// Guarded code keeps goroutines from meeting in a map by a lock in its header, which
// compiler/opt/maplock.go describes. These are the parts that it does not do in line.

func init() {
	Register(Funcs{"(reflect.Value).SetMapIndex": Fixed(setMapIndex)})
}

// A mapRace is the value of the panic for a race on a map. It has the words of the runtime's fatal error.
type mapRace string

func (e mapRace) Error() string { return string(e) }
func (mapRace) RuntimeError()   {}

// PanicMapRead panics, as a map was written while the caller read it.
func PanicMapRead() { panic(mapRace("concurrent map read and map write")) }

// PanicMapIterate panics, as a map was written while the caller took a step through it.
func PanicMapIterate() { panic(mapRace("concurrent map iteration and map write")) }

// PanicMapWrite panics, as the map that the caller was about to write is being written.
func PanicMapWrite() { panic(mapRace("concurrent map writes")) }

// nilMap stays nil.
var nilMap map[int]int

// PanicNilMap panics as an assignment to a nil map does.
func PanicNilMap() { nilMap[0] = 0 }

// EmptyMap is what code reads in place of a nil map.
var EmptyMap goabi.MapHeader

// HashKey panics if a key of the map type t cannot be hashed. Code calls it before it locks the map.
func HashKey(t *goabi.Type, key unsafe.Pointer) { t.HashKey(key) }

// A mapCopy is what a write to a map works on.
type mapCopy struct {
	goabi.MapHeader
	first uintptr // see goabi.MapHeader.Growth
}

// CommitMap ends a write that has changed the header of m, and unlocks that. It charges
// the instance for any growth, unless the map's type t is nil.
//
//go:norace
func CommitMap(in *Instance, t *goabi.Type, m *goabi.MapHeader, changed *mapCopy) {
	var grown int64
	var holder unsafe.Pointer
	if t != nil {
		grown, holder = m.Growth(t, &changed.MapHeader, changed.first)
	}
	m.Commit(&changed.MapHeader)
	if grown > 0 {
		charge(in, grown, holder)
	}
}

// WriteMap has the host's code write to the map m under its lock. Write must use the value that
// it is given in place of m, and must not keep that or call loaded code.
func WriteMap(m reflect.Value, write func(m reflect.Value)) {
	// Package reflect is left to refuse what is no map, or cannot be written. The race detector knows a map by its address.
	if m.Kind() != reflect.Map || m.IsNil() || !m.CanInterface() || abi.Race {
		write(m)
		return
	}
	header := (*goabi.MapHeader)(m.UnsafePointer())
	own := header.TryLock()
	if own == nil {
		PanicMapWrite()
	}
	defer header.Commit(own)
	write(reflect.NewAt(m.Type(), unsafe.Pointer(&own)).Elem())
}

// setMapIndex stands in for reflect.Value.SetMapIndex.
func setMapIndex(m, key, elem reflect.Value) {
	WriteMap(m, func(m reflect.Value) { m.SetMapIndex(key, elem) })
}
