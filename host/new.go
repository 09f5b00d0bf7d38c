package host

import (
	"errors"
	"fmt"
	"go/token"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// New describes a package that has the given exported names. Each value is
//
//   - a function;
//   - a pointer, which exports the variable it points to;
//   - a [reflect.Type], which exports that type with its methods; or
//   - a boolean, number or string, which exports a constant of the value's type.
//
// The package's name is the one its types were declared under, if they were
// declared at importPath, and is otherwise taken from the end of the path.
//
// New never fails, so that it can be called inside a list of imports. Mistakes
// are reported by [Package.Validate], which every engine calls.
func New(importPath string, exports map[string]any) *Package {
	p := &Package{Path: importPath, Name: assumedName(importPath)}
	var symbols []Symbol
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		s, err := newSymbol(name, exports[name])
		if err != nil {
			errs = append(errs, fmt.Errorf("host package %q: export %q: %w", importPath, name, err))
			continue
		}
		if t := s.Type(); t.PkgPath() == importPath {
			p.Name, _, _ = strings.Cut(t.String(), ".") // the string is "name.Type"
		}
		symbols = append(symbols, s)
	}
	p.Symbols = func() []Symbol { return symbols }
	p.err = errors.Join(errs...)
	return p
}

// newSymbol returns the exported symbol for a value.
func newSymbol(name string, value any) (Symbol, error) {
	s := Symbol{Name: name, Kind: kindOf(value), Value: value}
	err := s.Validate()
	if err == nil && !token.IsExported(name) {
		err = errors.New("name does not start with an upper-case letter")
	}
	return s, err
}

// kindOf returns the kind of symbol that [New] makes of a value.
func kindOf(value any) Kind {
	if _, ok := value.(reflect.Type); ok {
		return Type
	}
	switch reflect.ValueOf(value).Kind() {
	case reflect.Func:
		return Func
	case reflect.Pointer:
		return Var
	}
	return Const
}

// isMajorVersion reports whether elem is one such as v2 at the end of a module's path.
// The versions v0 and v1 are never written there.
func isMajorVersion(elem string) bool {
	return len(elem) > 1 && strings.TrimRight(elem, "0123456789") == "v" && elem != "v0" && elem != "v1"
}

// assumedName returns the name that a package at importPath has by convention:
// "yaml" for all of x/yaml, x/yaml/v3, x/yaml.v3 and x/go-yaml.
func assumedName(importPath string) string {
	dir, name := path.Split(importPath)
	if dir != "" && isMajorVersion(name) {
		name = path.Base(dir)
	}
	name = strings.TrimPrefix(name, "go-")
	end := strings.IndexFunc(name, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if end >= 0 {
		name = name[:end]
	}
	return name
}
