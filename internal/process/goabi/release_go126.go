//go:build !go1.27

package goabi

// The parts of runtime.moduledata and abi.MapType that differ between releases.
type (
	typeSection struct{ types, etypes uintptr }
	typeLinks   struct {
		typelinks []int32
		itablinks []uintptr
	}
	mapSlots struct{ slotSize, elemOff uintptr }
)
