// Package compile drives the pipeline from a loaded program to an object.
//
//	lower -> opt.SSA, Early, Recursion -> escape -> opt.Late -> regalloc -> emit -> objwriter
//
// The table in opt/pipeline.go says what each stage does to a function. This package
// decides which functions go through them, in what order, and on which goroutine.
//
// The stages up to escape analysis run on the calling goroutine, callees before
// callers, and only for what can be reached (callgraph.go). The rest need nothing
// but the function, and run on other goroutines meanwhile (backend.go). The object is
// the same bytes however those are scheduled.
package compile

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"runtime"

	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/compiler/objwriter"
	"github.com/graftgo/graft/internal/compiler/opt"
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
)

// Check reports why there is no back end for this process, if there is none.
// Nothing else in the package may be used unless it has succeeded.
func Check() error {
	if nativeISA() == nil {
		return fmt.Errorf("unsupported platform %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	return nil
}

// ISA returns the back end for this process.
func ISA() *emit.ISA { return nativeISA() }

// Target returns what the objects that this process compiles take for granted.
func Target() object.Target {
	return object.Target{
		OS:        runtime.GOOS,
		Arch:      runtime.GOARCH,
		GoVersion: runtime.Version(),
		Features:  nativeISA().Features,
	}
}

// A Config says how to compile.
type Config struct {
	Importer *hostpkg.Importer // which the program's host packages came from
	Process  lower.Process
	// Guards is nil for code that has the process as a built program does.
	Guards lower.Guards
	// Assemble must be set for a program that has assembly.
	Assemble Assembler
	// Summaries is set if packages are compiled apart. It returns the summary of one that
	// is imported, directly or not.
	Summaries func(path string) summary.Summary

	ListUses         bool // fill in the object's Uses
	DescribeClosures bool // fill in the Captures of its functions

	Debug    Debug
	Observer Observer
}

// A Result is a compiled program.
type Result struct {
	Object    *object.Object
	HostTypes HostTypes
}

// HostTypes has the host's types that an object mentions. It spares a linker in this
// process the search for them, and covers those that no search could find.
type HostTypes = map[object.TypeID]reflect.Type

// wholeResult returns the result for a program that has been compiled as a whole. Obj is nil after an error.
func wholeResult(obj *object.Package, hostTypes HostTypes) Result {
	if obj == nil {
		return Result{}
	}
	return Result{Object: &obj.Object, HostTypes: hostTypes}
}

// Program compiles what the initialisers and the exports of prog can reach. The
// error is a load.ErrorList, an *InternalError or the context's.
func Program(ctx context.Context, prog *load.Program, cfg Config) (Result, error) {
	c := newCompiler(cfg)
	obj, hostTypes, err := c.compileOnce(ctx, prog, c.programRoots)
	return wholeResult(obj, hostTypes), err
}

// compileOnce is compile for a compiler that will not be used again.
func (c *compiler) compileOnce(ctx context.Context, prog *load.Program, choose chooser) (*object.Package, HostTypes, error) {
	if ctx.Done() != nil {
		c.pollWithinFunctions()
	}
	obj, hostTypes, err := c.compile(ctx, prog, choose)
	if err != nil {
		// To the back end, being cancelled is a failure like any other.
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	// Nothing more will be inlined, so the next compilation can have this memory.
	for _, f := range c.pooled {
		f.Sym.Body = nil
		f.Release()
	}
	return obj, hostTypes, nil
}

// A compiler holds what the parts of one program, or of one session, share.
type compiler struct {
	Config
	lowered  *lower.Program
	imports  *summary.Importer // under Summaries
	passes   opt.Config
	back     *backEnd
	writer   *objwriter.Writer
	captures map[*ir.Symbol][]objwriter.Capture // under DescribeClosures

	// The call graph; see callgraph.go.
	nodes     map[*ir.Symbol]*node
	stack     []*node      // the functions whose groups are not done
	pooled    []*ir.Func   // see maxPooled
	postponed []*ir.Symbol // demanded, but not yet compiled

	// What is being compiled.
	ctx  context.Context
	prog *load.Program

	// Where the calling goroutine is, for reporting a failure.
	job      *opt.Job   // the function that it is optimising, or nil
	lowering *ir.Symbol // the function that it last began to lower
}

func newCompiler(cfg Config) *compiler {
	isa := nativeISA()
	runtime := lower.Runtime()
	c := &compiler{Config: cfg, nodes: make(map[*ir.Symbol]*node)}

	c.lowered = lower.New(cfg.Importer, cfg.Process, cfg.Guards, &isa.Target, runtime)
	if cfg.Summaries != nil {
		c.imports = c.lowered.Separate(cfg.Summaries)
	}
	c.lowered.Observer = cfg.Observer.Observer
	c.lowered.Speculate = !cfg.Debug.Off["speculate"] && !cfg.Debug.Off["all"]
	// The race detector must see what the library does, and only the real functions tell it.
	c.lowered.Intrinsics = !cfg.Debug.Off["intrinsic"] && !abi.Race
	if cfg.DescribeClosures {
		c.describeClosures()
	}

	support := c.lowered.Support
	c.passes = opt.Config{
		Target:  &isa.Target,
		Runtime: runtime,
		NilFail: support(object.DerefNil),
		Body:    c.body,
		Off:     cfg.Debug.Off,
		After:   cfg.Debug.afterPass(),
	}
	if cfg.Debug.Stress {
		c.passes.Stress = support(object.Stress)
	}
	if cfg.Guards != nil {
		c.passes.Guards = &opt.Guards{
			Limit:              c.lowered.DepthLimit(),
			FreeDepth:          cfg.Guards.FreeDepth(),
			Interrupted:        support(object.Interrupted),
			InterruptedAtEntry: support(object.InterruptedAtEntry),
			InterruptedAtDefer: support(object.InterruptedAtDefer),
			Overflow:           support(object.Overflow),
			Closed:             support(object.Closed),
		}
	}

	c.back = newBackEnd(isa, runtime, cfg.Debug, cfg.Observer.Compiled)
	c.writer = objwriter.New(definitions{c}, c.lowered.Types)
	return c
}

// A chooser is given the funcvals of a program's initialisers, and returns the roots of its object.
type chooser func(inits []*ir.Symbol) roots

// compile makes an object of prog.
func (c *compiler) compile(ctx context.Context, prog *load.Program, choose chooser) (_ *object.Package, _ HostTypes, err error) {
	c.ctx = ctx
	c.prog = prog
	assembled, err := c.assemble()
	if err == nil {
		err = checkSeparable(prog, assembled)
	}
	if err != nil {
		return nil, nil, err
	}

	// The stages report a mistake in the source by panicking, as they do their own.
	defer func() {
		if cause := recover(); cause != nil {
			c.back.wait()
			err = c.failure(cause)
		}
	}()
	var inits []*ir.Symbol
	for _, fn := range c.lowered.Add(prog, assembled) {
		inits = append(inits, c.lowered.Funcval(fn))
	}
	roots := choose(inits)
	c.compileWanted()
	if err := c.checkDefined(roots); err != nil {
		return nil, nil, err
	}

	obj := new(object.Package)
	obj.Object = object.Object{
		Target:      Target(),
		Guarded:     c.Guards != nil,
		Root:        prog.Root.Path,
		HostImports: prog.HostImports,
	}
	if c.ListUses {
		obj.Uses = listUses(prog)
	}
	hostTypes := c.writer.Write(obj, roots)
	c.back.forget(c.writer.Has)
	return obj, hostTypes, nil
}

// compileWanted compiles the postponed functions and all that data refers to, and
// waits for their code.
func (c *compiler) compileWanted() {
	c.back.start()
	for {
		c.postponed = append(c.postponed, c.lowered.TakeWanted()...)
		if len(c.postponed) == 0 {
			break
		}
		fn := c.postponed[0]
		c.postponed = c.postponed[1:]
		c.demand(fn)
	}
	c.job = nil
	c.lowering = nil
	c.back.wait()
}

// definitions answers the questions of the compiler's objwriter.Writer.
type definitions struct{ c *compiler }

// Code returns the code of fn, and its rank in the order of the text.
func (d definitions) Code(fn *ir.Symbol) (*emit.Func, int) {
	c := d.c
	fn = c.lowered.Definition(fn)
	if code := c.lowered.Assembly(fn); code != nil {
		return code, afterGoCode
	}
	if c.back.done[fn] == nil {
		// In a session, a program that failed may have been the first to want it.
		c.postponed = append(c.postponed, fn)
		c.compileWanted()
	}
	t := c.back.done[fn]
	if t.err != nil {
		panic(t.err)
	}
	return t.code, t.rank
}

// afterGoCode is the rank of assembly in the order of the text.
const afterGoCode = 1 << 30

func (d definitions) Captures(fn *ir.Symbol) []objwriter.Capture { return d.c.captures[fn] }

func (d definitions) Origin(sym *ir.Symbol) (string, object.Key) { return d.c.imports.Origin(sym) }

func (d definitions) IsUndefined(fn *ir.Symbol) bool {
	return d.c.lowered.Undefined[d.c.lowered.Definition(fn)] != nil
}

// describeClosures has the compiler remember what each closure captures.
func (c *compiler) describeClosures() {
	c.captures = make(map[*ir.Symbol][]objwriter.Capture)
	c.lowered.Observer.Closure = func(closure lower.Closure) {
		var captures []objwriter.Capture
		for _, field := range closure.Captures {
			field.Type.Descriptor() // the object must have it
			captures = append(captures, objwriter.Capture{
				Name:   field.Name,
				Type:   field.Type,
				Offset: field.Offset,
				ByRef:  field.ByRef,
			})
		}
		c.captures[closure.Func] = captures
	}
}
