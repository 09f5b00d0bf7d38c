package goabi

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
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
	for addr := range globalsOf("runtime.itabAdd") {
		if addr < host.data || addr >= host.edata || addr%abi.PtrSize != 0 {
			continue
		}
		variable := (*unsafe.Pointer)(Pointer(addr))
		if t := (*itabTableType)(atomic.LoadPointer(variable)); t != nil && t.size >= 512 && t.size&(t.size-1) == 0 {
			return variable
		}
	}
	return nil
})
