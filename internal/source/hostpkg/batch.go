package hostpkg

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"

	"github.com/graftgo/graft/host"
)

// A batch is some declarations from a package's source, to be checked together.
type batch struct {
	pkg    *pkg
	bodies bool // check function bodies too

	files    []*ast.File // copies, holding only imports and those declarations
	selected selection
	idents   map[string]bool
}

// add adds a declaration of file from.
func (b *batch) add(from *ast.File, decl ast.Decl) {
	i := slices.IndexFunc(b.files, func(f *ast.File) bool { return f.Name == from.Name })
	if i < 0 {
		i = len(b.files)
		f := *from
		f.Decls = slices.DeleteFunc(slices.Clone(f.Decls), func(decl ast.Decl) bool {
			d, ok := decl.(*ast.GenDecl)
			return !ok || d.Tok != token.IMPORT
		})
		b.files = append(b.files, &f)
		b.selected.imports = append(b.selected.imports, f.Imports...)
	}
	b.files[i].Decls = append(b.files[i].Decls, decl)

	if b.idents == nil {
		b.idents = make(map[string]bool)
	}
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			return b.bodies
		case *ast.SelectorExpr:
			b.selected.addSelector(n)
		case *ast.Ident:
			b.idents[n.Name] = true
		}
		return true
	})
}

// check adds the declarations in b to their package, after whatever else in the
// package they may refer to.
func (imp *Importer) check(b *batch, info *types.Info) error {
	if b.files == nil {
		return nil
	}
	p := b.pkg
	for _, s := range p.allSymbols() {
		if b.idents[s.Name] && (b.bodies || s.Kind != host.Func && s.Kind != host.Var) {
			if err := imp.declare(p, s); err != nil {
				return err
			}
		}
	}
	if b.bodies {
		if err := imp.declareFuncs(p, func(name string) bool { return b.idents[name] }); err != nil {
			return err
		}
	}
	conf := types.Config{
		Importer: importerFunc(func(path string) (*types.Package, error) {
			return imp.importForSource(path, &b.selected)
		}),
		Sizes:                    types.SizesFor("gc", runtime.GOARCH),
		IgnoreFuncBodies:         !b.bodies,
		DisableUnusedImportCheck: true,
	}
	return types.NewChecker(&conf, imp.fset, p.types, info).Files(b.files)
}

// importForSource imports a package into source text, which unlike loaded code
// may use packages that were not granted.
func (imp *Importer) importForSource(path string, s *selection) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	p := imp.pkg(path)
	if p.parts == nil {
		return nil, fmt.Errorf("package %s is not among the host's imports", path)
	}
	return p.types, imp.declareSelected(p, s)
}
