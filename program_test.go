package graft_test

import (
	"context"
	"errors"
	"fmt"
	"go/scanner"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

func (r *rig) compile(decls string) *graft.Program {
	r.t.Helper()
	prog, err := r.Compile(r.t.Context(), plugin(decls), "plug")
	if err != nil {
		r.t.Fatal(err)
	}
	return prog
}

func startInstance(t testing.TB, prog *graft.Program, opts graft.Options) *graft.Package {
	t.Helper()
	pkg, err := prog.Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func TestInstancesOfOneProgramShareNothing(t *testing.T) {
	r := newRig(t, graft.Config{})
	prog := r.compile(`
		type T struct{}
		func (T) String() string { n++; return fmt.Sprint(n) }
		var n = 10
		func init() { probe.Note("init") }
		func New() fmt.Stringer { return T{} }
		func Owns(x any) bool { _, ok := x.(T); return ok }`)
	if len(r.events) > 0 {
		t.Fatal("Compile ran an initialiser")
	}
	first, second := startInstance(t, prog, graft.Options{}), startInstance(t, prog, graft.Options{})
	r.expect("init")
	r.expect("init")
	a, b := lookup[func() fmt.Stringer](t, first, "New")(), lookup[func() fmt.Stringer](t, second, "New")()
	if got := fmt.Sprint(a, a, b); got != "11 12 11" {
		t.Errorf("got %q, want 11 12 11", got)
	}
	if owns := lookup[func(any) bool](t, first, "Owns"); !owns(a) || owns(b) {
		t.Error("the instances share a type")
	}
	if err := first.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := b.String(); got != "12" {
		t.Errorf("after the other has closed: got %q, want 12", got)
	}
	r.Close()
	if _, err := prog.Start(t.Context(), graft.Options{}); !errors.Is(err, graft.ErrClosed) {
		t.Errorf("after the engine has closed: got %v", err)
	}
}

// A switch of many cases goes through a table of hashes, which must suit every instance.
func TestLargeTypeSwitchInEachInstance(t *testing.T) {
	var decls, cases, values strings.Builder
	for i := range 40 {
		fmt.Fprintf(&decls, "type T%d int\n", i)
		fmt.Fprintf(&cases, "case T%[1]d, *T%[1]d: return %[1]d\n", i)
		fmt.Fprintf(&values, "T%[1]d(0), new(T%[1]d),", i)
	}
	prog := newRig(t, graft.Config{}).compile(fmt.Sprintf(`%s
		var Values = []any{%s "", time.Second, os.Stdin}
		func Which(x any) int {
			switch x.(type) {
			%s case string, time.Duration: return 40
			case *os.File: return 41
			}
			return -1
		}`, &decls, &values, &cases))
	for range 3 {
		pkg := startInstance(t, prog, graft.Options{})
		which := lookup[func(any) int](t, pkg, "Which")
		for i, x := range *lookup[*[]any](t, pkg, "Values") {
			if got := which(x); got != i/2 {
				t.Errorf("%T: got %d, want %d", x, got, i/2)
			}
		}
	}
}

func TestOptions(t *testing.T) {
	var shared, own strings.Builder
	r := newRig(t, graft.Config{Stdout: &shared, Stdin: strings.NewReader("engine"), Args: []string{"host", "-n=1"}})
	prog := r.compile(`
		var n = flag.Int("n", 0, "")
		func Run() {
			flag.Parse()
			var word string
			fmt.Scan(&word)
			fmt.Print(word, " ", *n)
			os.Stdout.WriteString(" " + os.Args[0])
		}
		func Complain() { print("printed") }
		func Fail() { go panic("failed") }`)
	failures := make(chan error, 1)
	tenant := startInstance(t, prog, graft.Options{
		Stdin:   strings.NewReader("tenant"),
		Stdout:  &own,
		Stderr:  &own,
		Args:    []string{"plug", "-n=2"},
		OnError: func(err error) { failures <- err },
	})
	plain := startInstance(t, prog, graft.Options{})
	for _, fn := range []func(){lookup[func()](t, tenant, "Run"), lookup[func()](t, plain, "Run"), lookup[func()](t, tenant, "Complain")} {
		if err := r.Do(t.Context(), fn); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := shared.String()+"; "+own.String(), "engine 1 host; tenant 2 plugprinted"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	lookup[func()](t, tenant, "Fail")()
	select {
	case err := <-failures:
		mustContain(t, err.Error(), "failed")
	case <-time.After(patience):
		t.Error("the instance's OnError was not called")
	}
}

func TestProcessRefusesOptions(t *testing.T) {
	prog := newRig(t, graft.Config{Process: true}).compile(`func F() {}`)
	if _, err := prog.Start(t.Context(), graft.Options{Args: []string{"x"}}); err == nil {
		t.Error("Args was accepted, though nothing would see it")
	}
}

func TestExportsAndUses(t *testing.T) {
	prog := newRig(t, graft.Config{}).compile(`
func New(limit int) error { _, err := os.ReadFile(""); return err }
var Client *http.Client
func Generic[T any]() {}
func unreached() { Client.Get(os.Args[0]); os.ReadFile("") }`)
	list := func(symbols []graft.Symbol) (lines []string) {
		for _, s := range symbols {
			lines = append(lines, fmt.Sprint(s.Pos, " ", s.Name, " ", s.Type))
		}
		return lines
	}
	exports := []string{"plug/plug.go:3:5 Client *http.Client", "plug/plug.go:2:6 New func(int) error"}
	if got := list(prog.Exports()); !slices.Equal(got, exports) {
		t.Errorf("Exports: got %q, want %q", got, exports)
	}
	uses := []string{
		"plug/plug.go:5:27 (*net/http.Client).Get func(string) (*http.Response, error)",
		"plug/plug.go:3:18 net/http.Client http.Client",
		"plug/plug.go:5:34 os.Args []string",
		"plug/plug.go:2:42 os.ReadFile func(string) ([]byte, error)",
	}
	if got := list(prog.Uses()); !slices.Equal(got, uses) {
		t.Errorf("Uses: got %q, want %q", got, uses)
	}
}

func TestMistakesAreAScannerErrorList(t *testing.T) {
	eng := newEngine(t, graft.Config{})
	for decls, lines := range map[string][]int{
		"\nvar a = x\nvar b = y":      {2, 3}, // from the type checker
		"\n\nfunc (":                  {3},    // from the parser
		"\nfunc F(x [1<<30]byte) { }": {2},    // from the compiler
	} {
		_, err := eng.Compile(t.Context(), plugin(decls), "plug")
		list, _ := errors.AsType[scanner.ErrorList](err)
		var got []int
		for _, e := range list {
			got = append(got, e.Pos.Line)
		}
		if got = slices.Compact(got); !slices.Equal(got, lines) {
			t.Errorf("%q: got lines %v, want %v: %v", decls, got, lines, err)
		}
	}
}

// A meetingFS lets nothing be opened until all who share its WaitGroup have tried to.
type meetingFS struct {
	files fstest.MapFS
	meet  func()
}

func (m meetingFS) Open(name string) (fs.File, error) {
	m.meet()
	return m.files.Open(name)
}

func TestCompilesDoNotQueue(t *testing.T) {
	const n = 4
	eng := newEngine(t, graft.Config{Imports: std.All()})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var arrived, done sync.WaitGroup
	arrived.Add(n)
	for i := range n {
		done.Go(func() {
			fsys := meetingFS{
				files: plugin(fmt.Sprintf("func F() string { return fmt.Sprint(http.StatusOK + %d) }", i)),
				meet:  sync.OnceFunc(func() { arrived.Done(); arrived.Wait() }),
			}
			pkg, err := eng.Load(ctx, fsys, "plug")
			if err != nil {
				t.Error(err)
			} else if got := lookup[func() string](t, pkg, "F")(); got != fmt.Sprint(200+i) {
				t.Errorf("got %s, want %d", got, 200+i)
			}
		})
	}
	done.Wait()
}

// BenchmarkStart compiles the plugin of BenchmarkLoad and starts it, in turns, and
// reports the median of each. The time to close the instance counts for neither.
func BenchmarkStart(b *testing.B) {
	eng := newEngine(b, graft.Config{Imports: std.All()})
	var compiling, starting []time.Duration
	for b.Loop() {
		begin := time.Now()
		prog, err := eng.Compile(b.Context(), os.DirFS("testdata/plugins"), "service")
		if err != nil {
			b.Fatal(err)
		}
		compiled := time.Now()
		pkg := startInstance(b, prog, graft.Options{})
		compiling = append(compiling, compiled.Sub(begin))
		starting = append(starting, time.Since(compiled))
		pkg.Close(b.Context())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(compiling), "compile-ns")
	b.ReportMetric(median(starting), "start-ns")
	b.ReportMetric(median(starting)/median(compiling), "start/compile")
}
