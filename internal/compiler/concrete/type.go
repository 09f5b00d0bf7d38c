// Package concrete is the compiler's view of Go types: their layouts, calling
// conventions, method sets and names.
//
// A Type is concrete: type parameters have been replaced and aliases resolved.
// Within a Universe, identical types are one Type, so == is identity. Types are
// expanded lazily, since a program touches little of what its imports mention.
package concrete

import (
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Type is a concrete Go type. Its methods that take a type apart look at the
// underlying type.
type Type struct {
	Kind reflect.Kind

	u      *Universe
	id     int32
	depth  int32 // of nesting, in its written form
	loaded bool  // mentions a type that loaded code declares

	named *named // nil for a type literal

	// Of a type literal.
	elem, key       *Type
	length          int64
	dir             reflect.ChanDir
	fields          []Field
	params, results []*Type
	variadic        bool

	methods  []*Method // of an interface literal; for other types, a cache
	hasSet   bool
	pointer  *Type
	shape    *shape
	layout   *ir.Symbol
	symbol   *ir.Symbol
	sig      *ir.Signature
	entries  []Entries // for methods, once the descriptor is needed
	equal    *ir.Symbol
	required bool
	checked  bool
	hash     uint32
	text     string // a cache for String
}

type named struct {
	obj   *types.TypeName
	args  []*Type // those of the enclosing generic function, then its own
	outer int     // how many are the function's
	env   *Env
	host  reflect.Type // if the host declares it
	under *Type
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
func (t *Type) Args() []*Type { return t.named.args[t.named.outer:] }

// AllArgs returns those of the enclosing generic function too, which come first.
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

// IsEmptyInterface reports whether the first word of a value of t is a descriptor.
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
		t.pointer = t.u.literal(&Type{Kind: reflect.Pointer, elem: t})
	}
	return t.pointer
}

// Slice returns the type []t.
func (t *Type) Slice() *Type { return t.u.simple(reflect.Slice, t, nil, 0) }

// Array returns the type [n]t.
func (t *Type) Array(n int64) *Type { return t.u.simple(reflect.Array, t, nil, n) }

// components yields the types that the literal t is made of.
func (t *Type) components(yield func(*Type) bool) {
	ok := (t.key == nil || yield(t.key)) && (t.elem == nil || t.Kind == reflect.String || yield(t.elem))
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
