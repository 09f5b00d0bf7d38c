package guard

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"
)

// variables says where an instance's package-level variables are, and what they
// start out pointing to. In a host they are on the heap, where the runtime takes them
// for ordinary objects.
type variables struct {
	mu     sync.Mutex
	spans  []span
	sorted bool
}

// A span is a range of addresses. The image keeps the memory alive while the instance is open.
type span struct{ start, end uintptr }

// AddVariable records that the size bytes at p would be static data in a built program.
func (in *Instance) AddVariable(p unsafe.Pointer, size uintptr) {
	in.variables.add(p, size)
}

// unguardedVariables has those of all code without guards, which are never freed.
var unguardedVariables variables

// AddUnguardedVariable is Instance.AddVariable for code that has no guards, and so no instance.
func AddUnguardedVariable(p unsafe.Pointer, size uintptr) { unguardedVariables.add(p, size) }

// SetUnguardedFinalizer is runtime.SetFinalizer for such code. It ignores a package-level
// variable, as the runtime does in a built program. The runtime would take a pointer
// to part of one for a pointer into the middle of an object, which is fatal.
func SetUnguardedFinalizer(obj, finalizer any) {
	ptr := reflect.ValueOf(obj)
	if ptr.Kind() == reflect.Pointer && unguardedVariables.contains(ptr.Pointer()) {
		return
	}
	runtime.SetFinalizer(obj, finalizer)
}

func (v *variables) add(p unsafe.Pointer, size uintptr) {
	if size == 0 {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.spans = append(v.spans, span{uintptr(p), uintptr(p) + size})
	v.sorted = false
}

// contains reports whether addr is in one of the variables.
func (v *variables) contains(addr uintptr) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.sorted {
		slices.SortFunc(v.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		v.sorted = true
	}
	i, found := slices.BinarySearchFunc(v.spans, addr, func(s span, addr uintptr) int { return cmp.Compare(s.start, addr) })
	// Unless a span starts at addr, only the one that starts before it can have it.
	return found || i > 0 && addr < v.spans[i-1].end
}
