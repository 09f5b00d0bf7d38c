package compile

import (
	"context"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/compiler/objwriter"
	"github.com/graftgo/graft/internal/source/load"
)

// A DebugSession compiles one program for a debugger, and then the expressions that its user
// types. Each result after the first has one export, and is to be linked after the earlier ones.
// It is not safe for concurrent use.
type DebugSession struct {
	session   *Session
	prog      *load.Program
	debugging *lower.Debugging
}

// NewDebugSession returns a session for prog, in which the given packages can be debugged.
func NewDebugSession(cfg Config, prog *load.Program, packages []*load.Package) *DebugSession {
	s := NewSession(cfg, nil)
	return &DebugSession{session: s, prog: prog, debugging: lower.NewDebugging(s.c.lowered, packages)}
}

// Program compiles the program. It must come first.
func (s *DebugSession) Program(ctx context.Context) (Result, error) {
	result, err := s.session.Add(ctx, s.prog)
	s.session.c.ListUses = false
	return result, err
}

// Funcs describes the functions that have been compiled so far.
func (s *DebugSession) Funcs() []*lower.DebugFunc { return s.debugging.Funcs }

// Instance returns an object that exports [lower.Debugging.Instance].
func (s *DebugSession) Instance(ctx context.Context) (Result, error) {
	return s.export(ctx, s.debugging.Instance)
}

// Expression returns an object that exports [lower.Debugging.Expression].
func (s *DebugSession) Expression(ctx context.Context, e lower.Expression) (Result, error) {
	return s.export(ctx, func() (*ir.Symbol, *concrete.Type) { return s.debugging.Expression(e) })
}

// export compiles what define returns, with all that it is the first to reach.
func (s *DebugSession) export(ctx context.Context, define func() (*ir.Symbol, *concrete.Type)) (Result, error) {
	nothingNew := &load.Program{Fset: s.prog.Fset, Root: s.prog.Root}
	obj, hostTypes, err := s.session.c.compile(ctx, nothingNew, func([]*ir.Symbol) roots {
		value, t := define()
		t.Descriptor() // the object must have it
		return roots{Exports: []objwriter.Export{{Value: value, ValueType: t}}}
	})
	if err != nil {
		s.session.abandon()
	}
	return wholeResult(obj, hostTypes), err
}
