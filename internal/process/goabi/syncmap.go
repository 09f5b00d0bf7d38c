package goabi

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// The standard library keeps what it has learnt about types in package-level
// variables of type sync.Map. The linker would not let us name them, so they are
// found by their looks, and told apart by what they hold.

// hashTrieMap is what a sync.Map is made of.
type hashTrieMap struct {
	inited   uint32
	initMu   [2]uint32
	root     unsafe.Pointer
	keyHash  HashFunc
	valEqual EqualFunc
	seed     uintptr
}

func trieOf(m *sync.Map) *hashTrieMap { return (*hashTrieMap)(unsafe.Pointer(m)) }

// hostSyncMaps returns each sync.Map among the host's variables that has been used.
// It knows one by the two functions that they all have.
//
//go:norace
//go:nocheckptr
func hostSyncMaps() (found []*sync.Map) {
	var model sync.Map
	model.Load(nil)
	const at = unsafe.Offsetof(hashTrieMap{}.keyHash) / abi.PtrSize
	funcs := *(*[2]uintptr)(unsafe.Pointer(&trieOf(&model).keyHash))
	words := unsafe.Slice((*uintptr)(Pointer(host.bss)), (host.ebss-host.bss)/abi.PtrSize)
	for i := at; i+2 < uintptr(len(words)); i++ {
		if words[i] == funcs[0] && words[i+1] == funcs[1] {
			if m := (*sync.Map)(unsafe.Pointer(&words[i-at])); atomic.LoadUint32(&trieOf(m).inited) == 1 {
				found = append(found, m)
			}
		}
	}
	return found
}

// anyEntry returns an entry of m, or nils.
func anyEntry(m *sync.Map) (key, value any) {
	for key, value = range m.Range {
		break
	}
	return key, value
}

func typeName(x any) string { return fmt.Sprintf("%T", x) }
