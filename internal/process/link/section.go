package link

import (
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// placeSection gives addresses to variables in a data section of their own,
// just after the latest module. It leaves them zero.
func placeSection(variables []Datum, symbols *Symbols) error {
	if len(variables) == 0 {
		return nil
	}
	// Those with pointers come first, so that the collector can skip the rest.
	var section object.Layout
	offsets := make([]int64, len(variables))
	for _, pointers := range []bool{true, false} {
		for i, v := range variables {
			if v.Layout.HasPointers() == pointers {
				offsets[i] = appendLayout(&section, v.Layout)
			}
		}
	}

	size := alignUp(int(section.Size), granule)
	mem, err := reserve(nextHint, size)
	if err != nil {
		return err
	}
	nextHint += uintptr(size)
	if err := commit(mem); err != nil {
		return err
	}
	for i, v := range variables {
		symbols.Set(v.Symbol, uintptr(unsafe.Pointer(&mem[offsets[i]])))
	}
	data := goabi.DataSection{Memory: mem, PtrBytes: int(section.PtrBytes), Mask: section.Mask}
	return data.Register()
}

// appendLayout adds l to the end of section, and returns its offset.
func appendLayout(section, l *object.Layout) int64 {
	offset := int64(alignUp(int(section.Size), max(int(l.Align), abi.PtrSize)))
	for pointer := range l.Pointers {
		section.SetPointer(offset + pointer)
	}
	section.Size = offset + l.Size
	return offset
}
