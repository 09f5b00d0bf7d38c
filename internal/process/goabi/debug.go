package goabi

import (
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// GoroutineID returns the number that a traceback gives the calling goroutine.
func GoroutineID() uint64 { return (*g)(unsafe.Pointer(goroutine.Current())).goid }

// MapEntries copies the first n entries of the map m, in no order, into two slices. It reports
// false if a write to m is in progress.
//
// To iterate over a map while another goroutine writes to it is fatal, and a debugger cannot know
// which lock would prevent that. So it is done with the world stopped.
func MapEntries(m reflect.Value, n int) (keys, elems reflect.Value, ok bool) {
	m = reflect.ValueOf(m.Interface()) // The variable may change as well.
	n = min(n, m.Len())
	keys = reflect.MakeSlice(reflect.SliceOf(m.Type().Key()), n, n)
	elems = reflect.MakeSlice(reflect.SliceOf(m.Type().Elem()), n, n)
	rt := findWorldFuncs()
	if n == 0 || rt == nil {
		return keys, elems, n == 0
	}
	entries := m.MapRange()
	copied := 0

	// Nothing is allocated from here to the restart.
	stopped := rt.stopTheWorld(stwAllGoroutinesStack)
	ok = !(*MapHeader)(m.UnsafePointer()).isBeingWritten()
	for ok && copied < n && entries.Next() {
		keys.Index(copied).SetIterKey(entries)
		elems.Index(copied).SetIterValue(entries)
		copied++
	}
	rt.startTheWorld(stopped)
	return keys.Slice(0, copied), elems.Slice(0, copied), ok
}

//go:norace
func (m *MapHeader) isBeingWritten() bool { return int64(m.state)&(abi.MapWriting|abi.MapLocked) != 0 }
