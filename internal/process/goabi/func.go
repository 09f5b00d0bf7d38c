package goabi

import (
	"encoding/binary"
	"unsafe"
)

// A PCTable is one of the tables that map a function's offsets to values.
type PCTable uint8

const (
	PCUnsafe   PCTable = iota // SafePoint or UnsafePoint
	PCStackMap                // an index into FuncInfo.Locals and Args
	PCInline                  // an index into FuncInfo.Inlined, or -1
	_                         // ArgLiveIndex
	PCBounds                  // see Bounds.PCData
	PCSP                      // the distance from SP to the return address; the first table that is not pcdata
	PCFile                    // an index into FuncInfo.Files
	PCLine
	NumPCTables
)

// The values of PCUnsafe.
const (
	SafePoint   = -1
	UnsafePoint = -2 // no asynchronous preemption here
)

// A PCValue says that a table has Value from offset PC on. Before the first, it has -1.
type PCValue struct{ PC, Value int32 }

// A FuncInfo is what the runtime must know about a function.
type FuncInfo struct {
	Name        string
	StartLine   int32
	Wrapper     bool // hidden from tracebacks, runtime.Caller and recover
	Flags       FuncFlags
	Size        int32
	ArgSize     int32
	DeferReturn int32 // the offset of the call at which a recovered frame resumes, or 0
	Files       []string
	Tables      [NumPCTables][]PCValue

	// The stack maps. Map 0 applies while morestack runs. Bit 0 is the word with
	// the lowest address; the last word of Locals lies just below varp.
	Args, Locals StackMaps
	Objects      []StackObject // in order of address
	Inlined      []InlinedCall
	OpenDefers   *OpenDefers
}

// FuncFlags are the runtime's marks for a function that is written in assembly.
type FuncFlags uint8

const (
	FuncTopFrame FuncFlags = 1 << iota // unwinding stops at it
	FuncWritesSP                       // a profile or a signal cannot unwind through it
	FuncAssembly                       // it is never preempted asynchronously
)

// ArgSizeUnknown is the ArgSize of assembly that does not declare one.
const ArgSizeUnknown = -1 << 31

// StackNoSplit is how many bytes of stack the functions without a stack check may use between them.
const StackNoSplit = 800

// StackMaps is a list of bitmaps of Words bits each, padded to whole bytes.
type StackMaps struct {
	Count, Words int32
	Bits         []byte
}

// A StackObject is a local that the collector scans if a live pointer reaches it.
type StackObject struct {
	Offset         int32 // from varp, so negative
	Size, PtrBytes int32
	Mask           []byte
}

// An InlinedCall is a frame that has no return address of its own.
type InlinedCall struct {
	Name      string
	StartLine int32
	Wrapper   bool
	CallPC    int32 // the offset of an instruction that has the position of the call
}

// OpenDefers says how far below varp a frame keeps its open-coded defers.
type OpenDefers struct{ Bits, Funcs int32 }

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
	pcdata             [PCSP]uint32
	funcdata           [numFuncdata]uint32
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

// FuncTables is a FuncInfo with its pc-value tables in the runtime's encoding.
type FuncTables struct {
	info   FuncInfo
	pctab  []byte
	starts [NumPCTables]int32 // -1 for an empty table
}

// Encode does the part of registering a function that needs no module.
func (f *FuncInfo) Encode() *FuncTables {
	entries := 0
	for _, values := range f.Tables {
		entries += len(values)
	}
	t := &FuncTables{info: *f, pctab: make([]byte, 0, 2*entries+4*len(f.Tables))} // most numbers take one byte
	t.info.Tables = [NumPCTables][]PCValue{}
	for i, values := range f.Tables {
		t.starts[i] = -1
		if len(values) > 0 {
			t.starts[i] = int32(len(t.pctab))
			t.pctab = appendPCTable(t.pctab, values, f.Size, int32(host.pcHeader.minLC))
		}
	}
	return t
}

// Value returns what a table says at an offset in the function, as runtime.pcvalue would.
func (t *FuncTables) Value(table PCTable, pc int32) int32 {
	value, end := int64(-1), int32(0)
	for at := int(t.starts[table]); at >= 0 && end <= pc; {
		change, n := binary.Varint(t.pctab[at:])
		length, m := binary.Uvarint(t.pctab[at+n:])
		value, end, at = value+change, end+int32(length)*int32(host.pcHeader.minLC), at+n+m
	}
	return int32(value)
}

// Size bounds the bytes that t takes in a module's data table.
func (t *FuncTables) Size() int {
	const padding = 8
	f := &t.info
	n := int(unsafe.Sizeof(_func{})) + len(f.Name) + len(t.pctab) + len(f.Args.Bits) + len(f.Locals.Bits) + 16*padding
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

// appendPCTable encodes a table for runtime.step: pairs of a change of value and
// a number of instruction units. A change of zero ends it, except at the start.
func appendPCTable(out []byte, values []PCValue, size, unit int32) []byte {
	written, run := int32(-1), PCValue{0, -1}
	flush := func(end int32) {
		out = binary.AppendVarint(out, int64(run.Value-written))
		out = binary.AppendUvarint(out, uint64((end-run.PC)/unit))
		written = run.Value
	}
	for i, v := range values {
		if v.PC == size || i+1 < len(values) && values[i+1].PC == v.PC || v.Value == run.Value {
			continue
		}
		if v.PC > run.PC {
			flush(v.PC)
		}
		run = v
	}
	flush(size)
	return append(out, 0)
}

// place writes a function's tables and returns the offset of its _func.
func (m *Module) place(t *FuncTables, entry uint32) uint32 {
	f := &t.info
	var tables [NumPCTables]uint32
	pctab := m.put(t.pctab)
	for i, start := range t.starts {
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
		pcsp: tables[PCSP], pcfile: tables[PCFile], pcln: tables[PCLine],
		npcdata: uint32(PCSP), pcdata: [PCSP]uint32(tables[:PCSP]),
		cuOffset: m.put(bytesOf(files)) / 4, startLine: f.StartLine, funcID: funcID(f.Wrapper), flag: uint8(f.Flags),
		nfuncdata: numFuncdata, funcdata: [numFuncdata]uint32{none, none, none, none, none},
	}}
	data := &fn[0].funcdata
	if f.Args.Count > 0 {
		data[funcdataArgs] = m.put(f.Args.encode())
	}
	// A function without these maps is never preempted asynchronously.
	if f.Locals.Count > 0 {
		data[funcdataLocals] = m.put(f.Locals.encode())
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
	if d := f.OpenDefers; d != nil {
		data[funcdataOpenDefers] = m.put(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(d.Bits)), uint64(d.Funcs)))
	}
	return m.put(bytesOf(fn))
}

func (s StackMaps) encode() []byte { return append(bytesOf([]int32{s.Count, s.Words}), s.Bits...) }

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(s[0]))
}
