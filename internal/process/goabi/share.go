package goabi

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A function's tables outlast its code. The host may hold a program counter, as an error with
// a stack trace does, or a *runtime.Func or a name, which point straight into them.
//
// But a reload has much the same tables as the version before it: an edit changes those of one
// function, and the lines of those below it. So each item is stored once in a module, and all
// that is new for an unchanged function is its _func.

// AddShared is [Module.Add] for data that has not been copied into the module. It takes only the
// items that the module lacks, which need at most SharedRoom(len(data)) bytes.
func (m *Module) AddShared(index *FuncIndex, text uintptr, data []byte, descriptor func(object.TypeID) *Type) {
	for _, c := range index.Captures {
		record[captureRecord](data, c.Record).typ = descriptor(c.Type).Addr()
	}
	if m.items == nil {
		m.items = make(map[uint32]uint32)
		m.tables.Data.Grow(TableAlign) // Offset 0 means "missing".
	}
	s := sharer{Module: m, data: data}
	textOff := uint32(text - m.md.text)
	m.tables.Funcs.Grow(len(index.Funcs) * FuncEntrySize)
	for _, f := range index.Funcs {
		m.md.ftab[m.nfunc] = functab{entryoff: textOff + f.Entry, funcoff: s.function(f.Record, textOff)}
		m.nfunc++
	}
}

// SharedRoom bounds what AddShared takes for n bytes. The items come in another order, and
// so may need other padding, but none that is aligned is smaller than its alignment.
func SharedRoom(n int) int { return 2*n + TableAlign }

// A sharer moves the items of a TableWriter's data into a module. Each of its methods is given
// the offset of an item in the data, and returns one in the module.
type sharer struct {
	*Module
	data []byte
}

func (s sharer) function(off, textOff uint32) uint32 {
	const fixedSize = unsafe.Offsetof(_func{}.funcdata)
	const funcdataSize = unsafe.Sizeof(_func{}.funcdata[0])
	var copied [1]_func
	f := &copied[0]
	copy(bytesOf(copied[:]), s.data[off:]) // What this reads past nfuncdata is not used.

	f.entryOff += textOff
	f.nameOff = s.name(f.nameOff)
	f.cuOffset = s.files(f.cuOffset*cutabEntrySize) / cutabEntrySize
	f.pcsp = s.pcTable(f.pcsp)
	f.pcfile = s.pcTable(f.pcfile)
	f.pcln = s.pcTable(f.pcln)
	for i, table := range f.pcdata {
		f.pcdata[i] = s.pcTable(table)
	}
	for f.nfuncdata > 0 && f.funcdata[f.nfuncdata-1] == noFuncdata {
		f.nfuncdata--
	}
	for i, item := range f.funcdata[:f.nfuncdata] {
		if item != noFuncdata {
			f.funcdata[i] = s.funcdata(i, item)
		}
	}
	size := fixedSize + uintptr(f.nfuncdata)*funcdataSize
	return s.put(bytesOf(copied[:])[:size], int(unsafe.Alignof(*f)))
}

func (s sharer) name(off uint32) uint32 {
	name := s.data[off:]
	return s.intern(name[:bytes.IndexByte(name, 0)+1], 1)
}

func (s sharer) files(off uint32) uint32 {
	files := slices.Clone(listAt[uint32](s.data, off))
	for i, name := range files {
		files[i] = s.name(name)
	}
	return s.intern(bytesOf(files), cutabEntrySize)
}

// pcTable takes pairs of numbers up to a zero, which does not end the table if it comes first.
func (s sharer) pcTable(off uint32) uint32 {
	if off == 0 {
		return 0
	}
	table := s.data[off:]
	n := pairSize(table)
	for table[n] != 0 {
		n += pairSize(table[n:])
	}
	return s.intern(table[:n+1], 1)
}

// pairSize returns the size of the two varints that b starts with.
func pairSize(b []byte) int {
	_, first := binary.Uvarint(b)
	_, second := binary.Uvarint(b[first:])
	return first + second
}

func (s sharer) funcdata(index int, off uint32) uint32 {
	switch index {
	case funcdataArgs, funcdataLocals:
		header := record[struct{ count, words int32 }](s.data, off)
		size := int32(unsafe.Sizeof(*header)) + header.count*((header.words+7)/8)
		return s.intern(s.data[off:][:size], int(unsafe.Alignof(*header)))
	case funcdataObjects:
		objects := slices.Clone(listAt[stackObjectRecord](s.data, off+countSize))
		for i, o := range objects {
			maskSize := (o.ptrBytes/abi.PtrSize + 7) / 8
			objects[i].gcdataoff = s.intern(s.data[o.gcdataoff:][:maskSize], 1)
		}
		return internList(s.Module, objects) - countSize
	case funcdataInlTree:
		calls := slices.Clone(listAt[inlinedCall](s.data, off))
		for i, c := range calls {
			calls[i].nameOff = s.name(c.nameOff)
		}
		return s.intern(bytesOf(calls), int(unsafe.Alignof(calls[0])))
	case funcdataOpenDefers:
		return s.intern(s.data[off:][:pairSize(s.data[off:])], 1)
	case funcdataArgInfo:
		program := s.data[off:]
		return s.intern(program[:bytes.IndexByte(program, abi.ArgEnd)+1], 1)
	case funcdataArgLiveInfo:
		withLength := s.data[off-1:]
		return s.intern(withLength[:1+int(withLength[0])], 1) + 1
	case funcdataCaptures:
		captures := slices.Clone(listAt[captureRecord](s.data, off))
		for i, c := range captures {
			captures[i].nameOff = s.name(c.nameOff)
		}
		return internList(s.Module, captures)
	}
	panic("goabi: unknown funcdata")
}

// internList is putList for a module.
func internList[T any](m *Module, items []T) uint32 {
	list := binary.NativeEndian.AppendUint64(nil, uint64(len(items)))
	return m.intern(append(list, bytesOf(items)...), TableAlign) + countSize
}

var itemSeed = maphash.MakeSeed()

// intern returns the offset of an item in the module's data, and adds the item if it is new.
// Two items may have one hash, and then the later takes the other's place in the index.
func (m *Module) intern(item []byte, align int) uint32 {
	hash := uint32(maphash.Bytes(itemSeed, item)) + uint32(align)
	used := m.tables.Data.All()[:m.tables.Data.Grow(0)]
	off, known := m.items[hash]
	if !known || int(off)%align != 0 || !bytes.HasPrefix(used[off:], item) {
		off = m.put(item, align)
		m.items[hash] = off
	}
	return off
}

// put adds an item to the module's data, and returns its offset.
func (m *Module) put(item []byte, align int) uint32 {
	data := m.tables.Data
	padding := -data.Grow(0) & (align - 1)
	off := data.Grow(padding+len(item)) + padding
	copy(data.All()[off:], item)
	return uint32(off)
}
