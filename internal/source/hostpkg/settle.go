package hostpkg

import (
	"cmp"
	"go/types"
	"maps"
	"slices"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/object"
)

// When a program's packages are compiled apart, some are checked while others are compiled.
// So all that they need of the host is declared first, by name, and is only read from then on.

// PackageName returns the name of a granted package.
func (c *Catalog) PackageName(path string) string { return c.granted[path].Name }

// ImportNames returns a granted package that has at least those of the given names that it can have.
func (imp *Importer) ImportNames(path string, names []string) (*types.Package, error) {
	p := imp.pkg(path)
	for _, name := range names {
		if err := imp.declareName(p, name); err != nil {
			return nil, err
		}
	}
	return p.importable(), nil
}

// Settle checks the body of every function that has been declared from source. Until the
// next import, the importer and its packages are then safe for concurrent use.
func (imp *Importer) Settle() {
	isChecked := func(obj *types.Func) bool { return imp.decls[obj].isChecked() }
	byPosition := func(a, b *types.Func) int { return cmp.Compare(a.Pos(), b.Pos()) }
	for { // a body may declare more
		unchecked := slices.DeleteFunc(slices.Collect(maps.Keys(imp.decls)), isChecked)
		if len(unchecked) == 0 {
			return
		}
		slices.SortFunc(unchecked, byPosition)
		for _, obj := range unchecked {
			imp.decls[obj].err = imp.checkBody(obj, imp.decls[obj])
		}
	}
}

// Symbol returns the symbol of the given name in a package that the host describes.
func (c *Catalog) Symbol(path, name string) (host.Symbol, bool) {
	if d := c.described[path]; d != nil {
		return d.symbol(name)
	}
	return host.Symbol{}, false
}

// SourceSum stands for the source of all the host's packages, and for the symbols that this
// may mention, as describe has them. A program can come to compile any of it without naming its
// package, by way of a type or of other source.
func (c *Catalog) SourceSum(describe func(object.Description, host.Symbol) object.Description) object.Key {
	d := object.Describe("host source")
	isVisible := make(map[string]bool) // to some source
	paths := slices.Sorted(maps.Keys(c.described))
	for _, path := range paths {
		parts := c.described[path].parts
		i := slices.IndexFunc(parts, func(p *host.Package) bool { return p.Source != nil })
		if i < 0 {
			continue
		}
		d = d.Text(path)
		isVisible[path] = true
		for _, need := range parts[i].Needs {
			isVisible[need.Path] = true
		}
		if !parts[i].Standard { // that of the standard library comes with the executable
			for _, file := range parts[i].Source() {
				d = d.Text(file.Name).Text(file.Text)
			}
		}
	}

	for _, path := range paths {
		first := c.described[path].parts[0]
		if !isVisible[path] || first.Standard && first.Edits() == nil {
			continue
		}
		for _, s := range c.described[path].allSymbols() {
			if !first.Standard || first.Gives(s.Name) {
				d = describe(d.Text(path).Text(s.Name), s)
			}
		}
	}
	return d.Sum()
}
