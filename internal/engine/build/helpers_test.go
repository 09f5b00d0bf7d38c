package build_test

import (
	"context"
	"go/ast"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	_ "github.com/graftgo/graft/asm"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/std"
)

// A builder is an engine that says which packages it compiles.
type builder struct {
	*engine.Engine
	t    *testing.T
	tags []string

	// These are of the latest build.
	compiled []string     // apart, without the module's path
	checks   atomic.Int64 // of packages and of skeletons
}

// newBuilder returns one that uses the given cache. With none, it compiles whole programs.
func newBuilder(t *testing.T, cache string, process bool) *builder {
	return builderWith(t, engine.Config{Process: process, Cache: cache})
}

func builderWith(t *testing.T, cfg engine.Config) *builder {
	b := &builder{t: t}
	cfg.Imports = std.All()
	cfg.Unsafe = true
	cfg.Progress = func(_, _ int, path string) {
		b.compiled = append(b.compiled, strings.TrimPrefix(path, "example.com/m/"))
	}
	e, err := engine.New(cfg)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(e.Close)
	b.Engine = e
	return b
}

func newCache(t *testing.T) string { return filepath.Join(t.TempDir(), "cache") }

// build compiles what read finds in the directory dir.
func (b *builder) build(dir string, read func(*load.Config, load.Target) (*load.Graph, error)) (*engine.Program, error) {
	b.compiled = nil
	b.checks.Store(0)
	prog, err := b.Build(b.t.Context(), func(cfg *load.Config) (*load.Graph, error) {
		cfg.Tags = b.tags
		cfg.CheckFiles = func(check *types.Checker, files []*ast.File) {
			b.checks.Add(1)
			_ = check.Files(files) // the loader is told of each mistake
		}
		return read(cfg, load.Target{From: dir})
	})
	slices.Sort(b.compiled)
	return prog, err
}

// run returns the result of the function Run of the package in dir, or else the text of an error.
func (b *builder) run(dir string) (result string, ok bool) {
	ctx := b.t.Context()
	prog, err := b.build(dir, func(cfg *load.Config, t load.Target) (*load.Graph, error) { return cfg.Read(ctx, t) })
	if err == nil {
		result, err = b.call(ctx, prog)
	}
	if err != nil {
		return err.Error(), false
	}
	return result, true
}

func (b *builder) call(ctx context.Context, prog *engine.Program) (result string, err error) {
	pkg, err := prog.Link(guard.Config{})
	if err != nil {
		return "", err
	}
	defer pkg.Close(ctx)
	if err := pkg.Init(ctx); err != nil {
		return "", err
	}
	run, err := pkg.Lookup("Run")
	if err != nil {
		return "", err
	}
	err = b.Do(ctx, func() { result = run.Interface().(func() string)() })
	return result, err
}

// save makes dir hold the files of a txtar archive. Every file always has the same time.
func save(t *testing.T, dir, archive string) {
	t.Helper()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	must(t, err)
	must(t, os.RemoveAll(dir))
	must(t, os.CopyFS(dir, files))
	always := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(name, always, always)
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
