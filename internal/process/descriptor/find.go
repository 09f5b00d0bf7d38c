package descriptor

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A builder is the state of one Resolve.
type builder struct {
	*Table
	addr    func(object.SymbolID) uintptr // of a method's code
	missing []*entry                      // the types that the process has no descriptor for
	shapes  map[reflect.Type]reflect.Type // the results of shape, for structs
}

// usualParts is a number of parts that few types have more than.
const usualParts = 8

// appendParts lists the types that t's identity depends on: the arguments of an
// instance, or what a literal is made of.
func (t *entry) appendParts(list []object.TypeID) []object.TypeID {
	if t.Origin != object.Literal {
		return append(list, t.Args...)
	}
	if t.Key != 0 {
		list = append(list, t.Key)
	}
	if t.Elem != 0 {
		list = append(list, t.Elem)
	}
	list = append(list, t.Params...)
	list = append(list, t.Results...)
	for _, f := range t.Fields {
		list = append(list, f.Type)
	}
	if t.Kind == reflect.Interface {
		for _, m := range t.Methods {
			list = append(list, m.Type)
		}
	}
	return list
}

// lookup looks for a descriptor of t, the first time that it is asked, and reports whether
// t has one. If not, t joins the missing types, which makeMissing gives one.
func (b *builder) lookup(t *entry) bool {
	if t.desc == nil && !t.missing {
		t.desc = b.find(t)
		if t.desc == nil {
			t.missing = true
			b.missing = append(b.missing, t)
		}
	}
	return t.desc != nil
}

// find returns the descriptor that the process has for t, or nil.
func (b *builder) find(t *entry) *goabi.Type {
	if t.Origin == object.Program {
		return nil
	}
	// Every part is looked up, even after one is missing, as each will need a descriptor.
	complete := true
	for _, part := range t.appendParts(make([]object.TypeID, 0, usualParts)) {
		if !b.lookup(b.entry(part)) {
			complete = false
		}
	}
	switch {
	case !complete && t.Origin == object.Generic:
		// The host can have an instance, and no descriptor for its type argument.
		return b.findInHost(t)
	case !complete:
		return nil
	case t.isLeftToReflect():
		return goabi.TypeOf(b.fromReflect(t))
	}
	identity := b.identity(t)
	if desc := sharedType(identity); desc != nil {
		return desc
	}
	desc := b.findInHost(t)
	if t.Kind == reflect.Func && t.Origin == object.Literal {
		desc = b.findOrMakeFunc(t, desc)
	}
	if desc != nil {
		shared.types[identity] = desc.Addr()
	}
	return desc
}

// findOrMakeFunc returns the descriptor of a function type whose parts exist. It may be
// the type of a method, which should not be left to reflect to make: that would put
// it on the heap, too far for an offset. But reflect has the last word, in case it
// has made the type already.
func (b *builder) findOrMakeFunc(t *entry, inHost *goabi.Type) *goabi.Type {
	t.desc = inHost
	if inHost == nil {
		b.make(t)
	}
	const maxFuncOf = 128 // Past this many parameters and results, reflect.FuncOf panics.
	if len(t.Params)+len(t.Results) > maxFuncOf {
		return t.desc
	}
	return goabi.TypeOf(reflect.FuncOf(b.reflectAll(t.Params), b.reflectAll(t.Results), t.Variadic))
}

// reflect returns a type that has its descriptor.
func (b *builder) reflect(id object.TypeID) reflect.Type { return b.entry(id).desc.Reflect() }

func (b *builder) reflectAll(ids []object.TypeID) []reflect.Type {
	list := make([]reflect.Type, len(ids))
	for i, id := range ids {
		list[i] = b.reflect(id)
	}
	return list
}

// isLeftToReflect reports whether reflect finds or makes t, if its parts exist. It
// cannot make an interface with methods, nor promote the methods of embedded fields.
func (t *entry) isLeftToReflect() bool {
	switch {
	case t.Origin != object.Literal || t.Kind == reflect.Func:
		return false
	case t.Kind == reflect.Interface:
		return len(t.Methods) == 0
	}
	return !slices.ContainsFunc(t.Fields, func(f object.Field) bool { return f.Embedded })
}

// fromReflect has reflect find or make t, whose parts have descriptors.
func (b *builder) fromReflect(t *entry) reflect.Type {
	switch t.Kind {
	case reflect.Pointer:
		return reflect.PointerTo(b.reflect(t.Elem))
	case reflect.Slice:
		return reflect.SliceOf(b.reflect(t.Elem))
	case reflect.Array:
		return b.withEquality(t, reflect.ArrayOf(int(t.Len), b.reflect(t.Elem)))
	case reflect.Chan:
		return reflect.ChanOf(t.Dir, b.reflect(t.Elem))
	case reflect.Map:
		return goabi.MapOf(b.reflect(t.Key), b.reflect(t.Elem), b.hasher(t.KeyComparison).fn).Reflect()
	case reflect.Struct:
		fields := make([]reflect.StructField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = reflect.StructField{
				Name:    f.Name,
				PkgPath: f.PkgPath,
				Type:    b.reflect(f.Type),
				Tag:     reflect.StructTag(f.Tag),
			}
		}
		return b.withEquality(t, reflect.StructOf(fields))
	}
	return abi.Exemplars[t.Kind]
}

// withEquality replaces the equality of a type that reflect has made, which is
// slow and does not skip blank fields.
func (b *builder) withEquality(t *entry, made reflect.Type) reflect.Type {
	if t.Comparison != 0 {
		goabi.TypeOf(made).SetEqual(b.equality(t.Comparison).fn)
	}
	return made
}
