package guard

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"
)

// variables says where an instance's package-level variables are, and what they
// start out pointing to. So that closing can free them they are on the heap, where
// the runtime takes them for ordinary objects.
type variables struct {
	mu     sync.Mutex
	spans  []span
	sorted bool
}

// A span is a range of addresses. The image keeps the memory alive while the instance is open.
type span struct{ start, end uintptr }

// AddVariable records that the size bytes at p would be static data in a built program.
func (in *Instance) AddVariable(p unsafe.Pointer, size uintptr) {
	if size == 0 {
		return
	}
	v := &in.variables
	v.mu.Lock()
	defer v.mu.Unlock()
	v.spans = append(v.spans, span{uintptr(p), uintptr(p) + size})
	v.sorted = false
}

func (v *variables) contains(addr uintptr) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.sorted {
		slices.SortFunc(v.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		v.sorted = true
	}
	i, found := slices.BinarySearchFunc(v.spans, addr, func(s span, addr uintptr) int { return cmp.Compare(s.start, addr) })
	return found || i > 0 && addr < v.spans[i-1].end
}
