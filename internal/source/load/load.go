package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// An Importer supplies the packages that are compiled into the host. A load
// calls it from the goroutine that started the load, and from no other. A host
// package takes precedence over source with the same import path.
type Importer interface {
	Has(path string) bool
	Import(path string) (*types.Package, error)
}

// A lazyImporter is an Importer that can save time by declaring only the names
// that some files mention.
type lazyImporter interface {
	For(files []*ast.File) types.Importer
}

// A Config says how to load. Its methods return an [ErrorList] for a program
// that does not compile, and the context's error if that ends first.
type Config struct {
	Host   Importer
	Fset   *token.FileSet // the host's; nil means a new one for each load
	Unsafe bool           // allow unsafe, syscall and go:linkname
	Main   bool           // the root must be package main and declare func main
	Tags   []string       // further build tags

	// Assembly says that .s files will be assembled.
	Assembly bool

	// CheckFiles, if set, is called in place of Checker.Files, which writes to standard error if it panics.
	CheckFiles func(*types.Checker, []*ast.File)
	Linker     goenv.Linker

	// Modules says how to reach the module cache. [Config.FS] ignores it.
	Modules modules.Settings
}

// A loader is the state of one load.
type loader struct {
	cfg  *Config
	ctx  context.Context
	tree srcfs.Tree
	ws   *modules.Workspace
	prog *Program

	units   map[string]*unit          // by import path
	host    map[string]*types.Package // nil until imported
	missing map[string]bool           // import paths that led nowhere
	size    int                       // bytes of source
	watch   watchdog
	errs    ErrorList // of the first step; each unit has its own later
}

// commandLine is the import path of a package made of named files.
const commandLine = "command-line-arguments"

// Files loads the package made of the named files, whatever they are called.
// As under "go run", build constraints do not exclude them, and their language
// version is the latest unless a constraint gives another.
func (c *Config) Files(ctx context.Context, names ...string) (*Program, error) {
	t, err := filesTarget(names)
	if err != nil {
		return nil, err
	}
	return c.load(ctx, c.osTree(), t)
}

// Dir loads the package in a directory of the operating system. If there is no
// such directory, dir may be an import path in the working directory's module, or
// a pattern that matches one package.
func (c *Config) Dir(ctx context.Context, dir string) (*Program, error) {
	t, err := c.soleTarget(ctx, dir)
	if err != nil {
		return nil, err
	}
	return c.load(ctx, c.osTree(), t)
}

func (c *Config) osTree() srcfs.Tree { return srcfs.OS(c.Modules.Overlay) }

// FS loads the package in a directory of fsys, reading nothing outside fsys.
// Without a go.mod, a package's import path is its directory, or its name if it
// lies at the top of fsys.
func (c *Config) FS(ctx context.Context, fsys fs.FS, dir string) (*Program, error) {
	dir = filepath.Clean(dir)
	if !fs.ValidPath(filepath.ToSlash(dir)) {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrInvalid}
	}
	sealed := *c
	sealed.Modules = modules.Settings{}
	return sealed.load(ctx, srcfs.Of(fsys), Target{From: dir})
}

func (c *Config) load(ctx context.Context, tree srcfs.Tree, t Target) (*Program, error) {
	l := c.newLoader(ctx, tree)
	root, err := l.openRoot(t)
	if err == nil {
		err = l.readRoot(root, t)
	}
	if err != nil {
		return l.fail(err)
	}
	l.nameRoot(root)
	if root.name == "main" {
		root.Path = "main"
	} else if c.Main && root.name != "" {
		return l.fail(ErrorList{{Msg: "package " + root.ImportPath + " is not a main package"}})
	}
	l.follow(root)
	return l.finish(root, root)
}

func (c *Config) newLoader(ctx context.Context, tree srcfs.Tree) *loader {
	l := &loader{
		cfg:     c,
		ctx:     ctx,
		tree:    tree,
		prog:    &Program{Fset: c.Fset},
		units:   make(map[string]*unit),
		missing: make(map[string]bool),
		host:    make(map[string]*types.Package),
	}
	if c.Fset == nil {
		l.prog.Fset = token.NewFileSet()
	}
	return l
}

// openRoot opens the workspace and returns the target's unit, as yet unread.
func (l *loader) openRoot(t Target) (*unit, error) {
	if err := l.openWorkspace(t); err != nil {
		return nil, err
	}
	if t.Files != nil {
		return l.openFiles(t)
	}
	loc, err := l.locate(t)
	if err != nil {
		return nil, err
	}
	if l.cfg.Host.Has(loc.ImportPath) {
		// Two packages of one path would share their unexported names.
		loc.ImportPath = clashPrefix + loc.ImportPath
	}
	return l.newUnit(loc, nil), nil
}

// openWorkspace opens that of the working directory if the target belongs to it,
// as the go command does. Where that would refuse, the target gets its own.
func (l *loader) openWorkspace(t Target) (err error) {
	if t.WorkDir != "" && t.WorkDir != t.From {
		l.ws, err = modules.Open(l.tree, t.WorkDir, l.cfg.Modules)
		if err == nil && l.ws.Has(t.From) {
			return nil
		}
	}
	l.ws, err = modules.Open(l.tree, t.From, l.cfg.Modules)
	if err != nil && t.Files != nil && l.cfg.Modules.ModFile != "" && t.WorkDir != "" {
		// -modfile is meant for the working directory's module.
		l.ws, err = modules.Open(l.tree, t.WorkDir, l.cfg.Modules)
	}
	return err
}

func (l *loader) locate(t Target) (modules.Location, error) {
	if t.Import != "" {
		if l.cfg.Host.Has(t.Import) {
			return modules.Location{}, fmt.Errorf("package %s is built in and has no source here", t.Import)
		}
		return l.resolve(t.Import)
	}
	if importPath, ok := l.ws.ImportPath(t.From); ok {
		return l.ws.Import(l.ctx, importPath, t.From)
	}
	return l.ws.Locate()
}

// openFiles is openRoot for named files. They use the module that they lie in,
// so that a script works from anywhere, or else the working directory's.
func (l *loader) openFiles(t Target) (*unit, error) {
	place, inModule := l.ws.ImportPath(t.From)
	if !inModule && t.WorkDir != "" && t.WorkDir != t.From {
		here, err := modules.Open(l.tree, t.WorkDir, l.cfg.Modules)
		if err != nil {
			return nil, err
		}
		l.ws = here
	}
	u := l.newUnit(modules.Location{
		ImportPath: commandLine,
		Dir:        t.From,
		Module:     modules.Module{GoVersion: modules.Latest()},
	}, nil)
	u.place = place
	return u, nil
}

// readRoot reads the root of a program, as opposed to that of a test.
func (l *loader) readRoot(root *unit, t Target) error {
	if t.Files == nil {
		return l.readDir(root, false)
	}
	for _, name := range t.Files {
		if strings.HasSuffix(name, "_test.go") {
			return fmt.Errorf("cannot run *_test.go files (%s)", shorten(name))
		}
	}
	return l.readNamed(root, t.Files)
}

// finish takes the parsed program the rest of the way. The //go:debug lines
// are those of the given units.
func (l *loader) finish(root *unit, debugged ...*unit) (*Program, error) {
	if l.errs == nil && l.ctx.Err() == nil {
		l.prog.GODEBUG = l.godebug(debugged)
		l.importHost()
		l.avoidHostPath(root)
	}
	if l.errs != nil || l.ctx.Err() != nil {
		return l.fail(l.errs)
	}
	order := l.initOrder()
	if err := l.checkAll(order); err != nil {
		return l.fail(err)
	}
	l.prog.Packages = inLinkerOrder(order)
	l.prog.Root, l.prog.Origin = root.Package, l.origin(root)
	return l.prog, nil
}

// fail ends a load and leaves no trace of it.
func (l *loader) fail(err error) (*Program, error) {
	l.prog.Release()
	if list, ok := errors.AsType[ErrorList](err); ok {
		err = list.Sorted()
	}
	return nil, cmp.Or(l.ctx.Err(), err)
}

func (l *loader) errorf(pos token.Pos, format string, args ...any) {
	l.errs = append(l.errs, l.prog.Errorf(pos, format, args...))
}
