package hostpkg

import (
	"go/types"
	"reflect"
	"slices"
)

// A unifier finds the arguments that make a generic type equal to a host type.
type unifier struct {
	args []reflect.Type // by index of type parameter; nil until found
	seen []reflect.Type // instances already entered
}

// unify reports whether pattern can stand for t, and notes the type arguments that this takes.
func (u *unifier) unify(pattern types.Type, t reflect.Type) bool {
	switch pattern := types.Unalias(pattern).(type) {
	case *types.TypeParam:
		i := pattern.Index()
		if u.args[i] == nil {
			u.args[i] = t
		}
		return u.args[i] == t
	case *types.Named:
		if withoutArgs(pattern.Obj().Name()) != withoutArgs(t.Name()) {
			return false
		}
		// Only an instance can mention the type parameters, and it may be recursive.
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

// tuple unifies parameters or results with the n types that at returns.
func (u *unifier) tuple(pattern *types.Tuple, n int, at func(int) reflect.Type) bool {
	if pattern.Len() != n {
		return false
	}
	for i := range n {
		if !u.unify(pattern.At(i).Type(), at(i)) {
			return false
		}
	}
	return true
}

func (u *unifier) fields(pattern *types.Struct, t reflect.Type) bool {
	if pattern.NumFields() != t.NumField() {
		return false
	}
	for i := range t.NumField() {
		want, got := pattern.Field(i), t.Field(i)
		if want.Name() != got.Name || !u.unify(want.Type(), got.Type) {
			return false
		}
	}
	return true
}

func (u *unifier) methods(pattern *types.Interface, t reflect.Type) bool {
	if pattern.NumMethods() != t.NumMethod() {
		return false
	}
	for want := range pattern.Methods() {
		got, found := t.MethodByName(want.Name())
		if !found || !u.unify(want.Type(), got.Type) {
			return false
		}
	}
	return true
}
