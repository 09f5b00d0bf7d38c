package load

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/srcfs"
)

// An Importer supplies the packages that are compiled into the host. A load
// calls it from the goroutine that started the load, and from no other.
type Importer interface {
	Has(path string) bool
	Import(path string) (*types.Package, error)
}

// A Config says how to load.
type Config struct {
	Host   Importer
	Fset   *token.FileSet // the host's; nil means a new one for each load
	Unsafe bool           // allow unsafe, syscall and go:linkname
	Main   bool           // the root must be package main and declare func main
	Tags   []string       // further build tags
}

type loader struct {
	ctx  context.Context
	tree srcfs.Tree
	prog *Program
}

// Files loads the package made of the named files.
func (c *Config) Files(ctx context.Context, names ...string) (*Program, error) {
	names = slices.Clone(names)
	for i := range names {
		names[i], _ = filepath.Abs(names[i])
	}
	return c.single(ctx, srcfs.Tree{}, names)
}

// Dir loads the package in a directory of the operating system.
func (c *Config) Dir(ctx context.Context, dir string) (*Program, error) {
	dir, _ = filepath.Abs(dir)
	return c.dir(ctx, srcfs.Tree{}, dir)
}

// FS loads the package in a directory of fsys.
func (c *Config) FS(ctx context.Context, fsys fs.FS, dir string) (*Program, error) {
	return c.dir(ctx, srcfs.Of(fsys), dir)
}

func (c *Config) dir(ctx context.Context, tree srcfs.Tree, dir string) (*Program, error) {
	entries, err := tree.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), ".go") && !strings.HasSuffix(e.Name(), "_test.go") {
			names = append(names, filepath.Join(dir, e.Name()))
		}
	}
	return c.single(ctx, tree, names)
}

func (c *Config) single(ctx context.Context, tree srcfs.Tree, names []string) (*Program, error) {
	l := &loader{ctx, tree, &Program{Fset: c.Fset}}
	if c.Fset == nil {
		l.prog.Fset = token.NewFileSet()
	}
	var files []*source
	for _, name := range names {
		s, err := l.read(name)
		if err != nil {
			return nil, err
		}
		files = append(files, s)
	}
	l.parse(files)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var errs ErrorList
	p := &Package{Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		Instances: map[*ast.Ident]types.Instance{}, FileVersions: map[*ast.File]string{},
	}}
	for _, s := range files {
		errs = append(errs, s.errs...)
		p.Files, p.Path = append(p.Files, s.ast), s.ast.Name.Name
		for _, spec := range s.ast.Imports {
			if path, _ := strconv.Unquote(spec.Path.Value); path != "unsafe" {
				l.prog.HostImports = append(l.prog.HostImports, path)
			}
		}
	}
	slices.Sort(l.prog.HostImports)
	l.prog.HostImports = slices.Compact(l.prog.HostImports)
	if errs == nil {
		conf := types.Config{Importer: withUnsafe{c.Host}, Error: func(err error) {
			e := err.(types.Error)
			errs = append(errs, l.prog.Errorf(e.Pos, "%s", e.Msg))
		}}
		p.Types, _ = conf.Check(p.Path, l.prog.Fset, p.Files, p.Info)
	}
	if errs != nil {
		l.prog.Release()
		return nil, errs.Sorted()
	}
	l.prog.Root, l.prog.Packages = p, []*Package{p}
	return l.prog, nil
}

type withUnsafe struct{ Importer }

func (w withUnsafe) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	return w.Importer.Import(path)
}
