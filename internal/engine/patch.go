package engine

import (
	"context"
	"slices"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/engine/build"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/source/load"
)

// A program that is to be patched is compiled in one process, by a Patcher, and runs in
// another, as a Patchable. The engines of both must have the same Config, which is Sole.

// A Patcher is a program's source with the state of its compiler. It is not safe for concurrent use.
type Patcher struct {
	Source    *load.Live
	compiler  *compile.Patcher
	flattener *image.Flattener
}

// NewPatcher is [Compiler.Build] for a program that is to be patched. The graph must have been
// read from target with [Compiler.PatcherConfig], and c must not be used for anything else.
func (c *Compiler) NewPatcher(ctx context.Context, g *load.Graph, target load.Target) (*Patcher, *image.Flat, error) {
	defer g.Store().(*store).trim()
	cfg := c.programConfig(g.HostImports)
	library := build.New(c.buildConfig(cfg))
	source, err := g.Live(target, library)
	if err != nil {
		return nil, nil, err
	}
	p := &Patcher{Source: source, compiler: compile.NewPatcher(cfg, library), flattener: c.engine.newFlattener()}
	p.flattener.Session = true
	result, err := p.compiler.Program(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	flat, err := p.flattener.Flatten(result.Object)
	return p, flat, err
}

// PatcherConfig is LoadConfig for a graph that is to go to [Compiler.NewPatcher].
func (c *Compiler) PatcherConfig() *load.Config {
	cfg := c.LoadConfig()
	cfg.Store = newStore(c.engine.cfg.Cache)
	return cfg
}

// Compile compiles a revision of p.Source, and lays it out. If that fails, or the patch is
// not applied, p is of no more use.
func (p *Patcher) Compile(ctx context.Context, rev *load.Revision) (*compile.Patch, *image.Flat, error) {
	patch, err := p.compiler.Patch(ctx, rev)
	if err != nil {
		return nil, nil, err
	}
	flat, err := p.flattener.Flatten(patch.Object)
	return patch, flat, err
}

// A Patchable is the one instance of a Patcher's program.
type Patchable struct{ *Package }

// LinkPatchable is [Program.Link] for what [Compiler.NewPatcher] has returned.
func (e *Engine) LinkPatchable(flat *image.Flat) (Patchable, error) {
	p, err := e.newPackage(flat.Object.Root, guard.Config{}, true)
	if err != nil {
		return Patchable{}, err
	}
	p.hostImports = flat.Object.HostImports
	return Patchable{p}, p.link(flat, nil)
}

// Inspect returns those of some functions that are running, and those of some words that are set.
func (p Patchable) Inspect(funcs, words []object.SymbolID) []object.SymbolID {
	p.mu.Lock()
	defer p.mu.Unlock()
	isClear := func(word object.SymbolID) bool { return !p.image.IsSet(word) }
	return append(p.image.Running(funcs), slices.DeleteFunc(words, isClear)...)
}

// Patch applies the next patch; see [image.Image.Patch].
func (p Patchable) Patch(flat *image.Flat, redirects []object.Redirect, moves []object.LineMove) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.engine.catalog.OnImport(flat.Object.HostImports...)
	return p.image.Patch(flat, redirects, moves)
}
