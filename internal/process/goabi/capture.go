package goabi

import (
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// A funcval does not say what it holds: it has no descriptor, and only its code
// knows its layout. So a loaded closure can carry a description among its
// funcdata, in a slot past those that the runtime reads. Package inspect shows it.

// A Capture is a field of a funcval.
type Capture struct {
	Name   string
	Type   reflect.Type
	Offset uintptr
	ByRef  bool // the field points to a Type
}

// A captureRecord is a Capture in a module's tables. Its count comes before the first.
type captureRecord struct {
	typ     uintptr // descriptors are never freed
	offset  uintptr
	nameOff uint32
	byRef   bool
}

// capturesSize bounds the bytes that putCaptures takes.
func capturesSize(captures []object.Capture) (n int) {
	const padding = 8
	for _, c := range captures {
		n += int(unsafe.Sizeof(captureRecord{})) + len(c.Name) + 2*padding
	}
	return n
}

// putCaptures writes captures into the module's tables, and returns their offset.
func (m *Module) putCaptures(captures []Capture) uint32 {
	records := make([]captureRecord, len(captures))
	for i, c := range captures {
		records[i] = captureRecord{typ: TypeOf(c.Type).Addr(), offset: c.Offset, nameOff: m.name(c.Name), byRef: c.ByRef}
	}
	count := bytesOf([]int{len(records)})
	return m.put(append(count, bytesOf(records)...))
}

// Captures returns the fields of the funcvals whose code starts at entry, if it is
// loaded code that describes them.
func Captures(entry uintptr) []Capture {
	f, module := findfunc(entry)
	if f == nil || f.nfuncdata <= funcdataCaptures {
		return nil
	}
	count := (*int)(Pointer(module.gofunc + uintptr(f.funcdata[funcdataCaptures])))
	records := unsafe.Slice((*captureRecord)(unsafe.Add(unsafe.Pointer(count), unsafe.Sizeof(*count))), *count)
	captures := make([]Capture, len(records))
	for i, r := range records {
		captures[i] = Capture{
			Name:   cString(module.funcnametab[r.nameOff:]),
			Type:   (*Type)(Pointer(r.typ)).Reflect(),
			Offset: r.offset,
			ByRef:  r.byRef,
		}
	}
	return captures
}
