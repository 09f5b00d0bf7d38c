package goabi

import (
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Interface returns the first type of the pair that tab is for.
func (tab *Itab) Interface() *Type { return &tab.inter.Type }

// Type returns the second.
func (tab *Itab) Type() *Type { return tab.typ }

// Hash returns tab's copy of its type's hash, which is 0 if getitab made tab.
func (tab *Itab) Hash() uint32 { return tab.hash }

// Entries returns the code for each method of the interface. It returns nil if
// tab only records that the type lacks one.
func (tab *Itab) Entries() []uintptr {
	if tab.fun[0] == 0 {
		return nil
	}
	return unsafe.Slice(&tab.fun[0], len(tab.inter.methods))
}

type itabTableType struct {
	size, count uintptr
	entries     [1]unsafe.Pointer // really size of them
}

// An ItabTable is a copy of the runtime's hash table of itabs, with nil in the
// free slots. Its length is a power of two.
type ItabTable []*Itab

// Itabs copies the table, or returns nil where Graft cannot find it. Like the
// runtime's readers it needs no lock: a slot is written once, and a table that
// fills up is replaced whole.
func Itabs() ItabTable {
	variable := itabTable()
	if variable == nil {
		return nil
	}
	t := (*itabTableType)(atomic.LoadPointer(variable))
	slots := unsafe.Slice(&t.entries[0], t.size)
	table := make(ItabTable, len(slots))
	for i := range slots {
		table[i] = (*Itab)(atomic.LoadPointer(&slots[i]))
	}
	return table
}

// Probe returns the slots that itabTableType.find looks at for a pair. The last
// has the pair's itab, or is free.
func (t ItabTable) Probe(inter, typ *Type) (slots []int) {
	for h := inter.hash ^ typ.hash; ; h += uint32(len(slots)) {
		slot := int(h % uint32(len(t)))
		slots = append(slots, slot)
		if tab := t[slot]; tab == nil || tab.Interface() == inter && tab.typ == typ {
			return slots
		}
	}
}

// itabTable returns the address of runtime.itabTable, or nil. The linker would not
// let us name it, but it is the one initialised variable that itabAdd loads.
var itabTable = sync.OnceValue(func() *unsafe.Pointer {
	code, ok := CodeAt(FindFunc("runtime.itabAdd"))
	if !ok {
		return nil
	}
	text := code.Text()
	for off := 0; off+8 <= len(text); off++ {
		addr := loadedAddress(text[off:], code.Entry+uintptr(off))
		if addr < host.data || addr >= host.edata || addr%PtrSize != 0 {
			continue
		}
		variable := (*unsafe.Pointer)(Pointer(addr))
		if t := (*itabTableType)(atomic.LoadPointer(variable)); t != nil && t.size >= 512 && t.size&(t.size-1) == 0 {
			return variable
		}
	}
	return nil
})

// loadedAddress returns the address of the global that the code at pc loads, or 0.
func loadedAddress(code []byte, pc uintptr) uintptr {
	first, second := binary.LittleEndian.Uint32(code), binary.LittleEndian.Uint32(code[4:])
	switch {
	case runtime.GOARCH == "amd64" && first&0xc7fffb == 0x058b48: // MOVQ disp(RIP), reg
		return pc + 7 + uintptr(int32(binary.LittleEndian.Uint32(code[3:])))
	case runtime.GOARCH == "arm64" && pc%4 == 0 && first&0x9f000000 == 0x90000000: // ADRP
		pages := int32(first>>5<<13|first>>29&3<<11) >> 11
		page, imm := pc&^0xfff+uintptr(pages)<<12, uintptr(second>>10&0xfff)
		switch second & 0xffc00000 {
		case 0x91000000: // ADD
			return page + imm
		case 0xf9400000: // LDR
			return page + imm*8
		}
	}
	return 0
}
