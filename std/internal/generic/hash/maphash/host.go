// Package maphash holds the generic declarations of the standard package hash/maphash.
package maphash

import (
	"embed"
	"hash/maphash"
	"unsafe"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed comparable.go hasher_go127.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "hashString", Kind: host.Func, Value: hashString},
	{Name: "hashInt", Kind: host.Func, Value: hashInt},
	{Name: "hashUint64", Kind: host.Func, Value: hashUint64},
	{Name: "hashAny", Kind: host.Func, Value: hashAny},
	{Name: "writeString", Kind: host.Func, Value: writeString},
	{Name: "writeInt", Kind: host.Func, Value: writeInt},
	{Name: "writeUint64", Kind: host.Func, Value: writeUint64},
	{Name: "writeAny", Kind: host.Func, Value: writeAny},
}, Leaks: `
hashString - -
hashAny - - 1
writeString - -
writeInt - -
writeUint64 - -
writeAny - - 1
`}

// Stand-ins for the real names.
type (
	Hash = maphash.Hash
	Seed = maphash.Seed
)

// The commonest keys have instantiations of their own, which
// give the same hashes as the host gets.

func hashString(seed Seed, v string) uint64 { return maphash.Comparable(seed, v) }
func hashInt(seed Seed, v int) uint64       { return maphash.Comparable(seed, v) }
func hashUint64(seed Seed, v uint64) uint64 { return maphash.Comparable(seed, v) }

func writeString(h *Hash, v string) { maphash.WriteComparable(h, v) }
func writeInt(h *Hash, v int)       { maphash.WriteComparable(h, v) }
func writeUint64(h *Hash, v uint64) { maphash.WriteComparable(h, v) }

// A pointer is hashed as an address, so what it points to must not be on a stack. These two also
// take the address of the value, whose content escapes by the facts above. The copy in v does not.

func hashAny(seed Seed, v any, _ unsafe.Pointer) uint64 { return maphash.Comparable(seed, v) }
func writeAny(h *Hash, v any, _ unsafe.Pointer)         { maphash.WriteComparable(h, v) }
