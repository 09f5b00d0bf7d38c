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
//
// Nothing here is a method of a type that hosts have. Their linkers would keep it, in case reflection calls it.

// A Patcher is a program's source with the state of its compiler. It is not safe for concurrent use.
type Patcher struct {
	Source    *load.Live
	compiler  *compile.Patcher
	flattener *image.Flattener
}

// NewPatcher is [Compiler.Build] for a program that is to be patched. The graph must have been
// read from target with [PatcherConfig], and c must not be used for anything else.
func NewPatcher(ctx context.Context, c *Compiler, g *load.Graph, target load.Target) (*Patcher, *image.Flat, error) {
	defer g.Store().(*store).trim()
	cfg := c.programConfig(g.HostImports)
	library := build.New(c.buildConfig(cfg))
	source, err := load.NewLive(g, target, library)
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

// PatcherConfig is LoadConfig for a graph that is to go to [NewPatcher].
func PatcherConfig(c *Compiler) *load.Config {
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
type Patchable struct {
	*Package
	patched image.Patchable
}

// LinkPatchable is [Program.Link] for what [NewPatcher] has returned.
func LinkPatchable(e *Engine, flat *image.Flat) (Patchable, error) {
	p, err := e.newPackage(flat.Object.Root, guard.Config{}, true)
	if err != nil {
		return Patchable{}, err
	}
	p.hostImports = flat.Object.HostImports
	return Patchable{p, image.Patchable{Image: p.image}}, p.link(flat, nil)
}

// An Inspection is what a running program has said of some of its functions and words.
type Inspection struct {
	Running   []object.SymbolID // the functions that have a frame on some stack
	UnderMain []object.SymbolID // those that have one on the goroutine of main
	Set       []object.SymbolID // the words that are not zero
}

// Inspect looks at some functions and words.
func (p Patchable) Inspect(funcs, words []object.SymbolID) (found Inspection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isClear := func(word object.SymbolID) bool { return !p.patched.IsSet(word) }
	found.Running, found.UnderMain = p.patched.Running(funcs)
	found.Set = slices.DeleteFunc(words, isClear)
	return found
}

// Patch applies the next patch; see [image.Patchable.Patch].
func (p Patchable) Patch(flat *image.Flat, redirects []object.Redirect, moves []object.LineMove) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.engine.onImport(flat.Object.HostImports)
	return p.patched.Patch(flat, redirects, moves)
}
