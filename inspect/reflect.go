package inspect

import (
	"reflect"
	"strings"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// A ReflectView shows the three words of a reflect.Value: the two of an empty
// interface, and flags that say how the value was reached.
type ReflectView struct {
	Type    *TypeView `json:",omitempty"` // nil for the zero Value; for a method, the receiver's
	Pointer Address
	Kind    string
	Flags   []string `json:",omitempty"` // as package reflect names them
	CanSet  bool
	Why     string // the reason that it can or cannot be set

	Data    Ref      `json:",omitempty"` // what Pointer points to
	Objects []Object `json:",omitempty"`
}

var flagNames = [...]struct {
	bit  goabi.ValueFlag
	name string
}{
	{goabi.FlagIndir, "flagIndir"},
	{goabi.FlagAddr, "flagAddr"},
	{goabi.FlagStickyRO, "flagStickyRO"},
	{goabi.FlagEmbedRO, "flagEmbedRO"},
	{goabi.FlagMethod, "flagMethod"},
}

// Reflect shows rv.
func Reflect(rv reflect.Value) *ReflectView {
	requireRuntime()
	typ, ptr, flags := goabi.ValueWords(rv)
	v := &ReflectView{
		Pointer: Address(ptr),
		Kind:    rv.Kind().String(),
		CanSet:  rv.CanSet(),
		Why:     settability(flags),
	}
	for _, f := range flagNames {
		if flags&f.bit != 0 {
			v.Flags = append(v.Flags, f.name)
		}
	}
	if typ != nil {
		v.Type = Type(typ.Reflect())
		direct := flags&goabi.FlagIndir == 0
		v.Data, v.Objects = follow(typ.Reflect(), ptr, direct)
	}
	return v
}

// settability says why a value with the given flags can or cannot be set.
func settability(flags goabi.ValueFlag) string {
	switch {
	case flags == 0:
		return "it is the zero Value, which stands for no value at all"
	case flags&goabi.FlagMethod != 0:
		return "it is a method bound to a receiver, and no variable"
	case flags&(goabi.FlagStickyRO|goabi.FlagEmbedRO) != 0:
		return "it was reached through an unexported field"
	case flags&goabi.FlagAddr == 0:
		return "it holds a copy, and not the address of a variable; pass a pointer and call Elem"
	}
	return "it has the address of a variable, and was reached through no unexported field"
}

func (v *ReflectView) String() string { return v.draw().String() }

func (v *ReflectView) draw() *diagram.Diagram {
	d := new(diagram.Diagram)
	words := d.Box("reflect.Value", diagram.Anywhere)
	if v.Type == nil {
		words.Row("typ", "nil")
	} else {
		words.Arrow(v.Type.drawBriefly(d), "typ", v.Type.Descriptor.String())
	}
	objects := drawObjects(d, v.Objects)
	words.Arrow(objects[v.Data], "ptr", v.Pointer.String())
	words.Row("flag", strings.Join(append([]string{v.Kind}, v.Flags...), " | "))
	if v.CanSet {
		d.Notef("It can be set: %s.", v.Why)
	} else {
		d.Notef("It cannot be set: %s.", v.Why)
	}
	return d
}
