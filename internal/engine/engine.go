// Package engine joins the compiler to the process, and owns the life of each
// instance.
//
//	Engine.Compile   source -> Program      nothing runs, and the process is untouched
//	Program.Link     Program -> Package     a fresh instance, with code and variables of its own
//	Package.Init                            its initialisers
//
// Package graft is its public face. The command uses it directly, for what an
// embedder has no use for: files of the operating system, downloaded modules,
// and running main.
package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
	"github.com/graftgo/graft/internal/source/hostpkg"
)

// A Config is graft.Config, and a little more.
type Config struct {
	Imports []*host.Package
	Runtime guard.Config
	Unsafe  bool
	Process bool
	Debug   compile.Debug

	// Cache is the directory in which compiled packages are kept, or empty for none.
	Cache string
	// Separate says that a program of several packages is to be compiled one package at a
	// time even without a cache, and a program of one package as a whole even with one.
	Separate bool
	// Progress is as in build.Config.
	Progress func(done, total int, path string)

	// OnImport, if set, gets a program's host imports just before their own hooks run.
	OnImport func(paths []string)

	// ListUses says that each program is to list the host's symbols that it mentions.
	ListUses bool

	// SharesGlobals says that guarded code is to have the process's environment, registries and
	// settings. It can still be stopped, and cannot exit.
	SharesGlobals bool

	// Sole says that the engine will compile one program, which is to have the
	// process for good. It needs Process.
	Sole bool

	// InspectOnImport says that the host links package inspect only to grant it, so
	// a program that does not import it needs no description of its closures.
	InspectOnImport bool
}

// An Engine is safe for concurrent use.
type Engine struct {
	cfg       Config
	catalog   *hostpkg.Catalog
	runtime   *guard.Engine
	hostFacts func() *hostFacts        // made on first use
	debugger  atomic.Pointer[Debugger] // see Attach

	mu         sync.Mutex
	idle       []*Compiler           // see Compile
	stragglers []chan struct{}       // see detach; each is closed when it has ended
	packages   map[*Package]struct{} // nil once the engine is closed
}

// New returns an engine, or says why there can be none.
func New(cfg Config) (*Engine, error) {
	if err := compile.Check(); err != nil {
		return nil, err
	}
	if err := goabi.Check(); err != nil {
		return nil, err
	}
	if err := cfg.check(cfg.Runtime); err != nil {
		return nil, err
	}
	catalog, err := hostpkg.NewCatalog(cfg.Imports, goabi.Methods)
	if err != nil {
		return nil, err
	}
	if !cfg.Process {
		standin.Load()
	}
	runtime := guard.NewEngine(cfg.Runtime)
	if cfg.SharesGlobals {
		runtime.SetImports(standin.Sharing(catalog))
	} else {
		runtime.SetImports(catalog)
	}
	e := &Engine{
		cfg:      cfg,
		catalog:  catalog,
		runtime:  runtime,
		packages: make(map[*Package]struct{}),
	}
	e.hostFacts = sync.OnceValue(func() *hostFacts { return newHostFacts(e) })
	return e, nil
}

// check refuses settings that make no sense, or that code without guards would ignore.
func (cfg *Config) check(r guard.Config) error {
	if cfg.Process && (r.Stdin != nil || r.Stdout != nil || r.Stderr != nil || r.Args != nil) {
		return errors.New("Config.Process gives loaded code the process's streams and arguments, so Stdin, Stdout, Stderr and Args must be unset")
	}
	if cfg.Process && (r.Env != nil || r.Limits != guard.Limits{}) {
		return errors.New("Config.Process gives loaded code the process's environment and no guards, so Env and Limits must be unset")
	}
	if r.Limits.Goroutines < 0 || r.Limits.Alloc < 0 {
		return errors.New("Limits.Goroutines and Limits.Alloc must not be negative")
	}
	return nil
}

// Imports returns the host packages that loaded code may import.
func (e *Engine) Imports() []*host.Package { return e.cfg.Imports }

// onImport readies the host's packages for code that imports them, and is about to run.
func (e *Engine) onImport(paths []string) {
	if e.cfg.OnImport != nil {
		e.cfg.OnImport(paths)
	}
	e.catalog.OnImport(paths...)
}

func (e *Engine) closed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.packages == nil
}

func (e *Engine) register(p *Package) error {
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
	e.packages, e.idle = nil, nil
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
	for _, instance := range instances {
		if callsStopped {
			_ = instance.Drain(unwinding)
		}
		_ = instance.Wait(unwinding)
	}
	for _, instance := range instances {
		instance.ShutDownResources()
	}
	for _, p := range packages {
		p.release()
	}
}
