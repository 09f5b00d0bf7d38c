package load

import (
	"cmp"
	"context"
	"embed"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// An Incremental loads packages that build on one another, as the inputs of a
// REPL do. It reads each source package that they import once. It must not be used
// during any other load with the same [Importer].
type Incremental struct {
	cfg   *Config
	tree  srcfs.Tree
	dir   string
	ws    *modules.Workspace // nil until an import needs it
	units map[string]*unit   // the source packages that have been checked

	initialised map[*Package]bool // see [Incremental.Initialised]

	// These are nil unless [Incremental.UseBuilder] has been called.
	store Store
	build Builder
}

// Incremental returns a loader for text that may import what a package in the
// given directory may. With no directory it may import only host packages.
func (c *Config) Incremental(dir string) *Incremental {
	inc := &Incremental{
		cfg:         c,
		tree:        c.osTree(),
		dir:         dir,
		units:       make(map[string]*unit),
		initialised: make(map[*Package]bool),
	}
	if dir == "" {
		inc.tree = srcfs.Of(embed.FS{}) // an empty file system
		inc.dir = "."
	}
	return inc
}

// ParseText parses one file by itself, and words its first mistake as a load would.
// A position in the result is an offset in text, plus FileStart.
func ParseText(text string) (*ast.File, *Error) {
	l := new(Config).newLoader(context.Background(), srcfs.Tree{})
	s := &source{text: []byte(text)}
	l.parse([]*source{s})
	if s.errs != nil {
		return nil, s.errs[0]
	}
	return s.ast, nil
}

// start returns a loader whose only unit is a new package main.
func (inc *Incremental) start(ctx context.Context, cfg *Config) (*loader, *unit) {
	l := cfg.newLoader(ctx, inc.tree)
	root := l.newUnit(commandLineLocation(""), nil)
	root.Path = "main"
	root.name = "main"
	return l, root
}

// workspace opens the workspace late, so that a broken go.mod costs only the
// inputs that need it.
func (inc *Incremental) workspace() (*modules.Workspace, error) {
	if inc.ws == nil {
		ws, err := modules.Open(inc.tree, inc.dir, inc.cfg.Modules)
		if err != nil {
			return nil, err
		}
		inc.ws = ws
	}
	return inc.ws, nil
}

// importSource returns the source package at path. After a failure nothing is
// remembered, so that the next attempt sees the files as they are by then.
func (inc *Incremental) importSource(ctx context.Context, path string) (*unit, error) {
	l, fresh, err := inc.readSource(ctx, path)
	if err == nil && fresh != nil {
		err = inc.checkNew(l, fresh)
	}
	if err != nil {
		inc.ws = nil
		return nil, l.fail(err)
	}
	for _, u := range fresh {
		inc.units[u.ImportPath] = u
	}
	return inc.units[path], nil
}

// readSource reads the source package at path. It returns the units that are new, each after its imports.
func (inc *Incremental) readSource(ctx context.Context, path string) (l *loader, fresh []*unit, err error) {
	cfg := *inc.cfg
	cfg.Store = inc.store
	l, root := inc.start(ctx, &cfg)
	l.ws, err = inc.workspace()
	if err != nil {
		return l, nil, err
	}
	if here, err := l.ws.Locate(); err == nil {
		root.dirPath = here.ImportPath
	}
	maps.Copy(l.units, inc.units)

	err = l.addImport(root, path)
	l.outlining.Wait()
	switch {
	case err != nil:
		return l, nil, err
	case l.failed():
		return l, nil, cmp.Or(ctx.Err(), error(l.errs))
	}
	for _, u := range l.dependencyOrder() {
		if u != root && inc.units[u.ImportPath] == nil {
			fresh = append(fresh, u)
		}
	}
	return l, fresh, nil
}

// checkNew checks the units that l has read, or has them compiled.
func (inc *Incremental) checkNew(l *loader, fresh []*unit) error {
	if inc.build != nil {
		if err := inc.buildNew(l, fresh); err != ErrInseparable {
			return err
		}
	}
	for _, u := range fresh {
		u.node = nil
		if err := l.needSyntax(u); err != nil {
			return err
		}
	}
	l.importHost()
	if l.failed() {
		return l.errs
	}
	return l.checkAll(fresh)
}

// Imports returns the source packages that fragments need and that are yet to be
// initialised, as a program. It returns nil if there are none. Those that have been
// compiled apart are in Imported, and come first. If all have, the program has no root.
func (inc *Incremental) Imports(fragments []*Fragment) *Program {
	pending := func(u *unit) bool { return !inc.initialised[u.Package] }

	// This loader only puts units in order.
	l := inc.cfg.newLoader(context.Background(), inc.tree)
	for _, f := range fragments {
		if slices.ContainsFunc(f.imports, pending) {
			l.addWithImports(f.imports)
		}
	}
	for _, u := range l.dependencyOrder() {
		switch {
		case !pending(u):
		case u.IsSkeleton:
			l.prog.Imported = append(l.prog.Imported, u.Package)
		default:
			inc.appendPackage(l.prog, u.Package)
		}
	}
	if l.prog.Root == nil && l.prog.Imported == nil {
		return nil
	}
	return l.prog
}

// addWithImports adds some units to l, with all that they import.
func (l *loader) addWithImports(units []*unit) {
	for _, u := range units {
		if l.units[u.ImportPath] == nil {
			l.units[u.ImportPath] = u
			l.addWithImports(u.imports)
		}
	}
}

// appendPackage makes pkg the last package of prog, and so its root.
func (inc *Incremental) appendPackage(prog *Program, pkg *Package) {
	prog.Packages = append(prog.Packages, pkg)
	prog.Root = pkg
	for _, file := range pkg.Files {
		for _, spec := range file.Imports {
			if path := importPath(spec); inc.cfg.Host.Has(path) {
				prog.HostImports = append(prog.HostImports, path)
			}
		}
	}
}

// Initialised records that the packages of prog, which came from Imports, are in use.
func (inc *Incremental) Initialised(prog *Program) {
	for _, pkg := range slices.Concat(prog.Imported, prog.Packages) {
		inc.initialised[pkg] = true
	}
}

// Forget drops the source packages that are not in use. They are read again when
// they are next imported.
func (inc *Incremental) Forget() {
	maps.DeleteFunc(inc.units, func(_ string, u *unit) bool { return !inc.initialised[u.Package] })
}

// Program returns the program whose packages are fragments, in that order.
func (inc *Incremental) Program(fragments []*Fragment) *Program {
	prog := &Program{Fset: inc.cfg.Fset}
	for _, f := range fragments {
		inc.appendPackage(prog, f.Package)
		prog.files = append(prog.files, f.prog.files...)
	}
	return prog
}

// Exports returns the exported names of the package at path, or nil if it cannot
// be imported.
func (inc *Incremental) Exports(ctx context.Context, path string) []string {
	var names []string
	switch {
	case path == "unsafe":
		names = types.Unsafe.Scope().Names()
	case inc.cfg.Host.Has(path):
		if pkg, err := inc.cfg.Host.Import(path); err == nil {
			names = pkg.Scope().Names()
		}
	case inc.store != nil:
		names = inc.outlinedExports(ctx, path)
	default:
		if u, err := inc.importSource(ctx, path); err == nil {
			names = u.Types.Scope().Names()
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

// ModulePackages returns the import paths of the directories of Go files in the
// module that holds the loader's directory.
func (inc *Incremental) ModulePackages(ctx context.Context) (paths []string) {
	top, ok := inc.tree.FindUp(inc.dir, "go.mod")
	if !ok {
		return nil
	}
	ws, err := modules.Open(inc.tree, top, inc.cfg.Modules)
	if err != nil {
		return nil
	}
	module, err := ws.Locate()
	if err != nil {
		return nil
	}
	oneModule := func(dir string) bool { return ws.Covers(dir) && !inc.tree.IsFile(filepath.Join(dir, "go.mod")) }
	l := inc.cfg.newLoader(ctx, inc.tree)
	l.walk(top, ".", oneModule, func(_, rel string) {
		paths = append(paths, path.Join(module.ImportPath, rel))
	})
	return paths
}
