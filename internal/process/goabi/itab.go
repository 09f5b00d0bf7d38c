package goabi

import (
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// An Itab is an abi.ITab: the methods of one type for one interface. The runtime never frees one.
type Itab struct {
	inter *interfaceType
	typ   *Type
	hash  uint32
	fun   [1]uintptr // really one for each method of inter
}

// GetItab returns the runtime's itab for the pair. If typ does not implement
// inter it returns nil, or, unless canFail is set, panics as an assertion does.
func GetItab(inter, typ *Type, canFail bool) *Itab { return getitab(inter, typ, canFail) }

// StaticItab returns the itab for a conversion that is known to succeed. It has
// the hash that gc's own itabs have, which getitab leaves out.
func StaticItab(inter, typ *Type) *Itab {
	tab := getitab(inter, typ, false)
	if tab.hash == 0 { // One that has a hash may lie in the host's read-only data.
		tab.hash = typ.hash
	}
	return tab
}

//go:linkname getitab runtime.getitab
func getitab(inter, typ *Type, canFail bool) *Itab

// Interface returns the interface type that tab is for.
func (tab *Itab) Interface() *Type { return &tab.inter.Type }

// Type returns the concrete type that tab is for.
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

// itabInitSize is the number of slots that the table starts with.
const itabInitSize = 512

// An ItabTable is a copy of the runtime's hash table of itabs, with nil in the
// free slots. Its length is a power of two.
type ItabTable []*Itab

// Itabs copies the table, or returns nil if it cannot find it. Like the
// runtime's readers it needs no lock: a slot is written once, and a table that
// fills up is replaced whole.
func Itabs() ItabTable {
	variable := findItabTable()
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
	hash := inter.hash ^ typ.hash
	for {
		slot := int(hash % uint32(len(t)))
		slots = append(slots, slot)
		tab := t[slot]
		if tab == nil || tab.Interface() == inter && tab.typ == typ {
			return slots
		}
		hash += uint32(len(slots)) // The probing is quadratic: each step is one longer.
	}
}

// findItabTable returns the address of runtime.itabTable, or nil.
var findItabTable = sync.OnceValue(searchItabTable)

// searchItabTable looks for the variable that points to a table with a known itab in it.
//
//go:norace
//go:nocheckptr
func searchItabTable() *unsafe.Pointer {
	known := getitab(TypeOf(reflect.TypeFor[error]()), TypeOf(reflect.TypeOf(errors.ErrUnsupported)), false)
	words := dataWords()
	for i := range words {
		variable := (*unsafe.Pointer)(unsafe.Pointer(&words[i]))
		if isPointerInData(i) && isItabTable(*variable, known) {
			return variable
		}
	}
	return nil
}

// isItabTable reports whether p, which may point to anything, points to a table that has known.
//
//go:norace
//go:nocheckptr
func isItabTable(p unsafe.Pointer, known *Itab) bool {
	// The first table is itself in the data section, and later ones are on the heap.
	room := HeapRoom(p)
	if host.data <= uintptr(p) && uintptr(p) < host.edata {
		room = host.edata - uintptr(p)
	}
	const header = unsafe.Offsetof(itabTableType{}.entries)
	if room < header || uintptr(p)%wordSize != 0 {
		return false
	}
	size := *(*uintptr)(p)
	if size < itabInitSize || size&(size-1) != 0 || size > (room-header)/wordSize {
		return false
	}
	// The slots are read as numbers, since they may be something else.
	for _, slot := range unsafe.Slice((*uintptr)(unsafe.Add(p, header)), size) {
		if slot == uintptr(unsafe.Pointer(known)) {
			return true
		}
	}
	return false
}
