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
		found = append(found, unlisted().interfaces[s]...)
	}
	return found
}

// An index has those of the host's types that cannot be looked up by their text.
type index struct {
	interfaces map[string][]*Type // the literals, by their text
	maps       []*mapType         // with a struct or an array for a key
}

// unlisted finds them in the types that the linker does list.
var unlisted = sync.OnceValue(func() index {
	x := index{interfaces: make(map[string][]*Type)}
	note := func(t *Type) {
		switch kind := reflect.Kind(t.kind); {
		case kind == reflect.Interface && t.tflag&tflagNamed == 0 && len(as[interfaceType](t).methods) > 0:
			if s := t.Reflect().String(); !slices.Contains(x.interfaces[s], t) {
				x.interfaces[s] = append(x.interfaces[s], t)
			}
		case kind == reflect.Map && as[mapType](t).key.isCompound() && !slices.Contains(x.maps, as[mapType](t)):
			x.maps = append(x.maps, as[mapType](t))
		}
	}
	sections, offsets := typelinks()
	for _, off := range offsets[0] {
		t := (*Type)(unsafe.Add(sections[0], off))
		note(t)
		if t.eachPart(note); reflect.Kind(t.kind) == reflect.Pointer {
			as[elemType](t).elem.eachPart(note)
		}
	}
	return x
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
