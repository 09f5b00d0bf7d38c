package engine

import (
	"fmt"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/image"
)

// A Program is compiled code from which instances are made. It is safe for concurrent use.
type Program struct {
	compile.Result
	Flat   *image.Flat // the object, laid out
	engine *Engine

	linkDebugged func(guard.Config) (*Package, error) // nil unless it is that of a Debuggee
}

// Adopt returns a program for an object, which another process may have compiled.
func (e *Engine) Adopt(result compile.Result) (*Program, error) {
	if target := compile.Target(); result.Object.Target != target {
		return nil, fmt.Errorf("the code was compiled for %v, and this process is %v", result.Object.Target, target)
	}
	flat, err := e.newFlattener().Flatten(result.Object)
	if err != nil {
		return nil, err
	}
	return &Program{Result: result, Flat: flat, engine: e}, nil
}

// Restore returns a program for what the cache has kept of one. An engine with the same settings must have
// made it. Its object has no symbols, functions or data.
func (e *Engine) Restore(flat *image.Flat) *Program {
	return &Program{Result: compile.Result{Object: &flat.Object}, Flat: flat, engine: e}
}

func (e *Engine) newFlattener() *image.Flattener {
	return &image.Flattener{Arch: &compile.ISA().Arch, Sole: e.cfg.Sole}
}

// Link makes a fresh instance, of which nothing has run yet. What opts leaves unset comes from the engine.
func (prog *Program) Link(opts guard.Config) (*Package, error) {
	e := prog.engine
	if err := e.cfg.check(opts); err != nil {
		return nil, err
	}
	if prog.linkDebugged != nil {
		return prog.linkDebugged(opts)
	}
	p, err := e.newPackage(prog.Object.Root, opts, false)
	if err != nil {
		return nil, err
	}
	p.hostImports = prog.Object.HostImports
	if err := p.link(prog.Flat, prog.HostTypes); err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

// Inspect is Link for code that is only to be looked at. The package knows the addresses of its symbols.
func (c *Compiler) Inspect(result compile.Result) (*Package, error) {
	p, err := c.engine.newPackage(result.Object.Root, guard.Config{}, true)
	if err != nil {
		return nil, err
	}
	return p, p.linkNext(c.engine.newFlattener(), result)
}

// newPackage returns an instance that has no code yet. It is closed with the engine.
func (e *Engine) newPackage(path string, opts guard.Config, session bool) (*Package, error) {
	instance := e.runtime.NewInstance(opts)
	cfg := image.Config{
		Arch:      &compile.ISA().Arch,
		Granted:   e.catalog.Value,
		EntryABI0: assembly.HostEntry,
		Sole:      e.cfg.Sole,
		Session:   session,
	}
	if !e.cfg.Process {
		cfg.Instance = instance
		instance.WatchMemory()
	}
	p := &Package{engine: e, path: path, name: instance.Name(), instance: instance, image: image.New(cfg)}
	if err := e.register(p); err != nil {
		instance.Release()
		return nil, err
	}
	return p, nil
}

// linkNext lays out an object and adds it to the package, whose earlier ones flattener has seen.
func (p *Package) linkNext(flattener *image.Flattener, result compile.Result) error {
	flat, err := flattener.Flatten(result.Object)
	if err != nil {
		return err
	}
	return p.link(flat, result.HostTypes)
}

// link adds an object to the package.
func (p *Package) link(flat *image.Flat, hostTypes map[object.TypeID]reflect.Type) error {
	p.mu.Lock() // so that the image is not released meanwhile
	defer p.mu.Unlock()
	if p.image == nil {
		return guard.ErrClosed
	}
	return p.image.Link(flat, hostTypes)
}

// Discard closes a package that has not been handed out, and so has no calls to wait for.
func (p *Package) Discard() { p.engine.retire(false, p) }
