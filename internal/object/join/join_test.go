package join

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/object"
)

// A number that the joiner overlooked would lead to another package's entry.
func TestEveryNumberIsKnown(t *testing.T) {
	var found []string
	var visit func(path string, typ reflect.Type)
	visit = func(path string, typ reflect.Type) {
		switch {
		case strings.HasSuffix(typ.Name(), "ID"):
			found = append(found, path)
		case typ.Kind() == reflect.Slice:
			visit(path, typ.Elem())
		case typ.Kind() == reflect.Struct:
			for field := range typ.Fields() {
				visit(strings.TrimPrefix(path+"."+field.Name, "."), field.Type)
			}
		}
	}
	visit("", reflect.TypeFor[object.Object]())
	renumbered := strings.Fields(`
		Symbols.Type Symbols.Interface Symbols.Layout Symbols.Comparison
		Types.Layout Types.Comparison Types.Pointer Types.Methods.Type Types.Methods.Ifn Types.Methods.Tfn Types.Args
		Types.Elem Types.Key Types.Slice Types.Under Types.KeyComparison Types.Params Types.Results Types.Fields.Type
		Comparisons.Elem Comparisons.Parts.Comparison
		Funcs.Symbol Funcs.Relocs.Symbol Funcs.Captures.Type
		Data.Symbol Data.Layout Data.Refs.Symbol
		Inits Exports.Value Exports.ValueType`)
	if !slices.Equal(found, renumbered) {
		t.Errorf("an object has numbers at\n\t%v\nand the joiner was written for\n\t%v", found, renumbered)
	}
}

// function adds a function that calls the given symbols.
func function(p *object.Package, name string, callees ...object.SymbolID) object.SymbolID {
	p.Symbols = append(p.Symbols, object.Symbol{Key: name})
	f := object.Func{Symbol: object.SymbolID(len(p.Symbols))}
	for _, callee := range callees {
		f.Relocs = append(f.Relocs, object.Reloc{Symbol: callee})
	}
	p.Funcs = append(p.Funcs, f)
	return f.Symbol
}

// twoPackages returns those of the package's example.
func twoPackages() (a, b *object.Package) {
	key, class := object.KeyOf([]byte("F")), object.KeyOf([]byte("Max"))
	a = &object.Package{Object: object.Object{Root: "a"}}
	function(a, "a.Unused")
	instance := function(a, "Max")
	a.Classes = []object.SymbolKey{{Symbol: instance, Key: class}}
	a.Public = []object.SymbolKey{{Symbol: function(a, "a.F", instance), Key: key}}
	a.Inits = []object.SymbolID{function(a, "a.init")}

	b = &object.Package{Object: object.Object{Root: "b"}}
	b.Symbols = []object.Symbol{{Kind: object.Imported, Key: "a"}}
	b.Imports = []object.SymbolKey{{Symbol: 1, Key: key}}
	instance = function(b, "Max")
	b.Classes = []object.SymbolKey{{Symbol: instance, Key: class}}
	b.Inits = []object.SymbolID{function(b, "b.init", 1, instance)}
	return a, b
}

func joinAll(packages ...*object.Package) (*object.Object, error) {
	j := New()
	for _, p := range packages {
		j.Add(p, nil)
	}
	obj, _, err := j.Join(packages)
	return obj, err
}

func TestJoin(t *testing.T) {
	obj, err := joinAll(twoPackages())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range obj.Funcs {
		line := obj.Symbols[f.Symbol-1].Key
		for _, r := range f.Relocs {
			line += " " + obj.Symbols[r.Symbol-1].Key
		}
		got = append(got, line)
	}
	if want := []string{"a.F Max", "a.init", "Max", "b.init a.F Max"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUndefinedCountsOnlyIfReached(t *testing.T) {
	for symbol, want := range map[object.SymbolID]error{1: nil, 3: ErrUndefined} {
		a, b := twoPackages()
		a.Undefined = []object.SymbolID{symbol}
		if _, err := joinAll(a, b); err != want {
			t.Errorf("%s is undefined: got %v, want %v", a.Symbols[symbol-1].Key, err, want)
		}
	}
}

func TestMissingImportIsAnError(t *testing.T) {
	a, b := twoPackages()
	a.Public = nil
	if _, err := joinAll(a, b); err == nil || !strings.Contains(err.Error(), "package a lacks a symbol") {
		t.Errorf("got %v", err)
	}
}
