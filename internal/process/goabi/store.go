package goabi

import (
	"encoding/binary"
	"go/token"
	"math"
	"sync"
	"unsafe"
)

// The itab table and reflect's caches keep descriptors forever, through words
// that the collector ignores. So descriptors lie in stores that are never freed
// and never scanned. What they point to lies in a store too, or in the host's
// image, or in one of reflect's caches.
//
// A descriptor refers to its name, its pointer type and its methods by 32-bit
// offsets, which the runtime reads in one of two ways:
//
//   - In the near store they are distances. That store is the type section of the
//     anchor module, and lies in the host's image to have its types and code in reach.
//   - Anywhere else they are keys of the runtime's reflectOffs table, which has a
//     lock, and which each collection scans. The far store takes what near cannot.
var stores struct {
	sync.Mutex
	near, far store
}

// typeSpace is the memory of the near store. What is not yet used is only address space.
var typeSpace [32 << 20 / 8]uint64

type store struct {
	free   []uint64
	chunks [][]uint64 // which free was cut from
	names  map[nameKey]name
}

// openTypeSection makes md the module of the near store.
func (md *moduledata) openTypeSection() {
	md.text, md.types = host.text, uintptr(unsafe.Pointer(&typeSpace))
	md.etypes = md.types + unsafe.Sizeof(typeSpace)
	stores.near.free = typeSpace[1:] // offset 0 means "missing"
}

// storeWith returns the near store if it has size bytes left.
func storeWith(size uintptr) *store {
	if size < uintptr(len(stores.near.free))*8 {
		return &stores.near
	}
	return &stores.far
}

func storeOf(t *Type) *store {
	if anchor.types <= t.Addr() && t.Addr() < anchor.etypes {
		return &stores.near
	}
	return &stores.far
}

// take returns size zeroed bytes, aligned for a pointer.
func (s *store) take(size uintptr) unsafe.Pointer {
	const chunkWords = 2048
	words := int(size+7) / 8
	if words >= len(s.free) { // a word stays spare, so that no pointer to the end leaves the chunk
		if s == &stores.near {
			panic("goabi: the near store is overdrawn")
		}
		s.free = make([]uint64, max(words+1, chunkWords))
		s.chunks = append(s.chunks, s.free)
	}
	p := unsafe.Pointer(&s.free[0])
	s.free = s.free[words:]
	return p
}

func takeSlice[T any](s *store, n int) []T {
	var zero T
	return unsafe.Slice((*T)(s.take(uintptr(n)*unsafe.Sizeof(zero))), n)
}

// typeIsNear and textIsNear report whether a descriptor in the near store can refer to their operands.
func typeIsNear(t *Type) bool {
	return t.Addr() < anchor.etypes && anchor.etypes-t.Addr() < math.MaxInt32
}
func textIsNear(pc uintptr) bool { return pc-anchor.text < math.MaxUint32 }

// offset returns what stands for p in a descriptor of s, in a section that starts at base.
//
// The first key of reflectOffs is -1, which as a type or text offset means
// "unreachable". A descriptor's name is registered before anything else.
func (s *store) offset(p unsafe.Pointer, base uintptr) int32 {
	if s == &stores.near {
		return int32(uintptr(p) - base)
	}
	return addReflectOff(p)
}

//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(p unsafe.Pointer) int32

func (s *store) typeOff(t *Type) typeOff    { return typeOff(s.offset(unsafe.Pointer(t), anchor.types)) }
func (s *store) textOff(pc uintptr) textOff { return textOff(s.offset(Pointer(pc), anchor.text)) }
func (s *store) nameOff(key nameKey) nameOff {
	return nameOff(s.offset(unsafe.Pointer(s.name(key).bytes), anchor.types))
}

// Pointer converts the address of something that never moves and is never freed.
func Pointer(addr uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&addr)) }

// A nameKey has the parts of a name.
type nameKey struct {
	text, tag, pkgPath string
	flags              byte
}

// member returns the key for a field or a method.
func member(text, tag, pkgPath string, flags byte) nameKey {
	if token.IsExported(text) {
		return nameKey{text, tag, "", flags | nameExported}
	}
	return nameKey{text, tag, pkgPath, flags}
}

// nameRoom bounds what a name takes beyond the text of its parts.
const nameRoom = 48

// name returns the one name of s with the given parts, so that reloading adds none.
func (s *store) name(key nameKey) name {
	if n, ok := s.names[key]; ok {
		return n
	}
	b := append(binary.AppendUvarint([]byte{key.flags}, uint64(len(key.text))), key.text...)
	if key.tag != "" {
		b[0] |= nameHasTag
		b = append(binary.AppendUvarint(b, uint64(len(key.tag))), key.tag...)
	}
	if key.pkgPath != "" {
		b[0] |= nameHasPkgPath
		b = binary.NativeEndian.AppendUint32(b, uint32(s.nameOff(nameKey{text: key.pkgPath})))
	}
	mem := takeSlice[byte](s, len(b))
	copy(mem, b)
	if s.names == nil {
		s.names = make(map[nameKey]name)
	}
	n := name{&mem[0]}
	key.text, _ = n.counted(1) // let go of the source that the text was cut from
	s.names[key] = n
	return n
}
