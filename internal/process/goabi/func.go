package goabi

import (
	"encoding/binary"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

const funcIDWrapper = 23

func funcID(wrapper bool) uint8 {
	if wrapper {
		return funcIDWrapper
	}
	return 0
}

const (
	funcdataArgs = iota
	funcdataLocals
	funcdataObjects
	funcdataInlTree
	funcdataOpenDefers
	numFuncdata

	funcdataCaptures = 8 // Graft's own, after all of the runtime's; see capture.go
)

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
	const padding = 8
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
	f := &t.FuncHeader
	var tables [abi.NumPCTables]uint32
	pctab := m.put(t.PCTab)
	for i, start := range t.Starts {
		if start >= 0 {
			tables[i] = pctab + uint32(start)
		}
	}
	files := make([]uint32, len(f.Files))
	for i, file := range f.Files {
		files[i] = m.name(file)
	}
	const none = ^uint32(0)
	fn := []_func{{
		entryOff: entry, nameOff: m.name(f.Name), args: f.ArgSize, deferreturn: uint32(f.DeferReturn),
		pcsp: tables[abi.PCSP], pcfile: tables[abi.PCFile], pcln: tables[abi.PCLine],
		npcdata: uint32(abi.PCSP), pcdata: [abi.PCSP]uint32(tables[:abi.PCSP]),
		cuOffset: m.put(bytesOf(files)) / 4, startLine: f.StartLine, funcID: funcID(f.Wrapper), flag: uint8(f.Flags),
		nfuncdata: numFuncdata,
	}}
	data := &fn[0].funcdata
	for i := range data {
		data[i] = none
	}
	if f.Args.Count > 0 {
		data[funcdataArgs] = m.put(encodeMaps(f.Args))
	}
	// A function without these maps is never preempted asynchronously.
	if f.Locals.Count > 0 {
		data[funcdataLocals] = m.put(encodeMaps(f.Locals))
	}
	if len(f.Objects) > 0 {
		records := make([]stackObjectRecord, len(f.Objects))
		for i, o := range f.Objects {
			records[i] = stackObjectRecord{o.Offset, o.Size, o.PtrBytes, m.put(o.Mask)}
		}
		count := binary.NativeEndian.AppendUint64(nil, uint64(len(records)))
		data[funcdataObjects] = m.put(append(count, bytesOf(records)...))
	}
	if len(f.Inlined) > 0 {
		calls := make([]inlinedCall, len(f.Inlined))
		for i, c := range f.Inlined {
			calls[i] = inlinedCall{funcID: funcID(c.Wrapper), nameOff: m.name(c.Name), parentPc: c.CallPC, startLine: c.StartLine}
		}
		data[funcdataInlTree] = m.put(bytesOf(calls))
	}
	if d := f.OpenDefers; d != (abi.OpenDefers{}) {
		data[funcdataOpenDefers] = m.put(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(d.Bits)), uint64(d.Funcs)))
	}
	if len(function.Captures) > 0 {
		data[funcdataCaptures] = m.putCaptures(function.Captures)
		fn[0].nfuncdata = funcdataCaptures + 1
	}
	stored := unsafe.Offsetof(_func{}.funcdata) + uintptr(fn[0].nfuncdata)*unsafe.Sizeof(data[0])
	return m.put(bytesOf(fn)[:stored])
}

func encodeMaps(s abi.StackMaps) []byte { return append(bytesOf([]int32{s.Count, s.Words}), s.Bits...) }

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(s[0]))
}
