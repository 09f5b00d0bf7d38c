package compile

import (
	"context"
	"go/types"

	"github.com/graftgo/graft/internal/source/load"
)

// A Session compiles programs that build on one another, as the inputs of a REPL
// do. A later program may use the declarations of earlier ones. Those are compiled
// when they are first needed, so the earlier programs' files must stay in the file
// set. It is not safe for concurrent use.
type Session struct{ c *compiler }

// NewSession returns a session that has no programs.
func NewSession(cfg Config) *Session { return &Session{newCompiler(cfg)} }

// Add compiles prog, which lists only the packages that are new. Its object must be
// linked after those of the earlier programs, into the same image. After an error
// the session can go on, without the declarations of prog.
func (s *Session) Add(ctx context.Context, prog *load.Program) (Result, error) {
	obj, hostTypes, err := s.c.compile(ctx, prog, s.c.programRoots)
	if err != nil {
		s.abandon()
	}
	return wholeResult(obj, hostTypes), err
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
