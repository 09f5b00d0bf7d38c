package engine

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"reflect"
	"sync"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
)

// Of returns the engine inside a *graft.Engine. Package graft sets it, for the other public packages.
var Of func(public any) *Engine

// A Debugger compiles the programs of a host that it is to debug.
type Debugger interface {
	// Debugs reports whether it wants the package in a directory.
	Debugs(dir string) bool
	// Compile compiles what read finds in fsys.
	Compile(ctx context.Context, c *Compiler, fsys fs.FS, read Reader) (*Program, error)
}

// Attach offers all later calls of BuildFS to d, until detach is called.
func (e *Engine) Attach(d Debugger) (detach func(), err error) {
	if !e.debugger.CompareAndSwap(nil, &d) {
		return nil, errors.New("the engine has a debugger already")
	}
	return func() { e.debugger.CompareAndSwap(&d, nil) }, nil
}

// BuildFS is Build for the package in a directory of fsys.
func (e *Engine) BuildFS(ctx context.Context, fsys fs.FS, dir string, read Reader) (*Program, error) {
	d := e.debugger.Load()
	if d == nil || !(*d).Debugs(dir) {
		return e.Build(ctx, read)
	}
	return e.detach(ctx, func() (*Program, error) {
		if e.closed() {
			return nil, guard.ErrClosed
		}
		// The program keeps its compiler, for the expressions that are yet to come.
		return (*d).Compile(ctx, e.NewCompiler(), fsys, read)
	})
}

// A Debuggee is a program that has been compiled for a debugger, and that can grow by
// expressions. Its methods must not overlap, but those of its instances may overlap them.
type Debuggee struct {
	Program  *Program
	Source   *load.Program
	Importer *hostpkg.Importer

	// Started returns what the code of a new instance is to hand to the debugger. It must be
	// set before the program is linked.
	Started func(*DebugInstance) unsafe.Pointer

	session   *compile.DebugSession
	flattener *image.Flattener

	mu         sync.Mutex
	extensions []extension // in the order in which each instance must link them
}

// An extension is an object that has been compiled after the program.
type extension struct {
	flat      *image.Flat
	hostTypes compile.HostTypes
}

// An ExtensionID numbers the extensions of a debuggee.
type ExtensionID int

// instanceVariable is the first extension; see [lower.Debugging.Instance].
const instanceVariable ExtensionID = 0

// NewDebuggee checks a graph and compiles it as a whole, so that the packages which debugs picks can be
// debugged. The compiler must not be used again.
//
// It is no method, as the linker keeps all of those in a host that calls any by reflection.
func NewDebuggee(ctx context.Context, c *Compiler, g *load.Graph, debugs func(*load.Program, *load.Package) bool) (*Debuggee, error) {
	source, err := g.Check()
	if err != nil {
		return nil, err
	}
	var packages []*load.Package
	for _, pkg := range source.Packages {
		if debugs(source, pkg) {
			packages = append(packages, pkg)
		}
	}
	d := &Debuggee{
		Source:    source,
		Importer:  c.importer,
		session:   compile.NewDebugSession(c.programConfig(g.HostImports), source, packages),
		flattener: c.engine.newFlattener(),
	}
	d.flattener.Session = true
	result, err := d.session.Program(ctx)
	if err != nil {
		return nil, err
	}
	flat, err := d.flattener.Flatten(result.Object)
	if err != nil {
		return nil, err
	}
	d.Program = &Program{Result: result, Flat: flat, engine: c.engine, linkDebugged: d.link}
	_, err = d.add(d.session.Instance(ctx))
	return d, err
}

// Funcs describes the functions that have been compiled so far.
func (d *Debuggee) Funcs() []*lower.DebugFunc { return d.session.Funcs() }

// Granted returns the paths of the host's packages that have the given name.
func (d *Debuggee) Granted(name string) (paths []string) {
	for _, pkg := range d.Program.engine.Imports() {
		if pkg.Name == name {
			paths = append(paths, pkg.Path)
		}
	}
	return paths
}

// AddExpression compiles an extension that exports [lower.Debugging.Expression].
func (d *Debuggee) AddExpression(ctx context.Context, e lower.Expression, hostImports []string) (ExtensionID, error) {
	d.Program.engine.onImport(hostImports)
	return d.add(d.session.Expression(ctx, e))
}

// add lays out the result of the session, unless that has failed.
func (d *Debuggee) add(result compile.Result, err error) (ExtensionID, error) {
	if err != nil {
		return 0, err
	}
	flat, err := d.flattener.Flatten(result.Object)
	if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.extensions = append(d.extensions, extension{flat, result.HostTypes})
	return ExtensionID(len(d.extensions) - 1), nil
}

func (d *Debuggee) extension(id ExtensionID) extension {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.extensions[id]
}

// link is [Program.Link].
func (d *Debuggee) link(opts guard.Config) (*Package, error) {
	// All its variables are on the heap, so it would pass a limit that it otherwise keeps to.
	opts.Limits.Alloc = math.MaxInt64

	prog := d.Program
	p, err := prog.engine.newPackage(prog.Object.Root, opts, true)
	if err != nil {
		return nil, err
	}
	p.hostImports = prog.Object.HostImports
	instance := &DebugInstance{debuggee: d, pkg: p}
	var variable reflect.Value
	err = p.link(prog.Flat, prog.HostTypes)
	if err == nil {
		variable, err = instance.Export(instanceVariable)
	}
	if err != nil {
		p.release()
		return nil, err
	}
	variable.Elem().SetPointer(d.Started(instance))
	return p, nil
}

// A DebugInstance is an instance of a debuggee. It is safe for concurrent use.
type DebugInstance struct {
	debuggee *Debuggee
	pkg      *Package
	exports  []reflect.Value // of the extensions that it has linked; under the package's lock
}

// Export returns the export of an extension, and first links what the instance lacks.
func (in *DebugInstance) Export(id ExtensionID) (reflect.Value, error) {
	p := in.pkg
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.image == nil {
		return reflect.Value{}, guard.ErrClosed
	}
	for len(in.exports) <= int(id) {
		next := in.debuggee.extension(ExtensionID(len(in.exports)))
		export, err := p.image.Extend(next.flat, next.hostTypes)
		if err != nil {
			return reflect.Value{}, err
		}
		in.exports = append(in.exports, export)
	}
	return in.exports[id], nil
}

// Do calls fn under the instance's guards, if it has any.
func (in *DebugInstance) Do(ctx context.Context, fn func()) error {
	if !in.pkg.engine.cfg.Process {
		return in.pkg.Do(ctx, fn)
	}
	fn()
	return nil
}
