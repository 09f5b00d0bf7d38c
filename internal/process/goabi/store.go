package goabi

import (
	"encoding/binary"
	"go/token"
	"maps"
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

// A store is a bump allocator. Its memory is typed as numbers, so the collector does not scan it.
type store struct {
	free   []uint64
	chunks [][]uint64 // keeps all of the far store's memory alive

	names   map[string]name // by their bytes
	scratch []byte          // the name that is being looked for

	draft *Draft // set if this is not one of the two stores, but the memory of that
}

// openTypeSection makes md the module of the near store.
func (md *moduledata) openTypeSection() {
	md.text = host.text
	md.types = uintptr(unsafe.Pointer(&typeSpace))
	md.etypes = md.types + unsafe.Sizeof(typeSpace)
	stores.near.free = typeSpace[1:] // offset 0 means "missing"
}

// storeWith returns the near store if it has size bytes left, and otherwise the far one.
func storeWith(size uintptr) *store {
	if size < uintptr(len(stores.near.free))*8 {
		return &stores.near
	}
	return &stores.far
}

// storeOf returns the store that t was taken from.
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
	// One word always stays spare, so that no pointer to the end of an item leaves the chunk.
	if words >= len(s.free) {
		if s != &stores.far {
			panic("goabi: a store is overdrawn")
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

// typeIsNear reports whether a descriptor in the near store can refer to t by an offset.
func typeIsNear(t *Type) bool {
	return t.Addr() < anchor.etypes && anchor.etypes-t.Addr() < math.MaxInt32
}

// textIsNear reports whether a descriptor in the near store can refer to pc by an offset.
func textIsNear(pc uintptr) bool { return pc-anchor.text < math.MaxUint32 }

// offset returns what stands for p in a descriptor of s, in a section that starts at base.
//
// The first key of reflectOffs is -1, which as a type or text offset means
// "unreachable". That is harmless, as a descriptor's name is registered before its other parts.
func (s *store) offset(p unsafe.Pointer, base uintptr) int32 {
	switch {
	case s == &stores.near:
		return int32(uintptr(p) - base)
	case s.draft != nil:
		return int32(uintptr(p) - s.draft.base())
	}
	return addReflectOff(p)
}

//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(p unsafe.Pointer) int32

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

// memberName returns the key for the name of a field or a method.
func memberName(text, tag, pkgPath string, flags byte) nameKey {
	if token.IsExported(text) {
		return nameKey{text: text, tag: tag, flags: flags | nameExported}
	}
	return nameKey{text: text, tag: tag, pkgPath: pkgPath, flags: flags}
}

// nameRoom bounds what a name takes beyond the text of its parts.
const nameRoom = 48

// name returns the one name of s with the given parts, so that reloading adds none.
func (s *store) name(key nameKey) name {
	var path nameOff
	if key.pkgPath != "" {
		path = s.nameOff(nameKey{text: key.pkgPath})
	}
	b := appendCounted(append(s.scratch[:0], key.flags), key.text)
	if key.tag != "" {
		b[0] |= nameHasTag
		b = appendCounted(b, key.tag)
	}
	if key.pkgPath != "" {
		b[0] |= nameHasPkgPath
		b = binary.NativeEndian.AppendUint32(b, uint32(path))
	}
	s.scratch = b
	if n, ok := s.names[string(b)]; ok {
		return n
	}

	mem := takeSlice[byte](s, len(b))
	copy(mem, b)
	if key.pkgPath != "" && s.draft != nil {
		s.draft.list(nameOffset, unsafe.Pointer(&mem[len(mem)-int(unsafe.Sizeof(path))]))
	}
	n := name{&mem[0]}
	s.expectNames(1)
	s.names[unsafe.String(n.bytes, len(mem))] = n
	return n
}

// expectNames makes room for n more names, if they would otherwise make the map grow many times.
func (s *store) expectNames(n int) {
	if n > len(s.names) {
		larger := make(map[string]name, len(s.names)+n)
		maps.Copy(larger, s.names)
		s.names = larger
	}
}

func appendCounted(b []byte, text string) []byte {
	b = binary.AppendUvarint(b, uint64(len(text)))
	return append(b, text...)
}
