package randprog

import (
	"fmt"
	"slices"
)

// A scope lists the names that are visible, innermost last. Restoring a saved copy ends a block.
type scope struct {
	vars  []*variable
	funcs []*function
}

type variable struct {
	name  string
	typ   *typ
	owner *frame // nil for a global
	fixed bool   // a loop's end depends on it, so only that loop may change it
	roomy bool   // a slice or string of at least three elements, which only a meddler may replace
}

func (v *variable) String() string { return v.name }

// newVariable makes a local variable that is not visible yet.
func (g *generator) newVariable(t *typ) *variable {
	return &variable{name: g.name("v"), typ: t, owner: g.fn}
}

// bind makes a visible local variable. The caller writes its declaration.
func (g *generator) bind(t *typ) *variable {
	v := g.newVariable(t)
	g.show(v)
	return v
}

func (g *generator) show(vars ...*variable) { g.scope.vars = append(g.scope.vars, vars...) }

// newest returns the variable that was last made visible.
func (g *generator) newest() *variable { return g.scope.vars[len(g.scope.vars)-1] }

// An access is what will be done with a place.
type access int

const (
	read access = iota
	address
	write
)

// A place is an addressable expression.
type place struct {
	text     string
	typ      *typ
	indirect bool   // reached through a pointer or a slice, so perhaps not the function's own
	pointer  string // p, if the text is (*p)
}

func (p place) String() string { return p.text }

// pointee returns the place of type t that the pointer p refers to.
func pointee(p string, t *typ) place {
	return place{text: "(*" + p + ")", typ: t, indirect: true, pointer: p}
}

// operand returns the text of p for a selector or an index to follow, which mostly leaves a star implicit.
func (g *generator) operand(p place) string {
	if p.pointer != "" && p.typ.core == nil && g.chance(80) {
		return p.pointer
	}
	return p.text
}

// pickVariable returns a visible variable that allows the access and satisfies ok, or nil. It leans towards
// recent ones, so that results feed into each other.
func (g *generator) pickVariable(a access, ok func(*typ) bool) *variable {
	usable := func(v *variable) bool {
		return (a == read || !v.fixed) && (a != write || !g.fn.pure || v.owner == g.fn) && ok(v.typ)
	}
	if g.chance(40) {
		if v := pickWhere(g, g.scope.vars[max(0, len(g.scope.vars)-6):], usable); v != nil {
			return v
		}
	}
	return pickWhere(g, g.scope.vars, usable)
}

// place returns a place of type t, if one is at hand.
func (g *generator) place(t *typ, a access) (p place, ok bool) {
	v := g.pickVariable(a, func(u *typ) bool { return u.reaches(t) })
	if v == nil {
		return p, false
	}
	for p = (place{text: v.name, typ: v.typ}); p.typ != t; {
		g.mention(v, p)
		p, _ = g.step(p, func(u *typ) bool { return u.reaches(t) })
	}
	g.mention(v, p)
	return p, g.allows(v, p, a)
}

// placeOfKind returns a place whose type is of one of the kinds, if one is at hand.
func (g *generator) placeOfKind(a access, kinds ...kind) (place, bool) {
	for range 4 {
		if p, ok := g.place(g.typeOfKind(kinds...), a); ok {
			return p, true
		}
	}
	return place{}, false
}

// anyPlace returns a place of any type, if one is at hand.
func (g *generator) anyPlace(a access) (p place, ok bool) {
	anything := func(*typ) bool { return true }
	v := g.pickVariable(a, anything)
	if v == nil {
		return p, false
	}
	p = place{text: v.name, typ: v.typ}
	for more := true; more && g.chance(75); {
		g.mention(v, p)
		p, more = g.step(p, anything)
	}
	g.mention(v, p)
	return p, g.allows(v, p, a)
}

// allows reports whether the current function may have that access to p, which is reached from v.
func (g *generator) allows(v *variable, p place, a access) bool {
	if v.roomy && p.text == v.name {
		return a == read
	}
	return a != write || !g.fn.pure || !p.indirect
}

// step goes from p to one of its parts whose type satisfies ok. It returns p and false if there is none.
func (g *generator) step(p place, ok func(*typ) bool) (place, bool) {
	switch t := p.typ; {
	case t.kind == structKind:
		if f := pickWhere(g, t.fields, func(f field) bool { return ok(f.typ) }); f.typ != nil {
			return g.selectField(p, f, ok), true
		}
	case t.kind == arrayKind && t.length > 0:
		return place{text: fmt.Sprintf("%s[%s]", g.operand(p), g.arrayIndex(t.length)), typ: t.elem, indirect: p.indirect}, true
	case t.kind == sliceKind:
		return place{text: fmt.Sprintf("%s[%s]", p, g.sliceIndex(p.text)), typ: t.elem, indirect: true}, true
	case t.kind == pointerKind:
		return pointee(p.text, t.elem), true
	}
	return p, false
}

// selectField selects f, or a field that is promoted through it.
func (g *generator) selectField(p place, f field, ok func(*typ) bool) place {
	if f.embedded && g.chance(50) {
		inner, indirect := f.typ, p.indirect
		if inner.kind == pointerKind {
			inner, indirect = inner.elem, true
		}
		if promoted := pickWhere(g, inner.fields, func(f field) bool { return ok(f.typ) }); promoted.typ != nil {
			return place{text: g.operand(p) + "." + promoted.name, typ: promoted.typ, indirect: indirect}
		}
	}
	return place{text: g.operand(p) + "." + f.name, typ: f.typ, indirect: p.indirect}
}

// indexVariable returns an integer variable, or nil. Indexes use no more than that, or paths would nest
// without end.
func (g *generator) indexVariable() *variable {
	v := g.pickVariable(read, func(t *typ) bool { return t.kind == intKind })
	if v != nil {
		g.mention(v, place{text: v.name, typ: v.typ})
	}
	return v
}

func (g *generator) arrayIndex(length int) string {
	v := g.indexVariable()
	switch {
	case g.fn.meddler != nil && length > 1 && g.chance(70):
		return g.meddledIndex()
	case v == nil || g.chance(55):
		return fmt.Sprint(g.rand.IntN(length))
	case slices.Contains([]int{2, 4, 8, 16}, length):
		return fmt.Sprintf("%s&%d", v, length-1)
	}
	return fmt.Sprintf("%s(%s)%%%d", pick(g, unsignedTypes), v, length)
}

func (g *generator) sliceIndex(slice string) string {
	if m := g.fn.meddler; m != nil {
		// The slice may be replaced between taking its length and indexing it.
		if slices.Contains(m.roomy, slice) {
			return g.meddledIndex()
		}
		return "0"
	}
	if v := g.indexVariable(); v != nil && g.chance(50) {
		return fmt.Sprintf("uint(%s)%%uint(len(%s))", v, slice)
	}
	return g.oneOf("0", "0", "len("+slice+")-1", "len("+slice+")/2")
}
