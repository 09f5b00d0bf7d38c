//go:build go1.27

package goabi

// The parts of runtime.moduledata and abi.MapType that differ between releases.
type (
	typeSection struct{ types, typedesclen, etypes, itaboffset, itabsize uintptr }
	typeLinks   struct{}
	mapSlots    struct{ keysOff, keyStride, elemsOff, elemStride, elemOff uintptr }
)
