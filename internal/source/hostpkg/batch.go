package hostpkg

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"
)

// A batch is some declarations from a package's source, to be checked together. Each
// check adds to the same types.Package, so the rest of the source costs nothing until
// it is needed.
type batch struct {
	pkg    *pkg
	bodies bool // check function bodies too

	files    []*ast.File     // copies, holding only imports and those declarations
	selected selection       // what the declarations take from other packages
	idents   map[string]bool // the other names in them, which may be the package's own
}

// add adds a declaration of file from, and notes the names that it mentions.
func (b *batch) add(from *ast.File, decl ast.Decl) {
	file := b.copyOf(from)
	file.Decls = append(file.Decls, decl)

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

// copyOf returns the batch's copy of a file, which starts with only the imports.
func (b *batch) copyOf(original *ast.File) *ast.File {
	for _, file := range b.files {
		if file.Name == original.Name { // a copy shares this node with its original
			return file
		}
	}
	file := *original
	file.Decls = slices.DeleteFunc(slices.Clone(file.Decls), func(decl ast.Decl) bool {
		gen, ok := decl.(*ast.GenDecl)
		return !ok || gen.Tok != token.IMPORT
	})
	b.files = append(b.files, &file)
	b.selected.imports = append(b.selected.imports, file.Imports...)
	return &file
}

// check adds the declarations in b to their package, after whatever else in the
// package they may refer to.
func (imp *Importer) check(b *batch, info *types.Info) error {
	if b.files == nil {
		return nil
	}
	p := b.pkg
	for _, s := range p.allSymbols() {
		// Types and signatures need only other types and constants.
		if b.idents[s.Name] && (b.bodies || !hasAddress(s)) {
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
