package goabi

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// The itab table and reflect's caches keep descriptors forever, through words
// that the collector ignores. So descriptors are cut from chunks that are never
// freed and never scanned. What they point to lies in such a chunk too, or in
// the host's image, in one of reflect's caches, or in forever.pinned.
var forever struct {
	sync.Mutex
	free   []uint64
	pinned []unsafe.Pointer
	names  map[nameKey]name
}

type nameKey struct {
	text, tag, pkgPath string
	flags              byte
}

// persist returns size zeroed bytes, aligned for a pointer.
func persist(size uintptr) unsafe.Pointer {
	const chunkWords = 2048
	words := int(size+7)/8 + 1 // so that no pointer to the end leaves the chunk
	if words > len(forever.free) {
		forever.free = make([]uint64, max(words, chunkWords))
		forever.pinned = append(forever.pinned, unsafe.Pointer(&forever.free[0]))
	}
	p := unsafe.Pointer(&forever.free[0])
	forever.free = forever.free[words-1:]
	return p
}

func persistSlice[T any](n int) []T {
	var zero T
	return unsafe.Slice((*T)(persist(uintptr(n)*unsafe.Sizeof(zero))), n)
}

// intern returns the one name with the given parts, so that reloading adds none.
func intern(key nameKey) name {
	if n, ok := forever.names[key]; ok {
		return n
	}
	b := append(binary.AppendUvarint([]byte{key.flags}, uint64(len(key.text))), key.text...)
	if key.tag != "" {
		b[0] |= nameHasTag
		b = append(binary.AppendUvarint(b, uint64(len(key.tag))), key.tag...)
	}
	if key.pkgPath != "" {
		b[0] |= nameHasPkgPath
		b = binary.NativeEndian.AppendUint32(b, uint32(intern(nameKey{text: key.pkgPath}).off()))
	}
	mem := persistSlice[byte](len(b))
	copy(mem, b)
	if forever.names == nil {
		forever.names = make(map[nameKey]name)
	}
	n := name{&mem[0]}
	key.text, _ = n.counted(1) // let go of the source that the text was cut from
	forever.names[key] = n
	return n
}

func memberName(text, tag, pkgPath string, flags byte) name {
	if token.IsExported(text) {
		return intern(nameKey{text, tag, "", flags | nameExported})
	}
	return intern(nameKey{text, tag, pkgPath, flags})
}

// A descriptor outside every module gives its offsets as keys of the runtime's
// reflectOffs table. The first key issued is -1, which as a type or text offset
// means "unreachable"; NewType registers a name before anything else.
func (n name) off() nameOff  { return nameOff(addReflectOff(unsafe.Pointer(n.bytes))) }
func (t *Type) off() typeOff { return typeOff(addReflectOff(unsafe.Pointer(t))) }

//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(p unsafe.Pointer) int32

// A TypeSpec is what NewType must know before it knows any other type.
type TypeSpec struct {
	Kind        reflect.Kind
	String      string
	Named       bool
	Hash        uint32 // from NewHash, or 0 for any
	PkgPath     string
	Size, Align int64
	PtrBytes    int64
	Mask        []byte    // a bit for each word of PtrBytes
	Equal       EqualFunc // nil if not comparable; the caller keeps it alive forever
	Regular     bool      // equality and hashing may treat a value as plain bytes
	Methods     int
	Params      int // of a function: its parameters and results
}

// NewType returns a descriptor that lacks only its references to other types
// and to code. The Set methods add those, before any value has the type.
func NewType(spec TypeSpec) *Type {
	forever.Lock()
	defer forever.Unlock()
	uncommon := spec.Named || spec.Methods > 0
	size := headSize(spec.Kind) + uintptr(spec.Params)*PtrSize + uintptr(spec.Methods)*unsafe.Sizeof(method{})
	if uncommon {
		size += unsafe.Sizeof(uncommonType{})
	}
	if spec.Hash == 0 {
		spec.Hash = NewHash()
	}
	t := (*Type)(persist(size))
	*t = Type{
		size: uintptr(spec.Size), ptrBytes: uintptr(spec.PtrBytes), hash: spec.Hash,
		align: uint8(spec.Align), fieldAlign: uint8(spec.Align), kind: uint8(spec.Kind),
		equal: spec.Equal, str: intern(nameKey{text: spec.String}).off(),
	}
	if spec.PtrBytes > 0 {
		mask := persistSlice[byte](len(spec.Mask)) // the collector reads whole words, which persist pads to
		copy(mask, spec.Mask)
		t.gcdata = &mask[0]
	}
	if spec.Named {
		t.tflag |= tflagNamed
	}
	if spec.Regular {
		t.tflag |= tflagRegularMemory
	}
	if spec.Size == PtrSize && spec.PtrBytes == PtrSize {
		t.tflag |= tflagDirectIface
	}
	if uncommon {
		t.tflag |= tflagUncommon
		*t.uncommon() = uncommonType{
			pkgPath: intern(nameKey{text: spec.PkgPath}).off(),
			mcount:  uint16(spec.Methods),
			moff:    uint32(unsafe.Sizeof(uncommonType{}) + uintptr(spec.Params)*PtrSize),
		}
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

// SetPointer records the descriptor of *t.
func (t *Type) SetPointer(ptr *Type) { t.ptrToThis = ptr.off() }

// SetElem completes a pointer or slice type.
func (t *Type) SetElem(elem *Type) { (*elemType)(unsafe.Pointer(t)).elem = elem }

// SetArray completes an array type, given the type of its slices.
func (t *Type) SetArray(elem, slice *Type, n int64) {
	a := (*arrayType)(unsafe.Pointer(t))
	a.elem, a.slice, a.len = elem, slice, uintptr(n)
}

// SetChan completes a channel type.
func (t *Type) SetChan(elem *Type, dir reflect.ChanDir) {
	c := (*chanType)(unsafe.Pointer(t))
	c.elem, c.dir = elem, dir
}

// SetMap completes a map type from its underlying type.
func (t *Type) SetMap(under *Type) {
	head := *t
	*(*mapType)(unsafe.Pointer(t)) = *(*mapType)(unsafe.Pointer(under))
	*t = head
}

// SetFunc completes a function type.
func (t *Type) SetFunc(in, out []*Type, variadic bool) {
	f := (*funcType)(unsafe.Pointer(t))
	f.inCount, f.outCount = uint16(len(in)), uint16(len(out))
	if variadic {
		f.outCount |= 1 << 15
	}
	if len(in)+len(out) == 0 {
		return
	}
	off := unsafe.Sizeof(*f)
	if t.uncommon() != nil {
		off += unsafe.Sizeof(uncommonType{})
	}
	params := unsafe.Slice((**Type)(unsafe.Add(unsafe.Pointer(t), off)), len(in)+len(out))
	copy(params[copy(params, in):], out)
}

// A Field is a field of a struct type.
type Field struct {
	Name, Tag string
	Embedded  bool
	Type      *Type
	Offset    int64
}

// SetFields completes a struct type whose unexported fields belong to pkgPath.
// A second call replaces the fields in place.
func (t *Type) SetFields(pkgPath string, fields []Field) {
	forever.Lock()
	defer forever.Unlock()
	s := (*structType)(unsafe.Pointer(t))
	if s.fields == nil {
		s.fields = persistSlice[structField](len(fields))
	}
	if pkgPath != "" {
		s.pkgPath = intern(nameKey{text: pkgPath})
	}
	for i, f := range fields {
		var flags byte
		if f.Embedded {
			flags = nameEmbedded
		}
		s.fields[i] = structField{memberName(f.Name, f.Tag, "", flags), f.Type, uintptr(f.Offset)}
	}
}

// SetInterface completes an interface type. As in every method table, exported
// methods come first, then the order is by name, then by package path.
func (t *Type) SetInterface(pkgPath string, methods []Method) {
	forever.Lock()
	defer forever.Unlock()
	it := (*interfaceType)(unsafe.Pointer(t))
	it.pkgPath = intern(nameKey{text: pkgPath})
	it.methods = persistSlice[imethod](len(methods))
	for i, m := range methods {
		it.methods[i] = imethod{memberName(m.Name, "", m.PkgPath, 0).off(), TypeOf(m.Type).off()}
	}
}

// SetMethods fills the method table, in the order that SetInterface describes.
func (t *Type) SetMethods(methods []Method) {
	forever.Lock()
	defer forever.Unlock()
	u := t.uncommon()
	for i, m := range methods {
		u.methods()[i] = method{
			name: memberName(m.Name, "", m.PkgPath, 0).off(),
			mtyp: TypeOf(m.Type).off(),
			ifn:  textOff(addReflectOff(Pointer(m.Ifn))),
			tfn:  textOff(addReflectOff(Pointer(m.Tfn))),
		}
		if token.IsExported(m.Name) {
			u.xcount++
		}
	}
}

// Pointer converts the address of something that never moves and is never freed.
func Pointer(addr uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&addr)) }
