package goabi

import (
	"go/token"
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// A maker writes descriptors that lie in one store, which may be that of a draft. So each
// reference to something else goes through [maker.refer].
type maker struct {
	*store
	Parts
}

func (s maker) setType(field **Type, id object.TypeID) {
	s.refer(typePointer, unsafe.Pointer(field), uintptr(id))
}

func (s maker) setTypeOff(field *typeOff, id object.TypeID) {
	s.refer(typeOffset, unsafe.Pointer(field), uintptr(id))
}

func (s maker) setTextOff(field *textOff, id object.SymbolID) {
	s.refer(textOffset, unsafe.Pointer(field), uintptr(id))
}

func (s maker) setName(field *name, key nameKey) {
	s.refer(ownPointer, unsafe.Pointer(field), uintptr(unsafe.Pointer(s.name(key).bytes)))
}

func (s maker) setNameOff(field *nameOff, key nameKey) {
	s.refer(nameOffset, unsafe.Pointer(field), uintptr(unsafe.Pointer(s.name(key).bytes)))
}

// setSlice makes field a slice of n elements, which are to be written through the result.
func setSlice[T any](s maker, field *[]T, n int) []T {
	elems := takeSlice[T](s.store, n)
	header := (*struct{ data, len, cap uintptr })(unsafe.Pointer(field))
	header.len, header.cap = uintptr(n), uintptr(n)
	s.refer(ownPointer, unsafe.Pointer(&header.data), uintptr(unsafe.Pointer(unsafe.SliceData(elems))))
	return elems
}

// fill writes what a recipe says into a descriptor. It reads no other, as those may still be empty.
func (s maker) fill(t *Type, spec *TypeSpec) {
	t.kind = uint8(spec.Kind)
	s.setNameOff(&t.str, nameKey{text: spec.Text})
	if spec.Pointer != 0 {
		s.setTypeOff(&t.ptrToThis, spec.Pointer)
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
		s.setType(&as[elemType](t).elem, spec.Elem)
	case reflect.Array:
		a := as[arrayType](t)
		s.setType(&a.elem, spec.Elem)
		s.setType(&a.slice, spec.Slice)
		a.len = uintptr(spec.Len)
	case reflect.Chan:
		c := as[chanType](t)
		s.setType(&c.elem, spec.Elem)
		c.dir = spec.Dir
	case reflect.Map:
		m := as[mapType](t)
		s.setType(&m.key, spec.Key)
		s.setType(&m.elem, spec.Elem)
	case reflect.Func:
		s.fillFunc(as[funcType](t), spec)
	case reflect.Struct:
		s.fillStruct(as[structType](t), spec)
	case reflect.Interface:
		s.fillInterface(as[interfaceType](t), spec)
	}
}

func (s maker) fillUncommon(u *uncommonType, spec *TypeSpec) {
	s.setNameOff(&u.pkgPath, nameKey{text: spec.PkgPath})
	u.mcount = uint16(len(spec.methodTable()))
	u.moff = uint32(spec.tableOffset())
	for i, m := range spec.methodTable() {
		entry := &u.methods()[i]
		s.setNameOff(&entry.name, memberName(m.Name, "", m.PkgPath, 0))
		s.setTypeOff(&entry.mtyp, m.Type)
		s.setTextOff(&entry.ifn, m.Ifn)
		s.setTextOff(&entry.tfn, m.Tfn)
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
		s.setType(&in[i], spec.Params[i])
	}
	for i := range out {
		s.setType(&out[i], spec.Results[i])
	}
}

func (s maker) fillStruct(t *structType, spec *TypeSpec) {
	fields := setSlice(s, &t.fields, len(spec.Fields))
	pkgPath := "" // the unexported fields all have the same
	for i, f := range spec.Fields {
		var flags byte
		if f.Embedded {
			flags = nameEmbedded
		}
		if f.PkgPath != "" {
			pkgPath = f.PkgPath
		}
		s.setName(&fields[i].name, memberName(f.Name, f.Tag, "", flags))
		s.setType(&fields[i].typ, f.Type)
		fields[i].offset = uintptr(f.Offset)
	}
	if pkgPath != "" {
		s.setName(&t.pkgPath, nameKey{text: pkgPath})
	}
}

func (s maker) fillInterface(t *interfaceType, spec *TypeSpec) {
	s.setName(&t.pkgPath, nameKey{text: spec.PkgPath})
	methods := setSlice(s, &t.methods, len(spec.Methods))
	for i, m := range spec.Methods {
		s.setNameOff(&methods[i].name, memberName(m.Name, "", m.PkgPath, 0))
		s.setTypeOff(&methods[i].typ, m.Type)
	}
}
