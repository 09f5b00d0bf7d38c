package goabi

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A MapHeader is a maps.Map. Guarded code writes to a copy of one, and then commits that.
type MapHeader struct {
	used     uint64
	seed     uintptr
	dirPtr   unsafe.Pointer // a group if dirLen is 0, and otherwise an array of tables
	dirLen   int
	state    uint64 // see abi.MapState
	clearSeq uint64
}

// mapTable is the start of a maps.table.
type mapTable struct {
	_        uint16 // used
	capacity uint16
}

// maxTableCapacity is the number of slots past which a table is split in two.
const maxTableCapacity = 1024

// TryLock locks m as compiled code does, and returns the copy to write to. It returns nil if m is locked already.
//
//go:norace
func (m *MapHeader) TryLock() *MapHeader {
	idle := atomic.LoadUint64(&m.state) &^ uint64(abi.MapLocked|abi.MapWriting)
	if !atomic.CompareAndSwapUint64(&m.state, idle, idle+uint64(abi.MapLocked)) {
		return nil
	}
	own := *m
	own.state = idle
	return &own
}

// Commit makes m, which is locked, like the copy that a write has changed, and unlocks it.
//
// Code of the host may be reading m, with no regard for the lock. The stores are in the order
// that does it least harm: the directory's length never promises more than dirPtr has, except as a
// small map gets its first table. A reader then faults at once, where it would else read rubbish.
//
//go:norace
func (m *MapHeader) Commit(changed *MapHeader) {
	m.used = changed.used
	m.seed = changed.seed
	m.clearSeq = changed.clearSeq
	if m.dirPtr != changed.dirPtr {
		if m.dirLen == 0 {
			m.dirLen = changed.dirLen
		}
		m.dirPtr = changed.dirPtr
		m.state = changed.state + uint64(abi.MapLocked)
		m.dirLen = changed.dirLen
	}
	unlocked := changed.state + uint64(2*abi.MapLocked)
	if runtime.GOARCH == "amd64" {
		m.state = unlocked // Stores keep their order here, and an atomic one would wait for all the others.
	} else {
		atomic.StoreUint64(&m.state, unlocked)
	}
}

// Growth returns the bytes that a write to a map of type t has allocated, and something that stays
// alive for as long as they do. The write has turned m into changed, and first is the word
// that m's dirPtr pointed to before it.
//
//go:norace
func (m *MapHeader) Growth(t *Type, changed *MapHeader, first uintptr) (bytes int64, holder unsafe.Pointer) {
	typ := as[mapType](t)
	var slots int64
	switch moved := m.dirPtr != changed.dirPtr; {
	case changed.dirLen == 1 && (moved || *(*uintptr)(changed.dirPtr) != first):
		slots = int64((*(**mapTable)(changed.dirPtr)).capacity)
	case moved && changed.dirLen == 0:
		slots = abi.MapGroupSlots
	case moved:
		// The directory doubles as the first table is split. All are about as full, so the rest follow soon.
		slots = int64(changed.dirLen) * maxTableCapacity
	}
	bytes = slots / abi.MapGroupSlots * int64(typ.groupSize)
	if changed.used > m.used {
		bytes += indirectSize(typ.key) + indirectSize(typ.elem)
	}
	return bytes, changed.dirPtr
}

// indirectSize returns the bytes that a map allocates for each key or element of type t.
func indirectSize(t *Type) int64 {
	if t.size > abi.MapMaxInline {
		return int64(t.size)
	}
	return 0
}

// MapBytes returns about how much make allocates for a map of type t with room for n entries.
// The runtime ignores a hint that no address space could hold.
func (t *Type) MapBytes(n int64) int64 {
	groupSize := int64(as[mapType](t).groupSize)
	if n <= abi.MapGroupSlots || n/abi.MapGroupSlots > abi.MaxAlloc/groupSize {
		return abi.MapSize
	}
	// One slot of each group stays empty, and the number of groups is a power of two.
	groups := int64(1)
	for groups*(abi.MapGroupSlots-1) < n {
		groups *= 2
	}
	if groups*groupSize > abi.MaxAlloc {
		return abi.MapSize
	}
	return abi.MapSize + groups*groupSize
}

// HashKey hashes a key of the map type t, and so panics if that cannot be done.
func (t *Type) HashKey(key unsafe.Pointer) { as[mapType](t).hasher(key, 0) }
