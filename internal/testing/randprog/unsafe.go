package randprog

import "fmt"

// Everything here follows the patterns that package unsafe documents as valid. A compiler must keep the
// object alive, know where the pointer goes, and assume nothing about what it can alias.

// laundered returns a pointer of type t that has been through unsafe.Pointer.
func (g *generator) laundered(t *typ, depth int) string {
	if g.chance(30) {
		if raw := g.interior(t.elem); raw != "" {
			return t.convert(raw)
		}
	}
	return t.convert(g.raw(g.pointer(t, depth)))
}

// raw returns a pointer as an unsafe.Pointer. Package reflect can do that in a program that does not import unsafe.
func (g *generator) raw(pointer string) string {
	if !g.has[Unsafe] {
		return fmt.Sprintf("reflect.ValueOf(%s).UnsafePointer()", pointer)
	}
	return g.choose(
		form{2, func() string { return "unsafe.Pointer(" + pointer + ")" }},
		form{5, func() string { return g.displaced(pointer, "0") }},
		form{1, func() string { return fmt.Sprintf("unsafe.Pointer(&unsafe.Slice(%s, 1)[0])", pointer) }},
		form{1, func() string { return fmt.Sprintf("reflect.ValueOf(%s).UnsafePointer()", pointer) }},
		// Not UnsafeAddr, which gc inlines. It then lets a later call come before the conversion, and free the object.
		form{3, func() string { return fmt.Sprintf("unsafe.Pointer(reflect.ValueOf(%s).Pointer())", pointer) }},
	)
}

// displaced adds an offset to a pointer, and then a chain of terms that are zero when the program runs.
func (g *generator) displaced(pointer, offset string) string {
	if g.chance(20) {
		return fmt.Sprintf("unsafe.Add(unsafe.Pointer(%s), %s+zeros[0])", pointer, offset)
	}
	sum := fmt.Sprintf("uintptr(unsafe.Pointer(%s)) + %s", pointer, offset)
	for i := range pick(g, []int{0, 1, 2, 4, 8, 16}) {
		sum = fmt.Sprintf(g.oneOf("%s + zeros[%d]", "%s + zeros[%d]", "%s - zeros[%d]", "(%s) &^ zeros[%d]"), sum, i)
	}
	return "unsafe.Pointer(" + sum + ")"
}

// interior returns the address of a field or element of type t, computed from that of its container, or "".
func (g *generator) interior(t *typ) string {
	isField := func(f field) bool { return f.typ == t }
	container := pickWhere(g, g.types, func(c *typ) bool {
		return c.kind == arrayKind && c.elem == t && c.length > 0 || pickWhere(g, c.fields, isField).typ != nil
	})
	if container == nil {
		return ""
	}
	p, ok := g.place(container, address)
	if !ok {
		return ""
	}
	if container.kind == arrayKind {
		return g.displaced("&"+p.text, fmt.Sprintf("%d*unsafe.Sizeof(%s[0])", g.rand.IntN(container.length), p))
	}
	return g.displaced("&"+p.text, fmt.Sprintf("unsafe.Offsetof(%s.%s)", p, pickWhere(g, container.fields, isField).name))
}

// A pun is a second type for the memory of a variable.
type pun struct {
	view  string        // the type
	store func() string // what follows the view in an assignment that leaves the variable full
}

// punOf returns a pun for variables of type t, which is an integer, a string, a slice or a pointer.
func (g *generator) punOf(t *typ) pun {
	// An index that is not a constant keeps the array from being split into its elements.
	index := func(i int) string { return g.oneOf(fmt.Sprint(i), fmt.Sprintf("zeros[0]+%d", i)) }
	switch t.kind {
	case intKind:
		part := pickWhere(g, unsignedTypes, func(u *typ) bool { return u.bits <= t.bits })
		n := t.bits / part.bits
		return pun{fmt.Sprintf("[%d]%s", n, part), func() string {
			return fmt.Sprintf("[%s] = %s", index(g.rand.IntN(n)), g.expr(part, 0))
		}}
	case stringKind: // its length
		return pun{"[2]int", func() string { return fmt.Sprintf("[%s] /= 2", index(1)) }}
	case sliceKind: // its length
		return pun{"[3]int", func() string { return fmt.Sprintf("[%s] = 1", index(1)) }}
	}
	return pun{"[1]" + t.name, func() string { return fmt.Sprintf("[%s] = %s", index(0), g.expr(t, 0)) }}
}

// punStatement reads a variable before and after a store to it under another type.
func (g *generator) punStatement() string {
	kind := pick(g, []kind{intKind, stringKind, sliceKind, sliceKind, pointerKind})
	p, ok := g.placeOfKind(write, kind)
	if !ok {
		return ""
	}
	pun, typed, view := g.punOf(p.typ), g.name("typed"), g.name("view")
	text := fmt.Sprintf("%s := %s(&%s)\n", typed, g.oneOf("same", "opaque"), p)
	text += fmt.Sprintf("%s := (*%s)(%s)\n", view, pun.view, g.raw(typed))
	for range g.between(1, 2) {
		text += g.declareLocal(p.typ, "*"+typed)
		text += view + pun.store() + "\n"
	}
	return text + g.declareLocal(p.typ, "*"+typed)
}
