package goabi

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A Type is a type descriptor: an abi.Type, followed by what its kind needs.
type Type struct {
	size, ptrBytes    uintptr
	hash              uint32
	tflag             tflag
	align, fieldAlign uint8
	kind              uint8
	equal             EqualFunc
	gcdata            *byte
	str               nameOff
	ptrToThis         typeOff
}

// An EqualFunc compares the values at two addresses.
type EqualFunc = func(p, q unsafe.Pointer) bool

type tflag uint8

const (
	tflagUncommon tflag = 1 << iota
	_                   // ExtraStar
	tflagNamed
	tflagRegularMemory
	tflagGCMaskOnDemand
	tflagDirectIface
)

type (
	nameOff int32
	typeOff int32
	textOff int32
)

// The descriptors of each kind. Pointers and slices are an elemType.
type (
	elemType struct {
		Type
		elem *Type
	}
	arrayType struct {
		Type
		elem, slice *Type
		len         uintptr
	}
	chanType struct {
		Type
		elem *Type
		dir  reflect.ChanDir
	}
	funcType struct { // the parameter and result types follow the uncommonType
		Type
		inCount, outCount uint16
	}
	interfaceType struct {
		Type
		pkgPath name
		methods []imethod
	}
	mapType struct {
		Type
		key, elem, group *Type
		hasher           HashFunc
		groupSize        uintptr
		mapSlots
		flags uint32
	}
	structType struct {
		Type
		pkgPath name
		fields  []structField
	}
)

// as returns t as the descriptor of its kind.
func as[D elemType | arrayType | chanType | funcType | interfaceType | mapType | structType](t *Type) *D {
	return (*D)(unsafe.Pointer(t))
}

const funcVariadic = 1 << 15 // in outCount

func (f *funcType) params() (in, out []*Type) {
	off := unsafe.Sizeof(*f)
	if f.uncommon() != nil {
		off += unsafe.Sizeof(uncommonType{})
	}
	n := int(f.inCount) + int(f.outCount&^funcVariadic)
	if n == 0 {
		return nil, nil
	}
	all := unsafe.Slice((**Type)(unsafe.Add(unsafe.Pointer(f), off)), n)
	return all[:f.inCount], all[f.inCount:]
}

type structField struct {
	name   name
	typ    *Type
	offset uintptr
}

type imethod struct {
	name nameOff
	typ  typeOff
}

type uncommonType struct {
	pkgPath        nameOff
	mcount, xcount uint16
	moff, _        uint32
}

type method struct {
	name     nameOff
	mtyp     typeOff
	ifn, tfn textOff
}

type eface struct {
	typ  *Type
	data unsafe.Pointer
}

// TypeOf returns the descriptor behind t.
func TypeOf(t reflect.Type) *Type { return (*Type)((*eface)(unsafe.Pointer(&t)).data) }

// Reflect returns t as reflect sees it.
func (t *Type) Reflect() reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&eface{typ: t})))
}

// Addr returns the address of t, which is never freed.
func (t *Type) Addr() uintptr { return uintptr(unsafe.Pointer(t)) }

// Equal returns the function that compares two values of t, or nil.
func (t *Type) Equal() EqualFunc { return t.equal }

// headSize returns the size of a descriptor of the given kind, up to its uncommonType.
func headSize(kind reflect.Kind) uintptr {
	switch kind {
	case reflect.Pointer, reflect.Slice:
		return unsafe.Sizeof(elemType{})
	case reflect.Array:
		return unsafe.Sizeof(arrayType{})
	case reflect.Chan:
		return unsafe.Sizeof(chanType{})
	case reflect.Func:
		return unsafe.Sizeof(funcType{})
	case reflect.Interface:
		return unsafe.Sizeof(interfaceType{})
	case reflect.Map:
		return unsafe.Sizeof(mapType{})
	case reflect.Struct:
		return unsafe.Sizeof(structType{})
	}
	return unsafe.Sizeof(Type{})
}

func (t *Type) uncommon() *uncommonType {
	if t.tflag&tflagUncommon == 0 {
		return nil
	}
	return (*uncommonType)(unsafe.Add(unsafe.Pointer(t), headSize(reflect.Kind(t.kind))))
}

func (u *uncommonType) methods() []method {
	if u == nil || u.mcount == 0 {
		return nil
	}
	return unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.moff)), u.mcount)
}

// Methods returns the method set of the non-interface type rt, with the
// unexported methods that reflect hides.
func Methods(rt reflect.Type) []abi.Method {
	t := TypeOf(rt)
	u := t.uncommon()
	base := unsafe.Pointer(t)
	out := make([]abi.Method, len(u.methods()))
	for i, m := range u.methods() {
		n := name{(*byte)(resolveNameOff(base, m.name))}
		out[i] = abi.Method{Name: n.text(), Ifn: uintptr(resolveTextOff(base, m.ifn)), Tfn: uintptr(resolveTextOff(base, m.tfn))}
		out[i].Pruned = m.ifn == -1 || m.tfn == -1
		if mtyp := (*Type)(resolveTypeOff(base, m.mtyp)); mtyp != nil {
			out[i].Type = mtyp.Reflect()
		}
		if *n.bytes&nameExported == 0 {
			if out[i].PkgPath = n.pkgPath(); out[i].PkgPath == "" {
				out[i].PkgPath = name{(*byte)(resolveNameOff(base, u.pkgPath))}.text()
			}
		}
	}
	return out
}

// A name is an abi.Name: flags, then the counted text, the counted tag if there
// is one, and the nameOff of the package path if there is one.
type name struct{ bytes *byte }

const (
	nameExported = 1 << iota
	nameHasTag
	nameHasPkgPath
	nameEmbedded
)

// counted returns the counted string at off and the offset that follows it.
func (n name) counted(off int) (string, int) {
	size := 0
	for shift := 0; ; shift += 7 {
		b := *n.at(off)
		off++
		if size |= int(b&0x7f) << shift; b < 0x80 {
			break
		}
	}
	if size == 0 {
		return "", off
	}
	return unsafe.String(n.at(off), size), off + size
}

func (n name) at(off int) *byte { return (*byte)(unsafe.Add(unsafe.Pointer(n.bytes), off)) }

func (n name) text() string {
	if n.bytes == nil {
		return ""
	}
	s, _ := n.counted(1)
	return s
}

func (n name) tag() string {
	if *n.bytes&nameHasTag == 0 {
		return ""
	}
	_, off := n.counted(1)
	s, _ := n.counted(off)
	return s
}

func (n name) pkgPath() string {
	if *n.bytes&nameHasPkgPath == 0 {
		return ""
	}
	_, off := n.counted(1)
	if *n.bytes&nameHasTag != 0 {
		_, off = n.counted(off)
	}
	path := nameOff(binary.NativeEndian.Uint32(unsafe.Slice(n.at(off), 4)))
	return name{(*byte)(resolveNameOff(unsafe.Pointer(n.bytes), path))}.text()
}

//go:linkname resolveNameOff reflect.resolveNameOff
func resolveNameOff(base unsafe.Pointer, off nameOff) unsafe.Pointer

//go:linkname resolveTypeOff reflect.resolveTypeOff
func resolveTypeOff(base unsafe.Pointer, off typeOff) unsafe.Pointer

//go:linkname resolveTextOff reflect.resolveTextOff
func resolveTextOff(base unsafe.Pointer, off textOff) unsafe.Pointer
