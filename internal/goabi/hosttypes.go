package goabi

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// HostTypes returns the types of the host program that print as s.
func HostTypes(s string) []*Type {
	// The linker lists the literals, except interfaces, and keeps *T for each named type T.
	found := typesByString(s)
	for _, p := range typesByString("*" + s) {
		found = append(found, as[elemType](p).elem)
	}
	if strings.HasPrefix(s, "interface {") {
		found = append(found, hostInterfaces()[s]...)
	}
	return found
}

// hostInterfaces returns the interface literals that the host's other types mention, by their text.
var hostInterfaces = sync.OnceValue(func() map[string][]*Type {
	byText := make(map[string][]*Type)
	note := func(t *Type) {
		if reflect.Kind(t.kind) == reflect.Interface && t.tflag&tflagNamed == 0 && len(as[interfaceType](t).methods) > 0 {
			if s := t.Reflect().String(); !slices.Contains(byText[s], t) {
				byText[s] = append(byText[s], t)
			}
		}
	}
	sections, offsets := typelinks()
	for _, off := range offsets[0] {
		t := (*Type)(unsafe.Add(sections[0], off))
		if t.eachPart(note); reflect.Kind(t.kind) == reflect.Pointer {
			as[elemType](t).elem.eachPart(note)
		}
	}
	return byText
})

// eachPart visits the types that t points to directly.
func (t *Type) eachPart(visit func(*Type)) {
	switch reflect.Kind(t.kind) {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		visit(as[elemType](t).elem)
	case reflect.Map:
		visit(as[mapType](t).key)
		visit(as[mapType](t).elem)
	case reflect.Struct:
		for _, f := range as[structType](t).fields {
			visit(f.typ)
		}
	case reflect.Func:
		in, out := as[funcType](t).params()
		for _, p := range in {
			visit(p)
		}
		for _, r := range out {
			visit(r)
		}
	}
}

//go:linkname typesByString reflect.typesByString
func typesByString(s string) []*Type

//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)
