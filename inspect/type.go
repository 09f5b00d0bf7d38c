package inspect

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// A TypeView shows a type's descriptor. That of a nil reflect.Type has only a name.
type TypeView struct {
	Name, Kind  string
	Descriptor  Address
	Size, Align uintptr
	Padding     uintptr // the bytes between and after the fields of a struct
	Hash        uint32
	Comparable  bool

	// PtrBytes is the length of the prefix that the collector scans. Mask has a 1
	// or a 0 for each word of it, and ends in "…" if there are more than 48.
	PtrBytes uintptr
	Mask     string

	Fields         []Field  `json:",omitempty"`
	Methods        []Method `json:",omitempty"` // the method set of T
	PointerMethods []Method `json:",omitempty"` // and that of *T
}

// A Field is a field of a struct.
type Field struct {
	Name, Type   string
	Offset, Size uintptr
	Padding      uintptr // after it
}

// A Method is a member of a method set, or a slot of an itab.
type Method struct {
	Name string
	Type string // without the receiver; empty if the host's linker has dropped it
	Code Code   `json:",omitzero"` // zero for an interface's method
}

// Type shows the descriptor of t.
func Type(t reflect.Type) *TypeView {
	requireRuntime()
	if t == nil {
		return &TypeView{Name: "nil"}
	}
	desc := goabi.TypeOf(t)
	v := &TypeView{
		Name:       t.String(),
		Kind:       t.Kind().String(),
		Descriptor: Address(desc.Addr()),
		Size:       t.Size(),
		Align:      uintptr(t.Align()),
		Hash:       desc.Hash(),
		Comparable: t.Comparable(),
		PtrBytes:   desc.PtrBytes(),
		Mask:       mask(t),
		Methods:    methods(t),
	}
	if t.Kind() != reflect.Pointer {
		v.PointerMethods = methods(reflect.PointerTo(t))
	}
	if t.Kind() == reflect.Struct {
		v.addFields(t)
	}
	return v
}

// addFields lists the fields of the struct type t, and adds up their padding.
func (v *TypeView) addFields(t reflect.Type) {
	for i := range t.NumField() {
		f := t.Field(i)
		next := t.Size()
		if i+1 < t.NumField() {
			next = t.Field(i + 1).Offset
		}
		padding := next - f.Offset - f.Type.Size()
		v.Fields = append(v.Fields, Field{
			Name:    f.Name,
			Type:    f.Type.String(),
			Offset:  f.Offset,
			Size:    f.Type.Size(),
			Padding: padding,
		})
		v.Padding += padding
	}
}

// mask returns the text for TypeView.Mask.
func mask(t reflect.Type) string {
	const longest = 48
	var bits []byte
	for word := range goabi.TypeOf(t).PtrBytes() / wordSize {
		if word == longest {
			return string(bits) + "…"
		}
		bits = append(bits, '0'+maskBit(t, word))
	}
	return string(bits)
}

// maskBit returns 1 if a word of t is a pointer. If the descriptor has no mask
// yet, it asks the part of t that the word is in, as the runtime will.
func maskBit(t reflect.Type, word uintptr) byte {
	desc := goabi.TypeOf(t)
	if word*wordSize >= desc.PtrBytes() {
		return 0
	}
	if mask := desc.Mask(); mask != nil {
		return mask[word/8] >> (word % 8) & 1
	}
	if t.Kind() == reflect.Array {
		elemWords := t.Elem().Size() / wordSize
		return maskBit(t.Elem(), word%elemWords)
	}
	// It is a struct. The word is in the last field that starts at or before it.
	i := t.NumField() - 1
	for t.Field(i).Offset > word*wordSize {
		i--
	}
	return maskBit(t.Field(i).Type, word-t.Field(i).Offset/wordSize)
}

// methodSet returns the methods of t, with the unexported ones.
func methodSet(t reflect.Type) (set []abi.Method) {
	if t.Kind() != reflect.Interface {
		return goabi.Methods(t)
	}
	for m := range t.Methods() {
		set = append(set, abi.Method{Name: m.Name, PkgPath: m.PkgPath, Type: m.Type})
	}
	return set
}

func methods(t reflect.Type) (list []Method) {
	for _, m := range methodSet(t) {
		method := Method{Name: m.Name}
		if m.Type != nil {
			method.Type = m.Type.String()
		}
		if m.Tfn != 0 {
			method.Code = codeAt(m.Tfn)
		}
		list = append(list, method)
	}
	return list
}

// signature returns a method as an interface would declare it.
func signature(name, typ string) string { return name + strings.TrimPrefix(typ, "func") }

// drawBriefly adds a box for the descriptor, with the fields that tell types apart.
func (v *TypeView) drawBriefly(d *diagram.Diagram) *diagram.Box {
	b := d.Box("type "+v.Name, diagram.Anywhere)
	b.Row("kind", v.Kind)
	b.Row("size", fmt.Sprint(v.Size))
	b.Row("hash", hash(v.Hash))
	return b
}

func (v *TypeView) String() string { return v.draw().String() }

func (v *TypeView) draw() *diagram.Diagram {
	d := new(diagram.Diagram)
	if v.Descriptor == 0 {
		d.Box("reflect.Type", diagram.Anywhere).Row("nil")
		d.Notef("A nil interface has no type, so there is no descriptor.")
		return d
	}
	b := v.drawBriefly(d)
	b.Row("align", fmt.Sprint(v.Align))
	if v.PtrBytes == 0 {
		b.Row("pointers", "none")
	} else {
		b.Row("pointers", fmt.Sprintf("%s, in the first %d bytes", v.Mask, v.PtrBytes))
	}
	b.Row("comparable", strconv.FormatBool(v.Comparable))
	if len(v.Fields) > 0 {
		v.drawFields(d, b)
	}
	drawMethods(d, b, "methods", v.Name, v.Methods)
	if len(v.PointerMethods) > 0 {
		drawMethods(d, b, "methods of *T", "*"+v.Name, v.PointerMethods)
	}
	return d
}

// drawFields adds a box for the fields and their padding, and an arrow to it from the descriptor's.
func (v *TypeView) drawFields(d *diagram.Diagram, descriptor *diagram.Box) {
	layout := d.Box("layout", diagram.Anywhere)
	descriptor.Arrow(layout, "fields", fmt.Sprintf("%d, with %s of padding", len(v.Fields), count(v.Padding, "byte")))
	for _, f := range v.Fields {
		layout.Row(offset(f.Offset), f.Name, f.Type, count(f.Size, "byte"))
		if f.Padding > 0 {
			layout.Row(offset(f.Offset+f.Size), "", "(padding)", count(f.Padding, "byte"))
		}
	}
}

// drawMethods adds a row to the descriptor's box that counts the methods of the type
// named owner. If there are any, it leads to a box that lists them.
func drawMethods(d *diagram.Diagram, descriptor *diagram.Box, label, owner string, list []Method) {
	var set *diagram.Box
	if len(list) > 0 {
		set = d.Box("method set of "+owner, diagram.Anywhere)
	}
	descriptor.Arrow(set, label, strconv.Itoa(len(list)))
	for _, m := range list {
		set.Row(signature(m.Name, m.Type))
	}
}
