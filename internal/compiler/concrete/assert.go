package concrete

import (
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
)

// An AssertCache remembers which types implement one interface. Compiled code
// looks in it at the low bits of a type's hash, and calls FindItab if it finds
// neither that type's itab nor the type itself among the failures.
//
// An entry is one word, so it needs no lock, and refers to what is never freed,
// so the collector need not see it.
type AssertCache struct {
	itabs, failures [AssertCacheLen]atomic.Uintptr
}

// The layout of an AssertCache.
const (
	AssertCacheLen      = 32
	AssertCacheFailures = int64(unsafe.Offsetof(AssertCache{}.failures))
	AssertCacheSize     = int64(unsafe.Sizeof(AssertCache{}))
)

// FindItab returns the itab of typ for inter, or nil. The first type to claim an
// entry keeps it, so that processors do not fight over the cache.
func FindItab(c *AssertCache, inter, typ *goabi.Type) *goabi.Itab {
	tab := goabi.GetItab(inter, typ, true)
	entry, word := &c.itabs[typ.Hash()%AssertCacheLen], uintptr(unsafe.Pointer(tab))
	if tab == nil {
		entry, word = &c.failures[typ.Hash()%AssertCacheLen], typ.Addr()
	}
	if entry.Load() == 0 {
		entry.Store(word)
	}
	return tab
}

var bytes = func() (all [256]byte) {
	for i := range all {
		all[i] = byte(i)
	}
	return all
}()

// Bytes returns the address of a table that has each byte at its own index.
// Interfaces that hold one byte point into it.
func Bytes() uintptr { return uintptr(unsafe.Pointer(&bytes)) }
