package engine

import (
	"context"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/process/closures"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/source/load"
)

// A Session is a package that grows by one program at a time, as in a REPL. It
// lives as long as its engine.
type Session struct {
	pkg      *Package
	compiler *compile.Session
}

// NewSession returns a session that has no programs.
func (e *Engine) NewSession() (*Session, error) {
	p := &Package{engine: e, instance: e.runtime.NewInstance(), path: "main"}
	cfg := e.configFor(p)
	if closures.Wanted {
		cfg.Observer = compile.RecordClosures()
	}
	compiler, err := compile.NewSession(cfg)
	if err != nil {
		return nil, err
	}
	p.image = compiler.Image()
	return &Session{p, compiler}, e.adopt(p)
}

// Imports returns the host packages that loaded code may import.
func (e *Engine) Imports() []*host.Package { return e.cfg.Imports }

// An Addition is a program that a session has compiled.
type Addition struct {
	// Init runs its initialisers. Like Entry, it is to be called under [Session.Run].
	Init  func()
	Entry reflect.Value
}

// Add compiles prog, which lists only the packages that are new, under
// [Engine.Exclusive]. Each key of aliases is a variable of prog that is to share the
// memory of an earlier one. Entry names a function that the root exports, if any.
func (s *Session) Add(ctx context.Context, prog *load.Program, aliases map[*types.Var]*types.Var, entry string) (Addition, error) {
	p := s.pkg
	p.mu.Lock() // so that the image is not released meanwhile
	defer p.mu.Unlock()
	if p.image == nil {
		return Addition{}, guard.ErrClosed
	}
	for v, earlier := range aliases {
		s.compiler.Alias(v, earlier)
	}
	if err := s.compiler.Add(ctx, prog); err != nil {
		return Addition{}, err
	}
	init := s.compiler.Init()
	added := Addition{Init: func() {
		p.engine.importer.OnImport(prog.HostImports...)
		init()
	}}
	added.Entry, _ = p.image.Lookup(entry)
	return added, p.instance.Err()
}

// Run calls fn as [Package.Init] calls initialisers, but a failure closes nothing.
func (s *Session) Run(ctx context.Context, fn func()) error {
	if e := s.pkg.engine; !e.cfg.Process {
		return e.Do(ctx, fn)
	}
	fn()
	return nil
}
