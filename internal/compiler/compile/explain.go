package compile

import (
	"context"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/source/load"
)

// An Observer is told what the compiler decides. Any of its functions may be nil.
type Observer struct {
	lower.Observer

	// Analysed is given each function after inlining and escape analysis. It must
	// keep neither the function, which later passes change, nor the Result, which is reused.
	Analysed func(*ir.Func, escape.Result)
	// Compiled is given each function's code, on any goroutine. It must not keep
	// the regalloc.Code.
	Compiled func(*regalloc.Code, *emit.Func)
}

// Explain compiles every function of prog's root package, for the sake of
// cfg.Observer. Generic code is compiled as far as it is used. The object can be
// linked, to look at its code. It cannot be run, as it exports nothing, not even main.
func Explain(ctx context.Context, prog *load.Program, cfg Config) (Result, error) {
	c := newCompiler(cfg)
	obj, hostTypes, err := c.compile(ctx, prog, func(inits []*ir.Symbol) roots {
		r := roots{Inits: inits}
		for _, fn := range c.lowered.Declared(prog.Root) {
			r.Others = append(r.Others, c.lowered.Funcval(fn))
		}
		return r
	})
	return wholeResult(obj, hostTypes), err
}
