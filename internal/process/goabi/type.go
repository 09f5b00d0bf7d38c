package goabi

import (
	"encoding/binary"
	"iter"
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A Type is the start of a type descriptor: an abi.Type. The rest follows it in memory:
//
//	Type
//	what its kind needs    such as the element of a slice
//	uncommonType           only if it has a name or methods
//	parameters, results    only for a function
//	methods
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

// These refer to a name, a descriptor and code in 32 bits; see store.go.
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

// params returns the types of f's parameters and results.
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

// An imethod is a method of an interface.
type imethod struct {
	name nameOff
	typ  typeOff
}

type uncommonType struct {
	pkgPath        nameOff
	mcount, xcount uint16 // the number of methods, and of exported ones
	moff, _        uint32 // the distance from here to the methods
}

type method struct {
	name     nameOff
	mtyp     typeOff
	ifn, tfn textOff // see abi.Method
}

// An eface is an interface value without methods.
type eface struct {
	typ  *Type
	data unsafe.Pointer
}

func efaceOf(x *any) *eface { return (*eface)(unsafe.Pointer(x)) }

// TypeOf returns the descriptor behind t.
func TypeOf(t reflect.Type) *Type { return (*Type)((*eface)(unsafe.Pointer(&t)).data) }

// Reflect returns t as reflect sees it.
func (t *Type) Reflect() reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&eface{typ: t})))
}

func (t *Type) reflectKind() reflect.Kind { return reflect.Kind(t.kind) }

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
	return (*uncommonType)(unsafe.Add(unsafe.Pointer(t), headSize(t.reflectKind())))
}

func (u *uncommonType) methods() []method {
	if u == nil || u.mcount == 0 {
		return nil
	}
	return unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.moff)), u.mcount)
}

// prunedText is the entry of a method that the linker has dropped.
const prunedText textOff = -1

// Methods returns the method set of the non-interface type rt, with the
// unexported methods that reflect hides.
func Methods(rt reflect.Type) []abi.Method {
	t := TypeOf(rt)
	table := t.uncommon().methods()
	methods := make([]abi.Method, len(table))
	for i, m := range table {
		methods[i] = t.resolveMethod(m)
	}
	return methods
}

// MethodsNamed yields those of rt's [Methods] that have the given name.
func MethodsNamed(rt reflect.Type, name string) iter.Seq[abi.Method] {
	return func(yield func(abi.Method) bool) {
		t := TypeOf(rt)
		for _, m := range t.uncommon().methods() {
			if resolveName(unsafe.Pointer(t), m.name).text() == name && !yield(t.resolveMethod(m)) {
				return
			}
		}
	}
}

// resolveMethod follows the offsets in an entry of t's method table.
func (t *Type) resolveMethod(m method) abi.Method {
	base := unsafe.Pointer(t)
	n := resolveName(base, m.name)
	resolved := abi.Method{
		Name:   n.text(),
		Ifn:    uintptr(resolveTextOff(base, m.ifn)),
		Tfn:    uintptr(resolveTextOff(base, m.tfn)),
		Pruned: m.ifn == prunedText || m.tfn == prunedText,
	}
	if mtyp := (*Type)(resolveTypeOff(base, m.mtyp)); mtyp != nil {
		resolved.Type = mtyp.Reflect()
	}
	if *n.bytes&nameExported == 0 {
		// A name has a package of its own only if that is not the type's.
		resolved.PkgPath = n.pkgPath()
		if resolved.PkgPath == "" {
			resolved.PkgPath = resolveName(base, t.uncommon().pkgPath).text()
		}
	}
	return resolved
}

// A name is an abi.Name: a byte of flags, the text, the tag if there is one, and the
// nameOff of the package path if there is one. The text and the tag are counted
// strings: a varint length, and then the bytes.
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
		size |= int(b&0x7f) << shift
		if b < 0x80 {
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
	return resolveName(unsafe.Pointer(n.bytes), path).text()
}

// resolveName returns the name that off stands for in the descriptor or name at base.
func resolveName(base unsafe.Pointer, off nameOff) name {
	return name{(*byte)(resolveNameOff(base, off))}
}

//go:linkname resolveNameOff reflect.resolveNameOff
func resolveNameOff(base unsafe.Pointer, off nameOff) unsafe.Pointer

//go:linkname resolveTypeOff reflect.resolveTypeOff
func resolveTypeOff(base unsafe.Pointer, off typeOff) unsafe.Pointer

//go:linkname resolveTextOff reflect.resolveTextOff
func resolveTextOff(base unsafe.Pointer, off textOff) unsafe.Pointer
