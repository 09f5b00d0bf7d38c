package image

// This file gives back the memory of an image. Its parts go at different times:
//
//	variables   at Release, when the words that lead to them are cleared
//	code        once no goroutine is inside it (package link)
//	constants   once the code has gone and nothing else points to them
//
// So the constants of guarded code lie on the heap, each by itself: a string that the
// host has kept holds on to its own bytes, and to no others.

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/descriptor"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/link"
)

// anchors holds what code refers to, by addresses that the collector cannot see.
type anchors struct {
	objects []unsafe.Pointer // variables, and what is the host's
	parts   map[*Part]struct{}
}

func newAnchors() *anchors { return &anchors{parts: make(map[*Part]struct{})} }

// live has the anchors of all images that have not been released.
var live sync.Map // of *anchors

// A Part is what one object has added to an image, apart from its variables and types.
type Part struct {
	placed        link.Placement
	revocable     []*atomic.Uintptr // the words through which guarded code reaches the anchored objects
	constants     []unsafe.Pointer
	constantBytes int
}

// allocateConstants gives memory to the object's constants.
func (l *linking) allocateConstants() {
	l.part.constants = make([]unsafe.Pointer, len(l.flat.constants))
	for i := range l.flat.constants {
		d := &l.flat.constants[i]
		size := l.types.Layout(d.Layout).Size
		memory := newConstant(size, d.Refs)
		l.symbols.Set(d.Symbol, uintptr(memory))
		l.part.constants[i] = memory
		l.part.constantBytes += int(size)
	}
}

// newConstant allocates a constant. It never changes, so its references are all the pointers that it has.
func newConstant(size int64, refs []object.Ref) unsafe.Pointer {
	// The word is to spare if need be, so that the address of its end points to nothing else.
	words := size/abi.PtrSize + 1
	if len(refs) == 0 {
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, words)))
	}
	layout := object.Layout{Size: words * abi.PtrSize, Align: abi.PtrSize}
	for _, r := range refs {
		layout.SetPointer(r.Offset)
	}
	return descriptor.ForLayout(&layout).New()
}

// initialiseConstants writes their content, with barriers as for the variables.
func (l *linking) initialiseConstants() {
	for i, memory := range l.part.constants {
		d := &l.flat.constants[i]
		copy(unsafe.Slice((*byte)(memory), len(d.Bytes)), d.Bytes)
		for _, r := range d.Refs {
			word := (*unsafe.Pointer)(unsafe.Add(memory, r.Offset))
			*word = goabi.Pointer(l.symbols.Addr(r.Symbol) + uintptr(r.Addend))
		}
	}
}

// Latest returns the part that the latest object has added.
func (img *Image) Latest() *Part { return img.latest }

// Dispose frees a part at once. Its code must have ended for good, and no later object may refer to it.
func (img *Image) Dispose(p *Part) {
	delete(img.anchors.parts, p)
	img.text = slices.DeleteFunc(img.text, func(r textRange) bool { return r.start == p.placed.TextStart })
	p.placed.FreeText()
	if img.cfg.Instance != nil && link.CanFree { // Otherwise its constants are among its static data.
		p.placed.FreeStatic()
	}
}

// Release makes guarded code panic with guard.ErrClosed from now on, and frees it with its
// variables and constants. Code without guards cannot be stopped, so it keeps them.
func (img *Image) Release() {
	if img.cfg.Instance == nil {
		return
	}
	remains := &link.Remains{KeepAll: img.keepAll, KeepStatic: img.keepStatic}
	for p := range img.anchors.parts {
		for _, word := range p.revocable {
			word.Store(0)
		}
		remains.Placements = append(remains.Placements, p.placed)
		remains.Constants = append(remains.Constants, p.constants...)
		remains.ConstantBytes += p.constantBytes
	}
	link.Retire(remains)

	goabi.Forget(img.loadedTypes)
	live.Delete(img.anchors)
	img.anchors = newAnchors()
	img.tables = nil
	img.inits = nil
	img.exports = nil
	img.loadedTypes = nil
	img.latest = nil
}
