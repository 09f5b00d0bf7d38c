// Package heap has shortcuts for the runtime's helpers that allocate. Linking gives
// compiled code a shortcut in place of the helper, whose signature and results it has.
//
// Most allocations are small, find a free slot in the span that their P has cached, and
// happen between two collections. The runtime takes four or five calls to serve one. A
// shortcut does only that case, without a frame, and in any other jumps to the helper:
//
//	mallocgc(size, typ, zero):
//		if size > 512 || a collection is marking || a sample is due  goto runtime.mallocgc
//		span = g.m.p.mcache.alloc[class of size]
//		if span has no free slot at hand                             goto runtime.mallocgc
//		take the slot, clear it, and record which words are pointers
//
// So the runtime still refills the cache, starts collections, profiles and panics, and
// its statistics are exact. Shortcuts are written in assembly, which is never preempted:
// one keeps its P, and no collection can start before it has returned.
//
// They exist for linux/amd64, in a build that neither instruments the heap nor changes
// it by an experiment. Any other calls the helpers.
package heap

import "github.com/graftgo/graft/internal/object/abi"

// Shortcuts returns the entries that can stand for some of the helpers, whose own
// entries addr gives. It must not be called while any of them may be running.
func Shortcuts(addr func(abi.Helper) uintptr) map[abi.Helper]uintptr { return shortcuts(addr) }

// PreferHugePages has the next limit bytes by which the heap grows ask the system for huge pages,
// in a build that has shortcuts. The setting disablethp of GODEBUG still overrules that.
func PreferHugePages(limit uintptr) { preferHugePages(limit) }

// What the shortcuts take for granted about the heap. goabi's tests check it.
const (
	MaxSize  = 512      // a larger object with pointers has a header
	TinySize = 16       // smaller objects without pointers share a slot of this size
	TinySpan = 2<<1 | 1 // the span class of those slots

	// A span of small objects is one page. It ends with a bit for each of
	// its words, which is set for a pointer, and then with the collector's marks.
	PageSize    = 8192
	MarksSize   = 128
	pointerBits = PageSize - MarksSize - PageSize/abi.PtrSize/8

	ChunkSize = 4 << 20 // the heap grows by a multiple of this

	MaskOnDemand = 1 << 4 // a flag of a type whose gcdata is no plain mask
)

// SlotSizes has the size of each class up to MaxSize. Class 0 is for large objects.
var SlotSizes = [...]uint16{
	0, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256,
	288, 320, 352, 384, 416, 448, 480, 512,
}

// These mirror the starts of the runtime's structures, as they are on linux/amd64.
//
//lint:file-ignore U1000 The assembly uses the fields.
type (
	G struct {
		_ [6]uintptr
		m *M
	}
	M struct {
		_    [23]uintptr
		curg *G
		_    [2]uintptr
		p    *P
	}
	P struct {
		_      [6]uintptr
		m      *M
		mcache *Cache
	}
	Cache struct {
		nextSample  int64 // the bytes that may be allocated before the heap profile takes one
		memProfRate int
		scanAlloc   uintptr // the bytes that the collector will have to scan, for its pacing

		tiny, tinyoffset, tinyAllocs uintptr

		alloc [2 * len(SlotSizes)]*Span // by span class: twice the size class, plus one if there are no pointers
	}
	Span struct {
		_                                   [3]uintptr
		startAddr                           uintptr
		_                                   [2]uintptr
		freeindex, nelems, freeIndexForScan uint16
		allocCache                          uint64 // a bit for each slot from freeindex on, set if it is free
		_                                   [4]uintptr
		allocCount                          uint16
		spanclass                           uint8
		elemsize                            uintptr
	}
	Type struct {
		size, ptrBytes uintptr
		_              uint32
		tflag          uint8
		_              uintptr
		gcdata         *uint64
	}
)
