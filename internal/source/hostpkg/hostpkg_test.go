package hostpkg_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"iter"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/testing/hosttest"
	"github.com/graftgo/graft/internal/tools/bind/sample"
	"github.com/graftgo/graft/std/base"
)

// An engine checks programs against one importer.
type engine struct {
	*hostpkg.Importer
	t    *testing.T
	fset *token.FileSet
}

func newEngine(t *testing.T, pkgs ...*host.Package) *engine {
	fset := token.NewFileSet()
	imp, err := hosttest.NewImporter(fset, pkgs)
	if err != nil {
		t.Fatal(err)
	}
	return &engine{imp, t, fset}
}

func (e *engine) check(src string) (*types.Package, error) {
	f, err := parser.ParseFile(e.fset, "p.go", "package p;"+src, 0)
	if err != nil {
		e.t.Fatal(err)
	}
	files := []*ast.File{f}
	return (&types.Config{Importer: e.For(files)}).Check("p", e.fset, files, nil)
}

// accepts checks src and returns the package that it imports first.
func (e *engine) accepts(src string) *types.Package {
	e.t.Helper()
	pkg, err := e.check(src)
	if err != nil {
		e.t.Fatalf("%s: %v", src, err)
	}
	return pkg.Imports()[0]
}

func (e *engine) rejects(src, want string) {
	e.t.Helper()
	if _, err := e.check(src); err == nil || !strings.Contains(err.Error(), want) {
		e.t.Errorf("%s: got error %v, want %q", src, err, want)
	}
}

type (
	inner struct{ n int }
	other struct{}
	Outer struct {
		inner
		*sync.Mutex
		W      io.Writer `tag:"w"`
		hidden *strings.Reader
	}
)

func (i inner) Promoted() int   { return i.n }
func (i inner) Overridden() int { return i.n }
func (o Outer) Overridden() int { return o.inner.Overridden() }
func (o *Outer) ByPointer()     { o.hidden = nil }
func (other) Promoted() int     { return 0 }

var limit = 3

func api() *host.Package {
	return host.New("example.com/api", map[string]any{
		"Outer": reflect.TypeFor[Outer](),
		"Other": reflect.TypeFor[other](),
		"Limit": &limit,
		"Upper": strings.ToUpper,
		"Max":   uint8(200),
		"Words": func() iter.Seq[string] { return nil },
	})
}

func TestSymbols(t *testing.T) {
	e := newEngine(t, api())
	scope := e.accepts(`import "example.com/api"
		var (_ *int = &api.Limit; _ string = api.Upper(""); _ [200]api.Outer = [api.Max]api.Outer{})`).Scope()

	if p, ok := e.Var(scope.Lookup("Limit").(*types.Var)); !ok || p.Interface() != &limit {
		t.Errorf("Var = %v, %t", p, ok)
	}
	if f, ok := e.Func(scope.Lookup("Upper").(*types.Func)); !ok || f.Interface().(func(string) string)("a") != "A" {
		t.Errorf("Func = %v, %t", f, ok)
	}
	outer := types.Unalias(scope.Lookup("Outer").Type()).(*types.Named)
	if rt, _ := e.Type(outer.Obj()); rt != reflect.TypeFor[Outer]() {
		t.Errorf("Type = %v", rt)
	}
	if got := fmt.Sprint(outer.Obj().Pkg().Name(), outer.NumMethods()); got != "hostpkg_test2" {
		t.Errorf("package name and number of declared methods: %s", got)
	}
}

func TestReachedTypes(t *testing.T) {
	e := newEngine(t, api())
	e.accepts(`import "example.com/api"
		func _(o api.Outer) { o.W.Write(nil); o.Lock(); o.ByPointer(); _ = o.Overridden() }`)
	e.rejects(`import "io"; var _ io.Writer`, "io is not among the host's imports")
	e.rejects(`import "example.com/api"; var _ = api.Outer{}.hidden`, "unexported field")
	e.rejects(`import "example.com/api"; var _ interface{ ByPointer() } = api.Outer{}`, "pointer receiver")

	// Other.Promoted is nearer than Outer.inner.Promoted, so it is not ambiguous.
	e.accepts(`import "example.com/api"; var _ = struct{ api.Outer; api.Other }{}.Promoted()`)
}

func TestSelection(t *testing.T) {
	e := newEngine(t, base.Packages()...)
	first := e.accepts(`import s "strings"; var _ = s.Repeat`)
	if names := first.Scope().Names(); len(names) != 1 {
		t.Errorf("declared %v", names)
	}
	if later := e.accepts(`import . "strings"; var _ = Title`); later != first {
		t.Error("a second load got another package")
	}
	e.rejects(`import "fmt"; var _ = fmt.println`, "but have Println")
	e.rejects(`import "slices"; var _ = slices.contains[[]int]`, "but have Contains")
	e.rejects(`import "iter"; var _ = iter.pull`, "not exported")
}

func TestInstances(t *testing.T) {
	const use = `import "example.com/api"; func _() { for w := range api.Words() { _ = w + "" } }`
	for _, withIter := range []bool{false, true} {
		pkgs := []*host.Package{api()}
		if withIter {
			pkgs = append(pkgs, base.Packages()...)
		}
		e := newEngine(t, pkgs...)
		seq := e.accepts(use).Scope().Lookup("Words").(*types.Func).Signature().Results().At(0).Type().(*types.Named)
		if _, opaque := e.Type(seq.Obj()); opaque == withIter || seq.String() != "iter.Seq[string]" {
			t.Errorf("with iter %t: got %v, opaque %t", withIter, seq, opaque)
		}
	}
}

func TestBinding(t *testing.T) {
	const imports = `import "github.com/graftgo/graft/internal/tools/bind/sample";`
	// Each starts the conversion at another point of the cycle through Queue.
	for _, use := range []string{
		`func _(q *sample.Queue) { var _ *sample.List[int] = q.Head(); q.Items.Push(1); var _ sample.ID[sample.Queue] = q.Owner() }`,
		`func _(l *sample.List[int]) { q, _ := l.Queue(); q.Items = *l; l = q.Head() }`,
		`func _(l sample.IntList, p sample.Pair[int]) { l.Push(p[1]) }`,
		`var _ = sample.Describe(1.5); var _ string = sample.NewCounter().Last; var _ int = sample.NewCounter().Add("")`,
		`const exact = sample.Third*3 == -1 && sample.Huge>>100 == 1 && sample.Tiny > 0 && sample.Mask+1 == 1<<64 &&
			sample.Turn == 0.5+2i && sample.Letter == 'é' && sample.Yes && sample.Quarter == 0.25 && sample.Delay == 3e9
		 var _ = map[bool]int{false: 0, exact: 0} // a duplicate key unless true`,
	} {
		e := newEngine(t, append(base.Packages(), sample.SamplePackage)...)
		scope := e.accepts(imports + use).Scope()
		if list, ok := scope.Lookup("List").(*types.TypeName); ok {
			for m := range list.Type().(*types.Named).Methods() {
				if _, _, ok := e.Decl(m); !ok {
					t.Errorf("%v has no source", m)
				}
			}
		}
	}
	newEngine(t, sample.SamplePackage).rejects(imports+`var _ sample.List[int]`, "cmp is not among the host's imports")
}

func TestDecl(t *testing.T) {
	e := newEngine(t, append(base.Packages(), sample.SamplePackage)...)
	fn := e.accepts(`import "github.com/graftgo/graft/internal/tools/bind/sample"; var _ = sample.Describe[int]`).Scope().Lookup("Describe").(*types.Func)
	decl, info, ok := e.Decl(fn)
	if !ok {
		t.Fatal("no source")
	}
	if pos := e.fset.Position(decl.Pos()).String(); !strings.HasSuffix(pos, "sample.go:83") || !strings.Contains(pos, "bind") {
		t.Errorf("declared at %s", pos)
	}
	used := make(map[string]types.Object)
	for id, obj := range info.Uses {
		used[id.Name] = obj
	}
	if sig := fn.Signature(); used["v"] != sig.Params().At(0) || used["T"] != sig.TypeParams().At(0).Obj() || info.Defs[decl.Name] != fn {
		t.Error("the body's objects are not the signature's")
	}
	if p, _ := e.Var(used["Limit"].(*types.Var)); p.Interface() != &sample.Limit {
		t.Error("Limit is not the host's")
	}
	if _, _, ok := e.Decl(used["clamp"].(*types.Func)); !ok {
		t.Error("the helper has no source")
	}
	if again, _, _ := e.Decl(fn); again != decl {
		t.Error("a second call gave another declaration")
	}
}

func TestNoGrowth(t *testing.T) {
	e := newEngine(t, base.Packages()...)
	const src = `import "slices"; var _ = slices.Sort[[]int]`
	scope := e.accepts(src).Scope()
	names, scopes := scope.Len(), scope.NumChildren()
	e.accepts(src)
	if scope.Len() != names || scope.NumChildren() != scopes {
		t.Error("a second load added to the package")
	}
}

func TestBadPackages(t *testing.T) {
	for want, pkgs := range map[string][]*host.Package{
		"is nil":       {nil},
		"listed twice": {api(), api()},
		"value is nil": {host.New("api", map[string]any{"X": nil})},
	} {
		if _, err := hosttest.NewImporter(token.NewFileSet(), pkgs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
	newEngine(t, append(base.Packages(), base.Packages()...)...)

	symbol := func(kind host.Kind, value any) *host.Package {
		return &host.Package{Path: "a", Name: "a", Symbols: func() []host.Symbol { return []host.Symbol{{Name: "X", Kind: kind, Value: value}} }}
	}
	source := func(text string) *host.Package {
		return &host.Package{Path: "a", Name: "a", Source: func() []host.File { return []host.File{{Name: "a.go", Text: "package a;" + text}} }}
	}
	for want, p := range map[string]*host.Package{
		"not a pointer":          symbol(host.Var, 1),
		"malformed constant":     symbol(host.Untyped, host.Float("1/0")),
		"package-level variable": source("var X int"),
		"init function":          source("func init() {}"),
		"a/a.go:1:25: undefined": source("func X[T any](U) {}"),
		"expected":               source("func"),
	} {
		e := newEngine(t, p)
		for range 2 {
			e.rejects(`import "a"; var _ = a.X`, want)
		}
	}
}

func TestLeaks(t *testing.T) {
	facts := func() string {
		return "?\nBuilder.Grow 1 - =same\nClone - =other\nCut -00 - =same\nIndex - -\nTitle -0 =same\n"
	}
	p := host.New("strings", map[string]any{
		"Builder": reflect.TypeFor[strings.Builder](), "Cut": strings.Cut, "Fields": strings.Fields, "Title": strings.ToUpper,
		"Clone": strings.Clone, "Index": strings.Index,
	})
	p.Leaks = facts
	e := newEngine(t, p)
	pkg, err := e.Import("strings")
	if err != nil {
		t.Fatal(err)
	}
	grow, _, _ := types.LookupFieldOrMethod(pkg.Scope().Lookup("Builder").Type(), true, nil, "Grow")
	for obj, want := range map[types.Object]string{
		grow:                         "[{1 []} {-1 []}] true",
		pkg.Scope().Lookup("Cut"):    "[{-1 [0 0 -1]} {-1 [-1 -1 -1]}] true",
		pkg.Scope().Lookup("Fields"): "[] false",
		pkg.Scope().Lookup("Clone"):  "[] false", // the code has changed
		pkg.Scope().Lookup("Index"):  "[] false", // or may have
		pkg.Scope().Lookup("Title"):  "[] false", // not the function that the fact is about
	} {
		if got := fmt.Sprint(e.Leaks(obj.(*types.Func), func() string { return "same" })); got != want {
			t.Errorf("%s: got %s, want %s", obj.Name(), got, want)
		}
	}
}
