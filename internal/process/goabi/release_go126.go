//go:build !go1.27

package goabi

// The parts of runtime.moduledata and abi.MapType that differ between releases.
type (
	typeSection struct{ types, etypes uintptr }
	typeLinks   struct {
		typelinks []int32
		itablinks []uintptr
	}
	//lint:ignore U1000 The fields are only copied, all at once.
	mapSlots struct{ slotSize, elemOff uintptr }
)
