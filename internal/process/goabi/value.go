package goabi

import (
	"reflect"
	"unsafe"
)

// Hash returns the hash of the type t itself, which compiled code reads at abi.TypeHash.
func (t *Type) Hash() uint32 { return t.hash }

// New allocates a zero value of t on the heap.
func (t *Type) New() unsafe.Pointer { return newobject(t) }

// Move copies a value of t, with the write barriers that it needs.
func (t *Type) Move(dst, src unsafe.Pointer) { typedmemmove(t, dst, src) }

//go:linkname newobject reflect.unsafe_New
func newobject(t *Type) unsafe.Pointer

//go:linkname typedmemmove reflect.typedmemmove
func typedmemmove(t *Type, dst, src unsafe.Pointer)

// Funcval returns the record that the function value fn points to.
func Funcval(fn reflect.Value) unsafe.Pointer {
	boxed := fn.Interface()
	return efaceOf(&boxed).data
}

// MakeDirect returns the function or pointer of type t whose one word is p.
func MakeDirect(t reflect.Type, p unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(*(*any)(unsafe.Pointer(&eface{TypeOf(t), p})))
}

// InHost reports whether p points into the host's image, which is never freed.
func InHost(p unsafe.Pointer) bool { return host.text <= uintptr(p) && uintptr(p) < host.end }

// ZeroBase returns the address of every allocation of size zero.
func ZeroBase() uintptr { return uintptr(TypeOf(reflect.TypeFor[struct{}]()).New()) }

// StaticCode returns the entry of the function that funcval stands for, if a call
// needs nothing but that. A funcval in the host's read-only data has no captures.
func StaticCode(funcval unsafe.Pointer) (entry uintptr, ok bool) {
	if uintptr(funcval) < host.text || uintptr(funcval) >= host.noptrdata {
		return 0, false
	}
	return *(*uintptr)(funcval), true
}

// IsCompiledIn reports whether t was made by the host's linker, and not as the process runs.
func (t *Type) IsCompiledIn() bool { return host.types <= t.Addr() && t.Addr() < host.etypes }

// SetEqual replaces the equality of a type that reflect made, which goes element
// by element and does not skip blank fields. The caller keeps equal alive forever.
func (t *Type) SetEqual(equal EqualFunc) {
	// The host's descriptors are read-only, and have gc's equality already.
	if !t.IsCompiledIn() {
		t.equal = equal
	}
}

// Detach moves a slice of elem out of array, which lies in a frame, and returns its new
// array and capacity. A slice that is elsewhere already keeps those that it has.
// Compiled code calls it where gc's calls moveSliceNoCap.
func Detach(ptr unsafe.Pointer, length, capacity int, array unsafe.Pointer, elem *Type) (unsafe.Pointer, int) {
	if ptr != array || array == nil {
		return ptr, capacity
	}
	moved := growslice(nil, length, 0, length, elem)
	typedslicecopy(elem, moved, slice{ptr, length, length})
	return moved.array, moved.cap
}

type slice struct {
	array    unsafe.Pointer
	len, cap int
}

//go:linkname growslice runtime.growslice
func growslice(old unsafe.Pointer, newLen, oldCap, added int, elem *Type) slice

//go:linkname typedslicecopy reflect.typedslicecopy
func typedslicecopy(elem *Type, dst, src slice) int
