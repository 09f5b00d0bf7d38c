package goabi

import (
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// FindSyncMap returns the sync.Map among the host's variables that has the given entry, or nil.
func FindSyncMap(key, value any) *sync.Map {
	for m := range hostSyncMaps {
		if v, ok := m.Load(key); ok && v == value {
			return m
		}
	}
	return nil
}

// RedirectLoads makes m.Load(key) look for another key, if redirect gives one. Other operations
// are not redirected. The result is a view of the same entries for which nothing is.
//
// A sync.Map hands its hash function the address of the key, and compares the key only
// afterwards. So a function in place of that one can change it.
func RedirectLoads(m *sync.Map, redirect func(key any) (other any, ok bool)) (direct *sync.Map) {
	direct = new(sync.Map)
	*trieOf(direct) = *trieOf(m)
	hash := trieOf(m).keyHash
	hook := func(key unsafe.Pointer, seed uintptr) uintptr {
		other, ok := redirect(*(*any)(key))
		if ok && isHashingForLoad() {
			*(*any)(key) = other
		}
		return hash(key, seed)
	}
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&trieOf(m).keyHash)), Funcval(reflect.ValueOf(hook)))
	return direct
}

// isHashingForLoad reports whether Load has called the hook that asks. A store also hashes
// the keys of old entries, which must stay as they are.
func isHashingForLoad() bool {
	const skip = 3 // Callers, this function and the hook
	var pc [1]uintptr
	runtime.Callers(skip, pc[:])
	return strings.HasSuffix(runtime.FuncForPC(pc[0]-1).Name(), ".Load")
}
