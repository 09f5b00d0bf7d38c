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
	funcval := goabi.Funcval(fn)
	v := &FuncView{Type: fn.Type().String(), Funcval: Address(funcval)}
	if funcval == nil {
		return v
	}
	entry := *(*uintptr)(funcval)
	v.Code = codeAt(entry)
	captures := goabi.Captures(entry)
	// Code that can be closed has even its static funcvals on the heap, so that they can be freed.
	if !v.Code.Loaded || captures != nil {
		v.BlockSize = goabi.HeapRoom(funcval)
	}
	v.Static = v.BlockSize == 0

	var w walker
	for _, c := range captures {
		v.Captures = append(v.Captures, w.capture(funcval, c))
	}
	if v.Captures == nil {
		// All that can be shown is the rest of the block, as numbers.
		for off := wordSize; off < v.BlockSize && len(v.Words) < maxCells; off += wordSize {
			v.Words = append(v.Words, *(*Address)(unsafe.Add(funcval, off)))
		}
	}
	v.Objects = w.finish()
	return v
}

// capture reads a field of a funcval.
func (w *walker) capture(funcval unsafe.Pointer, c goabi.Capture) Capture {
	if c.ByRef {
		variable := *(*unsafe.Pointer)(unsafe.Add(funcval, c.Offset))
		cell := Cell{
			Offset: c.Offset,
			Name:   c.Name,
			Type:   c.Type.String(),
			Value:  format(reflect.NewAt(c.Type, variable).Elem()),
			Target: w.refer(c.Name, c.Type, variable),
		}
		return Capture{Cell: cell, ByRef: true}
	}
	// A copy of no size is not read in place, as its address may be that of the next block.
	value := reflect.Zero(c.Type)
	if c.Type.Size() > 0 {
		value = reflect.NewAt(c.Type, unsafe.Add(funcval, c.Offset)).Elem()
	}
	return Capture{Cell: w.cell(c.Offset, c.Name, value)}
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
	funcval := d.Box("funcval", place(!v.Static))
	word.Arrow(funcval, v.Funcval.String())
	funcval.Row(append([]string{"+0", "code"}, v.Code.cells()...)...)
	objects := drawObjects(d, v.Objects)
	for _, c := range v.Captures {
		if c.ByRef {
			funcval.Arrow(objects[c.Target], offset(c.Offset), "&"+c.Name, "*"+c.Type, "by reference")
		} else {
			funcval.Arrow(objects[c.Target], offset(c.Offset), c.Name, c.Type+" = "+c.Value, "a copy")
		}
	}
	for i, word := range v.Words {
		funcval.Row(offset(uintptr(i+1)*wordSize), "?", fmt.Sprintf("%#x", uintptr(word)))
	}
	switch {
	case v.Static:
		d.Notef("It captures nothing, so all values of this function share one funcval.")
	case v.Captures != nil:
		// The rows say it all.
	case v.Code.Loaded:
		d.Notef("Graft has no record of this closure's captures. These are the words of its block of %d bytes.", v.BlockSize)
	default:
		d.Notef("gc compiled this closure. The runtime knows its code, and that it is in a block of %d bytes. "+
			"It does not know the captures' names or types, which of them are references, or how many of these words they use.", v.BlockSize)
	}
	return d
}
