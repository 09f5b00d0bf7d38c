package goabi

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// makeNamed makes a type like int with the given hash, and a function type that takes one.
func makeNamed(name string, hash uint32) (named, fn *Type) {
	MakeTypes([]TypeSpec{{
		Result: &named,
		Type:   &object.Type{Origin: object.Program, Kind: reflect.Int, Text: "p." + name, PkgPath: "p"},
		Hash:   hash,
		Layout: NewLayout(8, 8, 0, nil),
	}, {
		Result: &fn,
		Type:   &object.Type{Kind: reflect.Func, Text: "func(p." + name + ")", Params: []object.TypeID{1}},
		Layout: NewLayout(8, 8, 8, []byte{1}),
	}}, Parts{Type: func(object.TypeID) *Type { return named }})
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
	for name, near := range map[string]bool{"T": true, strings.Repeat("T", int(unsafe.Sizeof(typeSpace))/2): false} {
		named, fn := makeNamed(name, 0)
		if InHost(unsafe.Pointer(named)) != near {
			t.Errorf("a name of %d bytes went to the wrong store", len(name))
		}
		if rt := named.Reflect(); rt.Name() != name || rt.PkgPath() != "p" || takerOf(named) != fn {
			t.Errorf("reflect does not know the type whose name has %d bytes", len(name))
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
