package inspect

import (
	"reflect"
	"strconv"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// An InterfaceView shows the two words of an interface value. The first points to
// a type's descriptor if the interface has no methods, and otherwise to an itab.
type InterfaceView struct {
	Type       string
	HasMethods bool
	Words      [2]Address
	Itab       *Itab     `json:",omitempty"`
	Dynamic    *TypeView `json:",omitempty"` // nil for a nil interface
	Value      string

	Direct   bool // the second word is the value, and not the address of a copy
	TypedNil bool // the value is nil although the interface is not

	Data    Ref      `json:",omitempty"` // what the second word points to
	Objects []Object `json:",omitempty"`
}

// An Itab is the table of methods for one pair of an interface and a type.
type Itab struct {
	Addr            Address
	Interface, Type string
	Hash            uint32   // the type's, or 0 if the itab was made by an assertion or by reflection
	Methods         []Method // empty if the itab records that the type lacks one
}

// Interface shows the interface variable that p points to. If p is anything else,
// it shows p itself, as the any that it was passed in.
//
// Passing an interface value converts it to any, which drops its itab. So write
// Interface(&err), not Interface(err).
func Interface(p any) *InterfaceView {
	requireRuntime()
	ptr := reflect.ValueOf(p)
	if ptr.Kind() != reflect.Pointer || ptr.IsNil() || ptr.Type().Elem().Kind() != reflect.Interface {
		ptr = reflect.ValueOf(&p)
	}
	t := ptr.Type().Elem()
	held := ptr.Elem().Elem()
	first, data := goabi.Words(ptr.UnsafePointer())
	v := &InterfaceView{
		Type:       t.String(),
		HasMethods: t.NumMethod() > 0,
		Words:      [2]Address{Address(first), Address(data)},
		Value:      "nil",
	}
	if first == nil {
		return v
	}
	if v.HasMethods {
		v.Itab = readItab((*goabi.Itab)(first))
	}
	v.Dynamic = Type(held.Type())
	v.Value = format(held)
	v.Direct = goabi.TypeOf(held.Type()).IsDirect()
	v.TypedNil = canBeNil(held.Kind()) && held.IsNil()
	v.Data, v.Objects = follow(held.Type(), data, v.Direct)
	return v
}

// follow returns what a data word leads to. The word is a value of type t if direct is
// set, and otherwise the address of one.
func follow(t reflect.Type, data unsafe.Pointer, direct bool) (Ref, []Object) {
	if data == nil || direct && t.Kind() != reflect.Pointer {
		return 0, nil
	}
	if direct {
		t = t.Elem()
	}
	var w walker
	ref := w.refer("", t, data)
	return ref, w.finish()
}

func readItab(tab *goabi.Itab) *Itab {
	iface := tab.Interface().Reflect()
	v := &Itab{
		Addr:      Address(unsafe.Pointer(tab)),
		Interface: iface.String(),
		Type:      tab.Type().Reflect().String(),
		Hash:      tab.Hash(),
	}
	for i, entry := range tab.Entries() {
		m := iface.Method(i)
		v.Methods = append(v.Methods, Method{Name: m.Name, Type: m.Type.String(), Code: codeAt(entry)})
	}
	return v
}

// fill writes the itab into its box. The descriptor's box may be nil.
func (tab *Itab) fill(b, descriptor *diagram.Box) {
	b.Row("inter", tab.Interface)
	b.Arrow(descriptor, "type", tab.Type)
	b.Row("hash", hash(tab.Hash))
	for i, m := range tab.Methods {
		b.Row("fun["+strconv.Itoa(i)+"]", m.Name, m.Code.cells()[0])
	}
	if len(tab.Methods) == 0 {
		b.Row("fun[0]", "nil")
	}
}

func (v *InterfaceView) String() string { return v.draw().String() }

func (v *InterfaceView) draw() *diagram.Diagram {
	d := new(diagram.Diagram)
	name, first := "eface", "type"
	if v.HasMethods {
		name, first = "iface", "itab"
	}
	words := d.Box(v.Type+" ("+name+")", diagram.Anywhere)
	if v.Dynamic == nil {
		words.Row(first, "nil")
		words.Row("data", "nil")
		d.Notef("The interface is nil: it has neither a type nor a value.")
		return d
	}
	// The first word leads to the descriptor, through the itab if there is one.
	var tab *diagram.Box
	if v.Itab != nil {
		tab = d.Box("itab", diagram.Anywhere)
	}
	target := v.Dynamic.drawBriefly(d)
	if tab != nil {
		v.Itab.fill(tab, target)
		target = tab
	}
	words.Arrow(target, first, v.Words[0].String())
	objects := drawObjects(d, v.Objects)
	words.Arrow(objects[v.Data], "data", v.Words[1].String())
	switch {
	case v.TypedNil:
		d.Notef("This is a typed nil. The interface holds a nil %s, so it has a type and is not equal to nil.", v.Dynamic.Name)
	case v.Direct:
		d.Notef("A %s is one pointer, so the data word is the value itself.", v.Dynamic.Name)
	default:
		d.Notef("The data word points to a copy of the value.")
	}
	return d
}
