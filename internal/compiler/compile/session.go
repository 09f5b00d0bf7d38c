package compile

import (
	"context"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/source/load"
)

// A Session compiles programs that build on one another, as the inputs of a REPL
// do. A later program may use the objects of earlier ones. Those are compiled when
// they are first needed, so the earlier programs' files must stay in the file set.
// It is not safe for concurrent use.
type Session struct{ c *compiler }

// NewSession returns a session that has no programs.
func NewSession(cfg Config) (*Session, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	return &Session{newCompiler(cfg)}, nil
}

// Add compiles and links prog, which lists only the packages that are new. From
// then on the image's Init and Lookup are those of prog. After an error the
// session can go on, without the objects of prog.
func (s *Session) Add(ctx context.Context, prog *load.Program) error { return s.c.add(ctx, prog) }

// Image returns the one image that all the programs go into.
func (s *Session) Image() *Image { return s.c.image }

// Init returns a function that runs the initialisers of the latest program. Unlike
// the image's, it stays the same while others are added.
func (s *Session) Init() func() { return (&Image{inits: s.c.image.inits}).Init }

// Alias makes a package-level variable of the next program, which has no
// initialiser, another name for an earlier one whose type has the same layout.
func (s *Session) Alias(v, earlier *types.Var) { s.c.lowered.Alias(v, earlier) }

// abandon leaves the compiler fit for another program after one has failed. What
// was in progress can be started again. What has been compiled is linked next time.
func (c *compiler) abandon() {
	for _, n := range c.stack {
		if n.state <= working {
			c.lowered.Restore(n.job.F)
			delete(c.nodes, n.job.F.Sym)
		}
	}
	c.stack, c.job, c.at = nil, nil, nil
	c.optional = append(append(c.optional, c.postponed...), c.lowered.TakeFuncs()...)
	c.postponed = nil
}

// retry compiles what a failed program has left references to, so that its code and
// data can be linked along with the next. Whatever fails again is not the next
// program's fault, and is linked as a function that panics.
func (c *compiler) retry() {
	for c.collect(); len(c.optional) > 0; c.collect() {
		for len(c.optional) > 0 {
			if fn := c.optional[0]; !c.broken[fn] {
				c.try(fn)
			}
			c.optional = append(append(c.optional[1:], c.postponed...), c.lowered.TakeFuncs()...)
			c.postponed = nil
		}
	}
}

func (c *compiler) try(fn *ir.Symbol) {
	defer func() {
		if cause := recover(); cause != nil {
			c.abandon()
			if _, stop := cause.(cancelled); stop {
				panic(cause)
			}
			c.broken[fn] = true
		}
	}()
	c.demand(fn)
}

// collect takes what the back end has made for failed programs. A failure may have
// come between a function and its callees, so those are asked for again.
func (c *compiler) collect() {
	if len(c.back.tasks) == 0 {
		return
	}
	c.back.wait()
	funcs, failed := c.back.take()
	c.back.start()
	for _, t := range failed {
		c.broken[t.sym] = true
	}
	for _, f := range funcs {
		for _, r := range f.Relocs {
			if r.Sym.Flags&ir.Loaded != 0 && r.Sym.Addr == 0 {
				c.optional = append(c.optional, r.Sym)
			}
		}
	}
	c.unlinked = append(c.unlinked, funcs...)
}

func notCompiled() { panic("graft: call of a function that did not compile") }
