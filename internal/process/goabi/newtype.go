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

// A Ref is a variable that holds a descriptor, either already or once MakeTypes has
// allocated it. That lets specs refer to each other in cycles.
type Ref **Type

// A FieldSpec is a field of a struct type.
type FieldSpec struct {
	Name, Tag, PkgPath string
	Embedded           bool
	Type               Ref
	Offset             int64
}

// A MethodSpec is an abi.Method that is yet to be made. That of an interface has no Ifn or Tfn.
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
	// A type goes far if a method's code or type is out of reach.
	var room uintptr
	for i := range specs {
		spec := &specs[i]
		if slices.ContainsFunc(spec.Methods, MethodSpec.isFar) {
			*spec.Result = (*Type)(stores.far.take(spec.size()))
		}
		room += spec.room()
	}
	// The others share a store, except that a type follows its pointer type to the far one.
	usual := storeWith(room)
	for i := range specs {
		spec := &specs[i]
		s := usual
		if spec.Pointer != nil && *spec.Pointer != nil && !typeIsNear(*spec.Pointer) {
			s = &stores.far
		}
		if *spec.Result == nil {
			*spec.Result = (*Type)(s.take(spec.size()))
		}
	}
}

// isFar reports whether a descriptor in the near store could not refer to m.
func (m MethodSpec) isFar() bool {
	if *m.Type != nil && !typeIsNear(*m.Type) {
		return true
	}
	return m.Ifn != 0 && !(textIsNear(m.Ifn) && textIsNear(m.Tfn))
}

// methodTable returns the methods that follow the uncommonType. An interface keeps its own elsewhere.
func (spec *TypeSpec) methodTable() []MethodSpec {
	if spec.Kind == reflect.Interface {
		return nil
	}
	return spec.Methods
}

// tableOffset returns the distance from the uncommonType to the methods. The parameters of a function lie between.
func (spec *TypeSpec) tableOffset() uintptr {
	return unsafe.Sizeof(uncommonType{}) + uintptr(len(spec.In)+len(spec.Out))*abi.PtrSize
}

func (spec *TypeSpec) isUncommon() bool { return spec.Named || len(spec.methodTable()) > 0 }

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
	names := 2*nameRoom + len(spec.String) + len(spec.PkgPath)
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

// fill writes a descriptor. It reads no other that MakeTypes is making, as those may still be empty.
func (s *store) fill(spec *TypeSpec) {
	t := *spec.Result
	if spec.Kind == reflect.Map {
		*(*mapType)(unsafe.Pointer(t)) = *as[mapType](spec.MapLike)
	}
	*t = *spec.Layout
	t.kind = uint8(spec.Kind)
	t.equal = spec.Equal
	t.str = s.nameOff(nameKey{text: spec.String})
	t.hash = spec.Hash
	if t.hash == 0 {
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
	s.fillKind(t, spec)
}

// fillKind writes the part of a descriptor that depends on its kind.
func (s *store) fillKind(t *Type, spec *TypeSpec) {
	switch spec.Kind {
	case reflect.Pointer, reflect.Slice:
		as[elemType](t).elem = *spec.Elem
	case reflect.Array:
		a := as[arrayType](t)
		a.elem = *spec.Elem
		a.slice = *spec.Slice
		a.len = uintptr(spec.Len)
	case reflect.Chan:
		c := as[chanType](t)
		c.elem = *spec.Elem
		c.dir = spec.Dir
	case reflect.Map:
		m := as[mapType](t)
		m.key = *spec.Key
		m.elem = *spec.Elem
		if spec.Hasher != nil {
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
	u.mcount = uint16(len(spec.methodTable()))
	u.moff = uint32(spec.tableOffset())
	for i, m := range spec.methodTable() {
		u.methods()[i] = method{
			name: s.nameOff(memberName(m.Name, "", m.PkgPath, 0)),
			mtyp: s.typeOff(*m.Type),
			ifn:  s.textOff(m.Ifn),
			tfn:  s.textOff(m.Tfn),
		}
		if token.IsExported(m.Name) {
			u.xcount++
		}
	}
}

func fillFunc(f *funcType, spec *TypeSpec) {
	f.inCount = uint16(len(spec.In))
	f.outCount = uint16(len(spec.Out))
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
		t.fields[i] = structField{
			name:   s.name(memberName(f.Name, f.Tag, "", flags)),
			typ:    *f.Type,
			offset: uintptr(f.Offset),
		}
	}
}

func (s *store) fillInterface(t *interfaceType, spec *TypeSpec) {
	t.pkgPath = s.name(nameKey{text: spec.PkgPath})
	t.methods = takeSlice[imethod](s, len(spec.Methods))
	for i, m := range spec.Methods {
		t.methods[i] = imethod{
			name: s.nameOff(memberName(m.Name, "", m.PkgPath, 0)),
			typ:  s.typeOff(*m.Type),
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
