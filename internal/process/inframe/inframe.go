// Package inframe lets a function of the standard library leave its result in its caller's frame.
//
// gc does that by inlining the function, and Graft has only its machine code. So std has
// a variant of each such function, into which gc has inlined it. The variant gets the result
// in its own frame, and moves it to room that the caller has:
//
//	func(room *csv.Reader, caller inframe.Caller, r io.Reader) *csv.Reader {
//		return inframe.Pointer(room, caller, csv.NewReader(r))
//	}
//
// Only an object that lies in the variant's frame is moved. gc has proved that nothing else
// points to such a one. Any other result is returned as it is. So a variant assumes nothing
// about its function, and is right with any release and any flags, if not always quicker.
package inframe

import (
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A Variant takes room, a [Caller], and then the receiver and the arguments of a function.
// The room is for the first result that is a pointer, a string or a slice.
type Variant struct {
	Of   string // the function's name in a binary
	Func any    // captures nothing
}

// tables has the variants of each part of the library that the host links.
var tables = [][]Variant{numbers}

// Register adds a table. It is for initialisers.
func Register(table []Variant) { tables = append(tables, table) }

// Find returns the entry of the variant of the function that has the given name in the binary.
func Find(name string) (entry uintptr, ok bool) {
	for _, table := range tables {
		for i := range table {
			if table[i].Of == name {
				return reflect.ValueOf(table[i].Func).Pointer(), true
			}
		}
	}
	return 0, false
}

// A Caller points to the low end of the frame that calls a variant. It moves with the stack.
type Caller unsafe.Pointer

// Room for a string, and for the array of a slice whose elements have no pointers.
// That for a pointer is a variable of the type that it points to.
type (
	TextRoom  [abi.TextRoom]byte
	SliceRoom [abi.SliceRoom / abi.PtrSize]uint64
)

// isDying reports whether p points into the frame of the variant that is running.
// This function has a frame of its own, so that the variant's lies above it.
//
//go:noinline
func isDying(p unsafe.Pointer, caller Caller) bool {
	var below byte
	return uintptr(unsafe.Pointer(&below)) < uintptr(p) && uintptr(p) < uintptr(caller)
}

// hide keeps gc from seeing that p is returned, for which it would put the object on the heap.
func hide[T any](p *T) *T { return (*T)(goabi.NoEscape(unsafe.Pointer(p))) }

// Pointer returns what the variant can return for p.
func Pointer[T any](room *T, caller Caller, p *T) *T {
	if !isDying(unsafe.Pointer(p), caller) {
		return hide(p)
	}
	*room = *p // gc sees this, and so puts all that *p points to on the heap.
	return room
}

// String returns what the variant can return for s.
func String[S ~string](room *TextRoom, caller Caller, s S) S {
	data := unsafe.StringData(string(s))
	if !isDying(unsafe.Pointer(data), caller) {
		return S(unsafe.String(hide(data), len(s)))
	}
	return S(unsafe.String(unsafe.SliceData(append(room[:0], s...)), len(s)))
}

// Slice returns what the variant can return for s. It has the same capacity.
func Slice[S ~[]E, E any](room *SliceRoom, caller Caller, s S) S {
	data := unsafe.SliceData(s)
	if !isDying(unsafe.Pointer(data), caller) {
		return unsafe.Slice(hide(data), cap(s))[:len(s)]
	}
	var array []E
	if uintptr(cap(s))*unsafe.Sizeof(*data) <= unsafe.Sizeof(*room) {
		array = unsafe.Slice((*E)(unsafe.Pointer(room)), cap(s))
	} else {
		array = make([]E, cap(s))
	}
	copy(array, s[:cap(s)])
	return array[:len(s)]
}
