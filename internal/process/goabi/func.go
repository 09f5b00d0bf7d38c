package goabi

import (
	"encoding/binary"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// funcIDWrapper marks a function that tracebacks, runtime.Caller and recover skip.
const funcIDWrapper = 23

func funcID(wrapper bool) uint8 {
	if wrapper {
		return funcIDWrapper
	}
	return 0
}

// These are the indexes of a function's funcdata: its tables that do not vary with the program counter.
const (
	funcdataArgs = iota
	funcdataLocals
	funcdataObjects
	funcdataInlTree
	funcdataOpenDefers
	numFuncdata

	funcdataCaptures = 8 // Graft's own, after all of the runtime's; see capture.go
)

// noFuncdata is the offset of funcdata that a function lacks.
const noFuncdata = ^uint32(0)

// A _func is the runtime's record of a function, with the two lists of offsets that follow it.
type _func struct {
	entryOff, nameOff  uint32
	args               int32
	deferreturn        uint32
	pcsp, pcfile, pcln uint32
	npcdata, cuOffset  uint32
	startLine          int32
	funcID, flag, _    uint8
	nfuncdata          uint8
	pcdata             [abi.PCSP]uint32
	funcdata           [funcdataCaptures + 1]uint32 // only nfuncdata of them are stored
}

type inlinedCall struct {
	funcID    uint8
	_         [3]byte
	nameOff   uint32
	parentPc  int32
	startLine int32
}

type stackObjectRecord struct {
	off, size, ptrBytes int32
	gcdataoff           uint32
}

// TablesSize bounds the bytes that a function takes in a module's data table.
func TablesSize(fn *object.Func) int {
	t := &fn.Tables
	const padding = 8 // the most that put adds to an item, with the zero that ends a name
	f := &t.FuncHeader
	n := int(unsafe.Sizeof(_func{})) + len(f.Name) + len(t.PCTab) + len(f.Args.Bits) + len(f.Locals.Bits) + 16*padding
	n += capturesSize(fn.Captures)
	for _, file := range f.Files {
		n += len(file) + 4 + padding
	}
	for _, o := range f.Objects {
		n += int(unsafe.Sizeof(stackObjectRecord{})) + len(o.Mask) + padding
	}
	for _, c := range f.Inlined {
		n += int(unsafe.Sizeof(inlinedCall{})) + len(c.Name) + padding
	}
	return n
}

// A Func is a function that has been given its place in a module's text.
type Func struct {
	Entry    uintptr
	Tables   *abi.FuncTables
	Captures []Capture
}

// place writes a function's tables and returns the offset of its _func. Entry counts from the module's text.
func (m *Module) place(function Func, entry uint32) uint32 {
	t := function.Tables
	tables := m.putPCTables(t)
	files := make([]uint32, len(t.Files))
	for i, file := range t.Files {
		files[i] = m.name(file)
	}
	fn := _func{
		entryOff:    entry,
		nameOff:     m.name(t.Name),
		args:        t.ArgSize,
		deferreturn: uint32(t.DeferReturn),
		pcsp:        tables[abi.PCSP],
		pcfile:      tables[abi.PCFile],
		pcln:        tables[abi.PCLine],
		npcdata:     uint32(abi.PCSP),
		cuOffset:    m.put(bytesOf(files)) / 4, // Each function is a compilation unit. This is an index into cutab.
		startLine:   t.StartLine,
		funcID:      funcID(t.Wrapper),
		flag:        uint8(t.Flags),
		nfuncdata:   numFuncdata,
		pcdata:      [abi.PCSP]uint32(tables[:abi.PCSP]),
		funcdata:    m.putFuncdata(&t.FuncHeader),
	}
	if len(function.Captures) > 0 {
		fn.funcdata[funcdataCaptures] = m.putCaptures(function.Captures)
		fn.nfuncdata = funcdataCaptures + 1
	}
	size := unsafe.Offsetof(fn.funcdata) + uintptr(fn.nfuncdata)*unsafe.Sizeof(fn.funcdata[0])
	return m.put(bytesOf([]_func{fn})[:size])
}

// putPCTables writes the pc-value tables, and returns the offset of each, or 0 for an empty one.
func (m *Module) putPCTables(t *abi.FuncTables) (offsets [abi.NumPCTables]uint32) {
	base := m.put(t.PCTab)
	for i, start := range t.Starts {
		if start >= 0 {
			offsets[i] = base + uint32(start)
		}
	}
	return offsets
}

// putFuncdata writes the funcdata that the runtime reads, and returns the offset of each.
func (m *Module) putFuncdata(f *abi.FuncHeader) (offsets [funcdataCaptures + 1]uint32) {
	for i := range offsets {
		offsets[i] = noFuncdata
	}
	if f.Args.Count > 0 {
		offsets[funcdataArgs] = m.putStackMaps(f.Args)
	}
	// A function without these maps is never preempted asynchronously.
	if f.Locals.Count > 0 {
		offsets[funcdataLocals] = m.putStackMaps(f.Locals)
	}
	if len(f.Objects) > 0 {
		offsets[funcdataObjects] = m.putStackObjects(f.Objects)
	}
	if len(f.Inlined) > 0 {
		offsets[funcdataInlTree] = m.putInlineTree(f.Inlined)
	}
	if f.OpenDefers != (abi.OpenDefers{}) {
		info := binary.AppendUvarint(nil, uint64(f.OpenDefers.Bits))
		info = binary.AppendUvarint(info, uint64(f.OpenDefers.Funcs))
		offsets[funcdataOpenDefers] = m.put(info)
	}
	return offsets
}

// putStackMaps writes a runtime.stackmap: the number of bitmaps, the bits in each, and then the bitmaps.
func (m *Module) putStackMaps(maps abi.StackMaps) uint32 {
	header := bytesOf([]int32{maps.Count, maps.Words})
	return m.put(append(header, maps.Bits...))
}

// putStackObjects writes the number of objects, and then a record of each.
func (m *Module) putStackObjects(objects []abi.StackObject) uint32 {
	records := make([]stackObjectRecord, len(objects))
	for i, o := range objects {
		records[i] = stackObjectRecord{off: o.Offset, size: o.Size, ptrBytes: o.PtrBytes, gcdataoff: m.put(o.Mask)}
	}
	count := binary.NativeEndian.AppendUint64(nil, uint64(len(records)))
	return m.put(append(count, bytesOf(records)...))
}

func (m *Module) putInlineTree(inlined []abi.InlinedCall) uint32 {
	calls := make([]inlinedCall, len(inlined))
	for i, c := range inlined {
		calls[i] = inlinedCall{
			funcID:    funcID(c.Wrapper),
			nameOff:   m.name(c.Name),
			parentPc:  c.CallPC,
			startLine: c.StartLine,
		}
	}
	return m.put(bytesOf(calls))
}

// bytesOf returns the memory of s.
func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(s[0]))
}
