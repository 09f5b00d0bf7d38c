package graft_test

import (
	"iter"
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

type fixed struct{ N int32 }

type action func(int)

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
	json.Unmarshal(text, new(struct{ All []T }))
	xml.Marshal(v)
	binary.Size(fixed{})
	reflect.ValueOf(action(func(int) {})).Call([]reflect.Value{reflect.ValueOf(1)})
	reflect.ValueOf(v).Method(0).Call([]reflect.Value{reflect.ValueOf(float32(1)), reflect.ValueOf(int8(1))})
	reflect.ValueOf(func(fixed) {}).Call([]reflect.Value{reflect.ValueOf(fixed{})})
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

// The linker's list of the host's types leaves interface literals out.
func TestLoadedCodeFindsTheHostsInterfaceLiterals(t *testing.T) {
	type holder struct{ Field interface{ InField() } }
	want := []any{iter.Seq[interface{ InInstance() }](nil), []interface{ InSlice() }{}, func(interface{ InFunc() }) {}, holder{}}
	got := lookup[func() []any](t, newRig(t, graft.Config{}).load(`
type holder struct{ Field interface{ InField() } }
func Values() []any {
	return []any{iter.Seq[interface{ InInstance() }](nil), []interface{ InSlice() }{}, func(interface{ InFunc() }) {}, holder{}}
}`), "Values")()
	for i := range want {
		ours, hosts := reflect.TypeOf(got[i]), reflect.TypeOf(want[i])
		if ours.Kind() == reflect.Struct {
			ours, hosts = ours.Field(0).Type, hosts.Field(0).Type
		}
		if ours != hosts {
			t.Errorf("the plugin's %v is not the host's", ours)
		}
	}
}

// gc hashes such a key in a way of its own.
type (
	routeKey struct {
		Port, Zone int32
		Method     string
	}
	routes map[routeKey]int
	Weight int
)

func TestMapsKeepTheirHashFunction(t *testing.T) {
	named, literal := routes{}, map[struct {
		A, B int32
		S    string
	}]int{}
	embedding := map[routeKey]struct{ Weight }{}
	for i := range 100 {
		named[routeKey{int32(i), 2, "x"}], embedding[routeKey{int32(i), 2, "x"}] = 1, struct{ Weight }{1}
	}
	r := newRig(t, exporting(map[string]any{
		"Key": reflect.TypeFor[routeKey](), "Weight": reflect.TypeFor[Weight](), "Named": &named, "Literal": &literal, "Embedding": &embedding,
	}))
	counts := lookup[func() [4]int](t, r.load(`
type count int
type plain = struct{ A, B int32; S string }
type tagged = struct{ A, B int32; S string "tag" }
func Count() (found [4]int) {
	own := make(map[plain]count)
	for i := range int32(100) {
		own[plain{i, 2, "x"}], api.Literal[plain{i, 2, "x"}] = 1, 1
	}
	for i := range int32(100) {
		found[0] += api.Named[api.Key{i, 2, "x"}]
		found[1] += int(map[tagged]count(own)[tagged{i, 2, "x"}])
		found[2] += map[tagged]int(api.Literal)[tagged{i, 2, "x"}]
		found[3] += int(map[api.Key]struct{ api.Weight "tag" }(api.Embedding)[api.Key{i, 2, "x"}].Weight)
	}
	return found
}`), "Count")()
	if counts != [4]int{100, 100, 100, 100} {
		t.Errorf("found %v keys of 100 in the host's named map, the plugin's converted one, and the host's two", counts)
	}
}

// A method whose type reflect has put on the heap keeps its receiver's descriptor out of the type section.
func TestMethodOfATypeThatReflectMade(t *testing.T) {
	param := reflect.ArrayOf(77, reflect.TypeFor[int8]())
	want := reflect.FuncOf([]reflect.Type{param}, []reflect.Type{reflect.TypeFor[int]()}, false)
	v := lookup[func() any](t, newRig(t, graft.Config{}).load(`
type T struct{ n int }
func (t *T) Add(a [77]int8) int { return t.n + len(a) }
func New() any { return &T{1} }`), "New")()
	runtime.GC()
	add := reflect.ValueOf(v).Method(0)
	if add.Type() != want || reflect.PointerTo(reflect.TypeOf(v).Elem()) != reflect.TypeOf(v) {
		t.Errorf("%T or its method, a %v, has a second descriptor", v, add.Type())
	}
	if got := add.Call([]reflect.Value{reflect.Zero(param)})[0].Int(); got != 78 {
		t.Errorf("got %d, want 78", got)
	}
}

func TestLoadedTypeExportedToAnotherEngine(t *testing.T) {
	const source = `
func Values() []any { return []any{T{}, struct{ T }{}, iter.Seq[T](nil), new(interface{ M(T) }), []T{}} }
var cell interface{ Load() *T } = new(atomic.Pointer[T])
func IsEmpty() bool { return cell.Load() == nil }`
	owner := newRig(t, graft.Config{}).load(`import "sync/atomic"; type T struct{ n int }` + source)
	want := lookup[func() []any](t, owner, "Values")()
	r := newRig(t, exporting(map[string]any{"T": reflect.TypeOf(want[0])}))
	for _, when := range []string{"before", "after"} {
		user := r.load(`import "sync/atomic"; type T = api.T` + source)
		owner.Close(t.Context())
		for i, v := range lookup[func() []any](t, user, "Values")() {
			if reflect.TypeOf(v) != reflect.TypeOf(want[i]) {
				t.Errorf("loaded %s the first was closed, the second engine has its own %T", when, v)
			}
		}
		if !lookup[func() bool](t, user, "IsEmpty")() {
			t.Error("a new atomic.Pointer is not empty")
		}
	}
}
