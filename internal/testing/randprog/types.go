package randprog

import (
	"fmt"
	"slices"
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
	literal string // of a defined type, what its declaration says
	defined bool   // declared by the program, and so able to have methods
	id      int    // names the type's sum and make functions; zero for a pointer type that has none
	weight  int    // roughly how many scalars a value can reach

	bits   int  // of a number
	signed bool // of an integer
	length int  // of an array
	key    *typ
	elem   *typ
	fields []field
	sig    signature // of a function
	links  *links    // of a struct that refers to itself
	core   *typ      // of a type parameter that has a core type, its argument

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
	derivedTypes = 52  // how many types a program adds to the predeclared ones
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
		return t.links == nil && !slices.ContainsFunc(t.fields, func(f field) bool { return !f.typ.madeOf(kinds...) })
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
	if len(g.typeParams) > 0 && g.chance(30) {
		return pick(g, g.typeParams)
	}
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
	matches := func(t *typ) bool { return slices.Contains(kinds, t.kind) }
	param := pickWhere(g, g.typeParams, matches)
	if param != nil && g.chance(70) {
		return param
	}
	return pickWhere(g, g.types, matches)
}
