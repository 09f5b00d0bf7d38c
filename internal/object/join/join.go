// Package join makes one object of those of a program's packages.
//
// It does what the first half of gc's linker does. It starts from the initialisers and
// the exports, follows references from package to package, and copies what it reaches
// under new numbers. So the object has nothing that cannot be reached, and has once
// what several packages have each made for themselves:
//
//	package a                         package b                       joined
//	1  a.init                         1  b.init                       1  a.init
//	2  a.F, key 7f…                   2  imported: a, key 7f…         2  b.init
//	3  a.Unused, key 02…              3  slices.Max[int], class 9c…   3  a.F
//	4  slices.Max[int], class 9c…                                     4  slices.Max[int]
//
// No address is involved, and the result depends only on the packages and their order.
package join

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/object"
)

// A Joiner holds the packages of a program. It is not safe for concurrent use.
//
// For a session it makes a series of objects, whose tables continue one another. The
// session's own objects then count as one package, which grows.
type Joiner struct {
	inputs map[string]*input // by path
	offers map[object.Key][]reference

	// These have the numbers of all that has been copied and may turn up again.
	existing    map[object.Symbol]object.SymbolID // what no package defines
	classes     map[object.Key]object.SymbolID
	types       map[object.Key]object.TypeID
	layouts     map[string]object.LayoutID
	comparisons map[string]object.ComparisonID
	last        numbers

	// The rest is of the Join in progress.
	obj       *object.Object
	firstType object.TypeID // the number of obj.Types[0]
	queue     []reference   // defined symbols that have a number, and have not been copied
	funcs     []reference   // the functions that have been copied
	hostTypes map[object.TypeID]reflect.Type
	undefined bool
}

// numbers has the last number in each table.
type numbers struct {
	symbol     object.SymbolID
	typ        object.TypeID
	layout     object.LayoutID
	comparison object.ComparisonID
}

// A reference is a symbol as its own package numbers it.
type reference struct {
	in *input
	id object.SymbolID
}

// New returns a joiner that has no packages.
func New() *Joiner {
	return &Joiner{
		inputs:      make(map[string]*input),
		offers:      make(map[object.Key][]reference),
		existing:    make(map[object.Symbol]object.SymbolID),
		classes:     make(map[object.Key]object.SymbolID),
		types:       make(map[object.Key]object.TypeID),
		layouts:     make(map[string]object.LayoutID),
		comparisons: make(map[string]object.ComparisonID),
	}
}

// Add takes over the object of a package, whose imports must have been added. If a package
// of its path has been added, this one continues that. HostTypes is as in image.Image.Link.
func (j *Joiner) Add(pkg *object.Package, hostTypes map[object.TypeID]reflect.Type) {
	in := j.inputs[pkg.Root]
	if in == nil {
		in = &input{rank: len(j.inputs)}
		j.inputs[pkg.Root] = in
	}
	in.extend(pkg, hostTypes)
	for _, offer := range pkg.Offered {
		j.offers[offer.Key] = append(j.offers[offer.Key], reference{in, offer.Symbol})
	}
}

// ErrUndefined says that the program may reach a name that has no definition, or has two.
var ErrUndefined = errors.New("a linker name does not have one definition")

// Join returns the object that initialises the given packages, in that order, and has the
// exports of the last, and any other symbols of that. It has all that those reach and that
// no earlier object has. After an error, later objects are of no use.
func (j *Joiner) Join(packages []*object.Package, others ...object.SymbolID) (_ *object.Object, hostTypes map[object.TypeID]reflect.Type, err error) {
	root := packages[len(packages)-1]
	j.obj = &object.Object{Target: root.Target, Guarded: root.Guarded, Root: root.Root}
	j.firstType = j.last.typ + 1
	j.hostTypes = make(map[object.TypeID]reflect.Type)
	defer func() {
		j.obj, j.queue, j.funcs, j.hostTypes = nil, nil, nil, nil
		switch cause := recover().(type) {
		case nil:
		case *danglingError:
			err = cause
		default:
			panic(cause)
		}
	}()

	for _, pkg := range packages {
		for _, funcval := range pkg.Inits {
			j.obj.Inits = append(j.obj.Inits, j.symbol(j.inputs[pkg.Root], funcval))
		}
	}
	for _, e := range root.Exports {
		e.Value = j.symbol(j.inputs[root.Root], e.Value)
		e.ValueType = j.typ(j.inputs[root.Root], e.ValueType)
		j.obj.Exports = append(j.obj.Exports, e)
	}
	for _, id := range others {
		j.symbol(j.inputs[root.Root], id)
	}
	for i := 0; i < len(j.queue); i++ { // each definition may reach more
		j.define(j.queue[i])
	}
	for _, offers := range j.offers {
		j.undefined = j.undefined || len(offers) > 1
	}
	if j.undefined {
		return nil, nil, ErrUndefined
	}
	j.arrangeText()
	return j.obj, j.hostTypes, nil
}

// Number returns the new number of a package's symbol, or zero if no object has it. Zero stands for itself.
func (j *Joiner) Number(path string, id object.SymbolID) object.SymbolID {
	if id == 0 {
		return 0
	}
	return j.inputs[path].symbols[id-1].joined
}

// A danglingError says that a package refers to something that its import does not have.
// They were then not compiled against each other, which is a fault of whoever chose them.
type danglingError struct{ what, path string }

func (e *danglingError) Error() string {
	return fmt.Sprintf("internal error: package %s lacks a %s that an importer was compiled against", e.path, e.what)
}

// symbol returns the new number of a symbol of in.
func (j *Joiner) symbol(in *input, id object.SymbolID) object.SymbolID {
	if id == 0 {
		return 0
	}
	s := &in.symbols[id-1]
	if s.joined != 0 {
		return s.joined
	}
	switch s.Kind {
	case object.Imported:
		s.joined = j.symbol(j.exporter(s))
	case object.Pulled:
		s.joined = j.pulled(s.Symbol.Key)
	case object.Defined:
		s.joined = j.defined(reference{in, id})
	default:
		s.joined = j.existingSymbol(in, *s.Symbol)
	}
	return s.joined
}

// exporter returns the symbol that an imported one stands for.
func (j *Joiner) exporter(s *symbol) (*input, object.SymbolID) {
	from := j.inputs[s.Symbol.Key]
	if from == nil || from.exportedSymbol(*s.key) == 0 {
		panic(&danglingError{"symbol", s.Symbol.Key})
	}
	return from, from.exportedSymbol(*s.key)
}

// HasAllOffers reports whether some packages offer one definition for each name that they pull.
func HasAllOffers(packages []*object.Package) bool {
	offers := make(map[object.Key]int)
	for _, pkg := range packages {
		for _, offer := range pkg.Offered {
			offers[offer.Key]++
			if offers[offer.Key] > 1 {
				return false
			}
		}
	}
	lacksOffer := func(s object.Symbol) bool { return s.Kind == object.Pulled && offers[object.LinkerKey(s.Key)] == 0 }
	return !slices.ContainsFunc(packages, func(pkg *object.Package) bool { return slices.ContainsFunc(pkg.Symbols, lacksOffer) })
}

// pulled returns the number of what some package offers under a linker name.
func (j *Joiner) pulled(name string) object.SymbolID {
	offers := j.offers[object.LinkerKey(name)]
	if len(offers) != 1 {
		j.undefined = true
		return 0
	}
	return j.symbol(offers[0].in, offers[0].id)
}

// defined returns the number of a function or a datum. It has one for its whole class.
func (j *Joiner) defined(r reference) object.SymbolID {
	s := &r.in.symbols[r.id-1]
	if s.class != nil && j.classes[*s.class] != 0 {
		return j.classes[*s.class]
	}
	id := j.addSymbol(*s.Symbol)
	if s.class != nil {
		j.classes[*s.class] = id
	}
	j.queue = append(j.queue, r)
	return id
}

// existingSymbol returns the number of what lies in the process, or is made from the tables.
func (j *Joiner) existingSymbol(in *input, s object.Symbol) object.SymbolID {
	s.Type = j.typ(in, s.Type)
	s.Interface = j.typ(in, s.Interface)
	s.Layout = j.layout(in, s.Layout)
	s.Comparison = j.comparison(in, s.Comparison)
	id := j.existing[s]
	if id == 0 {
		id = j.addSymbol(s)
		j.existing[s] = id
	}
	return id
}

func (j *Joiner) addSymbol(s object.Symbol) object.SymbolID {
	j.obj.Symbols = append(j.obj.Symbols, s)
	j.last.symbol++
	return j.last.symbol
}

// define gives the references of a function or a datum their new numbers. That happens
// once to each, so it is done in place.
func (j *Joiner) define(r reference) {
	in := r.in
	s := &in.symbols[r.id-1]
	j.undefined = j.undefined || s.undefined
	if d := s.datum; d != nil {
		d.Symbol = s.joined
		d.Layout = j.layout(in, d.Layout)
		for i := range d.Refs {
			d.Refs[i].Symbol = j.symbol(in, d.Refs[i].Symbol)
		}
		j.obj.Data = append(j.obj.Data, *d)
		return
	}
	f := s.fn
	f.Symbol = s.joined
	for i := range f.Relocs {
		f.Relocs[i].Symbol = j.symbol(in, f.Relocs[i].Symbol)
	}
	for i := range f.Captures {
		f.Captures[i].Type = j.typ(in, f.Captures[i].Type)
	}
	j.funcs = append(j.funcs, r)
}

// arrangeText lists the functions package by package, each in the order that the compiler chose.
func (j *Joiner) arrangeText() {
	slices.SortFunc(j.funcs, func(a, b reference) int {
		if a.in != b.in {
			return cmp.Compare(a.in.rank, b.in.rank)
		}
		return cmp.Compare(a.in.symbols[a.id-1].rank, b.in.symbols[b.id-1].rank)
	})
	j.obj.Funcs = make([]object.Func, len(j.funcs))
	for i, r := range j.funcs {
		j.obj.Funcs[i] = *r.in.symbols[r.id-1].fn
	}
}
