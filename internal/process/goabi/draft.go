package goabi

import (
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// A Draft is descriptors that have been written before there is any address for them or for
// what they refer to. It is plain data, which the cache can keep. Each reference holds a
// number for now, and is listed, so that to place the draft is a copy and a few loops.
type Draft struct {
	Words   []uint64              // the descriptors, with their names
	Offsets []uint32              // of each descriptor, in bytes
	Refs    [numRefKinds][]uint32 // the offset of each reference
}

// A refKind is a way in which a descriptor refers to something.
type refKind uint8

const (
	// What these refer to lies in the same store. A draft has its offset there.
	nameOffset refKind = iota // first, as store.offset requires
	ownPointer

	// A draft has the number of a type, or of a symbol.
	typePointer
	typeOffset
	textOffset

	numRefKinds
)

// resolve fills in a reference to target, which is an address or a number as its kind says.
// The collector does not scan a store, so pointers are written as plain words.
func (s maker) resolve(kind refKind, field unsafe.Pointer, target uintptr) {
	switch kind {
	case nameOffset:
		*(*int32)(field) = s.offset(Pointer(target), anchor.types)
	case ownPointer:
		*(*uintptr)(field) = target
	case typePointer:
		*(*uintptr)(field) = s.Type(object.TypeID(target)).Addr()
	case typeOffset:
		*(*int32)(field) = s.offset(unsafe.Pointer(s.Type(object.TypeID(target))), anchor.types)
	case textOffset:
		*(*int32)(field) = s.offset(Pointer(s.Code(object.SymbolID(target))), anchor.text)
	}
}

// refer is resolve for a descriptor that is being written. In a draft it is put off.
func (s maker) refer(kind refKind, field unsafe.Pointer, target uintptr) {
	if s.draft == nil {
		s.resolve(kind, field, target)
		return
	}
	if kind <= ownPointer {
		target -= s.draft.base()
	}
	*(*uint32)(field) = uint32(target)
	s.draft.list(kind, field)
}

func (d *Draft) base() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(d.Words))) }

func (d *Draft) list(kind refKind, field unsafe.Pointer) {
	d.Refs[kind] = append(d.Refs[kind], uint32(uintptr(field)-d.base()))
}

// NewDraft is [WriteTypes] for later. It does not touch the process, nor the Result of a spec.
func NewDraft(specs []TypeSpec) Draft {
	room, names := measure(specs)
	d := Draft{Words: make([]uint64, room/8+2), Offsets: make([]uint32, len(specs))}
	s := maker{store: &store{free: d.Words, draft: &d}}
	s.expectNames(names)
	for i := range specs {
		t := s.take(specs[i].size())
		d.Offsets[i] = uint32(uintptr(t) - d.base())
		s.fill((*Type)(t), &specs[i])
	}
	d.Words = d.Words[:len(d.Words)-len(s.free)]
	return d
}

// Place copies the draft into a store, and passes each descriptor with its index to found.
// Then it fills in the references. The descriptors are left as by [WriteTypes].
func (d *Draft) Place(parts Parts, found func(int, *Type)) {
	stores.Lock()
	defer stores.Unlock()
	size := uintptr(len(d.Words)) * 8
	s := maker{store: &stores.far, Parts: parts}
	if d.reachesFromNear(parts) {
		s.store = storeWith(size)
	}
	memory := s.take(size)
	copy(unsafe.Slice((*uint64)(memory), len(d.Words)), d.Words)
	for i, offset := range d.Offsets {
		found(i, (*Type)(unsafe.Add(memory, offset)))
	}
	for kind := range numRefKinds {
		var base uintptr
		if kind <= ownPointer {
			base = uintptr(memory)
		}
		for _, offset := range d.Refs[kind] {
			field := unsafe.Add(memory, offset)
			s.resolve(kind, field, base+uintptr(*(*uint32)(field)))
		}
	}
}

// reachesFromNear reports whether the draft's offsets would all reach from the near store.
func (d *Draft) reachesFromNear(parts Parts) bool {
	number := func(offset uint32) int32 { return *record[int32](bytesOf(d.Words), offset) }
	farType := func(offset uint32) bool { return isFarType(parts.Type(object.TypeID(number(offset)))) }
	farCode := func(offset uint32) bool { return !textIsNear(parts.Code(object.SymbolID(number(offset)))) }
	return !slices.ContainsFunc(d.Refs[typeOffset], farType) && !slices.ContainsFunc(d.Refs[textOffset], farCode)
}
