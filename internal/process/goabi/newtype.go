package goabi

import (
	"go/token"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A TypeSpec describes a descriptor for MakeTypes: a recipe, and what only the process knows.
type TypeSpec struct {
	*object.Type
	Result **Type

	Hash    uint32        // from NewHash, or 0 for any
	Pointer object.TypeID // optional
	Layout  *Type         // from NewLayout
	Equal   EqualFunc     // nil if not comparable; the caller keeps it alive forever

	// These are for a map.
	MapLike *Type    // one with the same kinds and layout
	Hasher  HashFunc // or nil for that of MapLike; the caller keeps it alive forever
}

// Parts gives what the numbers in some recipes stand for.
type Parts struct {
	// Type returns a descriptor that exists, or else the Result of its spec, which is nil
	// until MakeTypes has allocated it. That lets specs refer to each other in cycles.
	Type func(object.TypeID) *Type
	Code func(object.SymbolID) uintptr // of a method
}

// MakeTypes makes descriptors, which may refer to each other. Package reflect
// will return those that are type literals, so it must not have made them already.
func MakeTypes(specs []TypeSpec, parts Parts) {
	stores.Lock()
	defer stores.Unlock()
	parts.allocate(specs)
	for i := range specs {
		maker{storeOf(*specs[i].Result), parts}.fill(&specs[i])
	}
	for i := range specs {
		if !specs[i].isNamed() {
			publish(*specs[i].Result)
		}
	}
}

// allocate finds room for the descriptors, in the near store if their offsets will reach from there.
func (parts Parts) allocate(specs []TypeSpec) {
	// A type goes far if a method's code or type is out of reach.
	var room uintptr
	names := 0
	for i := range specs {
		spec := &specs[i]
		if slices.ContainsFunc(spec.Methods, parts.isFar) {
			*spec.Result = (*Type)(stores.far.take(spec.size()))
		}
		room += spec.room()
		names += 1 + len(spec.Fields) + len(spec.Methods)/2 // the names of methods often repeat
	}
	// The others share a store, except that a type follows its pointer type to the far one.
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

// room bounds what fill and publish take from a store, with the descriptor.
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
	return spec.size() + uintptr(names) + fields + imethods + unsafe.Sizeof(offer{})
}

// A maker writes descriptors that lie in one store.
type maker struct {
	*store
	Parts
}

// fill writes a descriptor. It reads no other that MakeTypes is making, as those may still be empty.
func (s maker) fill(spec *TypeSpec) {
	t := *spec.Result
	if spec.Kind == reflect.Map {
		*(*mapType)(unsafe.Pointer(t)) = *as[mapType](spec.MapLike)
	}
	*t = *spec.Layout
	t.kind = uint8(spec.Kind)
	t.equal = spec.Equal
	t.str = s.nameOff(nameKey{text: spec.Text})
	t.hash = spec.Hash
	if t.hash == 0 {
		t.hash = NewHash()
	}
	if spec.Pointer != 0 {
		t.ptrToThis = s.typeOff(s.Type(spec.Pointer))
	}
	if spec.Regular {
		t.tflag |= tflagRegularMemory
	}
	if spec.isNamed() {
		t.tflag |= tflagNamed
	}
	if spec.isUncommon() {
		t.tflag |= tflagUncommon
		s.fillUncommon(t.uncommon(), spec)
	}
	s.fillKind(t, spec)
}

// fillKind writes the part of a descriptor that depends on its kind.
func (s maker) fillKind(t *Type, spec *TypeSpec) {
	switch spec.Kind {
	case reflect.Pointer, reflect.Slice:
		as[elemType](t).elem = s.Type(spec.Elem)
	case reflect.Array:
		a := as[arrayType](t)
		a.elem = s.Type(spec.Elem)
		a.slice = s.Type(spec.Slice)
		a.len = uintptr(spec.Len)
	case reflect.Chan:
		c := as[chanType](t)
		c.elem = s.Type(spec.Elem)
		c.dir = spec.Dir
	case reflect.Map:
		m := as[mapType](t)
		m.key = s.Type(spec.Key)
		m.elem = s.Type(spec.Elem)
		if spec.Hasher != nil {
			m.hasher = spec.Hasher
		}
	case reflect.Func:
		s.fillFunc(as[funcType](t), spec)
	case reflect.Struct:
		s.fillStruct(as[structType](t), spec)
	case reflect.Interface:
		s.fillInterface(as[interfaceType](t), spec)
	}
}

func (s maker) fillUncommon(u *uncommonType, spec *TypeSpec) {
	u.pkgPath = s.nameOff(nameKey{text: spec.PkgPath})
	u.mcount = uint16(len(spec.methodTable()))
	u.moff = uint32(spec.tableOffset())
	for i, m := range spec.methodTable() {
		u.methods()[i] = method{
			name: s.nameOff(memberName(m.Name, "", m.PkgPath, 0)),
			mtyp: s.typeOff(s.Type(m.Type)),
			ifn:  s.textOff(s.Code(m.Ifn)),
			tfn:  s.textOff(s.Code(m.Tfn)),
		}
		if token.IsExported(m.Name) {
			u.xcount++
		}
	}
}

func (s maker) fillFunc(f *funcType, spec *TypeSpec) {
	f.inCount = uint16(len(spec.Params))
	f.outCount = uint16(len(spec.Results))
	if spec.Variadic {
		f.outCount |= funcVariadic
	}
	in, out := f.params()
	for i := range in {
		in[i] = s.Type(spec.Params[i])
	}
	for i := range out {
		out[i] = s.Type(spec.Results[i])
	}
}

func (s maker) fillStruct(t *structType, spec *TypeSpec) {
	t.fields = takeSlice[structField](s.store, len(spec.Fields))
	for i, f := range spec.Fields {
		var flags byte
		if f.Embedded {
			flags = nameEmbedded
		}
		if f.PkgPath != "" && t.pkgPath.bytes == nil {
			t.pkgPath = s.name(nameKey{text: f.PkgPath})
		}
		t.fields[i] = structField{
			name:   s.name(memberName(f.Name, f.Tag, "", flags)),
			typ:    s.Type(f.Type),
			offset: uintptr(f.Offset),
		}
	}
}

func (s maker) fillInterface(t *interfaceType, spec *TypeSpec) {
	t.pkgPath = s.name(nameKey{text: spec.PkgPath})
	t.methods = takeSlice[imethod](s.store, len(spec.Methods))
	for i, m := range spec.Methods {
		t.methods[i] = imethod{
			name: s.nameOff(memberName(m.Name, "", m.PkgPath, 0)),
			typ:  s.typeOff(s.Type(m.Type)),
		}
	}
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
