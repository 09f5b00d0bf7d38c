package hostpkg

import (
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// instance returns t as an instance of a generic type declared in source. It
// returns nil if t is no instance, or has to stay opaque because the source or
// a type argument cannot be found.
//
// A descriptor does not list type arguments. They are recovered by laying the
// generic type over it: func(yield func(V) bool) over func(func(string) bool)
// gives V = string. That also proves that the two have the same layout.
func (imp *Importer) instance(t reflect.Type) types.Type {
	name, argList, ok := strings.Cut(t.Name(), "[")
	if !ok {
		return nil
	}
	p := imp.pkg(t.PkgPath())
	if p.source.checking {
		// The source and the host's types need each other:
		//
		//	type Queue struct{ items List[int] }     // host
		//	func Drain[T any](q *Queue) List[T]      // source
		//
		// For checking signatures, a draft of Queue is enough.
		imp.standIns++
		return unfilled
	}
	if imp.loadSource(p) != nil {
		return nil
	}
	obj, _ := p.types.Scope().Lookup(name).(*types.TypeName)
	if obj == nil {
		return nil
	}
	generic, _ := obj.Type().(*types.Named)
	argNames := splitArgs(strings.TrimSuffix(argList, "]"))
	if generic == nil || generic.TypeParams().Len() != len(argNames) {
		return nil
	}
	u := unifier{args: make([]reflect.Type, len(argNames)), seen: []reflect.Type{t}}
	if !u.structure(generic.Underlying(), t) {
		return nil
	}
	args := make([]types.Type, len(argNames))
	for i, arg := range u.args {
		if arg != nil {
			args[i] = imp.convert(arg, p)
		} else if args[i] = imp.typeByName(argNames[i]); args[i] == nil {
			return nil
		}
	}
	inst, err := types.Instantiate(nil, generic, args, false)
	if err != nil {
		return nil
	}
	return inst
}

// A unifier finds the arguments that make a generic type equal to a host type.
type unifier struct {
	args []reflect.Type // by index of type parameter; nil until found
	seen []reflect.Type // instances already entered
}

func (u *unifier) unify(pattern types.Type, t reflect.Type) bool {
	switch pattern := types.Unalias(pattern).(type) {
	case *types.TypeParam:
		arg := &u.args[pattern.Index()]
		if *arg == nil {
			*arg = t
		}
		return *arg == t
	case *types.Named:
		name, _, _ := strings.Cut(t.Name(), "[")
		if want, _, _ := strings.Cut(pattern.Obj().Name(), "["); name != want {
			return false
		}
		if pattern.TypeArgs() == nil || slices.Contains(u.seen, t) {
			return true
		}
		u.seen = append(u.seen, t)
		return u.structure(pattern.Underlying(), t)
	default:
		return u.structure(pattern, t)
	}
}

// structure unifies an underlying type with the structure of t.
func (u *unifier) structure(pattern types.Type, t reflect.Type) bool {
	switch pattern := pattern.(type) {
	case *types.Basic:
		return int(t.Kind()) < len(basicTypes) && basicTypes[t.Kind()] != nil && types.Identical(pattern, basicTypes[t.Kind()])
	case *types.Array:
		return t.Kind() == reflect.Array && int64(t.Len()) == pattern.Len() && u.unify(pattern.Elem(), t.Elem())
	case *types.Chan:
		return t.Kind() == reflect.Chan && u.unify(pattern.Elem(), t.Elem())
	case *types.Map:
		return t.Kind() == reflect.Map && u.unify(pattern.Key(), t.Key()) && u.unify(pattern.Elem(), t.Elem())
	case *types.Pointer:
		return t.Kind() == reflect.Pointer && u.unify(pattern.Elem(), t.Elem())
	case *types.Slice:
		return t.Kind() == reflect.Slice && u.unify(pattern.Elem(), t.Elem())
	case *types.Signature:
		return t.Kind() == reflect.Func && u.tuple(pattern.Params(), t.NumIn(), t.In) && u.tuple(pattern.Results(), t.NumOut(), t.Out)
	case *types.Struct:
		return t.Kind() == reflect.Struct && u.fields(pattern, t)
	case *types.Interface:
		return t.Kind() == reflect.Interface && u.methods(pattern, t)
	}
	return false
}

func (u *unifier) tuple(pattern *types.Tuple, n int, at func(int) reflect.Type) bool {
	ok := pattern.Len() == n
	for i := 0; ok && i < n; i++ {
		ok = u.unify(pattern.At(i).Type(), at(i))
	}
	return ok
}

func (u *unifier) fields(pattern *types.Struct, t reflect.Type) bool {
	ok := pattern.NumFields() == t.NumField()
	for i := 0; ok && i < t.NumField(); i++ {
		want, got := pattern.Field(i), t.Field(i)
		ok = want.Name() == got.Name && u.unify(want.Type(), got.Type)
	}
	return ok
}

func (u *unifier) methods(pattern *types.Interface, t reflect.Type) bool {
	ok := pattern.NumMethods() == t.NumMethod()
	for i := 0; ok && i < t.NumMethod(); i++ {
		want := pattern.Method(i)
		got, found := t.MethodByName(want.Name())
		ok = found && u.unify(want.Type(), got.Type)
	}
	return ok
}

// splitArgs splits the type arguments in an instance's name at their commas.
func splitArgs(list string) []string {
	var args []string
	depth, start, quoted := 0, 0, false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case quoted && c == '\\':
			i++
		case c == '"': // a struct tag
			quoted = !quoted
		case quoted:
		case c == '[' || c == '(' || c == '{':
			depth++
		case c == ']' || c == ')' || c == '}':
			depth--
		case c == ',' && depth == 0:
			args = append(args, list[start:i])
			start = i + 1
		}
	}
	return append(args, list[start:])
}

// typeByName returns the type that an instance's name spells so, or nil. It
// serves type parameters that leave no trace in the structure, as in
// "type ID[T any] int", whose arguments are nearly always plain names.
func (imp *Importer) typeByName(name string) types.Type {
	if elem, ok := strings.CutPrefix(name, "*"); ok {
		if t := imp.typeByName(elem); t != nil {
			return types.NewPointer(t)
		}
		return nil
	}
	if elem, ok := strings.CutPrefix(name, "[]"); ok {
		if t := imp.typeByName(elem); t != nil {
			return types.NewSlice(t)
		}
		return nil
	}
	if name == "interface {}" {
		return anyType
	}
	scope := types.Universe
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		// The linker writes x/yaml.v3 as x/yaml%2ev3.
		path := strings.ReplaceAll(name[:dot], "%2e", ".")
		if imp.described[path] == nil {
			return nil
		}
		p := imp.pkg(path)
		name, scope = name[dot+1:], p.types.Scope()
		if imp.declareName(p, name) != nil {
			return nil
		}
	}
	if obj, ok := scope.Lookup(name).(*types.TypeName); ok {
		return obj.Type()
	}
	return nil
}
