package descriptor

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// findDeclared returns the descriptor of a type whose origin is Host, or nil. Types
// that are local to functions may share a name, and then the hash tells them apart.
func findDeclared(t *object.Type) *goabi.Type {
	for _, candidate := range goabi.HostTypes(t.Text) {
		if candidate.Hash() == t.Hash && candidate.Reflect().PkgPath() == t.PkgPath {
			return candidate
		}
	}
	return nil
}

// CanFind reports whether the recipe of a type whose origin is Host leads to the given type.
// It does not for one that the host's linker has left out of its lists, or that loaded code has made.
func CanFind(t *object.Type, host reflect.Type) bool { return findDeclared(t) == goabi.TypeOf(host) }

// findInHost looks for a literal or an instance among the host's descriptors.
func (b *builder) findInHost(t *entry) *goabi.Type {
	// The host cannot have a type that mentions a loaded one, though it may have one that prints the same.
	if t.Loaded {
		return nil
	}
	for _, candidate := range goabi.HostTypes(t.Text) {
		if b.matches(t, candidate.Reflect()) && !b.lacksMethods(t, candidate.Reflect()) {
			return candidate
		}
	}
	return nil
}

// lacksMethods reports whether the host's linker has pruned methods of its
// descriptor for t. Calling them would be fatal, so that one will not do. Nothing
// is lost: the host never puts a value of such a type in an interface.
func (b *builder) lacksMethods(t *entry, host reflect.Type) bool {
	if t.Kind == reflect.Interface || !b.hasMethods(t) {
		return false
	}
	methods := slices.Concat(goabi.Methods(host), goabi.Methods(reflect.PointerTo(host)))
	return slices.ContainsFunc(methods, func(m abi.Method) bool { return m.Pruned && m.PkgPath == "" })
}

// hasMethods reports whether t, or a pointer to it, has methods with code.
func (b *builder) hasMethods(t *entry) bool {
	if t.Kind == reflect.Interface {
		return false
	}
	return len(t.Methods) > 0 || t.Pointer != 0 && len(b.entry(t.Pointer).Methods) > 0
}

// matches reports whether host, which prints like t, is t. The text names packages
// but not their paths, so two types can print alike.
func (b *builder) matches(t *entry, host reflect.Type) bool {
	isLiteral := t.Origin == object.Literal
	if host.Kind() != t.Kind || (host.Name() == "") != isLiteral {
		return false
	}
	if !isLiteral {
		return host.PkgPath() == t.PkgPath
	}
	switch t.Kind {
	case reflect.Struct:
		for i, f := range t.Fields {
			have := host.Field(i)
			if have.Name != f.Name || have.Type != b.reflect(f.Type) || have.PkgPath != f.PkgPath {
				return false
			}
		}
	case reflect.Interface:
		for i, m := range t.Methods {
			have := host.Method(i)
			if have.Type != b.reflect(m.Type) || have.PkgPath != m.PkgPath {
				return false
			}
		}
	case reflect.Func:
		return slices.Equal(slices.Collect(host.Ins()), b.reflectAll(t.Params)) &&
			slices.Equal(slices.Collect(host.Outs()), b.reflectAll(t.Results))
	}
	return true
}
