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
	maxObjects = 6  // past this many, a view takes only captured variables
	maxCells   = 12 // of one object
)

// A walker follows pointers breadth first, and visits each variable once.
type walker struct {
	objects []Object
	values  []reflect.Value // of each object
}

// refer returns the object of type t at p, which is not nil, and adds it if it is new.
// The name is that of a captured variable, or empty.
func (w *walker) refer(name string, t reflect.Type, p unsafe.Pointer) Ref {
	for i, o := range w.objects {
		if o.Addr == Address(p) && w.values[i].Type() == t && (name == "" || name == o.Name) {
			return Ref(i + 1)
		}
	}
	if name == "" && len(w.objects) >= maxObjects {
		return 0
	}
	w.objects = append(w.objects, Object{
		Addr:   Address(p),
		Name:   name,
		Type:   t.String(),
		OnHeap: goabi.HeapRoom(p) > 0,
	})
	w.values = append(w.values, reflect.NewAt(t, p).Elem())
	return Ref(len(w.objects))
}

// cell describes v. If that is a pointer, what it points to joins the objects.
func (w *walker) cell(off uintptr, name string, v reflect.Value) Cell {
	c := Cell{Offset: off, Name: name, Type: v.Type().String(), Value: format(v)}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		c.Target = w.refer("", v.Type().Elem(), v.UnsafePointer())
	}
	return c
}

// finish reads the objects, and returns them.
func (w *walker) finish() []Object {
	for i := 0; i < len(w.objects); i++ { // Reading one may add more.
		cells, more := w.cells(w.values[i])
		w.objects[i].Cells = cells
		w.objects[i].More = more
	}
	return w.objects
}

// cells returns the first fields of a struct and the number of the others, or any other value as one cell.
func (w *walker) cells(v reflect.Value) (cells []Cell, more int) {
	if v.Kind() != reflect.Struct || v.NumField() == 0 {
		return []Cell{w.cell(0, "", v)}, 0
	}
	for i := range min(v.NumField(), maxCells) {
		field := v.Type().Field(i)
		cells = append(cells, w.cell(field.Offset, field.Name, v.Field(i)))
	}
	return cells, v.NumField() - len(cells)
}

// drawObjects adds a box for each object, and returns them by Ref.
func drawObjects(d *diagram.Diagram, objects []Object) []*diagram.Box {
	boxes := []*diagram.Box{nil} // Ref 0 leads nowhere.
	for _, o := range objects {
		title := o.Type
		if o.Name != "" {
			title = o.Name + " " + title
		}
		boxes = append(boxes, d.Box(title, place(o.OnHeap)))
	}
	// The rows come second, as an arrow may lead to any box.
	for i, o := range objects {
		box := boxes[i+1]
		for _, c := range o.Cells {
			if c.Name == "" {
				box.Arrow(boxes[c.Target], c.Value)
			} else {
				box.Arrow(boxes[c.Target], offset(c.Offset), c.Name, c.Type, c.Value)
			}
		}
		if o.More > 0 {
			box.Row("… and " + count(o.More, "more field"))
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
