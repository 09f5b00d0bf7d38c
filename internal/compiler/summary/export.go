package summary

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
)

// A Public is a symbol that importers know by a key.
type Public struct {
	Key    object.Key
	Symbol *ir.Symbol
}

// Export returns the summary of the declared symbols and of all that their records lead
// to. It lists those too, since the package's object must have them. Imports is where the
// package's imported symbols came from.
func Export(declared []Public, imports *Importer) (Summary, []Public) {
	e := &exporter{
		imports: imports,
		keys:    make(map[*ir.Symbol]object.Key),
		taken:   make(map[object.Key]bool),
	}
	for _, d := range declared {
		if d.Symbol.Identity == d.Key {
			e.keyOf(d.Symbol)
			continue
		}
		// Assembly or go:linkname has made the declaration another name for something.
		e.parent = d.Key
		e.children = 0
		e.write(d.Key, func(c coder) {
			present(c, true)
			c.reference(&d.Symbol)
		})
	}
	for i := 0; i < len(e.public); i++ { // each record may lead to more
		e.writeSymbol(e.public[i])
	}
	return newSummary(e.records), e.public
}

type exporter struct {
	imports *Importer
	keys    map[*ir.Symbol]object.Key
	taken   map[object.Key]bool
	public  []Public
	records []record

	// The record that is being written, and how many keys have been derived from its own.
	parent   object.Key
	children int64
}

// keyOf returns the key of one of the package's own symbols, and sees to it that it gets a
// record. One that has no identity, such as a closure, is named after where it is first met.
func (e *exporter) keyOf(sym *ir.Symbol) object.Key {
	if key, ok := e.keys[sym]; ok {
		return key
	}
	key := sym.Identity
	if key == (object.Key{}) {
		e.children++
		key = object.Describe("child").Key(e.parent).Number(e.children).Sum()
	}
	e.keys[sym] = key
	if !e.taken[key] {
		e.taken[key] = true
		e.public = append(e.public, Public{Key: key, Symbol: sym})
	}
	return key
}

// write adds a record.
func (e *exporter) write(key object.Key, content func(coder)) {
	c := coder{Stream: wire.Writer(make([]byte, 0, 128))}
	c.reference = func(sym **ir.Symbol) { e.writeReference(c, *sym) }
	content(c)
	e.records = append(e.records, record{key: key, data: c.Bytes()})
}

func (e *exporter) writeSymbol(p Public) {
	e.parent = p.Key
	e.children = 0
	e.write(p.Key, func(c coder) {
		present(c, false) // it is no other name for something
		c.symbol(outwardView(p.Symbol))
	})
	if body := p.Symbol.Body; body != nil {
		e.write(bodyKey(p.Key), func(c coder) { c.writeBody(body) })
	}
}

func (e *exporter) writeReference(c coder, sym *ir.Symbol) {
	begin := func(f form) { wire.Number(c.Stream, &f) }
	switch {
	case sym == nil:
		begin(noSymbol)
	case sym.Kind == object.LayoutDescriptor:
		begin(layoutForm)
		codec.Layout(c.Stream, sym.Layout)
	case sym.Flags&ir.Imported != 0:
		path, key := e.imports.Origin(sym)
		begin(importedForm)
		c.Name(&path)
		codec.Key(c.Stream, &key)
	case sym.Kind != object.Defined && sym.Identity == (object.Key{}):
		begin(externalForm)
		c.symbol(sym)
	default:
		key := e.keyOf(sym)
		begin(ownForm)
		codec.Key(c.Stream, &key)
	}
}

// maxContent is the size in bytes of the largest constant whose content importers get.
const maxContent = 512

// outwardView returns sym without what importers have no use for, and so should not depend on.
func outwardView(sym *ir.Symbol) *ir.Symbol {
	if sym.Data == nil {
		return sym
	}
	view := *sym
	view.Data = &ir.Data{Storage: sym.Data.Storage, Layout: sym.Data.Layout}
	switch {
	case sym.Flags&ir.ReadOnly == 0:
	case sym.Kind == object.Itab:
		// Its content is only a hint. A method that nothing has called is not worth compiling for that.
		isUnanalysed := func(r ir.Ref) bool { return r.Sym.Flags&ir.Loaded != 0 && r.Sym.Leaks == nil }
		view.Data.Refs = slices.DeleteFunc(slices.Clone(sym.Data.Refs), isUnanalysed)
	case sym.Data.Layout.Size <= maxContent:
		view.Data.Bytes = sym.Data.Bytes
		view.Data.Refs = sym.Data.Refs
	default:
		view.Flags &^= ir.ReadOnly // so that no pass looks for its content
	}
	return &view
}
