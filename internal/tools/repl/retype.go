package repl

// This file carries a variable over to a type that has been declared again:
//
//	type T struct{ n int }
//	v := []T{{1}}
//	func (T) M() {}           there is a new T, and v[0].M() must work
//
// A typeWriter writes "[]T" for a new declaration of v. If sameShape finds that the old
// memory fits the new type, the new variable uses that memory.

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// components returns the types that t is written with: its elements, fields, parameters
// and so on, or the type arguments of a defined type.
func components(t types.Type) (list []types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Named:
		return slices.Collect(t.TypeArgs().Types())
	case *types.Signature:
		return slices.Concat(components(t.Params()), components(t.Results()))
	case *types.Tuple:
		for v := range t.Variables() {
			list = append(list, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			list = append(list, field.Type())
		}
	case *types.Interface:
		for m := range t.Methods() {
			list = append(list, m.Type())
		}
	}
	return list
}

// definedTypesIn returns the defined types that t is written with.
func definedTypesIn(t types.Type) (names []*types.TypeName) {
	seen := make(map[types.Type]bool)
	var visit func(types.Type)
	visit = func(t types.Type) {
		t = types.Unalias(t)
		if seen[t] {
			return
		}
		seen[t] = true
		if named, ok := t.(*types.Named); ok {
			names = append(names, named.Obj())
		}
		for _, part := range components(t) {
			visit(part)
		}
	}
	visit(t)
	return names
}

// A typeWriter writes the type of a variable that is a dependent. It calls the types
// that are declared again by their names, so that the text means their new versions.
// Any other may have no name at the top level, or have lost it, and gets a hidden one.
type typeWriter struct {
	dependents *dependents
	hidden     map[string]types.Object
}

// hide returns a made-up name that stands for t in this attempt.
func (w typeWriter) hide(t types.Type) string {
	name := fmt.Sprint("_type", len(w.hidden))
	w.hidden[name] = types.NewTypeName(token.NoPos, nil, name, t)
	return name
}

func (w typeWriter) typ(t types.Type) string {
	if !w.dependents.affect(t) {
		return w.hide(t)
	}
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return "*" + w.typ(t.Elem())
	case *types.Slice:
		return "[]" + w.typ(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), w.typ(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", w.typ(t.Key()), w.typ(t.Elem()))
	case *types.Chan:
		arrows := [...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}
		return fmt.Sprintf("%s (%s)", arrows[t.Dir()], w.typ(t.Elem()))
	case *types.Signature:
		return "func" + w.signature(t)
	case *types.Struct:
		return w.structType(t)
	case *types.Interface:
		var methods []string
		for m := range t.Methods() {
			methods = append(methods, m.Name()+w.signature(m.Signature()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	named := types.Unalias(t).(*types.Named)
	name := named.Obj().Name()
	if !w.dependents.types[named.Obj()] {
		name = w.hide(named.Origin())
	}
	if named.TypeArgs().Len() > 0 {
		name += "[" + strings.Join(w.list(components(named)), ", ") + "]"
	}
	return name
}

func (w typeWriter) list(list []types.Type) []string {
	texts := make([]string, len(list))
	for i, t := range list {
		texts[i] = w.typ(t)
	}
	return texts
}

func (w typeWriter) signature(sig *types.Signature) string {
	paramTypes := components(sig.Params())
	params := w.list(paramTypes)
	if sig.Variadic() {
		last := len(params) - 1
		elem := components(paramTypes[last])[0]
		params[last] = "..." + w.typ(elem)
	}
	results := w.list(components(sig.Results()))
	return fmt.Sprintf("(%s) (%s)", strings.Join(params, ", "), strings.Join(results, ", "))
}

// structType cannot write an embedded field whose type is hidden, as the field would
// get the hidden name. sameShape finds that out, and the variable keeps its type.
func (w typeWriter) structType(t *types.Struct) string {
	fields := w.list(components(t))
	for i := range fields {
		if field := t.Field(i); !field.Embedded() {
			fields[i] = field.Name() + " " + fields[i]
		}
		if t.Tag(i) != "" {
			fields[i] += " " + strconv.Quote(t.Tag(i))
		}
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

// sameShape reports whether memory of type old may be used as type new. It may if the
// two differ only in defined types that are in redeclared, and if the new version of
// each of those is made in the same way as the old.
func sameShape(old, new types.Type, redeclared map[types.Object]bool) bool {
	c := shapeComparer{redeclared: redeclared, known: make(map[[2]*types.Named]bool)}
	return c.same(old, new)
}

// A shapeComparer is the state of one call of sameShape.
type shapeComparer struct {
	redeclared map[types.Object]bool
	known      map[[2]*types.Named]bool // the answers for pairs of an old and a new type
}

func (c shapeComparer) same(old, new types.Type) bool {
	old, new = types.Unalias(old), types.Unalias(new)
	if types.Identical(old, new) {
		return true
	}
	sameKind := reflect.TypeOf(old) == reflect.TypeOf(new)
	if !sameKind || attributes(old) != attributes(new) {
		return false
	}
	if !slices.EqualFunc(components(old), components(new), c.same) {
		return false
	}
	if named, ok := old.(*types.Named); ok {
		return c.sameDefinition(named.Origin(), new.(*types.Named).Origin())
	}
	return true
}

// sameDefinition compares two defined types, apart from any type arguments.
func (c shapeComparer) sameDefinition(old, new *types.Named) bool {
	if old == new {
		return true
	}
	pair := [2]*types.Named{old, new}
	if same, ok := c.known[pair]; ok {
		return same
	}
	// A recursive type comes back to this pair, which is assumed to match meanwhile.
	c.known[pair] = true
	same := c.redeclared[old.Obj()] && c.same(old.Underlying(), new.Underlying())
	c.known[pair] = same
	return same
}

// attributes returns what tells t from another type of its kind that has the same components.
func attributes(t types.Type) string {
	var text []byte
	switch t := t.(type) {
	case *types.Basic:
		return t.Name()
	case *types.Named:
		return t.Obj().Name()
	case *types.TypeParam:
		return fmt.Sprint(t.Index())
	case *types.Array:
		return fmt.Sprint(t.Len())
	case *types.Chan:
		return fmt.Sprint(t.Dir())
	case *types.Signature:
		return fmt.Sprint(t.Params().Len(), t.Variadic())
	case *types.Struct:
		for i := range t.NumFields() {
			text = fmt.Appendf(text, "%s %t %q;", t.Field(i).Id(), t.Field(i).Embedded(), t.Tag(i))
		}
	case *types.Interface:
		for m := range t.Methods() {
			text = fmt.Appendf(text, "%s;", m.Id())
		}
	}
	return string(text)
}
