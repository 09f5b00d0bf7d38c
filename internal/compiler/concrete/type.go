// Package concrete is the compiler's view of Go types: their layouts, calling
// conventions, method sets, names and symbols.
//
// The types of go/types describe source. They may mention type parameters, and two
// identical ones need not be the same object. A [Type] describes values. Its type
// parameters have been replaced and its aliases resolved, and within a [Universe]
// identical types are one Type, so == is identity. [Universe.Of] converts from one to the
// other, given an [Env] with the type arguments:
//
//	func Keys[K comparable, V any](m map[K]V) []K
//
//	u.Of(map[K]V, {K: string, V: int})  ==  u.Of(map[string]int, nil)
//
// All else about a type is worked out on first use and then kept, since a program touches
// little of what its imports mention. That is also what ends the conversion of a recursive
// type: a defined type is made without its underlying type.
//
// So almost any method may be the first to find that a type is too large. It then panics
// with a [*LimitError].
package concrete

import (
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Type is a concrete Go type. Its methods that take a type apart look at the
// underlying type.
type Type struct {
	Kind reflect.Kind

	u      *Universe
	id     int32 // unique within u
	depth  int32 // of nesting, in its written form
	loaded bool  // it mentions a type that loaded code declares

	named *named // nil for a type literal; the basic types count as literals

	// The parts of a type literal.
	elem, key       *Type
	length          int64
	dir             reflect.ChanDir
	fields          []Field
	params, results []*Type
	variadic        bool

	// For an interface literal, methods is one of its parts. For a type that is no
	// interface, it is the method set once hasMethods is true.
	methods    []*Method
	hasMethods bool

	// These keep the results of the methods with the same names.
	pointer    *Type
	layout     *ir.Symbol
	descriptor *ir.Symbol
	equal      *ir.Symbol
	signature  *ir.Signature
	entries    []Entries

	measures *measures  // see measure
	hash     uint32     // see ReliedHash
	text     string     // see String
	identity object.Key // see Identity
	required bool       // see require
	checked  bool       // see Check
}

// A named has what is particular to a defined type.
type named struct {
	obj *types.TypeName // its declaration, which may be generic

	// A type that is declared in a generic function depends on the function's type
	// arguments too. Those come first in args, and there are numOuter of them.
	args     []*Type
	numOuter int

	env   *Env         // binds args, for converting the underlying type
	host  reflect.Type // its descriptor, if the host declares it
	under *Type        // nil until it is needed
}

// A Field is a field of a struct.
type Field struct {
	Name, Tag string
	Pkg       *types.Package // nil if Name is exported
	Embedded  bool
	Type      *Type
}

// Under returns the underlying type of t.
func (t *Type) Under() *Type {
	n := t.named
	if n == nil {
		return t
	}
	if n.under == nil {
		n.under = t.u.Of(n.obj.Type().Underlying(), n.env)
	}
	return n.under
}

// Object returns the declaration of a defined type, or nil.
func (t *Type) Object() *types.TypeName {
	if t.named == nil {
		return nil
	}
	return t.named.obj
}

// IsLoaded reports whether t mentions a type that loaded code declares. Any other
// type has one descriptor in the whole process.
func (t *Type) IsLoaded() bool { return t.loaded }

// Args returns the type arguments of a defined type.
func (t *Type) Args() []*Type { return t.named.args[t.named.numOuter:] }

// AllArgs returns the type arguments of the generic function that declares t, if any, and then t's own.
func (t *Type) AllArgs() []*Type { return t.named.args }

// Host returns the descriptor of a defined type that the host declares, or nil.
func (t *Type) Host() reflect.Type {
	if t.named == nil {
		return nil
	}
	return t.named.host
}

// Elem returns the element type of an array, channel, map, pointer, slice or string.
func (t *Type) Elem() *Type { return t.Under().elem }

// Key returns the key type of a map.
func (t *Type) Key() *Type { return t.Under().key }

// Len returns the length of an array.
func (t *Type) Len() int64 { return t.Under().length }

// Dir returns the direction of a channel.
func (t *Type) Dir() reflect.ChanDir { return t.Under().dir }

// Fields returns the fields of a struct.
func (t *Type) Fields() []Field { return t.Under().fields }

// Params returns the parameters of a function.
func (t *Type) Params() []*Type { return t.Under().params }

// Results returns the results of a function.
func (t *Type) Results() []*Type { return t.Under().results }

// IsVariadic reports whether the last parameter of a function takes any number of arguments.
func (t *Type) IsVariadic() bool { return t.Under().variadic }

// IsInterface reports whether t is an interface type.
func (t *Type) IsInterface() bool { return t.Kind == reflect.Interface }

// IsEmptyInterface reports whether t is an interface without methods. The first word of
// its values is a descriptor, and not an itab.
func (t *Type) IsEmptyInterface() bool { return t.IsInterface() && len(t.Under().methods) == 0 }

// IsSigned reports whether t is a signed integer type.
func (t *Type) IsSigned() bool { return reflect.Int <= t.Kind && t.Kind <= reflect.Int64 }

// IsInteger reports whether t is an integer type.
func (t *Type) IsInteger() bool { return reflect.Int <= t.Kind && t.Kind <= reflect.Uintptr }

// IsFloat reports whether t is a floating-point type.
func (t *Type) IsFloat() bool { return t.Kind == reflect.Float32 || t.Kind == reflect.Float64 }

// IsComplex reports whether t is a complex type.
func (t *Type) IsComplex() bool { return t.Kind == reflect.Complex64 || t.Kind == reflect.Complex128 }

// IsDirect reports whether an interface holds a value of t in its data word, and not by address.
func (t *Type) IsDirect() bool { return t.Size() == abi.PtrSize && t.HasPointers() }

// Pointer returns the type *t.
func (t *Type) Pointer() *Type {
	if t.pointer == nil {
		t.pointer = t.u.add(&Type{Kind: reflect.Pointer, elem: t})
	}
	return t.pointer
}

// Slice returns the type []t.
func (t *Type) Slice() *Type { return t.u.internSimple(simpleKey{kind: reflect.Slice, elem: t}) }

// Array returns the type [n]t.
func (t *Type) Array(n int64) *Type {
	return t.u.internSimple(simpleKey{kind: reflect.Array, elem: t, n: n})
}

// isLiteralPointer reports whether t is *T, and not a defined type whose underlying type is that.
func (t *Type) isLiteralPointer() bool { return t.Kind == reflect.Pointer && t.named == nil }

// components yields the types that the literal t is made of.
func (t *Type) components(yield func(*Type) bool) {
	ok := true // Once yield has returned false, it is not called again.
	if t.key != nil {
		ok = yield(t.key)
	}
	if t.elem != nil && t.Kind != reflect.String { // A string has an elem only for the sake of indexing.
		ok = ok && yield(t.elem)
	}
	for _, f := range t.fields {
		ok = ok && yield(f.Type)
	}
	for _, p := range t.params {
		ok = ok && yield(p)
	}
	for _, r := range t.results {
		ok = ok && yield(r)
	}
	if t.IsInterface() {
		for _, m := range t.methods {
			ok = ok && yield(m.Type())
		}
	}
}
