// Package atomic holds the generic declarations of the standard package sync/atomic.
package atomic

import (
	"embed"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed pointer.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}

// Stand-ins for the real names.

func LoadPointer(p *unsafe.Pointer) unsafe.Pointer { return atomic.LoadPointer(p) }

func StorePointer(p *unsafe.Pointer, v unsafe.Pointer) { atomic.StorePointer(p, v) }

func SwapPointer(p *unsafe.Pointer, v unsafe.Pointer) unsafe.Pointer { return atomic.SwapPointer(p, v) }

func CompareAndSwapPointer(p *unsafe.Pointer, old, v unsafe.Pointer) bool {
	return atomic.CompareAndSwapPointer(p, old, v)
}
