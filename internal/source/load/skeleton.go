package load

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/source/outline"
)

// A skeleton is a package as its importers see it, when they are checked apart. It is
// checked from the text that its outline has for the declarations that they need. So it
// is the same whether or not the package itself has been checked in this process.
type skeleton struct {
	*Package
	imports []*skeleton
}

// importSkeletons checks the skeletons of the source packages among paths, side by side,
// and makes them what u imports.
func (n *Node) importSkeletons(u *unit, paths []string) ([]*skeleton, error) {
	l := n.g.l
	var sources []*Node
	for _, path := range paths {
		if l.linkedOutline(path) != nil {
			sources = append(sources, l.units[path].node)
		}
	}
	skeletons := make([]*skeleton, len(sources))
	errs := make([]error, len(sources))
	var checking sync.WaitGroup
	for i, dep := range sources {
		checking.Go(func() { skeletons[i], errs[i] = dep.skeleton() })
	}
	checking.Wait()

	u.skeletons = make(map[string]*types.Package)
	for i, dep := range sources {
		if errs[i] != nil {
			return nil, errs[i]
		}
		u.skeletons[dep.unit.ImportPath] = skeletons[i].Types
	}
	return skeletons, nil
}

// checkSkeleton returns the skeleton of n, whose own source must be free of mistakes.
//
// In rare cases the skeleton has one all the same, and the error is [ErrInseparable]. For
// one, byte(len([300]int{f()})) becomes a constant, and overflows, once its call is cut.
func (n *Node) checkSkeleton() (_ *skeleton, err error) {
	l := n.g.l
	texts, paths := n.linked.Skeleton()
	u := &unit{Package: &Package{Path: n.Path, IsSkeleton: true}, Location: n.unit.Location}
	imports, err := n.importSkeletons(u, paths)
	if err != nil {
		return nil, err
	}

	// The slot is taken only now, as none may be held while waiting for another skeleton.
	l.skeletonSlots <- struct{}{}
	defer func() {
		<-l.skeletonSlots
		if cause := recover(); cause != nil || err != nil {
			err = cmp.Or(l.ctx.Err(), ErrInseparable)
		}
	}()
	for _, text := range texts {
		u.files = append(u.files, &source{name: n.Path, text: text})
	}
	l.parse(u.files)
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	for _, s := range u.files {
		if s.errs != nil {
			return nil, s.errs
		}
	}
	u.listSyntax()
	if err := (checker{l, u}).checkDeclarations(n.linked.Name); err != nil {
		return nil, err
	}
	for name := range n.linked.UnshownNames() {
		// go/types will say that it is not exported. With an invalid type, that is all that it says.
		u.Types.Scope().Insert(types.NewVar(token.NoPos, u.Types, name, types.Typ[types.Invalid]))
	}
	return &skeleton{Package: u.Package, imports: imports}, nil
}

// checkDeclarations checks a skeleton, and then drops all of its syntax but that of generic code.
func (c checker) checkDeclarations(name string) error {
	// The compiler needs to know about expressions only in generic code.
	c.Info = &types.Info{Defs: make(map[*ast.Ident]types.Object), FileVersions: make(map[*ast.File]string)}
	hasGenericCode := slices.ContainsFunc(c.Files, declaresGenericFunc)
	if hasGenericCode {
		c.Info = newInfo(0)
	}
	var errs []error
	config := &types.Config{
		Importer:                 c,
		GoVersion:                c.Module.GoVersion,
		Sizes:                    types.SizesFor("gc", runtime.GOARCH),
		IgnoreFuncBodies:         !hasGenericCode,
		DisableUnusedImportCheck: true,
		Error:                    func(err error) { errs = append(errs, err) },
	}
	c.Types = types.NewPackage(c.Path, name)
	c.cfg.checkFiles(types.NewChecker(config, c.prog.Fset, c.Types, c.Info), c.Files)
	c.Types.MarkComplete()
	if errs != nil {
		return errors.Join(errs...)
	}

	c.listFuncs()
	for _, file := range c.Files {
		for d := range directives(file) {
			decl, inside := declAt(file, d.Pos())
			if fn, ok := decl.(*ast.FuncDecl); ok && !inside {
				c.addPragma(fn, pragmaOf(d.verb))
			}
		}
	}
	maps.DeleteFunc(c.Funcs, func(_ *types.Func, fn Func) bool {
		return !outline.IsGeneric(fn.Syntax) && !fn.Bodyless && fn.Pragmas == 0
	})
	c.Files = nil
	if !hasGenericCode {
		c.Info = nil
	}
	return nil
}

func declaresGenericFunc(file *ast.File) bool {
	return slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
		fn, ok := decl.(*ast.FuncDecl)
		return ok && outline.IsGeneric(fn)
	})
}

// withImports returns the packages of some skeletons, and of all that those import.
func withImports(skeletons []*skeleton) (packages []*Package) {
	seen := make(map[*skeleton]bool)
	for work := slices.Clone(skeletons); len(work) > 0; work = work[1:] {
		if s := work[0]; !seen[s] {
			seen[s] = true
			packages = append(packages, s.Package)
			work = append(work, s.imports...)
		}
	}
	return packages
}
