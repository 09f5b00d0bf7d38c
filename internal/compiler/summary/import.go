package summary

import (
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
)

// An Interner has the symbols that passes tell apart by their pointers. An inlined body
// must use the same ones as the code around it.
type Interner interface {
	// Intern returns the package's own symbol for what sym stands for, which may be sym.
	Intern(sym *ir.Symbol) *ir.Symbol
}

// An Importer turns records into symbols for the compiling of one package. It is not safe
// for concurrent use. Its methods panic if a summary lacks a symbol.
type Importer struct {
	summaryOf func(path string) Summary
	own       Interner

	symbols map[origin]*ir.Symbol
	origins map[*ir.Symbol]origin
	asked   map[*ir.Symbol]bool // for its body
	uses    map[string]*Use
}

// An origin is a record of some package.
type origin struct {
	path string
	key  object.Key
}

// NewImporter returns an importer that has read nothing.
func NewImporter(summaryOf func(path string) Summary, own Interner) *Importer {
	return &Importer{
		summaryOf: summaryOf,
		own:       own,
		symbols:   make(map[origin]*ir.Symbol),
		origins:   make(map[*ir.Symbol]origin),
		asked:     make(map[*ir.Symbol]bool),
		uses:      make(map[string]*Use),
	}
}

// open returns a reader for a record, or false if there is none. Either way it notes the use.
func (imp *Importer) open(at origin) (coder, bool) {
	s := imp.summaryOf(at.path)
	data, sum := s.find(at.key)

	use := imp.uses[at.path]
	if use == nil {
		use = &Use{Path: at.path, Sum: s.sum()}
		imp.uses[at.path] = use
	}
	use.Records = append(use.Records, at.key[:]...)
	use.Records = append(use.Records, sum[:]...)

	c := coder{Stream: wire.Reader(data)}
	c.reference = func(sym **ir.Symbol) { *sym = imp.readReference(c, at.path) }
	return c, data != nil
}

// Symbol returns the symbol that the package at path has under key.
func (imp *Importer) Symbol(path string, key object.Key) *ir.Symbol {
	at := origin{path, key}
	if sym := imp.symbols[at]; sym != nil {
		return sym
	}
	c, ok := imp.open(at)
	if !ok {
		panic("package " + path + " was compiled without a symbol that is imported")
	}
	sym := new(ir.Symbol)
	if isAlias := present(c, false); isAlias {
		c.reference(&sym)
		imp.symbols[at] = sym
		return sym
	}

	// Constants are made of what is there before them, so their records form no cycle.
	c.symbol(sym)
	sym.Identity = key
	sym.Flags |= ir.Imported
	imp.origins[sym] = at
	imp.symbols[at] = imp.own.Intern(sym)
	return imp.symbols[at]
}

// readReference reads a reference in a record of the package at path.
func (imp *Importer) readReference(c coder, path string) *ir.Symbol {
	var f form
	wire.Number(c.Stream, &f)
	switch f {
	case noSymbol:
		return nil
	case layoutForm:
		l := new(object.Layout)
		codec.Layout(c.Stream, l)
		return imp.own.Intern(&ir.Symbol{Kind: object.LayoutDescriptor, Layout: l})
	case externalForm:
		sym := new(ir.Symbol)
		c.symbol(sym)
		return imp.own.Intern(sym)
	case importedForm:
		c.Name(&path)
	}
	var key object.Key
	codec.Key(c.Stream, &key)
	return imp.Symbol(path, key)
}

// Body returns what may be inlined for an imported function, or nil.
func (imp *Importer) Body(fn *ir.Symbol) *ir.Func {
	if !imp.asked[fn] {
		imp.asked[fn] = true
		at := imp.origins[fn]
		if c, ok := imp.open(origin{at.path, bodyKey(at.key)}); ok {
			fn.Body = c.readBody(fn)
		}
	}
	return fn.Body
}

// Origin returns the package that a symbol marked ir.Imported came from, and its key there.
func (imp *Importer) Origin(sym *ir.Symbol) (path string, key object.Key) {
	at := imp.origins[sym]
	return at.path, at.key
}

// Uses returns all that has been read, in order of path.
func (imp *Importer) Uses() (uses []Use) {
	for _, path := range slices.Sorted(maps.Keys(imp.uses)) {
		uses = append(uses, *imp.uses[path])
	}
	return uses
}
