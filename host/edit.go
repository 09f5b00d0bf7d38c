package host

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// An edit is what [Package.With] or [Package.Without] has done to a name.
type edit byte

const (
	given    edit = '+'
	withheld edit = '-'
)

// With returns a copy of p in which the given symbols replace those of the same
// names, or are added. The values are as for [New]. Loaded code uses each as it is
// given, so With is also how a host shares what each instance would have for itself:
//
//	httpPackage.With(map[string]any{"DefaultServeMux": &http.DefaultServeMux})
//
// A replacement must have the type of the original, unless [Package.Without] has
// removed that. A new name that differs from an old one by case or by one letter is
// taken for a misspelling. Mistakes are reported by [Package.Validate].
//
// In a list of imports that has both, the copy takes the place of p.
func (p *Package) With(symbols map[string]any) *Package {
	if p == nil {
		return nil
	}
	q := p.derive()
	list := slices.Clone(p.symbols())
	for _, name := range slices.Sorted(maps.Keys(symbols)) {
		s, err := p.admit(name, symbols[name])
		if err != nil {
			q.fail("With", name, err)
			continue
		}
		list = slices.DeleteFunc(list, func(old Symbol) bool { return old.Name == name })
		list = append(list, s)
		q.edits[name] = given
	}
	q.Symbols = func() []Symbol { return list }
	return q
}

// Without returns a copy of p in which loaded code cannot name the given functions,
// variables, types and constants. It may still reach a type through those that remain.
// A name that p does not export is a mistake, which [Package.Validate] reports.
//
// In a list of imports that has both, the copy takes the place of p.
func (p *Package) Without(names ...string) *Package {
	if p == nil {
		return nil
	}
	q := p.derive()
	exports := p.exports()
	for _, name := range names {
		switch {
		case slices.Contains(exports, name):
			// The symbol stays in the table, as generic source may need it.
			q.edits[name] = withheld
		case strings.Contains(name, "."):
			q.fail("Without", name, errors.New("a method or a field cannot be removed"))
		default:
			q.fail("Without", name, errors.New("the package exports no such name"))
		}
	}
	return q
}

// Gives reports whether a symbol comes from [Package.With].
func (p *Package) Gives(name string) bool { return p.edits[name] == given }

// Withholds reports whether [Package.Without] has removed a name.
func (p *Package) Withholds(name string) bool { return p.edits[name] == withheld }

// Edits lists the names that p gives and withholds, as "+Name" and "-Name", in order.
func (p *Package) Edits() []string {
	var list []string
	for name, e := range p.edits {
		list = append(list, string(e)+name)
	}
	slices.Sort(list)
	return list
}

// Replaces reports whether p was made from other by [Package.With] and [Package.Without].
func (p *Package) Replaces(other *Package) bool {
	return p.original != nil && (p.original == other || p.original.Replaces(other))
}

// derive returns a copy of p to edit.
func (p *Package) derive() *Package {
	q := *p
	q.original = p
	q.edits = make(map[string]edit)
	maps.Copy(q.edits, p.edits)
	return &q
}

func (p *Package) fail(method, name string, err error) {
	p.err = errors.Join(p.err, fmt.Errorf("host package %q: %s %q: %w", p.Path, method, name, err))
}

// admit returns the symbol that With makes of a value, or why p cannot have it.
func (p *Package) admit(name string, value any) (Symbol, error) {
	s, err := newSymbol(name, value)
	if err != nil {
		return s, err
	}
	symbols := p.symbols()
	i := slices.IndexFunc(symbols, func(old Symbol) bool { return old.Name == name })
	switch {
	case i >= 0 && p.Withholds(name):
		return s, nil
	case i >= 0:
		return replacement(symbols[i], s)
	}
	exports := p.exports()
	if slices.Contains(exports, name) {
		return s, errors.New("a generic declaration cannot be replaced")
	}
	for _, old := range exports {
		if isMisspelling(name, old) && !p.Gives(old) && !p.Withholds(old) {
			return s, fmt.Errorf("the package exports no such name, but has %s", old)
		}
	}
	return s, nil
}

// replacement returns s in a form that code written for old can use.
func replacement(old, s Symbol) (Symbol, error) {
	switch {
	case old.Kind == Untyped && s.Kind == Const:
		return untyped(s), nil
	case old.Kind == s.Kind && old.Type() == s.Type():
		return s, nil
	case old.Kind == Func && s.Kind == Func && s.Type().AssignableTo(old.Type()):
		s.Value = reflect.ValueOf(s.Value).Convert(old.Type()).Interface()
		return s, nil
	}
	return s, fmt.Errorf("have %s, want %s", s.describe(), old.describe())
}

// untyped returns the untyped constant that has the value of a typed one.
func untyped(s Symbol) Symbol {
	exact := func(f float64) Float { return Float(strconv.FormatFloat(f, 'g', -1, 64)) }
	s.Kind = Untyped
	switch v := reflect.ValueOf(s.Value); {
	case v.Kind() == reflect.Int32:
		s.Value = rune(v.Int())
	case v.CanInt():
		s.Value = v.Int()
	case v.CanUint():
		s.Value = v.Uint()
	case v.CanFloat():
		s.Value = exact(v.Float())
	case v.CanComplex():
		s.Value = Complex{exact(real(v.Complex())), exact(imag(v.Complex()))}
	case v.Kind() == reflect.String:
		s.Value = v.String()
	default:
		s.Value = v.Bool()
	}
	return s
}

// describe says what a host would pass to make s.
func (s Symbol) describe() string {
	switch s.Kind {
	case Func:
		return s.Type().String()
	case Var:
		return "a pointer to a variable of type " + s.Type().String()
	case Type:
		return "the type " + s.Type().String()
	case Const:
		return "a constant of type " + s.Type().String()
	}
	return "a constant"
}

// isMisspelling reports whether two names differ only by case, and by at most one
// letter that is added, dropped or changed. Short names are often that close on purpose.
func isMisspelling(a, b string) bool {
	const shortest = 5
	a, b = strings.ToLower(a), strings.ToLower(b)
	if min(len(a), len(b)) < shortest {
		return a == b
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 && !strings.ContainsAny(a+b, "0123456789")
}

func (p *Package) symbols() []Symbol {
	if p.Symbols == nil {
		return nil
	}
	return p.Symbols()
}

// exports returns the exported names of p's symbols and of its source.
func (p *Package) exports() []string {
	var names []string
	for _, s := range p.symbols() {
		names = append(names, s.Name)
	}
	if p.Source != nil {
		for _, file := range p.Source() {
			names = append(names, file.declares()...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

// declares returns the functions, types and constants in f. An engine reports any mistake there.
func (f File) declares() (names []string) {
	syntax, _ := parser.ParseFile(token.NewFileSet(), f.Name, f.Text, parser.SkipObjectResolution)
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if n.Recv == nil {
				names = append(names, n.Name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, n.Name.Name)
		case *ast.ValueSpec:
			for _, id := range n.Names {
				names = append(names, id.Name)
			}
		}
		return false
	})
	return names
}
