package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// component returns a type to build another from.
func (g *generator) component(maxWeight int) *typ {
	if g.chance(40) {
		return pick(g, basicTypes)
	}
	return pickWhere(g, g.types, func(t *typ) bool { return t.weight <= maxWeight })
}

// declareTypes invents the program's types and declares them, with their support functions and methods.
func (g *generator) declareTypes() {
	g.types = slices.Clone(basicTypes)
	makers := []func() *typ{
		g.newStruct, g.newArray, g.newBasic, g.newStruct, g.newPointer, g.newSlice,
		g.newStruct, g.newMap, g.newFunc, g.newPointer, g.newInterface,
		g.newArray, g.newLinked,
	}
	for i := range derivedTypes {
		g.intern(makers[i%len(makers)]())
	}
	g.intern(sliceOf(intType)) // a variadic parameter needs a slice type without a name
	g.bytes = g.intern(sliceOf(uint8Type))
	for _, t := range g.types {
		if !t.basic() {
			g.declareSum(t)
			g.declareMake(t)
		}
		for _, m := range t.methods {
			if t.kind == interfaceKind {
				g.declareConstrained(t, m)
			} else {
				g.declareMethod(t, m)
			}
		}
	}
}

// intern adds t to the program's types, unless an identical one is there, and returns the one to use.
func (g *generator) intern(t *typ) *typ {
	if i := slices.IndexFunc(g.types, func(u *typ) bool { return u.name == t.name }); i >= 0 {
		return g.types[i]
	}
	t.id = len(g.types)
	g.types = append(g.types, t)
	return t
}

// define declares t under a name of its own, that many times in a hundred.
func (g *generator) define(percent int, t *typ) *typ {
	if g.chance(percent) {
		name := g.name("T")
		g.declare("type %s %s", name, t)
		t.name, t.literal, t.defined = name, t.name, true
	}
	return t
}

func (g *generator) newBasic() *typ {
	t := *pickWhere(g, basicTypes, func(t *typ) bool { return t.kind == intKind || t.kind == floatKind })
	return g.define(100, &t)
}

func (g *generator) newArray() *typ {
	// The lengths straddle the points where copying and clearing change strategy.
	n := pick(g, []int{0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 33, 130})
	elem := g.component(maxWeight / max(n, 1))
	name := fmt.Sprintf("[%d]%s", n, elem)
	return g.define(30, &typ{kind: arrayKind, name: name, length: n, elem: elem, weight: n * elem.weight})
}

func (g *generator) newStruct() *typ {
	t := &typ{kind: structKind}
	var body strings.Builder
	n := pick(g, []int{0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 9, 10, 17})
	if inner := g.embeddable(); inner != nil && g.chance(40) {
		t.fields = append(t.fields, field{strings.TrimPrefix(inner.name, "*"), inner, true})
		t.weight = inner.weight
		fmt.Fprintln(&body, inner)
	}
	for range n {
		f := field{name: g.name("f"), typ: g.component(maxWeight / (2 * n))}
		t.fields = append(t.fields, f)
		t.weight += f.typ.weight
		fmt.Fprintln(&body, f.name, f.typ)
	}
	t.name = "struct {\n" + body.String() + "}"
	return g.define(100, t)
}

func (g *generator) embeddable() *typ {
	return pickWhere(g, g.types, func(t *typ) bool {
		return t.weight <= maxWeight/2 && (t.defined || t.kind == pointerKind && t.elem.defined && t.elem.kind == structKind)
	})
}

func (g *generator) newPointer() *typ {
	for {
		if elem := g.component(maxWeight); !elem.sizeless() {
			return pointerTo(elem)
		}
	}
}

func pointerTo(elem *typ) *typ {
	return &typ{kind: pointerKind, name: "*" + elem.name, elem: elem, weight: elem.weight}
}

// pointerType returns the type *elem, which need not be one of the program's own.
func (g *generator) pointerType(elem *typ) *typ {
	for _, t := range g.types {
		if t.kind == pointerKind && t.elem == elem {
			return t
		}
	}
	return pointerTo(elem)
}

func (g *generator) newSlice() *typ {
	return g.define(25, sliceOf(g.component(maxWeight/maxLen)))
}

func sliceOf(elem *typ) *typ {
	return &typ{kind: sliceKind, name: "[]" + elem.name, elem: elem, weight: 3 + maxLen/2*elem.weight}
}

func (g *generator) newMap() *typ {
	// Floats would make keys that cannot be found again, and pointers keys that a sum cannot tell apart.
	key := pickWhere(g, g.types, func(t *typ) bool { return t.weight <= 10 && t.madeOf(boolKind, intKind, stringKind) })
	if g.chance(25) {
		key = stringType
	}
	elem := g.component(maxWeight / maxLen)
	name := fmt.Sprintf("map[%s]%s", key, elem)
	return g.define(25, &typ{kind: mapKind, name: name, key: key, elem: elem, weight: 1 + maxLen/2*(key.weight+elem.weight)})
}

func (g *generator) newFunc() *typ {
	sig := g.signature()
	return g.define(100, &typ{kind: funcKind, name: "func" + sig.String(), sig: sig, weight: 1})
}

// newInterface makes an interface, and gives its methods to some earlier types.
func (g *generator) newInterface() *typ {
	t := &typ{kind: interfaceKind, weight: 2}
	var body strings.Builder
	for range g.between(0, 3) {
		m := method{name: g.name(g.oneOf("M", "m")), sig: g.signature()}
		t.methods = append(t.methods, m)
		fmt.Fprintf(&body, "%s%s\n", m.name, m.sig)
	}
	t.name = "interface {\n" + body.String() + "}"

	candidates := slices.Clone(g.types)
	for len(t.dynamic) == 0 {
		for _, c := range candidates {
			if held := g.implement(t, c); held != nil && !slices.Contains(t.dynamic, held) {
				t.dynamic = append(t.dynamic, held)
				t.weight = max(t.weight, held.weight)
			}
		}
	}
	return g.define(100, t)
}

// implement may make c or *c satisfy the interface, and then returns that type.
func (g *generator) implement(iface, c *typ) *typ {
	switch {
	case c.kind == interfaceKind:
		return nil
	case len(iface.methods) == 0:
		if g.chance(20) {
			return c
		}
		return nil
	case len(c.fields) > 0 && c.fields[0].embedded && slices.Contains(iface.dynamic, c.fields[0].typ):
		return c // by promotion
	case !c.defined || len(iface.dynamic) >= 4 || !g.chance(25):
		return nil
	}
	pointer := !c.sizeless() && g.chance(50)
	for _, m := range iface.methods {
		m.pointer = pointer && g.chance(70)
		c.methods = append(c.methods, m)
	}
	if pointer {
		return g.intern(pointerTo(c))
	}
	return c
}

// signature returns a signature that now and then overflows the integer or floating-point registers.
func (g *generator) signature() signature {
	return signature{g.tuple(g.between(0, 4)), g.tuple(g.between(0, 2))}
}

func (g *generator) tuple(n int) []*typ {
	next := g.anyType
	if g.chance(7) {
		n = g.between(8, 19)
		if g.chance(50) {
			next = func() *typ {
				if g.chance(85) {
					return pick(g, floatTypes)
				}
				return g.anyType()
			}
		}
	}
	types := make([]*typ, n)
	for i := range types {
		types[i] = next()
	}
	return types
}

func (s signature) String() string {
	return fmt.Sprintf("(%s) (%s)", typeList(s.params), typeList(s.results))
}

func typeList(types []*typ) string {
	return list(len(types), func(i int) string { return types[i].name })
}
