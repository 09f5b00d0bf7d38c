package goabi

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// makeNamed makes a type like int with the given hash, and a function type that takes one.
func makeNamed(name string, hash uint32) (named, fn *Type) {
	named = makeType(nil, NewLayout(8, 8, 0, nil), hash,
		object.Type{Origin: object.Program, Kind: reflect.Int, Text: "p." + name, PkgPath: "p"})
	fn = makeType(named.Reflect(), NewLayout(8, 8, 8, []byte{1}), NewHash(),
		object.Type{Kind: reflect.Func, Text: "func(p." + name + ")", Params: []object.TypeID{1}})
	return named, fn
}

func takerOf(param *Type) *Type {
	return TypeOf(reflect.FuncOf([]reflect.Type{param.Reflect()}, nil, false))
}

func TestFuncTypesWithOneKeyAreAllFound(t *testing.T) {
	mustCheck(t)
	hash := NewHash()
	first, firstFn := makeNamed("T", hash)
	second, secondFn := makeNamed("T", hash)
	if funcKey(firstFn) != funcKey(secondFn) {
		t.Fatal("the keys differ")
	}
	if takerOf(second) != secondFn || takerOf(first) != firstFn {
		t.Error("reflect made a function type of its own")
	}
}

func TestTypesTooLargeForTheNearStore(t *testing.T) {
	mustCheck(t)
	for name, near := range map[string]bool{"T": true, strings.Repeat("T", int(unsafe.Sizeof(typeSpace))): false} {
		named, fn := makeNamed(name, NewHash())
		if InHost(unsafe.Pointer(named)) != near {
			t.Errorf("a name of %d bytes went to the wrong store", len(name))
		}
		if rt := named.Reflect(); rt.Name() != name || rt.PkgPath() != "p" || takerOf(named) != fn {
			t.Errorf("reflect does not know the type whose name has %d bytes", len(name))
		}
	}
}

// A system may put the code out of the near store's reach.
func TestDraftIsPlacedWhereItReaches(t *testing.T) {
	mustCheck(t)
	const self, signature object.TypeID = 1, 2
	draft := NewDraft([]TypeSpec{{Type: &object.Type{
		Origin: object.Program, Kind: reflect.Struct, Text: "p.T", PkgPath: "p",
		Fields:  []object.Field{{Name: "f", PkgPath: "p", Tag: "tag", Type: signature}},
		Methods: []object.Method{{Name: "m", PkgPath: "q", Type: signature, Ifn: 1, Tfn: 1}},
	}}})
	for code, near := range map[uintptr]bool{anchor.text + 16: true, anchor.text - 16: false} {
		types := map[object.TypeID]*Type{signature: TypeOf(reflect.TypeFor[func()]())}
		parts := Parts{
			Type: func(id object.TypeID) *Type { return types[id] },
			Code: func(object.SymbolID) uintptr { return code },
		}
		draft.Place(parts, func(_ int, made *Type) { types[self] = made })
		types[self].Complete(NewLayout(8, 8, 8, []byte{1}), NewHash(), nil)

		rt := types[self].Reflect()
		f, m := rt.Field(0), Methods(rt)[0]
		got := fmt.Sprintln(rt, rt.PkgPath(), f.Name, f.PkgPath, f.Tag, f.Type, m.Name, m.PkgPath, m.Type, m.Tfn == code)
		if want := "p.T p f p tag func() m q func() true\n"; got != want || InHost(unsafe.Pointer(types[self])) != near {
			t.Errorf("got %q at %p, want %q; near: %t", got, types[self], want, near)
		}
	}
}

var registry sync.Map

func TestForgetSparesOtherMaps(t *testing.T) {
	type encoded struct{ N int }
	typ := reflect.TypeFor[encoded]()
	holders := func() (n int) {
		for m := range hostSyncMaps {
			if _, ok := m.Load(typ); ok {
				n++
			}
		}
		return n
	}
	registry.Store(typ, new(json.Encoder))
	if _, err := json.Marshal(encoded{}); err != nil || holders() < 2 {
		t.Fatalf("%d maps hold the type; error: %v", holders(), err)
	}
	Forget([]*Type{TypeOf(typ)})
	if _, kept := registry.Load(typ); !kept || holders() != 1 {
		t.Errorf("%d maps hold the type, want only the test's own (kept: %t)", holders(), kept)
	}
}
