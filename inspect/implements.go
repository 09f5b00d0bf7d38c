package inspect

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// An ImplementsView says whether a type has each method of an interface.
type ImplementsView struct {
	Type, Interface string
	Implements      bool
	Methods         []Requirement
}

// A Requirement is a method of the interface, and what the type has for it.
type Requirement struct {
	Name, Type string
	Verdict    Verdict
	Found      string `json:",omitempty"` // the method that comes closest, if it does not match
}

// A Verdict says whether a type has a method, or why not.
type Verdict string

const (
	Present         Verdict = "present"
	Missing         Verdict = "missing"
	PointerReceiver Verdict = "pointer receiver" // only *T has it
	WrongType       Verdict = "wrong type"
	OtherPackage    Verdict = "other package" // it is unexported, so the same name is not the same method
)

// Implements explains why t does or does not implement iface. It panics if t is
// nil or iface is not an interface type.
func Implements(t, iface reflect.Type) *ImplementsView {
	requirePair("Implements", t, iface)
	v := &ImplementsView{Type: t.String(), Interface: iface.String(), Implements: true}
	own := methodSet(t)
	ofPointer := methodSet(reflect.PointerTo(t))
	for _, want := range methodSet(iface) {
		r := Requirement{Name: want.Name, Type: want.Type.String()}
		r.Verdict, r.Found = findMethod(want, own, ofPointer)
		v.Methods = append(v.Methods, r)
		v.Implements = v.Implements && r.Verdict == Present
	}
	return v
}

// requirePair panics in the name of caller unless t is a type and iface an interface type.
func requirePair(caller string, t, iface reflect.Type) {
	requireRuntime()
	if t == nil {
		panic("inspect." + caller + ": the type is nil")
	}
	if iface == nil || iface.Kind() != reflect.Interface {
		panic(fmt.Sprintf("inspect.%s: %v is not an interface type", caller, iface))
	}
}

// findMethod looks for want in the method sets of a type and of its pointer type. If
// neither has it, found describes a method whose name is the same but for case.
func findMethod(want abi.Method, own, ofPointer []abi.Method) (verdict Verdict, found string) {
	matches := func(m abi.Method) bool {
		return m.Name == want.Name && m.PkgPath == want.PkgPath && m.Type == want.Type
	}
	if slices.ContainsFunc(own, matches) {
		return Present, ""
	}
	if slices.ContainsFunc(ofPointer, matches) {
		return PointerReceiver, ""
	}
	for _, m := range slices.Concat(own, ofPointer) {
		if !strings.EqualFold(m.Name, want.Name) {
			continue
		}
		found = m.Name
		if m.Type != nil {
			found = signature(m.Name, m.Type.String())
		}
		switch {
		case m.Name == want.Name && m.PkgPath == want.PkgPath:
			return WrongType, found
		case m.Name == want.Name:
			return OtherPackage, m.PkgPath + "." + found
		}
	}
	return Missing, found
}

func (v *ImplementsView) String() string { return v.draw().String() }

func (v *ImplementsView) draw() *diagram.Diagram {
	d := new(diagram.Diagram)
	verb := " implements "
	if !v.Implements {
		verb = " does not implement "
	}
	b := d.Box(v.Type+verb+v.Interface, diagram.Anywhere)
	if len(v.Methods) == 0 {
		b.Row("no methods are required")
	}
	for _, m := range v.Methods {
		b.Row(signature(m.Name, m.Type), string(m.Verdict))
		switch {
		case m.Verdict == PointerReceiver:
			d.Notef("Method %s has a pointer receiver, so it is in the method set of *%s but not of %[2]s.", m.Name, v.Type)
		case m.Verdict == WrongType:
			d.Notef("Method %s has another type: %s.", m.Name, m.Found)
		case m.Verdict == OtherPackage:
			d.Notef("Method %s is unexported, and %s belongs to another package.", m.Name, m.Found)
		case m.Found != "":
			d.Notef("Method %s is missing, but there is %s.", m.Name, m.Found)
		}
	}
	return d
}
