package goabi

import (
	"encoding/binary"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A TableWriter writes the runtime's tables for some functions, before it is known
// where those will lie. Its items refer to one another by offsets in Data, and to code
// by offsets from the first function. So they are ready for use at the start of a
// module, and anywhere else [Module.Add] has only to add to those offsets.
type TableWriter struct {
	Data  []byte
	Index FuncIndex

	names map[string]uint32

	// These are reused for each function.
	files   []uint32
	objects []stackObjectRecord
	inlined []inlinedCall
}

// A FuncIndex says where things are in a TableWriter's data.
type FuncIndex struct {
	Funcs    []FuncRecord // in order of entry
	Captures []CaptureType
}

// A FuncRecord has the offsets of a function's code and of its _func.
type FuncRecord struct{ Entry, Record uint32 }

// A CaptureType is the type that the captureRecord at an offset still lacks.
type CaptureType struct {
	Record uint32
	Type   object.TypeID
}

// TableAlign is the alignment that a TableWriter's data needs.
const TableAlign = 8

// NewTableWriter returns a writer that has about the room for funcs.
func NewTableWriter(funcs []object.Func) *TableWriter {
	size := TableAlign
	for i := range funcs {
		size += likelySize(&funcs[i].Tables)
	}
	return &TableWriter{
		Data:  make([]byte, TableAlign, size), // offset 0 means "missing"
		Index: FuncIndex{Funcs: make([]FuncRecord, 0, len(funcs))},
		names: make(map[string]uint32, len(funcs)),
	}
}

// likelySize returns a little more than the tables of a function usually take.
func likelySize(t *abi.FuncTables) int {
	const perFunc, perItem = 224, 32
	items := len(t.Files) + len(t.Objects) + len(t.Inlined)
	return perFunc + perItem*items + len(t.Name) + len(t.PCTab) + len(t.Args.Bits) + len(t.Locals.Bits)
}

// Add writes the tables of a function, whose entry is past those of the earlier ones.
func (w *TableWriter) Add(f *object.Func, entry uint32) {
	t := &f.Tables
	tables := w.putPCTables(t)
	fn := _func{
		entryOff:    entry,
		nameOff:     w.name(t.Name),
		args:        t.ArgSize,
		deferreturn: uint32(t.DeferReturn),
		pcsp:        tables[abi.PCSP],
		pcfile:      tables[abi.PCFile],
		pcln:        tables[abi.PCLine],
		npcdata:     uint32(abi.PCSP),
		cuOffset:    w.putFiles(t.Files) / cutabEntrySize, // Each function is a compilation unit.
		startLine:   t.StartLine,
		funcID:      funcID(t.Wrapper),
		flag:        uint8(t.Flags),
		nfuncdata:   numFuncdata,
		pcdata:      [abi.PCSP]uint32(tables[:abi.PCSP]),
		funcdata:    w.putFuncdata(&t.FuncHeader),
	}
	if len(f.Captures) > 0 {
		fn.funcdata[funcdataCaptures] = w.putCaptures(f.Captures)
		fn.nfuncdata = funcdataCaptures + 1
	}
	size := unsafe.Offsetof(fn.funcdata) + uintptr(fn.nfuncdata)*unsafe.Sizeof(fn.funcdata[0])
	w.align()
	at := w.put(bytesOf([]_func{fn})[:size])
	w.Index.Funcs = append(w.Index.Funcs, FuncRecord{Entry: entry, Record: at})
}

// cutabEntrySize is the size of the offset of a file's name. A cuOffset counts those.
const cutabEntrySize = 4

func (w *TableWriter) putFiles(names []string) uint32 {
	w.files = w.files[:0]
	for _, name := range names {
		w.files = append(w.files, w.name(name))
	}
	return putList(w, w.files)
}

// putPCTables writes the pc-value tables, and returns the offset of each, or 0 for an empty one.
func (w *TableWriter) putPCTables(t *abi.FuncTables) (offsets [abi.NumPCTables]uint32) {
	base := w.put(t.PCTab)
	for i, start := range t.Starts {
		if start >= 0 {
			offsets[i] = base + uint32(start)
		}
	}
	return offsets
}

// putFuncdata writes the funcdata that the runtime reads, and returns the offset of each.
func (w *TableWriter) putFuncdata(f *abi.FuncHeader) (offsets [funcdataCaptures + 1]uint32) {
	for i := range offsets {
		offsets[i] = noFuncdata
	}
	if f.Args.Count > 0 {
		offsets[funcdataArgs] = w.putStackMaps(f.Args)
	}
	// A function without these maps is never preempted asynchronously.
	if f.Locals.Count > 0 {
		offsets[funcdataLocals] = w.putStackMaps(f.Locals)
	}
	if len(f.Objects) > 0 {
		offsets[funcdataObjects] = w.putStackObjects(f.Objects)
	}
	if len(f.Inlined) > 0 {
		offsets[funcdataInlTree] = w.putInlineTree(f.Inlined)
	}
	if f.OpenDefers != (abi.OpenDefers{}) {
		offsets[funcdataOpenDefers] = uint32(len(w.Data))
		w.Data = binary.AppendUvarint(w.Data, uint64(f.OpenDefers.Bits))
		w.Data = binary.AppendUvarint(w.Data, uint64(f.OpenDefers.Funcs))
	}
	if len(f.ArgInfo) > 0 {
		offsets[funcdataArgInfo] = w.put(f.ArgInfo)
	}
	if len(f.ArgLiveInfo) > 0 {
		w.Data = append(w.Data, byte(len(f.ArgLiveInfo))) // for sharing, as it does not show its end
		offsets[funcdataArgLiveInfo] = w.put(f.ArgLiveInfo)
	}
	return offsets
}

// putStackMaps writes a runtime.stackmap: the number of bitmaps, the bits in each, and then the bitmaps.
func (w *TableWriter) putStackMaps(maps abi.StackMaps) uint32 {
	w.align()
	off := w.put(bytesOf([]int32{maps.Count, maps.Words}))
	w.put(maps.Bits)
	return off
}

// putStackObjects writes a record of each object. The runtime reads the list's count too,
// so the result is the offset of that.
func (w *TableWriter) putStackObjects(objects []abi.StackObject) uint32 {
	w.objects = w.objects[:0]
	for _, o := range objects {
		w.objects = append(w.objects, stackObjectRecord{off: o.Offset, size: o.Size, ptrBytes: o.PtrBytes, gcdataoff: w.put(o.Mask)})
	}
	return putList(w, w.objects) - countSize
}

func (w *TableWriter) putInlineTree(inlined []abi.InlinedCall) uint32 {
	w.inlined = w.inlined[:0]
	for _, c := range inlined {
		w.inlined = append(w.inlined, inlinedCall{
			funcID:    funcID(c.Wrapper),
			nameOff:   w.name(c.Name),
			parentPc:  c.CallPC,
			startLine: c.StartLine,
		})
	}
	return putList(w, w.inlined)
}

// name returns the offset of a function's or a file's name.
func (w *TableWriter) name(s string) uint32 {
	off, ok := w.names[s]
	if !ok {
		off = uint32(len(w.Data))
		w.Data = append(w.Data, s...)
		w.Data = append(w.Data, 0)
		w.names[s] = off
	}
	return off
}

// put appends b to the data, and returns its offset.
func (w *TableWriter) put(b []byte) uint32 {
	off := uint32(len(w.Data))
	w.Data = append(w.Data, b...)
	return off
}

func (w *TableWriter) align() {
	var padding [TableAlign]byte
	w.put(padding[:-len(w.Data)&(TableAlign-1)])
}

// countSize is the size of the number of items, which comes before a list.
const countSize = 8

// putList writes items after their number, and returns the offset of the first.
func putList[T any](w *TableWriter, items []T) uint32 {
	w.align()
	w.Data = binary.NativeEndian.AppendUint64(w.Data, uint64(len(items)))
	return w.put(bytesOf(items))
}

// listAt returns the items that putList has written at off.
func listAt[T any](data []byte, off uint32) []T {
	return unsafe.Slice(record[T](data, off), *record[uint64](data, off-countSize))
}

// record returns the item at off. It has no pointers, and data does not move.
func record[T any](data []byte, off uint32) *T { return (*T)(unsafe.Pointer(&data[off])) }

// rebase adds dataOff to each offset of an item, in f and in the lists that are f's alone,
// and textOff to its entry. Until then, those offsets count from the start of data.
func (f *_func) rebase(data []byte, textOff, dataOff uint32) {
	files := listAt[uint32](data, f.cuOffset*cutabEntrySize)
	for i := range files {
		files[i] += dataOff
	}
	f.cuOffset += dataOff / cutabEntrySize
	f.entryOff += textOff
	f.nameOff += dataOff

	rebaseTable := func(off *uint32) {
		if *off != 0 {
			*off += dataOff
		}
	}
	rebaseTable(&f.pcsp)
	rebaseTable(&f.pcfile)
	rebaseTable(&f.pcln)
	for i := range f.pcdata {
		rebaseTable(&f.pcdata[i])
	}

	for i, off := range f.funcdata[:f.nfuncdata] {
		if off != noFuncdata {
			rebaseFuncdata(data, i, off, dataOff)
			f.funcdata[i] += dataOff
		}
	}
}

// rebaseFuncdata adds dataOff to the offsets in the funcdata with the given index, which is at off.
func rebaseFuncdata(data []byte, index int, off, dataOff uint32) {
	switch index {
	case funcdataObjects:
		objects := listAt[stackObjectRecord](data, off+countSize)
		for i := range objects {
			objects[i].gcdataoff += dataOff
		}
	case funcdataInlTree:
		calls := listAt[inlinedCall](data, off)
		for i := range calls {
			calls[i].nameOff += dataOff
		}
	case funcdataCaptures:
		captures := listAt[captureRecord](data, off)
		for i := range captures {
			captures[i].nameOff += dataOff
		}
	}
}

// FuncName returns the name of the loaded function that starts at entry. Unlike
// runtime.FuncForPC it does not look at what is inlined there, nor shorten type arguments.
func FuncName(entry uintptr) string {
	f, module := findfunc(entry)
	return cString(module.funcnametab[f.nameOff:])
}
