package goabi

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// The linker lets no package name a private variable of the standard library, and a
// binary need not have a symbol table. So such a variable is found by what it holds,
// in a search of the host's sections:
//
//	data   variables that have pointers, and an initial value
//	bss    variables that have pointers, and start as zero
//
// The linker sorts each section by size, so a search that stops at a small variable
// reads only the first few pages.
//
// A search reads words that other goroutines may be writing. It is hidden from the
// race detector, and must be right whichever value it sees.

const wordSize = unsafe.Sizeof(uintptr(0))

func dataWords() []uintptr { return wordsBetween(host.data, host.edata) }

func bssWords() []uintptr { return wordsBetween(host.bss, host.ebss) }

//go:nocheckptr
func wordsBetween(start, end uintptr) []uintptr {
	return unsafe.Slice((*uintptr)(Pointer(start)), (end-start)/wordSize)
}

// isPointerInData reports whether the collector takes word i of the data section for a pointer.
func isPointerInData(i int) bool {
	return i < int(host.gcdatamask.n) && dataMask()[i/8]>>(i%8)&1 != 0
}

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

// hostSyncMaps yields each sync.Map among the host's variables that has been used. The
// standard library keeps what it has learnt about types in such maps.
//
// On its first use a sync.Map is given the functions that hash and compare an any. They
// are the same for all maps, so those two words in a row give one away.
//
//go:norace
//go:nocheckptr
func hostSyncMaps(yield func(*sync.Map) bool) {
	var model sync.Map
	model.Load(nil)
	funcs := *(*[2]uintptr)(unsafe.Pointer(&trieOf(&model).keyHash))

	const keyHashIndex = int(unsafe.Offsetof(hashTrieMap{}.keyHash) / wordSize)
	words := bssWords()
	for i := keyHashIndex; i+2 < len(words); i++ {
		if words[i] != funcs[0] || words[i+1] != funcs[1] {
			continue
		}
		m := (*sync.Map)(unsafe.Pointer(&words[i-keyHashIndex]))
		if atomic.LoadUint32(&trieOf(m).inited) == 1 && !yield(m) {
			return
		}
	}
}

// anyEntry returns an entry of m, or nils if it is empty.
func anyEntry(m *sync.Map) (key, value any) {
	for key, value = range m.Range {
		break
	}
	return key, value
}

// hasType reports whether the type of x prints as name. It is for types that are private.
func hasType(x any, name string) bool {
	return x != nil && reflect.TypeOf(x).String() == name
}
