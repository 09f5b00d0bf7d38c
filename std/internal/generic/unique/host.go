// Package unique holds the generic declarations of the standard package unique.
package unique

import (
	"embed"
	"runtime"
	"sync"
	"unique"
	"unsafe"
	"weak"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed unique.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "canonical", Kind: host.Func, Value: canonical},
	{Name: "canonicalString", Kind: host.Func, Value: canonicalString},
	{Name: "find", Kind: host.Func, Value: find},
}, Leaks: `
canonicalString -
find - -
`}

// canonicalString returns the copy of s that the host's own handles point to.
func canonicalString(s string) *string {
	h := unique.Make(s)
	return (*Handle[string])(unsafe.Pointer(&h)).value
}

// canonicals maps a key to a weak.Pointer[byte] to the canonical copy of its
// value. The real package has a table for each type, which only its own
// instantiation for that type can reach.
var canonicals sync.Map

type key struct {
	typ   any // a nil *T, since Handle[any] and Handle[int] can both hold 1
	value any
}

// find returns the canonical copy of value, or nil. Unlike canonical, it keeps nothing.
func find(typ, value any) unsafe.Pointer {
	entry, ok := canonicals.Load(key{typ, value})
	if !ok {
		return nil
	}
	return unsafe.Pointer(entry.(weak.Pointer[byte]).Value())
}

// canonical returns the canonical copy of value, calling clone if there is none.
func canonical(typ, value any, clone func(any) unsafe.Pointer) unsafe.Pointer {
	k := key{typ, value}
	for {
		if entry, ok := canonicals.Load(k); ok {
			if p := entry.(weak.Pointer[byte]).Value(); p != nil {
				return unsafe.Pointer(p)
			}
			canonicals.CompareAndDelete(k, entry) // The copy is dead, but its cleanup has yet to run.
		}
		p := (*byte)(clone(value))
		entry := weak.Make(p)
		// Another goroutine may have stored its own copy meanwhile. The next round finds that.
		_, taken := canonicals.LoadOrStore(k, entry)
		if !taken {
			runtime.AddCleanup(p, func(k key) { canonicals.CompareAndDelete(k, entry) }, k)
			return unsafe.Pointer(p)
		}
	}
}
