package engine

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/process/unseen"
)

// A Package is one instance of a compiled program. It is safe for concurrent use.
type Package struct {
	path        string
	name        string // for errors; see guard.Config
	hostImports []string
	engine      *Engine

	// Both of these lead to the program's data, and are nil once it is released.
	mu       sync.Mutex
	image    *image.Image
	instance *guard.Instance

	allocated int64 // by the instance, once that is released
}

// Path returns the import path of the package, or "main".
func (p *Package) Path() string { return p.path }

// parts returns nils if the package has been released.
//
//go:norace
func (p *Package) parts() (*image.Image, *guard.Instance) {
	unseen.Lock(&p.mu)
	defer unseen.Unlock(&p.mu)
	return p.image, p.instance
}

// Inits is Init for a caller that wants no frame of Graft's under the initialisers:
// it readies the host's packages, and returns the functions to call. The package
// must have no guards.
func (p *Package) Inits() ([]func(), error) {
	p.engine.onImport(p.hostImports)
	return p.inits()
}

// inits returns the initialisers of the object that was linked last.
func (p *Package) inits() ([]func(), error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image == nil {
		return nil, guard.ErrClosed
	}
	return p.image.Inits(), nil
}

// Init runs the initialisers on the calling goroutine. If they fail, the
// package is closed.
func (p *Package) Init(ctx context.Context) error {
	inits, err := p.Inits()
	if err != nil {
		return err
	}
	e := p.engine
	if e.cfg.Process {
		callAll(inits)
		return nil
	}
	err = p.initialise(ctx, func() { callAll(inits) })
	if err != nil {
		e.retire(false, p)
	}
	return err
}

// initialise is Do for initialisers.
func (p *Package) initialise(ctx context.Context, fn func()) error {
	_, instance := p.parts()
	if instance == nil {
		return guard.ErrClosed
	}
	return instance.Init(ctx, fn)
}

func callAll(funcs []func()) {
	for _, fn := range funcs {
		fn()
	}
}

// Do calls fn under guard, with the package's settings.
func (p *Package) Do(ctx context.Context, fn func()) error {
	_, instance := p.parts()
	if instance == nil {
		return guard.Named(p.name, guard.ErrClosed)
	}
	return instance.Do(ctx, fn)
}

// Stats returns what the package is doing, or its last figures if it has been released.
func (p *Package) Stats() guard.Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.instance == nil {
		return guard.Stats{Allocated: p.allocated}
	}
	return p.instance.Stats()
}

// Adopt calls fn as if the package, which must be open, had started the calling
// goroutine to do so.
func (p *Package) Adopt(fn func()) {
	_, instance := p.parts()
	instance.Adopt(fn)
}

// Lookup returns an exported function, or main, or a pointer to an exported variable.
func (p *Package) Lookup(name string) (reflect.Value, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image == nil {
		return reflect.Value{}, guard.ErrClosed
	}
	v, ok := p.image.Lookup(name)
	if !ok {
		return v, fmt.Errorf("graft: package %s exports no variable or non-generic function named %s", p.path, name)
	}
	return v, nil
}

// Addr returns where a symbol of an inspected program lies.
func (p *Package) Addr(id object.SymbolID) uintptr { return p.image.Addr(id) }

// Close waits for the calls in flight, stops what is left and releases the code.
func (p *Package) Close(ctx context.Context) error {
	img, instance := p.parts()
	if img == nil {
		return nil
	}
	err := instance.Drain(ctx)
	instance.Evict(img.Contains)
	p.engine.retire(err != nil, p)
	return err
}

func (p *Package) release() {
	p.engine.forget(p)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image != nil {
		p.image.Release()
		p.instance.EndIterators() // those that had to wait for a goroutine that is stuck
		p.instance.Release()
		p.allocated = p.instance.Stats().Allocated
		p.image, p.instance = nil, nil
	}
}
