package load

import (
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
func (inc *Incremental) start(ctx context.Context) (*loader, *unit) {
	l := inc.cfg.newLoader(ctx, inc.tree)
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
	ws, err := inc.workspace()
	if err != nil {
		return nil, err
	}
	l, root := inc.start(ctx)
	l.ws = ws
	if here, err := ws.Locate(); err == nil {
		root.dirPath = here.ImportPath
	}
	maps.Copy(l.units, inc.units)

	err = l.addImport(root, path)
	if err == nil && inc.units[path] == nil {
		err = inc.checkNew(l, root)
	}
	if err != nil {
		inc.ws = nil
		err = l.fail(err)
	}
	return inc.units[path], err
}

// checkNew checks and keeps the units that l has read for root.
func (inc *Incremental) checkNew(l *loader, root *unit) error {
	if !l.failed() {
		l.importHost()
	}
	if l.failed() {
		return l.errs
	}
	fresh := slices.DeleteFunc(l.dependencyOrder(), func(u *unit) bool {
		return u == root || inc.units[u.ImportPath] != nil
	})
	if err := l.checkAll(fresh); err != nil {
		return err
	}
	for _, u := range fresh {
		inc.units[u.ImportPath] = u
	}
	return nil
}

// Imports returns the source packages that fragments need and that are yet to be
// initialised, as a program. It returns nil if there are none.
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
		if pending(u) {
			inc.appendPackage(l.prog, u.Package)
		}
	}
	if l.prog.Root == nil {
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
	for _, pkg := range prog.Packages {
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
	var pkg *types.Package
	switch {
	case path == "unsafe":
		pkg = types.Unsafe
	case inc.cfg.Host.Has(path):
		pkg, _ = inc.cfg.Host.Import(path)
	default:
		u, _ := inc.importSource(ctx, path)
		if u != nil {
			pkg = u.Types
		}
	}
	if pkg == nil {
		return nil
	}
	return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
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
