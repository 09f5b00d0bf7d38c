package goabi

import (
	"reflect"
	"runtime"
	"unsafe"
)

// This file reads the runtime's structures for tools that show them. It writes nothing.

// Words returns the two words of the interface that p points to. The first is
// a *Type if the interface has no methods, and otherwise an *Itab.
func Words(p unsafe.Pointer) (first, data unsafe.Pointer) {
	e := (*eface)(p)
	return unsafe.Pointer(e.typ), e.data
}

// IsDirect reports whether an interface holds a value of t in its data word.
func (t *Type) IsDirect() bool { return t.tflag&tflagDirectIface != 0 }

// PtrBytes returns the length of the prefix of a value of t that has all its pointers.
func (t *Type) PtrBytes() uintptr { return t.ptrBytes }

// Mask returns a bit for each word of that prefix. It returns nil for a large
// type whose mask the runtime builds when it first needs it.
func (t *Type) Mask() []byte {
	if t.ptrBytes == 0 || t.tflag&tflagGCMaskOnDemand != 0 {
		return nil
	}
	return unsafe.Slice(t.gcdata, (t.ptrBytes/wordSize+7)/8)
}

// value is a reflect.Value.
type value struct {
	typ  *Type
	ptr  unsafe.Pointer
	flag ValueFlag
}

// A ValueFlag is a reflect.flag. Its lowest bits are the kind.
type ValueFlag uintptr

const (
	FlagStickyRO ValueFlag = 1 << (5 + iota) // reached through an unexported field
	FlagEmbedRO                              // is an unexported embedded field
	FlagIndir                                // the pointer leads to the value, and is not the value
	FlagAddr                                 // the value is a variable
	FlagMethod                               // a method value: the type and the pointer are the receiver's
)

// ValueWords returns the three words of v.
func ValueWords(v reflect.Value) (*Type, unsafe.Pointer, ValueFlag) {
	words := (*value)(unsafe.Pointer(&v))
	return words.typ, words.ptr, words.flag
}

// mspan is the start of a runtime.mspan.
//
//lint:ignore U1000 The other fields only place elemsize.
type mspan struct {
	next, prev, list                    uintptr
	startAddr, npages, manualFreeList   uintptr
	freeindex, nelems, freeIndexForScan uint16
	allocCache                          uint64
	allocBits, gcmarkBits, pinnerBits   uintptr
	sweepgen, divMul                    uint32
	allocCount                          uint16
	spanclass, state, needzero          uint8
	isUserArenaChunk                    bool
	allocCountBeforeCache               uint16
	elemsize                            uintptr
}

// HeapRoom returns the number of bytes from p to the end of its block of the
// heap, or 0 if it points elsewhere.
func HeapRoom(p unsafe.Pointer) uintptr {
	base, span, _ := findObject(uintptr(p), 0, 0)
	if base == 0 {
		return 0
	}
	room := base + span.elemsize - uintptr(p)
	runtime.KeepAlive(p) // The span could be reused once the object is freed.
	return room
}

//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOff uintptr) (base uintptr, span *mspan, index uintptr)

// A Code is a function as the runtime's tables describe it. Unlike
// runtime.FuncForPC, it is never one that was inlined.
type Code struct {
	Name, File string
	Line       int
	Entry      uintptr
	Pruned     bool // stands in for the methods that the linker has dropped
}

// CodeAt returns the function that contains pc, be it the host's or a loaded one.
func CodeAt(pc uintptr) (code Code, ok bool) {
	f, _ := findfunc(pc)
	if f == nil {
		return code, false
	}
	code = Code{Name: f.public().Name(), Entry: f.entry(), Line: int(f.startLine)}
	code.Pruned = code.Name == "runtime.unreachableMethod"
	// Even the first instruction may come from an inlined function, so the file is
	// that of the outermost frame. The outer frames are listed only if another address follows.
	frames := runtime.CallersFrames([]uintptr{code.Entry + 1, 0})
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if frame.File != "" {
			code.File = frame.File
		}
	}
	return code, true
}

// Text returns the function's instructions, and whatever data lies among them.
func (c Code) Text() []byte {
	// The table of lines covers just that, without the padding that follows.
	fn, _ := findfunc(c.Entry)
	covers := func(n int) bool {
		pc := c.Entry + uintptr(n)
		if f, _ := findfunc(pc); f != fn {
			return false
		}
		_, line := fn.public().FileLine(pc)
		return line != 0
	}
	// No table has the size, so a binary search finds the last byte that is covered.
	size := 0
	for step := 1 << 26; step > 0; step /= 2 {
		if covers(size + step - 1) {
			size += step
		}
	}
	return unsafe.Slice((*byte)(Pointer(c.Entry)), size)
}

//go:linkname findfunc runtime.findfunc
func findfunc(pc uintptr) (*_func, *moduledata)
