package inspect

import (
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// An Object is a variable that a view's pointers lead to. A view lists only the nearest few.
type Object struct {
	Addr   Address
	Name   string `json:",omitempty"` // of a captured variable
	Type   string
	OnHeap bool
	Cells  []Cell // the first fields of a struct, or else the whole value
	More   int    `json:",omitempty"` // the number of fields left out
}

// A Cell is a field of an object or of a funcval.
type Cell struct {
	Offset uintptr
	Name   string `json:",omitempty"`
	Type   string
	Value  string // shortened if it is long
	Target Ref    `json:",omitempty"`
}

// A Ref says which of a view's Objects a pointer leads to, counting from 1. It is
// 0 for nil, for what is no pointer, and where the view ends.
type Ref int

const (
	maxObjects = 6 // beyond those that are named
	maxCells   = 12
)

// A walker follows pointers breadth first, and visits each variable once.
type walker struct {
	objects []Object
	values  []reflect.Value // of each object
}

// refer returns the object of type t at p, which is not nil.
func (w *walker) refer(name string, t reflect.Type, p unsafe.Pointer) Ref {
	for i, o := range w.objects {
		if o.Addr == Address(p) && w.values[i].Type() == t && (name == "" || name == o.Name) {
			return Ref(i + 1)
		}
	}
	if name == "" && len(w.objects) >= maxObjects {
		return 0
	}
	w.objects = append(w.objects, Object{Addr: Address(p), Name: name, Type: t.String(), OnHeap: goabi.HeapRoom(p) > 0})
	w.values = append(w.values, reflect.NewAt(t, p).Elem())
	return Ref(len(w.objects))
}

func (w *walker) cell(off uintptr, name string, v reflect.Value) Cell {
	c := Cell{Offset: off, Name: name, Type: v.Type().String(), Value: format(v)}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		c.Target = w.refer("", v.Type().Elem(), v.UnsafePointer())
	}
	return c
}

// finish reads the objects, which may lead to more.
func (w *walker) finish() []Object {
	for i := 0; i < len(w.objects); i++ {
		var cells []Cell
		if v := w.values[i]; v.Kind() != reflect.Struct || v.NumField() == 0 {
			cells = append(cells, w.cell(0, "", v))
		} else {
			for j := range min(v.NumField(), maxCells) {
				field := v.Type().Field(j)
				cells = append(cells, w.cell(field.Offset, field.Name, v.Field(j)))
			}
			w.objects[i].More = v.NumField() - len(cells)
		}
		w.objects[i].Cells = cells
	}
	return w.objects
}

// drawObjects adds a box for each object, and returns them by Ref.
func drawObjects(d *diagram.Diagram, objects []Object) []*diagram.Box {
	boxes := []*diagram.Box{nil}
	for _, o := range objects {
		title := o.Type
		if o.Name != "" {
			title = o.Name + " " + title
		}
		boxes = append(boxes, d.Box(title, place(o.OnHeap)))
	}
	for i, o := range objects {
		for _, c := range o.Cells {
			if c.Name == "" {
				boxes[i+1].Arrow(boxes[c.Target], c.Value)
			} else {
				boxes[i+1].Arrow(boxes[c.Target], offset(c.Offset), c.Name, c.Type, c.Value)
			}
		}
		if o.More > 0 {
			boxes[i+1].Row("… and " + count(o.More, "more field"))
		}
	}
	return boxes
}

func place(onHeap bool) diagram.Place {
	if onHeap {
		return diagram.Heap
	}
	return diagram.Static
}
