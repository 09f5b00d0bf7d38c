package hostpkg

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
)

// A selection is what some syntax may take from the packages it imports. It
// ignores scopes, so it can hold too much but never too little.
type selection struct {
	imports []*ast.ImportSpec
	names   map[string][]string // "fmt" → {"Println"} for fmt.Println
}

// addSelector notes x.Name, if x is an identifier and so may name a package.
func (s *selection) addSelector(sel *ast.SelectorExpr) {
	x, ok := sel.X.(*ast.Ident)
	if !ok {
		return
	}
	if s.names == nil {
		s.names = make(map[string][]string)
	}
	names := s.names[x.Name]
	if !slices.Contains(names, sel.Sel.Name) {
		s.names[x.Name] = append(names, sel.Sel.Name)
	}
}

// declareSelected declares the names that s takes from p.
func (imp *Importer) declareSelected(p *pkg, s *selection) error {
	for _, spec := range s.imports {
		if importPath(spec) != p.types.Path() {
			continue
		}
		local := p.types.Name()
		if spec.Name != nil {
			local = spec.Name.Name
		}
		if local == "." { // any identifier may be one of p's
			return imp.declareAll(p)
		}
		for _, name := range s.names[local] {
			if err := imp.declareName(p, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value)
	return path
}

// For returns an importer that suits only the checking of files: the
// packages it returns may lack names that the files do not mention. They are
// the packages that [Importer.Import] returns, so types are shared between all
// loads. With no files, packages are complete.
func (imp *Importer) For(files []*ast.File) types.Importer {
	var s selection
	for _, f := range files {
		s.imports = append(s.imports, f.Imports...)
		ast.Inspect(f, func(n ast.Node) bool {
			if sel, ok := n.(*ast.SelectorExpr); ok {
				s.addSelector(sel)
			}
			return true
		})
	}
	return importerFunc(func(path string) (*types.Package, error) {
		if !imp.Has(path) {
			return nil, fmt.Errorf("package %s is not among the host's imports", path)
		}
		p := imp.pkg(path)
		var err error
		if len(files) == 0 {
			err = imp.declareAll(p)
		} else {
			err = imp.declareSelected(p, &s)
		}
		if err != nil {
			return nil, err
		}
		return p.importable(), nil
	})
}

// importable returns p as loaded code sees it. If the host withholds names, that is a
// second package with the other objects of the first, as generic source needs them all.
func (p *pkg) importable() *types.Package {
	granted := p.parts[0]
	if granted.Edits() == nil {
		return p.types
	}
	if p.view == nil {
		p.view = types.NewPackage(p.types.Path(), p.types.Name())
		p.view.MarkComplete()
	}
	for _, name := range p.types.Scope().Names() {
		if !granted.Withholds(name) {
			p.view.Scope().Insert(p.types.Scope().Lookup(name))
		}
	}
	return p.view
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }
