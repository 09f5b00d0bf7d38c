// Package weak holds the generic declarations of the standard package weak.
package weak

import (
	"embed"
	"unsafe"
	"weak"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed weak.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "weaken", Kind: host.Func, Value: weaken},
	{Name: "strengthen", Kind: host.Func, Value: strengthen},
}}

// A weak pointer is the runtime's handle for an address, whatever the type of
// the object there. So one instance serves for all, and equal pointers are equal
// whether the host or loaded code made them.

func weaken(p unsafe.Pointer) (handle unsafe.Pointer) {
	w := weak.Make((*byte)(p))
	return (*Pointer[byte])(unsafe.Pointer(&w)).u
}

func strengthen(handle unsafe.Pointer) unsafe.Pointer {
	w := Pointer[byte]{u: handle}
	return unsafe.Pointer((*weak.Pointer[byte])(unsafe.Pointer(&w)).Value())
}
