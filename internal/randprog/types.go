package randprog

import (
	"fmt"
	"slices"
	"strings"
)

type kind int

const (
	boolKind kind = iota
	intKind
	floatKind
	complexKind
	stringKind
	arrayKind
	structKind
	pointerKind
	sliceKind
	mapKind
	funcKind
	interfaceKind
)

// A typ is a type of the generated program.
type typ struct {
	kind    kind
	name    string // as written in the source
	defined bool   // declared by the program, and so able to have methods
	id      int    // names the type's sum and make functions
	weight  int    // roughly how many scalars a value can reach

	bits   int  // of a number
	signed bool // of an integer
	length int  // of an array
	key    *typ
	elem   *typ
	fields []field
	sig    signature // of a function

	methods []method // declared on a defined type, or required by an interface
	dynamic []*typ   // what an interface may hold
}

type field struct {
	name     string
	typ      *typ
	embedded bool // only the first field may be, so promotion is never ambiguous
}

type method struct {
	name    string
	sig     signature
	pointer bool // has a pointer receiver
}

type signature struct {
	params, results []*typ
}

func integerType(name string, bits int) *typ {
	return &typ{kind: intKind, name: name, bits: bits, signed: name[0] == 'i', weight: 1}
}

// The predeclared types. All programs share them, and never change them.
var (
	boolType    = &typ{kind: boolKind, name: "bool", weight: 1}
	stringType  = &typ{kind: stringKind, name: "string", weight: 2}
	float32Type = &typ{kind: floatKind, name: "float32", bits: 32, weight: 1}
	float64Type = &typ{kind: floatKind, name: "float64", bits: 64, weight: 1}
	intType     = integerType("int", 64)
	int32Type   = integerType("int32", 32)
	uintType    = integerType("uint", 64)
	uint8Type   = integerType("uint8", 8)
	uint16Type  = integerType("uint16", 16)
	uint32Type  = integerType("uint32", 32)
	uint64Type  = integerType("uint64", 64)

	unsignedTypes = []*typ{uint8Type, uint16Type, uint32Type, uint64Type}
	integerTypes  = slices.Concat(unsignedTypes, []*typ{
		integerType("int8", 8), integerType("int16", 16), int32Type, integerType("int64", 64),
		intType, uintType, integerType("uintptr", 64),
	})
	floatTypes = []*typ{float32Type, float64Type}
	basicTypes = slices.Concat(integerTypes, floatTypes, []*typ{
		boolType, stringType,
		{kind: complexKind, name: "complex64", bits: 64, weight: 2},
		{kind: complexKind, name: "complex128", bits: 128, weight: 2},
	})

	// typeParam stands for any integer type, so its constants are those that all of them hold.
	typeParam = &typ{kind: intKind, name: "N", bits: 7, weight: 1}
)

const (
	derivedTypes = 44  // how many types a program adds to the predeclared ones
	maxWeight    = 300 // of any type
	maxLen       = 12  // beyond which slices and maps are not grown
)

func (t *typ) String() string { return t.name }

func (t *typ) basic() bool { return t.kind <= stringKind }

// convert returns the conversion of x to t.
func (t *typ) convert(x string) string {
	if t.defined || t.basic() {
		return fmt.Sprintf("%s(%s)", t, x)
	}
	return fmt.Sprintf("(%s)(%s)", t, x)
}

// madeOf reports whether t is of one of the kinds, or an array or struct of nothing else.
func (t *typ) madeOf(kinds ...kind) bool {
	switch t.kind {
	case arrayKind:
		return t.elem.madeOf(kinds...)
	case structKind:
		return !slices.ContainsFunc(t.fields, func(f field) bool { return !f.typ.madeOf(kinds...) })
	}
	return slices.Contains(kinds, t.kind)
}

// plain reports whether the zero value of t is full.
func (t *typ) plain() bool { return t.madeOf(boolKind, intKind, floatKind, complexKind, stringKind) }

// comparable reports whether == is defined on t and cannot panic.
func (t *typ) comparable() bool {
	return t.madeOf(boolKind, intKind, floatKind, complexKind, stringKind, pointerKind)
}

// sizeless reports whether t occupies no memory. The spec leaves open whether pointers to such are equal.
func (t *typ) sizeless() bool { return t.weight == 0 }

// reaches reports whether fields, elements and indirections lead from a t to a target.
func (t *typ) reaches(target *typ) bool {
	if t == target {
		return true
	}
	switch t.kind {
	case arrayKind:
		return t.length > 0 && t.elem.reaches(target)
	case pointerKind, sliceKind:
		return t.elem.reaches(target)
	}
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.typ.reaches(target) })
}

// anyType returns a type, an integer more often than not.
func (g *generator) anyType() *typ {
	if g.chance(40) {
		return g.integerType()
	}
	return pick(g, g.types)
}

func (g *generator) integerType() *typ {
	if g.fn != nil && g.fn.generic && g.chance(60) {
		return typeParam
	}
	return g.typeOfKind(intKind)
}

// typeOfKind returns a type of one of the kinds. Every program has some of each.
func (g *generator) typeOfKind(kinds ...kind) *typ {
	return pickWhere(g, g.types, func(t *typ) bool { return slices.Contains(kinds, t.kind) })
}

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
	}
	for i := range derivedTypes {
		g.intern(makers[i%len(makers)]())
	}
	for _, t := range g.types {
		if !t.basic() {
			g.declareSum(t)
			g.declareMake(t)
		}
		if t.kind != interfaceKind {
			for _, m := range t.methods {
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
		t.name, t.defined = name, true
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

func (g *generator) newSlice() *typ {
	elem := g.component(maxWeight / maxLen)
	return g.define(25, &typ{kind: sliceKind, name: "[]" + elem.name, elem: elem, weight: 3 + maxLen/2*elem.weight})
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
	if g.chance(12) {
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
