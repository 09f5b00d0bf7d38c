package hostpkg

import (
	"go/types"
	"reflect"
	"strings"
)

// instance returns t as an instance of a generic type declared in source. It
// returns nil if t is no instance, or has to stay opaque because the source or
// a type argument cannot be found.
//
// A descriptor does not list type arguments. They are recovered by unifying the
// generic type with it: func(yield func(V) bool) with func(func(string) bool)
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
		imp.placeholders++
		return placeholder
	}
	generic := imp.sourceType(p, name)
	argNames := splitArgs(strings.TrimSuffix(argList, "]"))
	if generic == nil || generic.TypeParams().Len() != len(argNames) {
		return nil
	}

	u := unifier{
		args: make([]reflect.Type, len(argNames)),
		seen: []reflect.Type{t},
	}
	if !u.structure(generic.Underlying(), t) {
		return nil
	}
	args := make([]types.Type, len(argNames))
	for i, arg := range u.args {
		if arg != nil {
			args[i] = imp.convert(arg, p)
			continue
		}
		// The parameter does not occur in the underlying type, so only the name can tell.
		args[i] = imp.typeByName(argNames[i])
		if args[i] == nil {
			return nil
		}
	}
	inst, err := types.Instantiate(nil, generic, args, false)
	if err != nil {
		return nil
	}
	return inst
}

// sourceType loads p's source, and returns the defined type of the given name, or nil.
func (imp *Importer) sourceType(p *pkg, name string) *types.Named {
	if err := imp.loadSource(p); err != nil {
		return nil
	}
	obj, ok := p.types.Scope().Lookup(name).(*types.TypeName)
	if !ok {
		return nil
	}
	named, _ := obj.Type().(*types.Named)
	return named
}

// withoutArgs returns "List" for "List[int]".
func withoutArgs(name string) string {
	base, _, _ := strings.Cut(name, "[")
	return base
}

// splitArgs splits the type arguments in an instance's name at their commas.
func splitArgs(list string) []string {
	var args []string
	start := 0
	depth := 0      // of brackets
	quoted := false // in a struct tag
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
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
		name = name[dot+1:]
		scope = p.types.Scope()
		if err := imp.declareName(p, name); err != nil {
			return nil
		}
	}
	if obj, ok := scope.Lookup(name).(*types.TypeName); ok {
		return obj.Type()
	}
	return nil
}
