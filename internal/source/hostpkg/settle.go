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

// SourceSum stands for the source of a package, and of all that it needs.
func (c *Catalog) SourceSum(path string) object.Key {
	d := object.Describe("host source")
	seen := make(map[*host.Package]bool)
	var work []*host.Package
	if described := c.described[path]; described != nil {
		work = slices.Clone(described.parts)
	}
	for ; len(work) > 0; work = work[1:] {
		p := work[0]
		if seen[p] {
			continue
		}
		seen[p] = true
		work = append(work, p.Needs...)
		if p.Source != nil && !p.Standard { // that of the standard library comes with the executable
			for _, file := range p.Source() {
				d = d.Text(p.Path).Text(file.Name).Text(file.Text)
			}
		}
	}
	return d.Sum()
}
