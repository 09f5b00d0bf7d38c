package hostpkg

import (
	"fmt"
	"go/ast"
	"go/types"
)

// Decl returns the declaration of a function or method from a host package's
// source; obj must not be an instance. The Info covers that declaration only.
//
// The first call checks the body, which gives obj's signature new variables for
// its receiver, parameters, results and type parameters: those that the body
// refers to. So read them from obj after calling Decl, not before.
//
// Decl panics if the body does not compile, which is a fault in the binding.
func (imp *Importer) Decl(obj *types.Func) (*ast.FuncDecl, *types.Info, bool) {
	fd := imp.decls[obj]
	if fd == nil {
		return nil, nil, false
	}
	if !fd.isChecked() {
		fd.err = imp.checkBody(obj, fd)
	}
	if fd.err != nil {
		panic(fmt.Errorf("host package %q: %w", obj.Pkg().Path(), fd.err))
	}
	return fd.decl, fd.info, true
}

// checkBody checks the body of obj. go/types cannot resume a declaration whose
// body it skipped, so a nameless twin is checked in its place.
func (imp *Importer) checkBody(obj *types.Func, fd *funcDecl) error {
	twin := nameless(fd.decl)
	b := batch{pkg: fd.pkg, bodies: true}
	b.add(fd.file, twin)
	info := &types.Info{
		Types:      make(map[ast.Expr]types.TypeAndValue),
		Defs:       make(map[*ast.Ident]types.Object),
		Uses:       make(map[*ast.Ident]types.Object),
		Implicits:  make(map[ast.Node]types.Object),
		Selections: make(map[*ast.SelectorExpr]*types.Selection),
		Instances:  make(map[*ast.Ident]types.Instance),
	}
	if err := imp.check(&b, info); err != nil {
		return err
	}

	// Make it look as if obj itself had been checked: the body refers to the twin's parameters.
	*obj.Signature() = *info.Defs[twin.Name].(*types.Func).Signature()
	delete(info.Defs, twin.Name)
	info.Defs[fd.decl.Name] = obj
	fd.info = info
	return nil
}
