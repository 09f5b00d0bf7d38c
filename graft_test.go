package graft_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
)

func TestLookup(t *testing.T) {
	pkg := newRig(t, graft.Config{}).load(`
var Count = 1
func Add(n int) int { Count += n; return Count }
func Serve(http.ResponseWriter, *http.Request) {}
func Generic[T any]() {}
func hidden() {}`)
	add, count := lookup[func(int) int](t, pkg, "Add"), lookup[*int](t, pkg, "Count")
	if *count = 10; add(5) != 15 || *count != 15 {
		t.Errorf("the host and the plugin disagree about Count")
	}
	if allocs := testing.AllocsPerRun(100, func() { add(1) }); allocs != 0 {
		t.Errorf("a call allocates %v times", allocs)
	}
	lookup[http.HandlerFunc](t, pkg, "Serve")

	_, err := graft.Lookup[func(string)](pkg, "Add")
	mustContain(t, fmt.Sprint(err), "plug.Add", "func(int) int", "func(string)")
	_, err = graft.Lookup[int](pkg, "Count")
	mustContain(t, fmt.Sprint(err), "&plug.Count has type *int, not int")
	for _, name := range []string{"Missing", "hidden", "Generic", ""} {
		_, err = graft.Lookup[any](pkg, name)
		mustContain(t, fmt.Sprint(err), "exports no")
	}
}

func TestPluginTypeIsAnHTTPHandler(t *testing.T) {
	pkg := newRig(t, graft.Config{}).load(`
type echo struct{ prefix string }
func (e echo) ServeHTTP(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, e.prefix, r.URL.Path) }
func New() any { return echo{"got "} }`)
	server := httptest.NewServer(lookup[func() any](t, pkg, "New")().(http.Handler))
	defer server.Close()
	resp, err := server.Client().Get(server.URL + "/path")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); string(body) != "got /path" {
		t.Errorf("the body is %q", body)
	}
}

// A Session is exported to plugins only as the result of a function.
type Session struct {
	secret string
	Owner  *Account
}

type Account struct {
	id   int
	Name string
}

func (s Session) Secret() string { return s.secret }
func (a *Account) ID() int       { return a.id }

func TestHostTypesNeedNotBeExported(t *testing.T) {
	r := newRig(t, exporting(map[string]any{
		"Open":  func() Session { return Session{"s3", &Account{7, "ann"}} },
		"Limit": 5,
	}))
	pkg := r.load(`func Describe() (string, any) {
	s := api.Open()
	var sized [api.Limit]int
	return fmt.Sprint(s.Secret(), s.Owner.Name, s.Owner.ID(), len(sized)), s
}`)
	text, session := lookup[func() (string, any)](t, pkg, "Describe")()
	if s, _ := session.(Session); text != "s3ann7 5" || s.secret != "s3" {
		t.Errorf("got %q and %#v", text, session)
	}
}

func TestLoadsSourcePackagesOfTheFileSystem(t *testing.T) {
	fsys := fstest.MapFS{
		"go.mod":       {Data: []byte("module example.com/p\n\ngo 1.26\n")},
		"util/util.go": {Data: []byte("package util\nvar n int\nfunc Next() int { n++; return n }")},
		"app/app.go":   {Data: []byte("package app\nimport \"example.com/p/util\"\nvar N = util.Next()")},
	}
	eng := newEngine(t, graft.Config{})
	for range 2 {
		pkg, err := eng.Load(t.Context(), fsys, "app")
		if err != nil {
			t.Fatal(err)
		}
		if n := *lookup[*int](t, pkg, "N"); n != 1 {
			t.Errorf("N is %d, so the loads share a dependency's state", n)
		}
	}
}

func TestImportsMustBeGranted(t *testing.T) {
	for _, path := range []string{"os", "example.com/secret", "unsafe"} {
		fsys := fstest.MapFS{"p/p.go": {Data: []byte("package p\n\nimport _ \"" + path + "\"\n")}}
		_, err := newEngine(t, graft.Config{}).Load(t.Context(), fsys, "p")
		mustContain(t, fmt.Sprint(err), "p.go:3:", path)
	}
}

func TestUnsafeMustBeGranted(t *testing.T) {
	for _, path := range []string{"unsafe", "syscall"} {
		fsys := plugin("\nimport _ \"" + path + "\"")
		_, err := newRig(t, graft.Config{}).Load(t.Context(), fsys, "plug")
		mustContain(t, fmt.Sprint(err), "plug.go:2:", path)
		if _, err := newRig(t, graft.Config{Unsafe: true}).Load(t.Context(), fsys, "plug"); err != nil {
			t.Error(err)
		}
	}
}

func TestFailedLoadLeavesTheEngineAsItWas(t *testing.T) {
	r := newRig(t, graft.Config{Args: []string{"plug"}})
	const good = `var v = flag.Int("v", 1, ""); type T struct{ A int }; func Get() any { return T{*v} }`
	get := lookup[func() any](t, r.load(good), "Get")

	for decls, want := range map[string]string{
		"func f( {":                    "plug.go:1:",
		"\nvar x int = `s`\nvar y = z": "plug.go:3:9: undefined: z",
		"func init() { os.Exit(9) }":   "exit status 9",
		`type T struct{ B string }
		func (T) Error() string { return "its own error" }
		func init() { flag.Int("v", 2, ""); panic(T{}) }`: "panic: its own error",
	} {
		pkg, err := r.Load(t.Context(), plugin(decls), "plug")
		if mustContain(t, fmt.Sprint(err), want); pkg != nil {
			t.Error("a failed Load returned a package")
		}
	}
	if _, err := r.Load(t.Context(), plugin(good), "elsewhere"); err == nil {
		t.Error("Load found a directory that is not there")
	}

	_, err := r.Load(t.Context(), plugin(`func init() {
	running := make(chan bool)
	go func() { defer probe.Note("stopped"); close(running); select {} }()
	<-running
	panic(1)
}`), "plug")
	asError[*graft.PanicError](t, err)
	r.expect("stopped")

	for _, get := range []func() any{get, lookup[func() any](t, r.load(good), "Get")} {
		if got := fmt.Sprintf("%#v", get()); got != "plug.T{A:1}" {
			t.Errorf("Get returns %s", got)
		}
	}
}

func TestNewRefusesABadConfig(t *testing.T) {
	for want, cfg := range map[string]graft.Config{
		"upper-case": exporting(map[string]any{"lower": 1}),
		"nil":        {Imports: []*host.Package{nil}},
		"Process":    {Process: true, Stdout: io.Discard},
	} {
		_, err := graft.New(cfg)
		mustContain(t, fmt.Sprint(err), want)
	}
}

func TestEnginesShareNoState(t *testing.T) {
	const decls = `type T int; var n T; func Next() any { n++; return n }`
	first, second := newRig(t, graft.Config{}), newRig(t, graft.Config{})
	a, b := lookup[func() any](t, first.load(decls), "Next"), lookup[func() any](t, second.load(decls), "Next")
	if x, y := a(), b(); fmt.Sprint(x, y) != "1 1" || reflect.TypeOf(x) == reflect.TypeOf(y) {
		t.Errorf("the engines gave %#v and %#v", x, y)
	}
	first.Close()
	if err := second.Do(t.Context(), func() { b() }); err != nil {
		t.Errorf("after one engine was closed, the other's call returned %v", err)
	}
}

func TestConcurrentUse(t *testing.T) {
	r := newRig(t, graft.Config{Stdout: io.Discard})
	round := func(id int) error {
		pkg, err := r.Load(t.Context(), plugin(fmt.Sprintf(`
type node struct{ next *node; id int }
func Sum() (sum int) {
	ch := make(chan *node)
	go func() {
		var list *node
		for range 1000 { list = &node{list, %d} }
		ch <- list
	}()
	for n := <-ch; n != nil; n = n.next { sum += n.id }
	fmt.Fprintln(os.Stdout, sum)
	return sum
}`, id)), "plug")
		if err != nil {
			return err
		}
		sum, err := graft.Lookup[func() int](pkg, "Sum")
		if err != nil {
			return err
		}
		err = r.Do(t.Context(), func() {
			if got := sum(); got != 1000*id {
				t.Errorf("plugin %d sums to %d", id, got)
			}
		})
		return errors.Join(err, pkg.Close(t.Context()))
	}
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range 10 {
				if err := round(100*worker + i); err != nil {
					t.Error(err)
				}
				runtime.GC()
			}
		})
	}
	wg.Wait()
}
