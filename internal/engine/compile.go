package engine

import (
	"context"
	"go/token"
	"runtime"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/engine/build"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
)

// A Compiler loads and compiles one program at a time. It keeps the host's
// declarations that those have needed, which makes the next one quicker.
type Compiler struct {
	engine   *Engine
	fset     *token.FileSet
	importer *hostpkg.Importer
}

// NewCompiler returns a compiler that has declared nothing yet.
func (e *Engine) NewCompiler() *Compiler {
	fset := token.NewFileSet()
	return &Compiler{engine: e, fset: fset, importer: e.catalog.NewImporter(fset)}
}

// LoadConfig returns the settings for loading a program that c can compile.
func (c *Compiler) LoadConfig() *load.Config {
	unsafe := c.engine.cfg.Unsafe
	return &load.Config{
		Host:       c.importer,
		Fset:       c.fset,
		Unsafe:     unsafe,
		Assembly:   unsafe && assembly.Assemble != nil,
		CheckFiles: goabi.CheckFiles,
	}
}

// CompileConfig returns the settings for compiling what c has loaded.
func (c *Compiler) CompileConfig() compile.Config {
	e := c.engine
	cfg := compile.Config{
		Importer: c.importer,
		Process:  image.Facts{EntryABI0: assembly.HostEntry},
		Assemble: assembly.Assemble,
		ListUses: e.cfg.ListUses,
		Debug:    e.cfg.Debug,
	}
	if !e.cfg.Process {
		cfg.Guards = e.runtime.Policy()
	}
	return cfg
}

// A Source loads a program. It may add to the settings that it is given.
type Source func(*load.Config) (*load.Program, error)

// Compile loads and compiles a program as a whole, and uses no cache.
func (c *Compiler) Compile(ctx context.Context, source Source) (*Program, error) {
	prog, err := source(c.LoadConfig())
	if err != nil {
		return nil, err
	}
	defer prog.Release()
	result, err := compile.Program(ctx, prog, c.programConfig(prog.HostImports))
	if err != nil {
		return nil, err
	}
	return c.engine.Adopt(result)
}

// GraphConfig is LoadConfig for a graph that is to go to [Compiler.Build].
func (c *Compiler) GraphConfig() *load.Config {
	cfg := c.LoadConfig()
	if e := c.engine.cfg; (e.Cache != "" || e.Separate) && !e.Debug.Whole {
		cfg.Store = newStore(e.Cache)
	}
	return cfg
}

// Build checks and compiles a graph, and releases it.
func (c *Compiler) Build(ctx context.Context, g *load.Graph) (*Program, error) {
	defer g.Release()
	cfg := c.programConfig(g.HostImports)
	var result compile.Result
	var err error
	// The command has a cache of whole programs, which is all that one package needs.
	if s, ok := g.Store().(*store); ok && (g.NumPackages() > 1 || !c.engine.cfg.Separate) {
		defer s.trim()
		result, err = build.Program(ctx, g, c.buildConfig(cfg))
	} else {
		result, err = build.Whole(ctx, g, cfg)
	}
	if err != nil {
		return nil, err
	}
	return c.engine.Adopt(result)
}

// programConfig is CompileConfig for a program that imports the given packages of the host.
func (c *Compiler) programConfig(hostImports []string) compile.Config {
	cfg := c.CompileConfig()
	mayInspect := !c.engine.cfg.InspectOnImport || slices.Contains(hostImports, inspectPath)
	cfg.DescribeClosures = mayInspect && linksInspect()
	return cfg
}

func (c *Compiler) buildConfig(cfg compile.Config) build.Config {
	e := c.engine
	return build.Config{Compile: cfg, Process: e.hostFacts(), Settings: e.settingsKey(cfg), Progress: e.cfg.Progress}
}

const inspectPath = "github.com/graftgo/graft/inspect"

// linksInspect reports whether the host can show a closure. Describing captures costs
// the descriptors of their types, and so the code of their methods. The linker keeps
// the type of inspect.Func's result only if something can call that function.
var linksInspect = sync.OnceValue(func() bool {
	return slices.ContainsFunc(goabi.HostTypes("inspect.FuncView"), func(t *goabi.Type) bool {
		return t.Reflect().PkgPath() == inspectPath
	})
})

// Compile is [Compiler.Compile] on a compiler that no other call is using. If the
// context ends, it returns at once, though source may still be running.
func (e *Engine) Compile(ctx context.Context, source Source) (*Program, error) {
	return e.withCompiler(ctx, func(c *Compiler) (*Program, error) { return c.Compile(ctx, source) })
}

// A Reader finds the packages of a program. It may add to the settings that it is given.
type Reader func(*load.Config) (*load.Graph, error)

// Build is to [Compiler.Build] what [Engine.Compile] is to [Compiler.Compile].
func (e *Engine) Build(ctx context.Context, read Reader) (*Program, error) {
	return e.withCompiler(ctx, func(c *Compiler) (*Program, error) {
		g, err := read(c.GraphConfig())
		if err != nil {
			return nil, err
		}
		return c.Build(ctx, g)
	})
}

func (e *Engine) withCompiler(ctx context.Context, use func(*Compiler) (*Program, error)) (*Program, error) {
	return e.detach(ctx, func() (*Program, error) {
		c, err := e.takeCompiler()
		if err != nil {
			return nil, err
		}
		prog, err := use(c)
		// After a panic the compiler may be half way through a declaration, and is dropped.
		e.returnCompiler(c)
		return prog, err
	})
}

func (e *Engine) takeCompiler() (*Compiler, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.packages == nil {
		return nil, guard.ErrClosed
	}
	if len(e.idle) == 0 {
		return e.NewCompiler(), nil
	}
	c := e.idle[len(e.idle)-1]
	e.idle = e.idle[:len(e.idle)-1]
	return c, nil
}

// returnCompiler keeps c for the next call, unless as many are idle as can run at once.
func (e *Engine) returnCompiler(c *Compiler) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.packages != nil && len(e.idle) < runtime.GOMAXPROCS(0) {
		e.idle = append(e.idle, c)
	}
}
