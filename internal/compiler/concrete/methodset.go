package concrete

import (
	"go/types"
	"reflect"
	"slices"
)

// Methods returns the method set of t, in the order of its table. Generic
// methods are not part of it.
func (t *Type) Methods() []*Method {
	if t.IsInterface() {
		return t.Under().methods
	}
	if !t.hasMethods {
		t.hasMethods = true
		switch {
		case t.Kind != reflect.Pointer:
			t.methods = methodSet(t, false)
		case t.named == nil && t.elem.Kind != reflect.Pointer && !t.elem.IsInterface():
			// No other pointer has methods.
			t.methods = methodSet(t.elem, true)
		}
	}
	return t.methods
}

// methodSet returns the method set of t, or of *t if indirect.
//
// It searches the embedded fields breadth first. A name belongs to the shallowest field
// or method that has it, and to neither if there are two at that depth:
//
//	type T struct{ A; B; Size int }      A has Read, Close and Size; B has Close
//
// T has only Read. Close is ambiguous, and the field hides A's Size.
func methodSet(t *Type, indirect bool) (set []*Method) {
	if t.named == nil && t.Kind != reflect.Struct {
		return nil
	}
	names := make(selectors)
	seen := make(map[*Type]bool)
	level := []embedding{{t: t, indirect: indirect}}
	for len(level) > 0 {
		for _, e := range level {
			seen[e.t] = true
		}
		var next []embedding
		for _, e := range level {
			names.addMethods(e)
			if e.t.Kind == reflect.Struct {
				names.addFields(e)
				next = e.appendEmbedded(next, seen)
			}
		}
		level = next
	}

	for _, s := range names {
		if s.method != nil {
			set = append(set, s.method)
		}
	}
	slices.SortFunc(set, compareMethods)
	return set
}

// An embedding is a type that the search for methods has reached.
type embedding struct {
	t         *Type
	path      []int // the fields that lead here; its length is the depth
	indirect  bool  // there is a pointer on the way, so pointer methods count
	ambiguous bool  // more than one path of this length leads here
}

// appendEmbedded adds the types that the struct e embeds to the next level of the search, unless
// they have been seen at a shallower one.
func (e embedding) appendEmbedded(next []embedding, seen map[*Type]bool) []embedding {
	for i, f := range e.t.Fields() {
		if !f.Embedded {
			continue
		}
		inner := e
		inner.t = f.Type
		inner.path = append(slices.Clip(e.path), i)
		if f.Type.isLiteralPointer() {
			inner.t = f.Type.elem
			inner.indirect = true
		}

		same := slices.IndexFunc(next, func(other embedding) bool { return other.t == inner.t })
		switch {
		case same >= 0:
			next[same].ambiguous = true
		case !seen[inner.t]:
			next = append(next, inner)
		}
	}
	return next
}

// selectors says what each name that the search has met would select.
type selectors map[qualifiedName]selection

// A qualifiedName is the name of a field or a method, with its package if it is not exported.
type qualifiedName struct{ name, pkg string }

type selection struct {
	depth  int
	method *Method // nil if the name is taken, but by no method of the set
}

// addMethods adds the methods that e's type has without embedded fields.
func (names selectors) addMethods(e embedding) {
	for _, m := range e.t.ownMethods() {
		m.Path = e.path
		name := qualifiedName{m.Name, PathOf(m.Pkg)}
		isGeneric := m.Decl != nil && m.Decl.Signature().TypeParams().Len() > 0
		if isGeneric || m.Pointer && !e.indirect {
			names.add(e, name, nil) // It is not in the set, but it still hides deeper ones.
		} else {
			names.add(e, name, m)
		}
	}
}

// addFields adds the fields of the struct e, which hide deeper methods.
func (names selectors) addFields(e embedding) {
	for _, f := range e.t.Fields() {
		names.add(e, qualifiedName{f.Name, PathOf(f.Pkg)}, nil)
	}
}

// add records that a member of e has the given name. M is that member, if it may be in the set.
func (names selectors) add(e embedding, name qualifiedName, m *Method) {
	depth := len(e.path)
	old, taken := names[name]
	if taken && old.depth < depth {
		return
	}
	if taken || e.ambiguous {
		m = nil
	}
	names[name] = selection{depth: depth, method: m}
}

// ownMethods returns fresh copies of the methods that t has without embedded fields.
func (t *Type) ownMethods() (list []*Method) {
	switch {
	case t.IsInterface():
		for _, m := range t.Methods() {
			list = append(list, &Method{Name: m.Name, Pkg: m.Pkg, Owner: t, typ: m.typ})
		}
	case t.named != nil:
		for decl := range t.named.obj.Type().(*types.Named).Methods() {
			if decl.Name() != "_" {
				list = append(list, t.Declared(decl))
			}
		}
	}
	return list
}
