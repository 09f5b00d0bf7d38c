package goabi

import (
	"go/token"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A TypeSpec describes a descriptor for MakeTypes.
type TypeSpec struct {
	Result  Ref
	Kind    reflect.Kind
	String  string
	Named   bool
	PkgPath string    // of a defined type, or of the one that a pointer type points to
	Hash    uint32    // from NewHash, or 0 for any
	Layout  *Type     // from NewLayout
	Equal   EqualFunc // nil if not comparable; the caller keeps it alive forever
	Regular bool      // equality and hashing may treat a value as plain bytes
	Pointer Ref       // optional

	// As in every method table, exported methods come first, then the order is by
	// name, then by package path.
	Methods []MethodSpec

	// What the kind needs.
	Elem, Key Ref
	Slice     Ref // of an array's elements
	Len       int64
	Dir       reflect.ChanDir
	MapLike   *Type    // a map with the same kinds and layout
	Hasher    HashFunc // or nil for that of MapLike; the caller keeps it alive forever
	In, Out   []Ref
	Variadic  bool
	Fields    []FieldSpec
}

// A Ref is where a descriptor is found: at once, or when MakeTypes has made it.
type Ref **Type

// A FieldSpec is a field of a struct type.
type FieldSpec struct {
	Name, Tag, PkgPath string
	Embedded           bool
	Type               Ref
	Offset             int64
}

// A MethodSpec is a Method that is yet to be made. That of an interface has no entries.
type MethodSpec struct {
	Name, PkgPath string
	Type          Ref
	Ifn, Tfn      uintptr
}

// MakeTypes makes descriptors, which may refer to each other. Package reflect
// will return those that are type literals, so it must not have made them already.
func MakeTypes(specs []TypeSpec) {
	stores.Lock()
	defer stores.Unlock()
	allocate(specs)
	for i := range specs {
		storeOf(*specs[i].Result).fill(&specs[i])
	}
	for i := range specs {
		if !specs[i].Named {
			publish(*specs[i].Result)
		}
	}
}

// allocate finds room for the descriptors, in the near store if their offsets will reach from there.
func allocate(specs []TypeSpec) {
	var room uintptr
	for i := range specs {
		spec := &specs[i]
		if slices.ContainsFunc(spec.Methods, MethodSpec.isFar) {
			*spec.Result = (*Type)(stores.far.take(spec.size()))
		}
		room += spec.room()
	}
	usual := storeWith(room)
	for i := range specs {
		spec, s := &specs[i], usual
		if spec.Pointer != nil && *spec.Pointer != nil && !typeIsNear(*spec.Pointer) {
			s = &stores.far
		}
		if *spec.Result == nil {
			*spec.Result = (*Type)(s.take(spec.size()))
		}
	}
}

func (m MethodSpec) isFar() bool {
	return *m.Type != nil && !typeIsNear(*m.Type) || m.Ifn != 0 && !(textIsNear(m.Ifn) && textIsNear(m.Tfn))
}

// table returns the methods that follow the uncommonType.
func (spec *TypeSpec) table() []MethodSpec {
	if spec.Kind == reflect.Interface {
		return nil
	}
	return spec.Methods
}

// tableOffset returns the distance to them from the uncommonType. The parameters of a function lie between.
func (spec *TypeSpec) tableOffset() uintptr {
	return unsafe.Sizeof(uncommonType{}) + uintptr(len(spec.In)+len(spec.Out))*abi.PtrSize
}

func (spec *TypeSpec) isUncommon() bool { return spec.Named || len(spec.table()) > 0 }

func (spec *TypeSpec) size() uintptr {
	size := headSize(spec.Kind) + spec.tableOffset() + uintptr(len(spec.table()))*unsafe.Sizeof(method{})
	if !spec.isUncommon() {
		size -= unsafe.Sizeof(uncommonType{})
	}
	return size
}

// room bounds what fill and publish take from a store, with the descriptor.
func (spec *TypeSpec) room() uintptr {
	names := 2*nameRoom + len(spec.String) + len(spec.PkgPath)
	for _, f := range spec.Fields {
		names += 2*nameRoom + len(f.Name) + len(f.Tag) + len(f.PkgPath)
	}
	for _, m := range spec.Methods {
		names += 2*nameRoom + len(m.Name) + len(m.PkgPath)
	}
	return spec.size() + uintptr(names) + unsafe.Sizeof(offer{}) +
		uintptr(len(spec.Fields))*unsafe.Sizeof(structField{}) + uintptr(len(spec.Methods))*unsafe.Sizeof(imethod{})
}

// fill writes a descriptor. It looks into none that MakeTypes is making.
func (s *store) fill(spec *TypeSpec) {
	t := *spec.Result
	if spec.Kind == reflect.Map {
		*(*mapType)(unsafe.Pointer(t)) = *as[mapType](spec.MapLike)
	}
	*t = *spec.Layout
	t.kind, t.equal, t.str = uint8(spec.Kind), spec.Equal, s.nameOff(nameKey{text: spec.String})
	if t.hash = spec.Hash; t.hash == 0 {
		t.hash = NewHash()
	}
	if spec.Pointer != nil {
		t.ptrToThis = s.typeOff(*spec.Pointer)
	}
	if spec.Regular {
		t.tflag |= tflagRegularMemory
	}
	if spec.Named {
		t.tflag |= tflagNamed
	}
	if spec.isUncommon() {
		t.tflag |= tflagUncommon
		s.fillUncommon(t.uncommon(), spec)
	}
	switch spec.Kind {
	case reflect.Pointer, reflect.Slice:
		as[elemType](t).elem = *spec.Elem
	case reflect.Array:
		a := as[arrayType](t)
		a.elem, a.slice, a.len = *spec.Elem, *spec.Slice, uintptr(spec.Len)
	case reflect.Chan:
		c := as[chanType](t)
		c.elem, c.dir = *spec.Elem, spec.Dir
	case reflect.Map:
		m := as[mapType](t)
		if m.key, m.elem = *spec.Key, *spec.Elem; spec.Hasher != nil {
			m.hasher = spec.Hasher
		}
	case reflect.Func:
		fillFunc(as[funcType](t), spec)
	case reflect.Struct:
		s.fillStruct(as[structType](t), spec)
	case reflect.Interface:
		s.fillInterface(as[interfaceType](t), spec)
	}
}

func (s *store) fillUncommon(u *uncommonType, spec *TypeSpec) {
	u.pkgPath = s.nameOff(nameKey{text: spec.PkgPath})
	u.mcount, u.moff = uint16(len(spec.table())), uint32(spec.tableOffset())
	for i, m := range spec.table() {
		u.methods()[i] = method{s.nameOff(member(m.Name, "", m.PkgPath, 0)), s.typeOff(*m.Type), s.textOff(m.Ifn), s.textOff(m.Tfn)}
		if token.IsExported(m.Name) {
			u.xcount++
		}
	}
}

func fillFunc(f *funcType, spec *TypeSpec) {
	f.inCount, f.outCount = uint16(len(spec.In)), uint16(len(spec.Out))
	if spec.Variadic {
		f.outCount |= funcVariadic
	}
	in, out := f.params()
	for i := range in {
		in[i] = *spec.In[i]
	}
	for i := range out {
		out[i] = *spec.Out[i]
	}
}

func (s *store) fillStruct(t *structType, spec *TypeSpec) {
	t.fields = takeSlice[structField](s, len(spec.Fields))
	for i, f := range spec.Fields {
		var flags byte
		if f.Embedded {
			flags = nameEmbedded
		}
		if f.PkgPath != "" {
			t.pkgPath = s.name(nameKey{text: f.PkgPath})
		}
		t.fields[i] = structField{s.name(member(f.Name, f.Tag, "", flags)), *f.Type, uintptr(f.Offset)}
	}
}

func (s *store) fillInterface(t *interfaceType, spec *TypeSpec) {
	t.pkgPath = s.name(nameKey{text: spec.PkgPath})
	t.methods = takeSlice[imethod](s, len(spec.Methods))
	for i, m := range spec.Methods {
		t.methods[i] = imethod{s.nameOff(member(m.Name, "", m.PkgPath, 0)), s.typeOff(*m.Type)}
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
		size: uintptr(size), ptrBytes: uintptr(ptrBytes), align: uint8(align), fieldAlign: uint8(align),
		kind: uint8(reflect.Struct), str: s.nameOff(nameKey{text: text}),
	}
	if ptrBytes > 0 {
		bits := takeSlice[byte](&stores.far, len(mask)) // the collector reads whole words, which take pads to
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
	x := hashes.Add(1) // which these steps scramble, one to one
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}
