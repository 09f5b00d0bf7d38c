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

// putCaptures writes captures without their types, and returns their offset.
func (w *TableWriter) putCaptures(captures []object.Capture) uint32 {
	records := make([]captureRecord, len(captures))
	for i, c := range captures {
		records[i] = captureRecord{offset: uintptr(c.Offset), nameOff: w.name(c.Name), byRef: c.ByRef}
	}
	off := putList(w, records)
	for i, c := range captures {
		at := off + uint32(i)*uint32(unsafe.Sizeof(records[0]))
		w.Index.Captures = append(w.Index.Captures, CaptureType{Record: at, Type: c.Type})
	}
	return off
}

// Captures returns the fields of the funcvals whose code starts at entry, if it is
// loaded code that describes them.
func Captures(entry uintptr) []Capture {
	f, module := findfunc(entry)
	if f == nil || f.nfuncdata <= funcdataCaptures {
		return nil
	}
	records := listAt[captureRecord](module.pclntable, f.funcdata[funcdataCaptures])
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
