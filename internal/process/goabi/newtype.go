package goabi

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A descriptor is made in three steps:
//
//	WriteTypes, or a Draft   what its recipe says
//	Complete                 what only the process knows; for a map, MakeMapLike too
//	Publish                  so that reflect finds it

// A TypeSpec describes a descriptor that is to be written.
type TypeSpec struct {
	*object.Type
	Result  **Type
	Pointer object.TypeID // that of the recipe, or 0 to leave it to reflect
}

// Parts gives what the numbers in some recipes stand for.
type Parts struct {
	// Type returns a descriptor that exists, or else the Result of its spec, which is nil
	// until WriteTypes has allocated it. That lets specs refer to each other in cycles.
	Type func(object.TypeID) *Type
	Code func(object.SymbolID) uintptr // of a method
}

// WriteTypes writes descriptors, which may refer to each other.
func WriteTypes(specs []TypeSpec, parts Parts) {
	stores.Lock()
	defer stores.Unlock()
	parts.allocate(specs)
	for i := range specs {
		t := *specs[i].Result
		maker{storeOf(t), parts}.fill(t, &specs[i])
	}
}

// Complete gives a descriptor a layout from NewLayout, a hash from NewHash, and its
// equality, which is nil if it has none. The caller keeps that alive forever.
func (t *Type) Complete(layout *Type, hash uint32, equal EqualFunc) {
	t.size, t.ptrBytes, t.gcdata = layout.size, layout.ptrBytes, layout.gcdata
	t.align, t.fieldAlign = layout.align, layout.fieldAlign
	t.tflag |= layout.tflag
	t.hash = hash
	t.equal = equal
}

// IsComplete reports whether t has a layout. Until then only its kind, names and parts may be used.
func (t *Type) IsComplete() bool { return t.align != 0 }

// MakeMapLike gives a map type the groups of like, which has the same kinds and layout.
// Hasher is nil for that of like. The caller keeps it alive forever.
func (t *Type) MakeMapLike(like *Type, hasher HashFunc) {
	m, from := as[mapType](t), as[mapType](like)
	m.group, m.groupSize, m.mapSlots, m.flags = from.group, from.groupSize, from.mapSlots, from.flags
	m.hasher = from.hasher
	if hasher != nil {
		m.hasher = hasher
	}
}

// Publish makes package reflect return t if it is a type literal, so that must not have
// made one already. The types that t is made of must be complete.
func (t *Type) Publish() {
	if t.tflag&tflagNamed != 0 {
		return
	}
	stores.Lock()
	defer stores.Unlock()
	publish(t)
}

// measure bounds the room that specs take in a store, and estimates the number of their names.
func measure(specs []TypeSpec) (room uintptr, names int) {
	for i := range specs {
		spec := &specs[i]
		room += spec.room()
		names += 1 + len(spec.Fields) + len(spec.Methods)/2 // the names of methods often repeat
	}
	return room, names
}

// allocate finds room for the descriptors, in the near store if their offsets will reach from there.
func (parts Parts) allocate(specs []TypeSpec) {
	// A type goes far if a method's code or type is out of reach.
	for i := range specs {
		spec := &specs[i]
		if slices.ContainsFunc(spec.Methods, parts.isFar) {
			*spec.Result = (*Type)(stores.far.take(spec.size()))
		}
	}
	// The others share a store, except that a type follows its pointer type to the far one.
	room, names := measure(specs)
	usual := storeWith(room)
	usual.expectNames(names)
	for i := range specs {
		spec := &specs[i]
		s := usual
		if spec.Pointer != 0 && isFarType(parts.Type(spec.Pointer)) {
			s = &stores.far
		}
		if *spec.Result == nil {
			*spec.Result = (*Type)(s.take(spec.size()))
		}
	}
}

// isFarType reports whether t has been allocated, and is out of the near store's reach.
func isFarType(t *Type) bool { return t != nil && !typeIsNear(t) }

// isFar reports whether a descriptor in the near store could not refer to m.
func (parts Parts) isFar(m object.Method) bool {
	if isFarType(parts.Type(m.Type)) {
		return true
	}
	return m.Ifn != 0 && !(textIsNear(parts.Code(m.Ifn)) && textIsNear(parts.Code(m.Tfn)))
}

func (spec *TypeSpec) isNamed() bool { return spec.Origin != object.Literal }

// methodTable returns the methods that follow the uncommonType. An interface keeps its own elsewhere.
func (spec *TypeSpec) methodTable() []object.Method {
	if spec.Kind == reflect.Interface {
		return nil
	}
	return spec.Methods
}

// tableOffset returns the distance from the uncommonType to the methods. The parameters of a function lie between.
func (spec *TypeSpec) tableOffset() uintptr {
	return unsafe.Sizeof(uncommonType{}) + uintptr(len(spec.Params)+len(spec.Results))*abi.PtrSize
}

func (spec *TypeSpec) isUncommon() bool { return spec.isNamed() || len(spec.methodTable()) > 0 }

// size returns the size of the descriptor, with its parameters and methods.
func (spec *TypeSpec) size() uintptr {
	size := headSize(spec.Kind) + spec.tableOffset() + uintptr(len(spec.methodTable()))*unsafe.Sizeof(method{})
	if !spec.isUncommon() {
		size -= unsafe.Sizeof(uncommonType{})
	}
	return size
}

// room bounds what a descriptor takes from a store, with its names.
func (spec *TypeSpec) room() uintptr {
	names := 2*nameRoom + len(spec.Text) + len(spec.PkgPath)
	for _, f := range spec.Fields {
		names += 2*nameRoom + len(f.Name) + len(f.Tag) + len(f.PkgPath)
	}
	for _, m := range spec.Methods {
		names += 2*nameRoom + len(m.Name) + len(m.PkgPath)
	}
	fields := uintptr(len(spec.Fields)) * unsafe.Sizeof(structField{})
	imethods := uintptr(len(spec.Methods)) * unsafe.Sizeof(imethod{})
	return spec.size() + uintptr(names) + fields + imethods
}

// NewLayout returns a descriptor that has only a size and pointers, which is all
// that allocating and copying need. The mask has a bit for each word of ptrBytes.
func NewLayout(size, align, ptrBytes int64, mask []byte) *Type {
	const text = "struct {...}"
	stores.Lock()
	defer stores.Unlock()
	s := storeWith(unsafe.Sizeof(structType{}) + nameRoom + uintptr(len(text)))
	t := (*Type)(s.take(unsafe.Sizeof(structType{})))
	*t = Type{
		size:       uintptr(size),
		ptrBytes:   uintptr(ptrBytes),
		align:      uint8(align),
		fieldAlign: uint8(align),
		kind:       uint8(reflect.Struct),
		str:        s.nameOff(nameKey{text: text}),
	}
	if ptrBytes > 0 {
		// The collector reads the mask in whole words, and take pads it to those.
		bits := takeSlice[byte](&stores.far, len(mask))
		copy(bits, mask)
		t.gcdata = &bits[0]
	}
	if size == abi.PtrSize && ptrBytes == abi.PtrSize {
		t.tflag = tflagDirectIface
	}
	return t
}

var hashes atomic.Uint32

// NewHash returns a hash that it has not returned before, and that is not 0.
// Reloading makes many types of one name, and distinct hashes keep them from
// piling up in one chain of the itab table and of reflect's caches.
func NewHash() uint32 {
	// The steps that follow scramble the count. They are one to one, and map only 0 to 0.
	x := hashes.Add(1)
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}
