package lower

import (
	"go/ast"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/source/load"
)

// ForgetFunc drops a function that no later program of a session will refer to.
func (p *Program) ForgetFunc(fn *ir.Symbol) {
	delete(p.bodies, fn)
	delete(p.funcvals, fn)
}

// ForgetPackage drops the source of a package, of which the later programs of a session
// will name nothing but the variables.
func (p *Program) ForgetPackage(pkg *load.Package) {
	for _, obj := range pkg.Info.Defs {
		if fn, ok := obj.(*types.Func); ok {
			delete(p.decls, fn)
			delete(p.funcs, funcKey{obj: fn})
		}
	}
	if hasVariables(pkg) {
		// This much is needed to tell them from the host's.
		p.packages[pkg.Types] = &load.Package{Path: pkg.Path, Types: pkg.Types, Info: new(types.Info)}
	} else {
		delete(p.packages, pkg.Types)
	}
	p.Types.ForgetSource(pkg.Types)
	p.unit.ForgetStrings()
}

// hasVariables reports whether pkg has a package-level variable. In a session, one that a
// statement defines is not in the package's scope, and may show only as a use.
func hasVariables(pkg *load.Package) bool {
	for _, objects := range []map[*ast.Ident]types.Object{pkg.Info.Defs, pkg.Info.Uses} {
		for _, obj := range objects {
			v, ok := obj.(*types.Var)
			if ok && v.Pkg() == pkg.Types && v.Kind() == types.PackageVar {
				return true
			}
		}
	}
	return false
}
