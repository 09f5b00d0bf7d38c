// Package hostpkg presents the host's packages to go/types.
//
// Symbols become objects whose types are read from the running binary's
// descriptors, unexported fields included, so that go/types and the host agree
// on every layout. Generic declarations have no compiled form and come from
// source text instead.
//
// A program uses a few names of a few packages, and start-up time matters, so
// each step is put off until something needs it:
//
//   - a symbol is declared when a program selects it ([Importer.For]);
//   - a named type gets its methods when loaded code can reach it, which a type
//     seen only in unexported fields never can;
//   - a package's source is parsed, and its signatures checked, when one of its
//     names or types is needed;
//   - a function body is checked when the compiler asks for it ([Importer.Decl]).
//
// Packages only grow, and never beyond the host's own declarations.
package hostpkg

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"path"
	"reflect"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/host"
)

// An Importer holds the go/types view of the host for one engine.
//
// It is not safe for concurrent use. Importing and [Importer.Decl] add to
// packages returned earlier, so they must not overlap any use of those.
type Importer struct {
	fset     *token.FileSet
	granted  map[string]*host.Package
	needed   map[string][]*host.Package // from Needs, by path
	packages map[string]*pkg            // those reached so far

	values map[types.Object]reflect.Value // functions, and pointers to variables
	decls  map[*types.Func]*funcDecl
	leaks  map[*types.Func][]Leak

	converted map[reflect.Type]types.Type
	named     map[*types.TypeName]*namedType
	hollow    []*namedType // still to be given an underlying type
	drafts    []*namedType // built with a stand-in, and to be built again
	standIns  int          // how many have been handed out; see instance
}

// A pkg is a package of the host, importable or merely reached through a type.
type pkg struct {
	types    *types.Package
	parts    []*host.Package // its descriptions, the granted one first
	symbols  []host.Symbol
	complete bool // every name is declared
	source   source
}

// NewImporter returns an importer for the granted packages. It adds the
// positions of their source to fset.
func NewImporter(fset *token.FileSet, granted []*host.Package) (*Importer, error) {
	imp := &Importer{
		fset:      fset,
		granted:   make(map[string]*host.Package, len(granted)),
		needed:    make(map[string][]*host.Package),
		packages:  make(map[string]*pkg),
		values:    make(map[types.Object]reflect.Value),
		decls:     make(map[*types.Func]*funcDecl),
		leaks:     make(map[*types.Func][]Leak),
		converted: make(map[reflect.Type]types.Type),
		named:     make(map[*types.TypeName]*namedType),
	}
	var errs []error
	for _, p := range granted {
		if err := p.Validate(); err != nil {
			errs = append(errs, err)
			continue
		}
		if prev := imp.granted[p.Path]; prev != nil && prev != p {
			errs = append(errs, fmt.Errorf("host package %q is listed twice, with different contents", p.Path))
		}
		imp.granted[p.Path] = p
		errs = imp.addNeeds(p, errs)
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return imp, nil
}

func (imp *Importer) addNeeds(p *host.Package, errs []error) []error {
	for _, need := range p.Needs {
		if err := need.Validate(); err != nil {
			errs = append(errs, fmt.Errorf("host package %q: %w", p.Path, err))
		} else if !slices.Contains(imp.needed[need.Path], need) {
			imp.needed[need.Path] = append(imp.needed[need.Path], need)
			errs = imp.addNeeds(need, errs)
		}
	}
	return errs
}

// pkg returns the package at importPath, which need not have a description.
func (imp *Importer) pkg(importPath string) *pkg {
	if p := imp.packages[importPath]; p != nil {
		return p
	}
	p := new(pkg)
	granted := imp.granted[importPath]
	if granted != nil {
		p.parts = append(p.parts, granted)
	}
	for _, part := range imp.needed[importPath] {
		if part != granted {
			p.parts = append(p.parts, part)
		}
	}
	name := path.Base(importPath) // until one of its types tells the true name
	if p.parts != nil {
		name = p.parts[0].Name
	}
	p.types = types.NewPackage(importPath, name)
	p.types.MarkComplete()
	imp.packages[importPath] = p
	return p
}

// Has reports whether loaded code may import the package at path.
func (imp *Importer) Has(path string) bool {
	return imp.granted[path] != nil
}

// Import returns a granted package with all its names declared. When the
// importing files are at hand, [Importer.For] is much cheaper.
func (imp *Importer) Import(path string) (*types.Package, error) {
	return imp.For(nil).Import(path)
}

// OnImport runs the hooks of the packages at paths. The engine calls it with a
// program's host imports before it runs the program's initialisers.
func (imp *Importer) OnImport(paths ...string) {
	for _, path := range paths {
		if p := imp.granted[path]; p != nil && p.OnImport != nil {
			p.OnImport()
		}
	}
}

// Func returns the host's compiled form of a package-level function.
func (imp *Importer) Func(obj *types.Func) (reflect.Value, bool) {
	v, ok := imp.values[obj]
	return v, ok
}

// Var returns the address of a package-level variable of the host.
func (imp *Importer) Var(obj *types.Var) (unsafe.Pointer, bool) {
	v, ok := imp.values[obj]
	if !ok {
		return nil, false
	}
	return v.UnsafePointer(), true
}

// Type returns the host's descriptor of a named type. It reports false for
// aliases, predeclared types and types declared in source.
func (imp *Importer) Type(obj *types.TypeName) (reflect.Type, bool) {
	n, ok := imp.named[obj]
	if !ok {
		return nil, false
	}
	return n.host, true
}
