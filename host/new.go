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
		s := Symbol{name, kindOf(exports[name]), exports[name]}
		err := s.Validate()
		if err == nil && !token.IsExported(name) {
			err = errors.New("name does not start with an upper-case letter")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("host package %q: export %q: %w", importPath, name, err))
			continue
		}
		if t := s.Type(); t.PkgPath() == importPath {
			p.Name, _, _ = strings.Cut(t.String(), ".")
		}
		symbols = append(symbols, s)
	}
	p.Symbols = func() []Symbol { return symbols }
	p.err = errors.Join(errs...)
	return p
}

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

// assumedName returns the name that a package at importPath has by convention:
// "yaml" for all of x/yaml, x/yaml/v3, x/yaml.v3 and x/go-yaml.
func assumedName(importPath string) string {
	dir, name := path.Split(importPath)
	if dir != "" && len(name) > 1 && strings.TrimRight(name, "0123456789") == "v" && name != "v0" && name != "v1" {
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
