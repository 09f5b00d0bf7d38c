package engine

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/graftgo/graft/internal/compile"
	"github.com/graftgo/graft/internal/goabi"
	"github.com/graftgo/graft/internal/rt"
)

// A Package is one instance of a compiled program. It is safe for concurrent use.
type Package struct {
	path        string
	hostImports []string
	godebug     string
	engine      *Engine
	instance    *rt.Instance

	mu    sync.Mutex
	image *compile.Image // nil once released
}

// Path returns the import path of the package, or "main".
func (p *Package) Path() string { return p.path }

// live returns the package's image, or ErrClosed.
func (p *Package) live() (*compile.Image, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image == nil {
		return nil, rt.ErrClosed
	}
	return p.image, nil
}

// ApplyGODEBUG makes the program's default settings those of the process.
func (p *Package) ApplyGODEBUG() {
	if p.godebug != "" {
		goabi.SetDefaultGODEBUG(p.godebug)
	}
}

// Init runs the initialisers on the calling goroutine. If they fail, the
// package is closed.
func (p *Package) Init(ctx context.Context) error {
	image, err := p.live()
	if err != nil {
		return err
	}
	e := p.engine
	e.importer.OnImport(p.hostImports...)
	if e.cfg.Process {
		image.Init()
		return nil
	}
	if err = e.Do(ctx, image.Init); err != nil {
		e.retire(false, p)
	}
	return err
}

// Adopt calls fn as if the package had started the calling goroutine to do so.
func (p *Package) Adopt(fn func()) { p.instance.Adopt(fn) }

// Lookup returns an exported function, or main, or a pointer to an exported variable.
func (p *Package) Lookup(name string) (reflect.Value, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image == nil {
		return reflect.Value{}, rt.ErrClosed
	}
	v, ok := p.image.Lookup(name)
	if !ok {
		return v, fmt.Errorf("graft: package %s exports no variable or non-generic function named %s", p.path, name)
	}
	return v, nil
}

// Close waits for the calls in flight, stops what is left and releases the code.
func (p *Package) Close(ctx context.Context) error {
	image, err := p.live()
	if err != nil {
		return nil
	}
	err = p.engine.runtime.WaitCalls(ctx)
	if code, ok := any(image).(interface{ Contains(uintptr) bool }); ok {
		p.instance.Evict(code.Contains)
	}
	p.engine.retire(err != nil, p)
	return err
}

func (p *Package) release() {
	p.engine.forget(p)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image != nil {
		p.image.Release()
		p.image = nil
	}
}
