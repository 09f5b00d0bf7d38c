package load

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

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

// A mentioningImporter is an Importer that also knows the host's packages that are
// not granted, but whose types the granted ones mention.
type mentioningImporter interface {
	Mentions(path string) bool
}

// A Config says how to load. Its methods return an [ErrorList] for a program
// that does not compile, and the context's error if that ends first.
type Config struct {
	Host   Importer
	Fset   *token.FileSet // the one that Host uses; nil means a new one for each load
	Unsafe bool           // allow unsafe, syscall and go:linkname
	Main   bool           // the root must be package main and declare func main
	Tags   []string       // further build tags
	Linker goenv.Linker   // the -ldflags flag

	// Assembly says that .s files will be assembled. Otherwise they are skipped, and
	// the build tags purego and noasm are set.
	Assembly bool

	// CheckFiles, if set, is called in place of Checker.Files, which writes to standard error if it panics.
	CheckFiles func(*types.Checker, []*ast.File)

	// Rewriter, if set, may change source before it is parsed.
	Rewriter Rewriter

	// Modules says how to reach the module cache. [Config.ReadFS] ignores it.
	Modules modules.Settings

	// Journal, if set, is told all that is asked of the operating system's files once
	// there is a [Target], by the load and by the assembler after it.
	Journal *srcfs.Journal

	// Store must be set for a graph whose packages are to be checked apart. Host must then be a *hostpkg.Importer.
	Store Store
}

// A loader is the state of one load.
type loader struct {
	cfg  *Config
	ctx  context.Context
	tree srcfs.Tree
	ws   *modules.Workspace
	prog *Program

	target   Target
	named    []*source // its files, if it has named ones, until they are parsed
	isScript bool      // those say which modules they require

	units   map[string]*unit          // by import path
	host    map[string]*types.Package // nil until imported
	missing map[string]bool           // import paths that led nowhere
	size    atomic.Int64              // bytes of source
	watch   watchdog                  // limits the time and the heap of type checking, but not under FS
	errs    ErrorList                 // found before type checking; from then on each unit has its own

	// These serve the checking of packages apart; see stored.go and separate.go.
	keptSource    int // see maxKeptSource
	outlining     sync.WaitGroup
	outliners     chan struct{}   // a semaphore for making outlines
	skeletonSlots chan struct{}   // one for checking skeletons
	prefixes      map[string]bool // see Program.Prefixes
}

// Load loads a target from the operating system's files. It is for the command, which
// exits after an error: a load that is refused for the cost of its type checking may
// leave that running.
func (c *Config) Load(ctx context.Context, t Target) (*Program, error) {
	return checked(c.Read(ctx, t))
}

// Read is the first step of [Config.Load].
func (c *Config) Read(ctx context.Context, t Target) (*Graph, error) {
	return c.read(ctx, c.osTree().WithJournal(c.Journal), t)
}

func (c *Config) osTree() srcfs.Tree { return srcfs.OS(c.Modules.Overlay) }

// ReadFS is [Config.Read] for the package in a directory of fsys, reading nothing outside fsys.
// Without a go.mod, a package's import path is its directory, or its name if it
// lies at the top of fsys.
func (c *Config) ReadFS(ctx context.Context, fsys fs.FS, dir string) (*Graph, error) {
	dir = filepath.Clean(dir)
	if !fs.ValidPath(filepath.ToSlash(dir)) {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrInvalid}
	}
	sealed := *c
	sealed.Modules = modules.Settings{}
	return sealed.read(ctx, srcfs.Of(fsys), Target{From: dir})
}

// read finds the packages of the program whose root is the target.
func (c *Config) read(ctx context.Context, tree srcfs.Tree, t Target) (*Graph, error) {
	l := c.newLoader(ctx, tree)
	root, err := l.openRoot(t)
	if err != nil {
		return nil, l.fail(err)
	}
	if err := l.readRoot(root, t); err != nil {
		return nil, l.fail(err)
	}
	l.nameRoot(root)

	// A syntax error in the package clause leaves the name empty, and is reported below.
	if c.Main && root.name != "main" && root.name != "" {
		return nil, l.fail(ErrorList{{Msg: "package " + root.ImportPath + " is not a main package"}})
	}
	if root.name == "main" {
		root.Path = "main"
	}
	l.readImports(root)
	return l.graph(root, root)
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
	if c.Store != nil {
		l.outliners = make(chan struct{}, runtime.GOMAXPROCS(0))
		l.skeletonSlots = make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	if c.Fset == nil {
		l.prog.Fset = token.NewFileSet()
	}
	return l
}

// failed reports whether the load has found a mistake or been cancelled.
func (l *loader) failed() bool { return l.errs != nil || l.ctx.Err() != nil }

// fail ends a load and takes its files out of the file set. It returns the context's
// error in preference to err, which an interrupted step may have caused.
func (l *loader) fail(err error) error {
	l.outlining.Wait()
	l.prog.Release()
	if list, ok := errors.AsType[ErrorList](err); ok {
		err = list.Sorted()
	}
	return cmp.Or(l.ctx.Err(), err)
}

func (l *loader) errorf(pos token.Pos, format string, args ...any) {
	l.errs = append(l.errs, l.prog.Errorf(pos, format, args...))
}
