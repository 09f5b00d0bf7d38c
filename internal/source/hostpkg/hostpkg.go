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
// So for a program that only calls strings.ToUpper, package strings has that one name
// in its scope, and strings.Builder is never converted.
//
// Packages only grow, and never beyond the host's own declarations. A type of the host
// has one go/types form for the life of the [Importer], so all loads agree on its identity.
//
// # How a named type is made
//
// Types refer to one another, so a named type is made in three steps. It starts unfilled,
// with only a name. It is then filled with its underlying type. At last, if loaded code
// can reach it, it is exposed, which gives it its methods.
//
// A host type may mention an instance of a generic type whose source is being checked at
// that very moment. The instance cannot be made yet, so a placeholder stands for it, and
// the host type is only a draft. Drafts are built again once the source has been checked.
package hostpkg

import (
	"cmp"
	"go/token"
	"go/types"
	"path"
	"reflect"
	"sync"
)

// An Importer holds the go/types view of a catalog. It can serve one load after another.
//
// It is not safe for concurrent use. Importing and [Importer.Decl] add to
// packages returned earlier, so they must not overlap any use of those. But see [Importer.Settle].
type Importer struct {
	*Catalog
	fset     *token.FileSet
	packages map[string]*pkg // those reached so far

	values map[types.Object]reflect.Value // functions, and pointers to variables
	decls  map[*types.Func]*funcDecl      // functions and methods declared in source

	leaksMu sync.Mutex
	leaks   map[*types.Func][]Leak // the results of Leaks so far

	converted map[reflect.Type]types.Type
	named     map[*types.TypeName]*namedType
	unfilled  []*namedType // still to be given an underlying type
	drafts    []*namedType // built with a placeholder, and to be built again

	// placeholders counts those that have been handed out. If it changes while a type
	// is being converted, the result holds one and must not be kept.
	placeholders int
}

// A pkg is a package of the host, importable or merely reached through a type.
type pkg struct {
	types *types.Package
	view  *types.Package // see importable
	*description
	complete bool // every name is declared
	source   source
}

// NewImporter returns an importer that has declared nothing yet. It adds the
// positions of the packages' source to fset.
func (c *Catalog) NewImporter(fset *token.FileSet) *Importer {
	return &Importer{
		Catalog:   c,
		fset:      fset,
		packages:  make(map[string]*pkg),
		values:    make(map[types.Object]reflect.Value),
		decls:     make(map[*types.Func]*funcDecl),
		leaks:     make(map[*types.Func][]Leak),
		converted: make(map[reflect.Type]types.Type),
		named:     make(map[*types.TypeName]*namedType),
	}
}

// pkg returns the package at importPath, which need not have a description.
func (imp *Importer) pkg(importPath string) *pkg {
	if p := imp.packages[importPath]; p != nil {
		return p
	}
	p := &pkg{description: cmp.Or(imp.described[importPath], new(description))}
	name := path.Base(importPath) // until one of its types tells the true name
	if p.parts != nil {
		name = p.parts[0].Name
	}
	p.types = types.NewPackage(importPath, name)
	p.types.MarkComplete()
	imp.packages[importPath] = p
	return p
}

// Import returns a granted package with all its names declared. When the
// importing files are at hand, [Importer.For] is much cheaper.
func (imp *Importer) Import(path string) (*types.Package, error) {
	return imp.For(nil).Import(path)
}

// Mentions reports whether the host describes a package at path, granted or not,
// or has one there that declares a type of what has been imported so far.
func (imp *Importer) Mentions(path string) bool {
	return imp.described[path] != nil || imp.packages[path] != nil
}

// Func returns the host's compiled form of a package-level function.
func (imp *Importer) Func(obj *types.Func) (reflect.Value, bool) {
	v, ok := imp.values[obj]
	return v, ok
}

// Var returns a pointer to a package-level variable of the host.
func (imp *Importer) Var(obj *types.Var) (reflect.Value, bool) {
	v, ok := imp.values[obj]
	return v, ok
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
