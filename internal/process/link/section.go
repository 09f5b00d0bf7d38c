package link

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A section is the arrangement of a unit's Section data. Its memory comes from the
// module that has the unit's code, so assembly can always reach it by a distance.
type section struct {
	layout  object.Layout
	offsets []int64 // of each variable
}

// arrangeSection puts the variables with pointers first, so that the collector can skip the rest.
func arrangeSection(variables []Datum) section {
	s := section{offsets: make([]int64, len(variables))}
	for _, pointers := range []bool{true, false} {
		for i, v := range variables {
			if v.Layout.HasPointers() == pointers {
				s.offsets[i] = s.add(v.Layout)
			}
		}
	}
	return s
}

// add puts a variable at the end of the section, and returns its offset.
func (s *section) add(l *object.Layout) int64 {
	align := max(l.Align, abi.PtrSize)
	offset := int64(alignUp(int(s.layout.Size), int(align)))
	for pointer := range l.Pointers {
		s.layout.SetPointer(offset + pointer)
	}
	s.layout.Size = offset + l.Size
	s.layout.Align = max(s.layout.Align, align)
	return offset
}

// placeSection gives addresses to the Section data, and returns its memory, which is zero.
func (l *linking) placeSection() []byte {
	l.sections.align(int(l.section.layout.Align))
	memory, base := l.sections.take(int(l.section.layout.Size))
	for i, v := range l.Section {
		l.Symbols.Set(v.Symbol, base+uintptr(l.section.offsets[i]))
	}
	return memory
}

// register has the collector scan the section, which lies in memory, from now on.
func (s *section) register(memory []byte) error {
	if len(memory) == 0 {
		return nil
	}
	data := goabi.DataSection{Memory: memory, PtrBytes: int(s.layout.PtrBytes), Mask: s.layout.Mask}
	return data.Register()
}
