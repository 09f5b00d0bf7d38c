package goabi

import (
	"reflect"
	"unsafe"
)

// An Itab is an abi.ITab. The runtime never frees one.
type Itab struct {
	inter *interfaceType
	typ   *Type
	hash  uint32
	fun   [1]uintptr // really one for each method of inter
}

// GetItab returns the runtime's itab for the pair. If typ does not implement
// inter it returns nil, or, unless canFail is set, panics as an assertion does.
func GetItab(inter, typ *Type, canFail bool) *Itab { return getitab(inter, typ, canFail) }

// StaticItab returns the itab for a conversion that is known to succeed. It has
// the hash that gc's own itabs have, which getitab leaves out.
func StaticItab(inter, typ *Type) *Itab {
	tab := getitab(inter, typ, false)
	if tab.hash == 0 { // otherwise it lies in the host's read-only data
		tab.hash = typ.hash
	}
	return tab
}

//go:linkname getitab runtime.getitab
func getitab(inter, typ *Type, canFail bool) *Itab

// Hash returns the hash of t itself, which compiled code reads at TypeHash.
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
	return (*eface)(unsafe.Pointer(&boxed)).data
}

// MakeDirect returns the function or pointer of type t whose one word is p.
func MakeDirect(t reflect.Type, p unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(*(*any)(unsafe.Pointer(&eface{TypeOf(t), p})))
}

// InHost reports whether p points into the host's image, which is never freed.
func InHost(p unsafe.Pointer) bool { return host.text <= uintptr(p) && uintptr(p) < host.end }

// ZeroBase returns the address of every allocation of size zero.
func ZeroBase() uintptr { return uintptr(TypeOf(reflect.TypeFor[struct{}]()).New()) }

// StaticCode returns the entry of the function that funcval stands for, if that
// is all there is to it: a record in the host's image has no captures.
func StaticCode(funcval unsafe.Pointer) (entry uintptr, ok bool) {
	if addr := uintptr(funcval); host.text <= addr && addr < host.noptrdata {
		return *(*uintptr)(funcval), true
	}
	return 0, false
}

// SetEqual replaces the equality of a type that reflect made, which goes element
// by element and does not skip blank fields. The caller keeps equal alive forever.
func (t *Type) SetEqual(equal EqualFunc) {
	if addr := t.Addr(); addr < host.types || addr >= host.etypes {
		t.equal = equal
	}
}

// Detach returns the array and capacity of a slice of elem that is not in the given
// array: those that it has, or else a copy's. Compiled code calls it as gc's does moveSliceNoCap.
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
