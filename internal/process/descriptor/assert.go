package descriptor

import (
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// An AssertCache remembers which types implement one interface. Compiled code
// looks in it at the low bits of a type's hash, and calls FindItab if it finds
// neither that type's itab nor the type itself among the failures.
//
// An entry is one word, so it needs no lock, and refers to what is never freed,
// so the collector need not see it.
type AssertCache struct {
	itabs, failures [abi.AssertCacheLen]atomic.Uintptr
}

// FindItab returns the itab of typ for inter, or nil, and records the answer in c.
func FindItab(c *AssertCache, inter, typ *goabi.Type) *goabi.Itab {
	tab := goabi.GetItab(inter, typ, true)
	index := typ.Hash() % abi.AssertCacheLen
	if tab != nil {
		claim(&c.itabs[index], uintptr(unsafe.Pointer(tab)))
	} else {
		claim(&c.failures[index], typ.Addr())
	}
	return tab
}

// claim fills an entry that is empty. The first to claim one keeps it, so that
// processors do not fight over the cache.
func claim(entry *atomic.Uintptr, word uintptr) {
	if entry.Load() == 0 {
		entry.Store(word)
	}
}
