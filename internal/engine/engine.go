// Package engine joins the loader, the compiler and the run-time support, and
// owns the life of each loaded package.
//
// Package graft is its public face. The command uses it directly, for what an
// embedder has no use for: files of the operating system, downloaded modules,
// and running main.
package engine

import (
	"context"
	"errors"
	"go/token"
	"maps"
	"slices"
	"sync"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/process/closures"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
)

// A Config is graft.Config, and a little more.
type Config struct {
	Imports []*host.Package
	Runtime guard.Config
	Unsafe  bool
	Process bool
	Debug   compile.Debug

	// Sole says that the engine will compile one program, which is to have the
	// process for good. It needs Process.
	Sole bool

	// InspectOnImport says that the host links package inspect only to grant it, so
	// a program that does not import it needs no record of its closures.
	InspectOnImport bool
}

// An Engine is safe for concurrent use.
type Engine struct {
	cfg     Config
	runtime *guard.Engine

	// One load compiles at a time, as each adds to the importer's packages. The
	// lock is a channel so that a context can end the wait for it.
	compiling chan struct{}
	fset      *token.FileSet
	importer  *hostpkg.Importer

	mu       sync.Mutex
	packages map[*Package]struct{} // nil once the engine is closed
}

// New returns an engine, or says why there can be none.
func New(cfg Config) (*Engine, error) {
	if err := compile.Check(); err != nil {
		return nil, err
	}
	if r := cfg.Runtime; cfg.Process && (r.Stdin != nil || r.Stdout != nil || r.Stderr != nil || r.Args != nil) {
		return nil, errors.New("Config.Process gives loaded code the process's streams and arguments, so Stdin, Stdout, Stderr and Args must be unset")
	}
	fset := token.NewFileSet()
	importer, err := hostpkg.NewImporter(fset, cfg.Imports)
	if err != nil {
		return nil, err
	}
	return &Engine{
		cfg:       cfg,
		runtime:   guard.NewEngine(cfg.Runtime),
		compiling: make(chan struct{}, 1),
		fset:      fset,
		importer:  importer,
		packages:  make(map[*Package]struct{}),
	}, nil
}

// LoadConfig returns the settings for loading a program that e can compile.
// Outside a [Source] they may be used only while nothing else uses e.
func (e *Engine) LoadConfig() *load.Config {
	cfg := &load.Config{Host: e.importer, Fset: e.fset, Unsafe: e.cfg.Unsafe}
	if e.cfg.Unsafe {
		cfg.Assemble = assembly.Assemble
	}
	return cfg
}

// CompileConfig returns the settings for compiling, without guards, a program that
// is not to be run. They may be used only while nothing else uses e.
func (e *Engine) CompileConfig() compile.Config {
	return compile.Config{Importer: e.importer, Debug: e.cfg.Debug, HostEntry: assembly.HostEntry}
}

// configFor returns the settings for compiling p, which is to be run.
func (e *Engine) configFor(p *Package) compile.Config {
	cfg := e.CompileConfig()
	if !e.cfg.Process {
		cfg.Instance = p.instance
	}
	return cfg
}

// Exclusive calls fn while nothing else is being loaded or compiled, so that it
// may use the settings from [Engine.LoadConfig] and the types that they lead to.
func (e *Engine) Exclusive(ctx context.Context, fn func() error) error {
	select {
	case e.compiling <- struct{}{}:
		defer func() { <-e.compiling }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if e.closed() {
		return guard.ErrClosed
	}
	return fn()
}

// A Source loads a program. It may add to the settings that it is given.
type Source func(*load.Config) (*load.Program, error)

// Compile loads and compiles a program. Nothing of it has run yet. If the context
// ends, Compile returns at once, though source may still be running.
func (e *Engine) Compile(ctx context.Context, source Source) (*Package, error) {
	return detach(ctx, func() (p *Package, err error) {
		err = e.Exclusive(ctx, func() error {
			p, err = e.compile(ctx, source)
			return err
		})
		return p, err
	})
}

func (e *Engine) compile(ctx context.Context, source Source) (*Package, error) {
	prog, err := source(e.LoadConfig())
	if err != nil {
		return nil, err
	}
	defer prog.Release()

	p := &Package{
		engine:      e,
		instance:    e.runtime.NewInstance(),
		path:        prog.Root.Path,
		hostImports: prog.HostImports,
	}
	cfg := e.configFor(p)
	cfg.Sole = e.cfg.Sole
	if closures.Wanted && (!e.cfg.InspectOnImport || slices.Contains(prog.HostImports, closures.Reader)) {
		cfg.Observer = compile.RecordClosures()
	}
	if p.image, err = compile.Program(ctx, prog, cfg); err != nil {
		return nil, err
	}
	if err = p.instance.Err(); err == nil {
		err = e.adopt(p)
	}
	if err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

func (e *Engine) closed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.packages == nil
}

func (e *Engine) adopt(p *Package) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.packages == nil {
		return guard.ErrClosed
	}
	e.packages[p] = struct{}{}
	return nil
}

func (e *Engine) forget(p *Package) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.packages, p)
}

// Do calls fn under guard.
func (e *Engine) Do(ctx context.Context, fn func()) error { return e.runtime.Do(ctx, fn) }

// Close stops all calls and closes all packages.
func (e *Engine) Close() {
	e.mu.Lock()
	packages := slices.Collect(maps.Keys(e.packages))
	e.packages = nil
	e.mu.Unlock()

	e.runtime.Close()
	e.retire(true, packages...)
	e.runtime.Release()
}

// retire stops the goroutines of packages and releases their code.
//
// Released code panics when it is called, and that includes deferred functions.
// So the goroutines, and the calls if some have been stopped too, first get the
// time to unwind. Only one that is stuck in host code uses all of it.
func (e *Engine) retire(callsStopped bool, packages ...*Package) {
	var instances []*guard.Instance
	for _, p := range packages {
		if _, instance := p.parts(); instance != nil {
			instance.Close()
			instances = append(instances, instance)
		}
	}
	unwinding, cancel := context.WithTimeout(context.Background(), 2*guard.Grace)
	defer cancel()
	if callsStopped {
		_ = e.runtime.WaitCalls(unwinding)
	}
	for _, instance := range instances {
		_ = instance.Wait(unwinding)
	}
	for _, p := range packages {
		p.release()
	}
}
