package join

import (
	"maps"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/object"
)

// An input is the tables of one package. Each entry has its new number beside it, or zero
// until it has been reached.
type input struct {
	rank int // in the order in which the packages were added

	symbols     []symbol
	types       []recipe
	layouts     []entry[object.Layout, object.LayoutID]
	comparisons []entry[object.Comparison, object.ComparisonID]
	numFuncs    int32
	hostTypes   map[object.TypeID]reflect.Type

	// What importers refer to. The two maps are made when they are first needed.
	exported        []object.SymbolKey
	exportedSymbols map[object.Key]object.SymbolID
	exportedTypes   map[object.Key]object.TypeID
}

type symbol struct {
	*object.Symbol
	joined     object.SymbolID
	key, class *object.Key // nil if it has none

	// Of a defined symbol.
	datum     *object.Datum
	fn        *object.Func
	rank      int32 // of fn in the package's text
	undefined bool
}

type recipe struct {
	*object.Type
	joined object.TypeID
	key    object.Key
}

type entry[T, ID any] struct {
	value  *T
	joined ID
}

// extend appends the tables of pkg.
func (in *input) extend(pkg *object.Package, hostTypes map[object.TypeID]reflect.Type) {
	in.symbols = slices.Grow(in.symbols, len(pkg.Symbols))
	for i := range pkg.Symbols {
		in.symbols = append(in.symbols, symbol{Symbol: &pkg.Symbols[i]})
	}
	for i := range pkg.Funcs {
		s := &in.symbols[pkg.Funcs[i].Symbol-1]
		s.fn = &pkg.Funcs[i]
		s.rank = in.numFuncs
		in.numFuncs++
	}
	for i := range pkg.Data {
		in.symbols[pkg.Data[i].Symbol-1].datum = &pkg.Data[i]
	}
	for i, k := range pkg.Imports {
		in.symbols[k.Symbol-1].key = &pkg.Imports[i].Key
	}
	in.exported = pkg.Public // nothing imports a package that grows
	for i, k := range pkg.Classes {
		in.symbols[k.Symbol-1].class = &pkg.Classes[i].Key
	}
	for _, id := range pkg.Undefined {
		in.symbols[id-1].undefined = true
	}

	in.types = slices.Grow(in.types, len(pkg.Types))
	for i := range pkg.Types {
		in.types = append(in.types, recipe{Type: &pkg.Types[i], key: pkg.TypeKeys[i]})
	}
	in.layouts = appendEntries(in.layouts, pkg.Layouts)
	in.comparisons = appendEntries(in.comparisons, pkg.Comparisons)
	if in.hostTypes == nil {
		in.hostTypes = hostTypes
	} else {
		maps.Copy(in.hostTypes, hostTypes)
	}
}

func appendEntries[T, ID any](entries []entry[T, ID], values []T) []entry[T, ID] {
	entries = slices.Grow(entries, len(values))
	for i := range values {
		entries = append(entries, entry[T, ID]{value: &values[i]})
	}
	return entries
}

// exportedSymbol returns the symbol that importers know by key, or zero.
func (in *input) exportedSymbol(key object.Key) object.SymbolID {
	if in.exportedSymbols == nil {
		in.exportedSymbols = make(map[object.Key]object.SymbolID, len(in.exported))
		for _, k := range in.exported {
			in.exportedSymbols[k.Key] = k.Symbol
		}
	}
	return in.exportedSymbols[key]
}

// exportedType returns the type that importers know by key, or zero. That is one which
// the package declares, or a pointer to one.
func (in *input) exportedType(key object.Key) object.TypeID {
	if in.exportedTypes == nil {
		in.exportedTypes = make(map[object.Key]object.TypeID)
		for i, t := range in.types {
			if t.Loaded && t.PkgPath != "" && t.Origin != object.Elsewhere {
				in.exportedTypes[t.key] = object.TypeID(i + 1)
			}
		}
	}
	return in.exportedTypes[key]
}
