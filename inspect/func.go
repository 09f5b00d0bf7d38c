package inspect

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// A FuncView shows a func value: one word, which points to a funcval. That is
// the address of the code, followed by the captures.
type FuncView struct {
	Type    string
	Funcval Address // 0 for a nil func, whose other fields are zero too
	Code    Code    `json:",omitzero"`
	Static  bool    // the funcval has no captures, and all values of the function share it

	// Captures are known only for closures that Graft has compiled. Of others, the
	// runtime knows the size of the heap block, whose first Words follow the code.
	Captures  []Capture `json:",omitempty"`
	BlockSize uintptr   `json:",omitempty"`
	Words     []Address `json:",omitempty"`

	Objects []Object `json:",omitempty"`
}

// A Capture is a variable that a closure uses, or the receiver of a method value.
// The type and the value are the variable's even if the funcval holds its address.
type Capture struct {
	Cell
	ByRef bool // the funcval points to the variable; otherwise it has a copy
}

const wordSize = unsafe.Sizeof(uintptr(0))

// Func shows the function f. It panics if f is not one.
func Func(f any) *FuncView {
	requireRuntime()
	fn := reflect.ValueOf(f)
	if fn.Kind() != reflect.Func {
		panic(fmt.Sprintf("inspect.Func: %T is not a function", f))
	}
	record := goabi.Funcval(fn)
	v := &FuncView{Type: fn.Type().String(), Funcval: Address(record)}
	if record == nil {
		return v
	}
	entry := *(*uintptr)(record)
	v.Code, v.BlockSize = codeAt(entry), goabi.HeapRoom(record)
	v.Static = v.BlockSize == 0

	var w walker
	for _, c := range goabi.Captures(entry) {
		v.Captures = append(v.Captures, w.capture(record, c))
	}
	for off := wordSize; v.Captures == nil && off < v.BlockSize && len(v.Words) < maxCells; off += wordSize {
		v.Words = append(v.Words, *(*Address)(unsafe.Add(record, off)))
	}
	v.Objects = w.finish()
	return v
}

func (w *walker) capture(record unsafe.Pointer, c goabi.Capture) Capture {
	if c.ByRef {
		p := *(*unsafe.Pointer)(unsafe.Add(record, c.Offset))
		value := format(reflect.NewAt(c.Type, p).Elem())
		return Capture{Cell{c.Offset, c.Name, c.Type.String(), value, w.refer(c.Name, c.Type, p)}, true}
	}
	value := reflect.Zero(c.Type)
	if c.Type.Size() > 0 { // or else its address may be that of the next block
		value = reflect.NewAt(c.Type, unsafe.Add(record, c.Offset)).Elem()
	}
	return Capture{w.cell(c.Offset, c.Name, value), false}
}

func (v *FuncView) String() string { return v.draw().String() }

func (v *FuncView) draw() *diagram.Diagram {
	d := new(diagram.Diagram)
	word := d.Box(v.Type, diagram.Anywhere)
	if v.Funcval == 0 {
		word.Row("nil")
		d.Notef("A nil func points to no funcval. Calling it panics.")
		return d
	}
	record := d.Box("funcval", place(!v.Static))
	word.Arrow(record, v.Funcval.String())
	record.Row(append([]string{"+0", "code"}, v.Code.cells()...)...)
	objects := drawObjects(d, v.Objects)
	for _, c := range v.Captures {
		if c.ByRef {
			record.Arrow(objects[c.Target], offset(c.Offset), "&"+c.Name, "*"+c.Type, "by reference")
		} else {
			record.Arrow(objects[c.Target], offset(c.Offset), c.Name, c.Type+" = "+c.Value, "a copy")
		}
	}
	for i, word := range v.Words {
		record.Row(offset(uintptr(i+1)*wordSize), "?", fmt.Sprintf("%#x", uintptr(word)))
	}
	switch {
	case v.Static:
		d.Notef("It captures nothing, so all values of this function share one funcval.")
	case v.Captures != nil:
	case v.Code.Loaded:
		d.Notef("Graft has no record of this closure's captures. These are the words of its block of %d bytes.", v.BlockSize)
	default:
		d.Notef("gc compiled this closure. The runtime knows its code, and that it is in a block of %d bytes. "+
			"It does not know the captures' names or types, which of them are references, or how many of these words they use.", v.BlockSize)
	}
	return d
}
