// Package compile drives the pipeline from a loaded program to code in memory.
//
//	lower -> opt.Early -> escape -> opt.Late -> regalloc -> emit -> link
//
// The stages up to escape analysis run on the calling goroutine, callees before
// callers, and only for what can be reached. The rest need nothing but the
// function, and run on other goroutines meanwhile.
package compile

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"runtime"
	"runtime/debug"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/compiler/opt"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/link"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
)

// Check reports why code cannot be compiled and run in this process, if it cannot.
func Check() error {
	if nativeISA() == nil {
		return fmt.Errorf("unsupported platform %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	return goabi.Check()
}

// A Config says how to compile.
type Config struct {
	Importer *hostpkg.Importer
	// Instance gives the code its guards, and its own view of the standard
	// library. If it is nil, the code has the process as a built program does.
	Instance *guard.Instance
	// Sole says that the process will run this program and no other. Its
	// variables then lie in a data section, and not on the heap.
	Sole     bool
	Debug    Debug
	Observer Observer

	// HostEntry returns the entry under ABI0 of a function of the host. It must be
	// set for a program that has assembly.
	HostEntry func(name string) (uintptr, error)
}

// An InternalError is a fault in the compiler.
type InternalError struct {
	Func, Pass string
	Cause      string
	Stack      []byte
}

func (e *InternalError) Error() string {
	return fmt.Sprintf("internal compiler error in %s, at %s: %s\n\n%s", e.Func, e.Pass, e.Cause, e.Stack)
}

// A compiler holds what the parts of one program share.
type compiler struct {
	Config
	isa     *emit.ISA
	lowered *lower.Program
	passes  opt.Config
	nodes   map[*ir.Symbol]*node
	pooled  []*ir.Func // see maxPooled
	image   *Image

	ctx       context.Context
	prog      *load.Program
	back      *backEnd
	stack     []*node  // see visit
	job       *opt.Job // that the calling goroutine is working on
	at        *ir.Symbol
	postponed []*ir.Symbol // demanded, but not yet compiled

	// What failed programs have left behind; see abandon.
	optional []*ir.Symbol
	unlinked []*link.Func
	broken   map[*ir.Symbol]bool
}

// Program compiles and links prog, whose host packages came from cfg.Importer.
// It runs none of the code. The error is a load.ErrorList, an *InternalError or
// the context's, unless memory has run out.
func Program(ctx context.Context, prog *load.Program, cfg Config) (*Image, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	c := newCompiler(cfg)
	if ctx.Done() != nil {
		c.pollWithinFunctions()
	}
	if err := c.add(ctx, prog); err != nil {
		return nil, cmp.Or(ctx.Err(), err) // to the back end, being cancelled is a failure like any other
	}
	for _, f := range c.pooled {
		f.Sym.Body = nil
		f.Release()
	}
	return c.image, nil
}

func newCompiler(cfg Config) *compiler {
	c := &compiler{Config: cfg, isa: nativeISA(), nodes: make(map[*ir.Symbol]*node), broken: make(map[*ir.Symbol]bool), image: new(Image)}
	symbols := lower.Runtime()
	c.lowered = lower.New(cfg.Importer, cfg.Instance, &c.isa.Target, symbols)
	c.lowered.Observer, c.lowered.Speculate = cfg.Observer.Observer, !cfg.Debug.Off["speculate"] && !cfg.Debug.Off["all"]
	c.lowered.HostEntry = cfg.HostEntry
	c.back = &backEnd{isa: c.isa, runtime: symbols, debug: cfg.Debug, observe: cfg.Observer.Compiled}
	support := c.lowered.Support
	c.passes = opt.Config{
		Target: &c.isa.Target, Runtime: symbols, NilFail: support("compile.derefNil", derefNil),
		Body: c.body, Off: cfg.Debug.Off, After: cfg.Debug.afterPass(),
	}
	if cfg.Debug.Stress {
		c.passes.Stress = support("compile.stress", stress)
	}
	if cfg.Instance != nil {
		c.passes.Guards = &opt.Guards{
			Limit: c.lowered.Variable("limit"), MaxDepth: guard.MaxDepth,
			Interrupted:        support("rt.Interrupted", guard.Interrupted),
			InterruptedAtEntry: support("rt.InterruptedAtEntry", guard.InterruptedAtEntry),
			Overflow:           support("rt.Overflow", guard.Overflow),
			Closed:             support("rt.Closed", guard.Closed),
		}
	}
	return c
}

var nowhere *byte

// derefNil faults in the host's code, where every runtime expects it.
func derefNil() { *nowhere = 0 }

// attempt runs a compilation of prog, and turns its panics into errors.
func (c *compiler) attempt(ctx context.Context, prog *load.Program, run func() error) (err error) {
	c.ctx, c.prog = ctx, prog
	c.back.start()
	defer func() {
		if cause := recover(); cause != nil {
			c.back.wait()
			err = c.failure(cause)
			c.abandon()
		}
	}()
	c.retry()
	return run()
}

// add compiles what the initialisers and the exports of prog can reach, and links it.
func (c *compiler) add(ctx context.Context, prog *load.Program) error {
	return c.attempt(ctx, prog, func() error {
		var inits []*ir.Symbol
		for _, fn := range c.lowered.Add(prog) {
			inits = append(inits, c.lowered.Funcval(fn))
		}
		exports := make(map[string]export)
		scope := prog.Root.Types.Scope()
		for _, name := range scope.Names() {
			if obj := scope.Lookup(name); isExported(obj) && obj.Pkg() == prog.Root.Types {
				if sym, t := c.lowered.Export(obj); sym != nil {
					exports[name] = export{sym, t}
					t.Descriptor()
				}
			}
		}
		funcs, err := c.finish()
		if err != nil {
			return err
		}
		if err := c.checkDefined(funcs, inits, exports); err != nil {
			return err
		}
		return c.link(funcs, inits, exports)
	})
}

// finish compiles all the functions that data refers to, and returns the code that is not linked yet.
func (c *compiler) finish() ([]*link.Func, error) {
	for c.postponed = append(c.postponed, c.lowered.TakeFuncs()...); len(c.postponed) > 0; {
		c.demand(c.postponed[0])
		c.postponed = append(c.postponed[1:], c.lowered.TakeFuncs()...)
	}
	c.job, c.at = nil, nil
	c.back.wait()
	funcs, failed := c.back.take()
	for _, t := range failed {
		c.broken[t.sym] = true
	}
	if c.unlinked = append(c.unlinked, funcs...); len(failed) == 0 {
		funcs, c.unlinked = c.unlinked, nil
		return funcs, nil
	} else if failed[0].err == errFrameTooLarge {
		return nil, load.ErrorList{{Pos: failed[0].pos, Msg: errFrameTooLarge.Error()}}
	}
	return nil, failed[0].err
}

func isExported(obj types.Object) bool {
	return token.IsExported(obj.Name()) || obj.Name() == "main" && obj.Pkg().Name() == "main"
}

// cancelled is what the front end panics with when its context ends.
type cancelled struct{ err error }

// pollWithinFunctions lets the end of the context stop the work on a function, which
// may be a table of megabytes. Half a function is of no use to a later program, so a
// [Session] stops only between them.
func (c *compiler) pollWithinFunctions() {
	poll := func() {
		if err := c.ctx.Err(); err != nil {
			panic(cancelled{err})
		}
	}
	c.lowered.Poll = poll
	after := c.passes.After
	c.passes.After = func(pass string, f *ir.Func) {
		poll()
		if after != nil {
			after(pass, f)
		}
	}
}

// failure returns the error that a panic on the calling goroutine stands for.
func (c *compiler) failure(cause any) error {
	switch cause := cause.(type) {
	case cancelled:
		return cause.err
	case *load.Error:
		return load.ErrorList{cause}
	case *concrete.LimitError:
		return load.ErrorList{c.prog.Errorf(c.lowered.At, "%s", cause.Msg)}
	}
	err := &InternalError{Func: c.prog.Root.Path, Pass: "link", Cause: fmt.Sprint(cause), Stack: debug.Stack()}
	if c.job != nil {
		err.Func, err.Pass = c.job.F.Sym.Name, c.job.Pass
	} else if c.at != nil {
		err.Func, err.Pass = c.at.Name, "lower ("+c.prog.Fset.Position(c.lowered.At).String()+")"
	}
	return err
}
