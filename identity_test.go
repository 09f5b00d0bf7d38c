package graft_test

import (
	"reflect"
	"runtime"
	"sync"
	"testing"

	"github.com/graftgo/graft"
)

const eachKindOfType = `
type T struct {
	Name string
	Kids []T
	ByID map[int]*T ` + "`xml:\"-\"`" + `
}

func (T) Scale(float32, int8) (uint16, bool) { return 0, false }
func (*T) Merge(...T) *T                     { return nil }

type key struct {
	s string
	e error
}

func Literals() []any {
	return []any{
		T{}, new(T), new(*T), []T{}, [][]T{}, [3]T{}, make(chan T), make(<-chan T), map[string]T{}, map[*T]int{},
		func(T) {}, func(int, ...T) (*T, error) { return nil, nil },
		struct{ A T }{}, struct { A int; b []T "tag" }{}, new([]T), map[key]bool{},
	}
}

func Encode() {
	v := T{Kids: []T{{}}, ByID: map[int]*T{1: {}}}
	text, _ := json.Marshal(struct{ All []T }{[]T{v}})
	json.Unmarshal(text, &v)
	xml.Marshal(v)
}`

// literalsOf has reflect come up with the types of the plugin's Literals.
func literalsOf(t, key reflect.Type) []reflect.Type {
	ptr, slice, integer := reflect.PointerTo(t), reflect.SliceOf(t), reflect.TypeFor[int]()
	return []reflect.Type{
		t, ptr, reflect.PointerTo(ptr), slice, reflect.SliceOf(slice), reflect.ArrayOf(3, t),
		reflect.ChanOf(reflect.BothDir, t), reflect.ChanOf(reflect.RecvDir, t),
		reflect.MapOf(reflect.TypeFor[string](), t), reflect.MapOf(ptr, integer),
		reflect.FuncOf([]reflect.Type{t}, nil, false),
		reflect.FuncOf([]reflect.Type{integer, slice}, []reflect.Type{ptr, reflect.TypeFor[error]()}, true),
		reflect.StructOf([]reflect.StructField{{Name: "A", Type: t}}),
		reflect.StructOf([]reflect.StructField{{Name: "A", Type: integer}, {Name: "b", PkgPath: "plug", Type: slice, Tag: "tag"}}),
		reflect.PointerTo(slice), reflect.MapOf(key, reflect.TypeFor[bool]()),
	}
}

func TestReflectFindsLoadedTypes(t *testing.T) {
	r := newRig(t, graft.Config{})
	var checks sync.WaitGroup
	defer checks.Wait()
	for round := range 20 {
		pkg := r.load(eachKindOfType)
		values := lookup[func() []any](t, pkg, "Literals")()
		if round%2 == 1 {
			pkg.Close(t.Context())
			runtime.GC()
		}
		// These race each other to be the first to ask, and overlap the next load.
		for range 4 {
			checks.Go(func() {
				for i, got := range literalsOf(reflect.TypeOf(values[0]), reflect.TypeOf(values[len(values)-1]).Key()) {
					if want := reflect.TypeOf(values[i]); got != want {
						t.Errorf("round %d: reflect's %v is not the plugin's %v", round, got, want)
					}
				}
			})
		}
	}
}

// Here reflect is the first to make each type.
func TestLoadedCodeFindsReflectsTypes(t *testing.T) {
	r := newRig(t, graft.Config{})
	eval := func(source string) reflect.Type {
		v, err := r.Eval(t.Context(), source)
		if err != nil {
			t.Fatal(err)
		}
		return reflect.TypeOf(v)
	}
	elem := eval("type T struct{ n int }; T{}")
	for source, want := range map[string]reflect.Type{
		"[]T{}":             reflect.SliceOf(elem),
		"new(*T)":           reflect.PointerTo(reflect.PointerTo(elem)),
		"map[T]T{}":         reflect.MapOf(elem, elem),
		"(func(T))(nil)":    reflect.FuncOf([]reflect.Type{elem}, nil, false),
		"struct{ A T }{}":   reflect.StructOf([]reflect.StructField{{Name: "A", Type: elem}}),
		"make(chan<- [2]T)": reflect.ChanOf(reflect.SendDir, reflect.ArrayOf(2, elem)),
	} {
		if got := eval(source); got != want {
			t.Errorf("%s has type %v, which is not reflect's %v", source, got, want)
		}
	}
}
