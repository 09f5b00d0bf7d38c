package load

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/source/outline"
)

// A Graph is a program whose packages have been found, and not yet checked. They can be
// checked together, by [Graph.Check], or one at a time; see [Graph.Separate].
type Graph struct {
	// These are as in [Program].
	HostImports []string
	Origin      Origin

	l     *loader
	root  *unit   // nil for the imports of an Incremental; see library.go
	order []*unit // each after its imports
}

// graph ends the reading of a program. Its GODEBUG takes in the //go:debug lines of debugUnits.
func (l *loader) graph(root *unit, debugUnits ...*unit) (*Graph, error) {
	l.outlining.Wait()
	if !l.failed() {
		l.prog.GODEBUG = l.godebug(debugUnits)
	}
	if l.failed() {
		return nil, l.fail(l.errs)
	}
	l.prog.Origin = l.origin(root)
	return &Graph{
		HostImports: slices.Sorted(maps.Keys(l.host)),
		Origin:      l.prog.Origin,
		l:           l,
		root:        root,
		order:       l.dependencyOrder(),
	}, nil
}

// NumPackages returns the number of source packages.
func (g *Graph) NumPackages() int { return len(g.order) }

// Has reports whether one of them has the given path.
func (g *Graph) Has(path string) bool {
	return slices.ContainsFunc(g.order, func(u *unit) bool { return u.Path == path })
}

// Store returns the one that the graph was read with, or nil.
func (g *Graph) Store() Store { return g.l.cfg.Store }

// Release is [Program.Release] for the graph and all that has come of it.
func (g *Graph) Release() { g.l.prog.Release() }

// Check checks all the packages, and returns them as one program. It may be called only once.
func (g *Graph) Check() (*Program, error) {
	l := g.l
	for _, u := range g.order {
		if err := l.needSyntax(u); err != nil {
			return nil, l.fail(err)
		}
	}
	l.importHost()
	l.avoidMentionedPath(g.root)
	if l.failed() {
		return nil, l.fail(l.errs)
	}
	if err := l.checkAll(g.order); err != nil {
		return nil, l.fail(err)
	}
	for _, u := range inLinkerOrder(g.order, (*unit).hasInitCode) {
		l.prog.Packages = append(l.prog.Packages, u.Package)
	}
	l.prog.Root = g.root.Package
	return l.prog, nil
}

// checked returns the program for what a function such as [Config.Read] has returned.
func checked(g *Graph, err error) (*Program, error) {
	if err != nil {
		return nil, err
	}
	return g.Check()
}

// Selects reports whether the source may use the given name of a host package. It must
// be asked before any package is checked.
func (g *Graph) Selects(path, name string) bool {
	return slices.ContainsFunc(g.order, func(u *unit) bool {
		if o := u.outline; o != nil {
			return slices.ContainsFunc(o.Refs, func(r outline.Ref) bool { return r.Name == name && o.Imports[r.Import].Path == path })
		}
		return slices.ContainsFunc(u.Files, func(file *ast.File) bool { return selects(file, path, name) })
	})
}

// selects is Selects for one file. Path must be the name of its package too.
func selects(file *ast.File, path, name string) bool {
	for _, spec := range file.Imports {
		if importPath(spec) != path {
			continue
		}
		local := path
		if spec.Name != nil {
			local = spec.Name.Name
		}
		if local == "." {
			return true
		}
		for n := range ast.Preorder(file) {
			if sel, ok := n.(*ast.SelectorExpr); ok && sel.Sel.Name == name && types.ExprString(sel.X) == local {
				return true
			}
		}
	}
	return false
}
