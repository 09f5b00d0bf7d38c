package compile

import (
	"context"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/join"
	"github.com/graftgo/graft/internal/source/load"
)

// A Session compiles programs that build on one another, as the inputs of a REPL
// do. A later program may use the declarations of earlier ones. Those are compiled
// when they are first needed, so the earlier programs' files must stay in the file
// set. It is not safe for concurrent use.
type Session struct {
	c *compiler

	// These are nil unless the session has a library.
	library Library
	joiner  *join.Joiner
}

// ownPath is what a joiner knows the session's own objects by. To it, they are all one package.
const ownPath = "main"

// A Library has the packages that a session imports, compiled apart from it.
type Library interface {
	Summary(path string) summary.Summary
	// Take returns the object of a package. It is asked only once.
	Take(path string) (*object.Package, HostTypes)
}

// NewSession returns a session that has no programs. The library may be nil.
func NewSession(cfg Config, library Library) *Session {
	if library == nil {
		return &Session{c: newCompiler(cfg)}
	}
	cfg.Summaries = library.Summary
	s := &Session{c: newCompiler(cfg), library: library, joiner: join.New()}
	s.c.lowered.IsSession = true
	return s
}

// Add compiles prog, which lists only the packages that are new. Those in prog.Imported come
// from the library, and are initialised first. The object must be linked after those of the
// earlier programs, into the same image. After an error the session can go on, without the
// declarations of prog.
func (s *Session) Add(ctx context.Context, prog *load.Program) (Result, error) {
	if prog.Root == nil {
		s.c.lowered.Add(prog, nil)
		return s.finish(prog, nil, nil)
	}
	obj, hostTypes, err := s.c.compile(ctx, prog, s.c.programRoots)
	if err != nil {
		s.abandon()
		return Result{}, err
	}
	return s.finish(prog, obj, hostTypes)
}

// finish returns the result for prog, given the object of its own packages, if it has any.
func (s *Session) finish(prog *load.Program, own *object.Package, hostTypes HostTypes) (Result, error) {
	if s.library == nil {
		return wholeResult(own, hostTypes), nil
	}
	var packages []*object.Package
	var hostImports []string
	add := func(pkg *object.Package, hostTypes HostTypes) {
		// What a later input will reach is not known, so an undefined function is left to panic.
		pkg.Undefined = nil
		s.joiner.Add(pkg, hostTypes)
		packages = append(packages, pkg)
		hostImports = append(hostImports, pkg.HostImports...)
	}
	for _, pkg := range prog.Imported {
		add(s.library.Take(pkg.Path))
	}
	if own != nil {
		own.Root = ownPath
		add(own, hostTypes)
	}
	obj, hostTypes, err := s.joiner.Join(packages)
	if err != nil {
		return Result{}, err
	}
	obj.HostImports = hostImports
	return Result{Object: obj, HostTypes: hostTypes}, nil
}

// Alias makes a package-level variable of the next program, which has no
// initialiser, another name for an earlier one whose type has the same layout.
func (s *Session) Alias(v, earlier *types.Var) { s.c.lowered.Alias(v, earlier) }

// abandon leaves the compiler fit for another program after one has failed. What
// was finished is kept. What was in progress, or was only wanted, is compiled when
// the writer of a later object reaches it.
func (s *Session) abandon() {
	c := s.c
	for _, n := range c.stack {
		if n.unfinished() {
			c.lowered.Restore(n.job.F)
			delete(c.nodes, n.job.F.Sym)
		}
	}
	c.lowered.Abandon(c.prog)
	c.lowered.TakeWanted() // and drop them
	c.stack = nil
	c.postponed = nil
	c.job = nil
	c.lowering = nil
}
