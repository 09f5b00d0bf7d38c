package graft_test

import (
	"context"
	"errors"
	"fmt"
	"go/scanner"
	"log"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

func ExampleFunc() {
	api := graft.Export("example.com/shop/api", map[string]any{"Order": reflect.TypeFor[Order]()})
	eng, err := graft.New(graft.Config{Imports: append(std.All(), api)})
	if err != nil {
		log.Fatal(err)
	}
	defer eng.Close()
	ctx := context.Background()
	rule, pkg, err := graft.Func[func(*Order) bool](ctx, eng, `func(o *api.Order) bool { return o.Total > 100 }`)
	if err != nil {
		log.Fatal(err)
	}
	defer pkg.Close(ctx)
	fmt.Println(rule(&Order{Total: 120}))
	// Output: true
}

func mustFunc[F any](t testing.TB, eng *graft.Engine, source string) (F, *graft.Package) {
	t.Helper()
	fn, pkg, err := graft.Func[F](t.Context(), eng, source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return fn, pkg
}

func TestFuncTakesALiteralAsPeopleWriteIt(t *testing.T) {
	r := newRig(t, graft.Config{})
	for _, source := range []string{
		"func(n int) int { return 2 * n }",
		"\uFEFF// Doubles.\r\nfunc(n int) int {\r\n\treturn 2 * n\r\n}\r\n",
		"  ((func (n int) (m int) { m = n + n; return })); // twice",
		"func(n int) int { return slices.Max([]int{n, 2 * n}) + rand.IntN(1) }",
		"func(n int) int { type T struct{ Func int }; return 2 * T{n}.Func }",
		"func(strings int) int { return 2 * strings }",
	} {
		double, _ := mustFunc[func(int) int](t, r.Engine, source)
		if got := double(21); got != 42 {
			t.Errorf("%q: got %d", source, got)
		}
	}

	handler, _ := mustFunc[http.HandlerFunc](t, r.Engine, `func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hi") }`)
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, nil)
	if response.Body.String() != "hi" {
		t.Errorf("the handler wrote %q", response.Body)
	}
}

func TestFuncReportsMistakesWhereTheyAre(t *testing.T) {
	r := newRig(t, graft.Config{})
	mustEval(t, r.Engine, "limit := 3")
	for source, want := range map[string]string{
		"":                                   "func:1:1: want one function literal",
		" 1 + 2":                             "func:1:2: want one function literal",
		"func f() int { return 1 }":          "func:1:1: want one function literal",
		"func() int { return 1 }()":          "func:1:1: want one function literal",
		"package p\nfunc() int { return 1 }": "func:1:1: want one function literal",
		"func() int { return 1 }; func init() {}":  "func:1:25: unexpected text after the function literal",
		"func() int { return 1 }\nos.Exit(1)":      "func:2:1: unexpected text after the function literal",
		"func() int { return 1 } }; func g() {":    "func:1:25: syntax error: unexpected }",
		"func() int { return 1":                    "func:1:22: syntax error: unexpected EOF",
		"func() int { return limit }":              "func:1:21: undefined: limit",
		"func() int { return Func() }":             "func:1:21: undefined: Func",
		"func() int {\n\treturn strings.Nothing }": "func:2:17: undefined: strings.Nothing",
		"func() int { return unsafe.Sizeof(1) }":   "func:1:21: undefined: unsafe",
		"func() int {}":                            "func:1:13: missing return",
		"\n func() string { return `` }":           "func:2:2: the function has type func() string, not func() int",
	} {
		_, pkg, err := graft.Func[func() int](t.Context(), r.Engine, source)
		list, ok := errors.AsType[scanner.ErrorList](err)
		if !ok || pkg != nil {
			t.Errorf("%q: got %v, want a list of mistakes", source, err)
			continue
		}
		mustContain(t, list[0].Error(), want)
	}
}

func TestFuncIsGuarded(t *testing.T) {
	r := newRig(t, graft.Config{})
	spin, _ := mustFunc[func()](t, r.Engine, `func() { probe.Note("started"); for {} }`)
	r.cancel(spin)

	divide, pkg := mustFunc[func(int) int](t, r.Engine, "func(n int) int {\n\treturn 1 / n\n}")
	failure := asError[*graft.PanicError](t, r.Do(t.Context(), func() { divide(0) }))
	mustContain(t, string(failure.Stack), "main.Func(", "func:2")

	pkg.Close(t.Context())
	if err := r.Do(t.Context(), func() { divide(1) }); !errors.Is(err, graft.ErrClosed) {
		t.Errorf("after Close: got %v", err)
	}
	r.Close()
	if _, _, err := graft.Func[func()](t.Context(), r.Engine, "func() {}"); !errors.Is(err, graft.ErrClosed) {
		t.Errorf("on a closed engine: got %v", err)
	}
}
