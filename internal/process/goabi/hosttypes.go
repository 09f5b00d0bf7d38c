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

// unlistedTypes has those of the host's types that cannot be looked up by their text.
type unlistedTypes struct {
	interfaces map[string][]*Type // the literals that have methods, by their text
	maps       []*mapType         // those with a struct or an array for a key
}

// unlisted finds them among the types that the linker does list, and their parts.
var unlisted = sync.OnceValue(func() *unlistedTypes {
	found := &unlistedTypes{interfaces: make(map[string][]*Type)}
	sections, offsets := typelinks()
	for _, off := range offsets[0] { // The first section is the host's.
		t := (*Type)(unsafe.Add(sections[0], off))
		found.add(t)
		t.eachPart(found.add)
		// A named type is listed only through its pointer type.
		if t.reflectKind() == reflect.Pointer {
			as[elemType](t).elem.eachPart(found.add)
		}
	}
	return found
})

// add records t, if it is of a sort that u is for.
func (u *unlistedTypes) add(t *Type) {
	switch t.reflectKind() {
	case reflect.Interface:
		if t.tflag&tflagNamed != 0 || len(as[interfaceType](t).methods) == 0 {
			return
		}
		text := t.Reflect().String()
		if !slices.Contains(u.interfaces[text], t) {
			u.interfaces[text] = append(u.interfaces[text], t)
		}
	case reflect.Map:
		m := as[mapType](t)
		if m.key.isCompound() && !slices.Contains(u.maps, m) {
			u.maps = append(u.maps, m)
		}
	}
}

// eachPart visits the types that t points to directly.
func (t *Type) eachPart(visit func(*Type)) {
	switch t.reflectKind() {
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
