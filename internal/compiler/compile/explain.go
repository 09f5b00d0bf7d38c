package compile

import (
	"context"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/process/link"
	"github.com/graftgo/graft/internal/source/load"
)

// An Observer is told what the compiler decides. Any of its functions may be nil.
type Observer struct {
	lower.Observer

	// Analysed is given each function after inlining and escape analysis. It must
	// not keep the function, which later passes change.
	Analysed func(*ir.Func, escape.Result)
	// Compiled is given each function's code, not yet linked, on any goroutine.
	// It must not keep the regalloc.Code.
	Compiled func(*regalloc.Code, *link.Func)
	// Linked is called once the symbols and types that were reported have their
	// addresses and descriptors, before any of the code runs.
	Linked func(*Image)
}

// ISA returns the back end for this process. Check must have succeeded.
func ISA() *emit.ISA { return nativeISA() }

// Explain compiles every function of prog's root package for the sake of
// cfg.Observer, and runs nothing. It links only if that has a Linked function.
// Generic code is compiled as far as it is used.
func Explain(ctx context.Context, prog *load.Program, cfg Config) error {
	if err := Check(); err != nil {
		return err
	}
	c := newCompiler(cfg)
	return c.attempt(ctx, prog, func() error {
		for _, fn := range c.lowered.Add(prog) {
			c.lowered.Funcval(fn)
		}
		for _, fn := range c.lowered.Declared(prog.Root) {
			c.lowered.Funcval(fn)
		}
		funcs, err := c.finish()
		if err != nil || cfg.Observer.Linked == nil {
			return err
		}
		return c.link(funcs, nil, nil)
	})
}
