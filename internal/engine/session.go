package engine

import (
	"context"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/engine/build"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/source/load"
)

// A Session is a package that grows by one program at a time, as in a REPL. It
// lives as long as its engine.
type Session struct {
	pkg       *Package
	loader    *Compiler
	compiler  *compile.Session
	flattener *image.Flattener
	library   *build.Build // nil if it has no cache

	// The lock is a channel, so that a context can end the wait for it.
	compiling chan struct{}
}

// NewSession returns a session that has no programs. If it may import source packages, those
// come from the engine's cache.
func (e *Engine) NewSession(importsSource bool) (*Session, error) {
	p, err := e.newPackage("main", guard.Config{}, true)
	if err != nil {
		return nil, err
	}
	loader := e.NewCompiler()
	cfg := loader.CompileConfig()
	cfg.ListUses = false
	cfg.DescribeClosures = linksInspect()
	s := &Session{pkg: p, loader: loader, flattener: e.newFlattener(), compiling: make(chan struct{}, 1)}
	var library compile.Library
	if importsSource && e.cfg.Cache != "" && !e.cfg.Debug.Whole {
		s.library = build.New(loader.buildConfig(cfg))
		library = s.library
	}
	s.compiler = compile.NewSession(cfg, library)
	return s, nil
}

// Incremental returns the loader for the session's programs; see [load.Config.Incremental].
func (s *Session) Incremental(cfg *load.Config, dir string) *load.Incremental {
	inc := cfg.Incremental(dir)
	if s.library != nil {
		store := newStore(s.pkg.engine.cfg.Cache)
		inc.UseBuilder(store, func(ctx context.Context, g *load.Graph) error {
			defer store.trim()
			return s.library.Import(ctx, g)
		})
	}
	return inc
}

// LoadConfig returns the settings for loading the session's programs. They, and the
// types that they lead to, may be used only under [Session.Exclusive].
func (s *Session) LoadConfig() *load.Config { return s.loader.LoadConfig() }

// Exclusive calls fn while nothing else is being loaded or compiled for the session.
func (s *Session) Exclusive(ctx context.Context, fn func() error) error {
	select {
	case s.compiling <- struct{}{}:
		defer func() { <-s.compiling }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.pkg.engine.closed() {
		return guard.ErrClosed
	}
	return fn()
}

// An Input is a program for a session.
type Input struct {
	// Program lists only the packages that are new.
	Program *load.Program
	// Each key of Aliases is a variable of Program that is to share the memory of an earlier one.
	Aliases map[*types.Var]*types.Var
	// Entry names a function that the root exports, if any.
	Entry string
	// OnlyStatements says that Entry will be called once, and that later programs can
	// name nothing of this one but its variables.
	OnlyStatements bool
}

// An Addition is a program that a session has compiled.
type Addition struct {
	// Init runs its initialisers. Like Entry, it is to be called under [Session.Run].
	Init  func()
	Entry reflect.Value
	// Done frees the code, if nothing else can use it. It is to be called once, after Entry has returned.
	Done func()
}

// Add compiles and links an input, under [Session.Exclusive].
func (s *Session) Add(ctx context.Context, in Input) (Addition, error) {
	result, disposable, err := s.compile(ctx, in)
	if err != nil {
		return Addition{}, err
	}
	if err := s.pkg.linkNext(s.flattener, result); err != nil {
		return Addition{}, err
	}
	inits, err := s.pkg.inits()
	if err != nil {
		return Addition{}, err
	}
	added := Addition{Init: func() {
		s.pkg.engine.onImport(result.Object.HostImports)
		callAll(inits)
	}}
	added.Entry, _ = s.pkg.Lookup(in.Entry)
	added.Done = func() {}
	if disposable {
		added.Done = s.pkg.disposer()
	}
	return added, nil
}

// disposer returns a function that frees the code of the object that was linked last.
func (p *Package) disposer() func() {
	var part *image.Part
	p.ifOpen(func() { part = p.image.Latest() })
	return func() {
		p.ifOpen(func() { p.image.Dispose(part) })
	}
}

// ifOpen calls fn with the package locked, unless it has been released.
func (p *Package) ifOpen(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image != nil {
		fn()
	}
}

// compile makes the object of an input, and reports whether its code is dead once its entry has returned.
func (s *Session) compile(ctx context.Context, in Input) (_ compile.Result, disposable bool, _ error) {
	for v, earlier := range in.Aliases {
		s.compiler.Alias(v, earlier)
	}
	if in.OnlyStatements {
		return s.compiler.AddStatements(ctx, in.Program)
	}
	result, err := s.compiler.Add(ctx, in.Program)
	return result, false, err
}

// Run calls fn as [Package.Init] calls initialisers, but a failure closes nothing,
// and the goroutines that it starts stop with it.
func (s *Session) Run(ctx context.Context, fn func()) error {
	if !s.pkg.engine.cfg.Process {
		return s.pkg.Do(ctx, fn)
	}
	fn()
	return nil
}
