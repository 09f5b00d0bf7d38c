// Package objwriter turns what the compiler has made into an [object.Object].
//
// Inside the compiler a symbol or a type is known by its pointer. The writer starts
// from the roots, which are the initialisers and the exports, and gives a number
// and a key to each thing as it reaches it:
//
//	function -> its relocations
//	datum    -> the addresses in it
//	type     -> its parts and the code of its methods
//
// So an object has nothing that cannot be reached, and its order depends only on
// the source. A writer remembers its numbers, so that the objects of a session
// can refer to the earlier ones.
package objwriter

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
)

// A Source has the definitions of the functions that a writer reaches.
type Source interface {
	// Code returns the code of fn, and its rank in the order of the text. It is
	// asked once, unless a Write fails. It may panic.
	Code(fn *ir.Symbol) (code *emit.Func, rank int)
	// Captures returns the fields of fn's funcvals, if they are to be described.
	Captures(fn *ir.Symbol) []Capture
	// Origin returns the package that has a symbol marked ir.Imported, and its key there.
	Origin(sym *ir.Symbol) (path string, key object.Key)
	// IsUndefined reports whether fn only stands in for a function that nothing defines.
	IsUndefined(fn *ir.Symbol) bool
}

// A Capture is an object.Capture whose type has no number yet.
type Capture struct {
	Name   string
	Type   *concrete.Type
	Offset int64
	ByRef  bool
}

// An Export is an object.Export whose symbol and type have no numbers yet.
type Export struct {
	object.Name
	Value     *ir.Symbol
	ValueType *concrete.Type
}

// Roots are what an object is made for. It has all that they reach.
type Roots struct {
	Inits   []*ir.Symbol // funcvals
	Exports []Export
	Others  []*ir.Symbol // funcvals that are compiled only to be looked at

	// These are for the importers of a package.
	Public  []summary.Public
	Offered []summary.Public
	Types   []*concrete.Type
}

// A Writer writes the objects of one program or session. It is not safe for concurrent use.
type Writer struct {
	source   Source
	universe *concrete.Universe
	numbers
	latest []*ir.Symbol // what the latest object defines; see Forget

	// The rest is of the Write in progress.
	obj       *object.Package
	first     totals       // what earlier objects have
	queue     []*ir.Symbol // defined symbols that have a number, and no definition yet
	ranks     map[object.SymbolID]int
	hostTypes map[object.TypeID]reflect.Type
}

// numbers has the number of all that has been written.
type numbers struct {
	symbols     map[*ir.Symbol]object.SymbolID
	keys        map[object.Symbol]object.SymbolID
	repeats     map[string]int // the last suffix that has been tried for a name
	types       map[*concrete.Type]object.TypeID
	layouts     map[layoutKey]object.LayoutID
	comparisons map[*concrete.Type]object.ComparisonID
}

// totals are the lengths of the tables.
type totals struct {
	symbols     object.SymbolID
	types       object.TypeID
	layouts     object.LayoutID
	comparisons object.ComparisonID
}

// New returns a writer that has written nothing.
func New(source Source, universe *concrete.Universe) *Writer {
	return &Writer{source: source, universe: universe, numbers: numbers{
		symbols:     make(map[*ir.Symbol]object.SymbolID),
		keys:        make(map[object.Symbol]object.SymbolID),
		repeats:     make(map[string]int),
		types:       make(map[*concrete.Type]object.TypeID),
		layouts:     make(map[layoutKey]object.LayoutID),
		comparisons: make(map[*concrete.Type]object.ComparisonID),
	}}
}

// Write fills in obj with all that the roots reach and no earlier object has. It returns
// the host's types that obj mentions, which spares a linker in this process the search
// for them. Of a whole program, only obj.Object counts.
//
// If the source panics, the writer is as it was before the call.
func (w *Writer) Write(obj *object.Package, roots Roots) map[object.TypeID]reflect.Type {
	w.obj = obj
	w.ranks = make(map[object.SymbolID]int)
	w.hostTypes = make(map[object.TypeID]reflect.Type)
	defer func() {
		if w.obj != nil {
			w.forgetSince(w.first)
		}
		w.latest = w.queue
		w.obj, w.queue, w.ranks, w.hostTypes = nil, nil, nil, nil
	}()

	for _, funcval := range roots.Inits {
		obj.Inits = append(obj.Inits, w.symbol(funcval))
	}
	for _, e := range roots.Exports {
		obj.Exports = append(obj.Exports, object.Export{Name: e.Name, Value: w.symbol(e.Value), ValueType: w.typ(e.ValueType)})
	}
	for _, sym := range roots.Others {
		w.symbol(sym)
	}
	for _, p := range roots.Public {
		obj.Public = append(obj.Public, object.SymbolKey{Symbol: w.symbol(p.Symbol), Key: p.Key})
	}
	for _, p := range roots.Offered {
		obj.Offered = append(obj.Offered, object.SymbolKey{Symbol: w.symbol(p.Symbol), Key: p.Key})
	}
	for _, t := range roots.Types {
		w.typ(t)
	}
	for i := 0; i < len(w.queue); i++ { // each definition may reach more
		if sym := w.queue[i]; sym.Data != nil {
			w.datum(sym)
		} else {
			w.function(sym)
		}
	}
	// The compiler puts callees next to their callers.
	slices.SortFunc(obj.Funcs, func(a, b object.Func) int { return cmp.Compare(w.ranks[a.Symbol], w.ranks[b.Symbol]) })

	w.first = w.totals()
	w.obj = nil
	return w.hostTypes
}

// Has reports whether sym is in an object that has been written.
func (w *Writer) Has(sym *ir.Symbol) bool { return w.symbols[sym] != 0 }

// Number returns the number of sym, or zero if it is in no object that has been written.
func (w *Writer) Number(sym *ir.Symbol) object.SymbolID { return w.symbols[sym] }

// totals returns the lengths of the tables so far, and so the last number in each.
func (w *Writer) totals() totals {
	return totals{
		symbols:     w.first.symbols + object.SymbolID(len(w.obj.Symbols)),
		types:       w.first.types + object.TypeID(len(w.obj.Types)),
		layouts:     w.first.layouts + object.LayoutID(len(w.obj.Layouts)),
		comparisons: w.first.comparisons + object.ComparisonID(len(w.obj.Comparisons)),
	}
}

func (n *numbers) forgetSince(kept totals) {
	forgetAbove(n.symbols, kept.symbols)
	forgetAbove(n.keys, kept.symbols)
	forgetAbove(n.types, kept.types)
	forgetAbove(n.layouts, kept.layouts)
	forgetAbove(n.comparisons, kept.comparisons)
}

func forgetAbove[K comparable, ID cmp.Ordered](numbers map[K]ID, last ID) {
	maps.DeleteFunc(numbers, func(_ K, id ID) bool { return id > last })
}

// symbol returns the number of sym.
func (w *Writer) symbol(sym *ir.Symbol) object.SymbolID {
	if id := w.symbols[sym]; id != 0 {
		return id
	}
	if sym.Flags&ir.Imported != 0 {
		w.symbols[sym] = w.importedSymbol(sym)
		return w.symbols[sym]
	}
	s := w.describe(sym)
	// Two symbols for one thing in the process share a number. That also covers
	// a descriptor whose recipe has led back to it.
	id := w.keys[s]
	if id == 0 {
		w.obj.Symbols = append(w.obj.Symbols, s)
		id = w.totals().symbols
		w.keys[s] = id
	}
	w.symbols[sym] = id
	if sym.Kind == object.Defined {
		w.queue = append(w.queue, sym)
	}
	return id
}

// describe returns the entry for sym in the table of symbols.
func (w *Writer) describe(sym *ir.Symbol) object.Symbol {
	s := object.Symbol{Kind: sym.Kind, Key: sym.Name}
	switch subject := w.universe.Subject(sym); sym.Kind {
	case object.Defined:
		s.Key = w.uniqueKey(sym.Name)
	case object.HostMethod:
		s.Type = w.typ(subject.Type)
	case object.Descriptor:
		s.Key, s.Type = "", w.typ(subject.Type)
	case object.Itab:
		s.Key, s.Type, s.Interface = "", w.typ(subject.Type), w.typ(subject.Interface)
	case object.LayoutDescriptor:
		s.Key, s.Layout = "", w.layout(sym.Layout)
	case object.EqualFuncval:
		s.Key, s.Comparison = "", w.comparison(subject.Type)
	}
	return s
}

// uniqueKey returns name, or else name#2, name#3 and so on. Names repeat as they
// do under gc: a wrapper has that of its target, and literals have no true name.
func (w *Writer) uniqueKey(name string) string {
	key := name
	for w.keys[object.Symbol{Kind: object.Defined, Key: key}] != 0 {
		w.repeats[name] = max(w.repeats[name], 1) + 1
		key = name + "#" + strconv.Itoa(w.repeats[name])
	}
	return key
}

func (w *Writer) function(sym *ir.Symbol) {
	code, rank := w.source.Code(sym)
	fn := object.Func{
		Symbol: w.symbols[sym],
		Text:   code.Text,
		Align:  int32(code.Align),
		Relocs: make([]object.Reloc, len(code.Relocs)),
		Tables: *code.Tables,
	}
	for i, r := range code.Relocs {
		fn.Relocs[i] = object.Reloc{Offset: r.Offset, Kind: r.Kind, Symbol: w.symbol(r.Sym), Addend: r.Addend}
	}
	for _, c := range w.source.Captures(sym) {
		fn.Captures = append(fn.Captures, object.Capture{Name: c.Name, Type: w.typ(c.Type), Offset: c.Offset, ByRef: c.ByRef})
	}
	if w.source.IsUndefined(sym) {
		w.obj.Undefined = append(w.obj.Undefined, fn.Symbol)
	}
	w.classify(sym, code)
	w.ranks[fn.Symbol] = rank
	w.obj.Funcs = append(w.obj.Funcs, fn)
}

func (w *Writer) datum(sym *ir.Symbol) {
	data := sym.Data
	d := object.Datum{Symbol: w.symbols[sym], Storage: data.Storage, Layout: w.layout(data.Layout), Bytes: data.Bytes}
	for _, r := range data.Refs {
		d.Refs = append(d.Refs, object.Ref{Offset: r.Offset, Symbol: w.symbol(r.Sym), Addend: r.Addend})
	}
	if data.Holds != nil {
		d.Refs = []object.Ref{{Symbol: w.symbol(data.Holds)}}
	}
	w.classify(sym, nil)
	w.obj.Data = append(w.obj.Data, d)
}

// A layoutKey is a layout in a form that can be compared.
type layoutKey struct {
	size, align int64
	mask        string
}

// layout returns the number of l.
func (w *Writer) layout(l *object.Layout) object.LayoutID {
	key := layoutKey{l.Size, l.Align, string(l.Mask)}
	if w.layouts[key] == 0 {
		w.obj.Layouts = append(w.obj.Layouts, *l)
		w.layouts[key] = w.totals().layouts
	}
	return w.layouts[key]
}
