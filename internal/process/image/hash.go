package image

import (
	"hash"
	"reflect"
	"sync"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A freshHash is what a constructor of hashes returns each time.
type freshHash struct {
	itab  *goabi.Itab // nil if the state cannot be copied
	state []byte
}

// freshHashes has a *freshHash for the funcval of each constructor that has been called.
var freshHashes sync.Map

// copyHash puts in room the state of a new hash, and returns its itab, or nil if it cannot.
func copyHash(room *[abi.HashRoomWords * 8]byte, constructor func() hash.Hash) *goabi.Itab {
	key := goabi.Funcval(reflect.ValueOf(constructor))
	known, ok := freshHashes.Load(key)
	if !ok {
		known, _ = freshHashes.LoadOrStore(key, describeHash(constructor(), len(room)))
	}
	fresh := known.(*freshHash)
	copy(room[:], fresh.state)
	return fresh.itab
}

// describeHash describes h, if it points to a state of at most maxSize bytes, with no pointer among them.
func describeHash(h hash.Hash, maxSize int) *freshHash {
	v := reflect.ValueOf(h)
	if v.Kind() != reflect.Pointer {
		return new(freshHash)
	}
	state := v.Type().Elem()
	if int(state.Size()) > maxSize || goabi.TypeOf(state).PtrBytes() > 0 {
		return new(freshHash)
	}
	return &freshHash{goabi.ItabOf(h), unsafe.Slice((*byte)(v.UnsafePointer()), state.Size())}
}
