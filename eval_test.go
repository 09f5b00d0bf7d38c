package graft_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/big"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

func ExampleEngine_Eval() {
	eng, err := graft.New(graft.Config{Imports: std.All()})
	if err != nil {
		log.Fatal(err)
	}
	defer eng.Close()
	ctx := context.Background()
	if _, err := eng.Eval(ctx, `func shout(s string) string { return strings.ToUpper(s) + "!" }`); err != nil {
		log.Fatal(err)
	}
	fmt.Println(eng.Eval(ctx, `shout("hello")`))
	// Output: HELLO! <nil>
}

func mustEval(t *testing.T, eng *graft.Engine, text string) any {
	t.Helper()
	v, err := eng.Eval(t.Context(), text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestEvalReturnsValues(t *testing.T) {
	r := newRig(t, graft.Config{})
	for _, test := range []struct {
		text string
		want any
	}{
		{"", nil},
		{"1 << 10", 1024},
		{"'a'", 'a'},
		{"1 << 64", new(big.Int).Lsh(big.NewInt(1), 64)},
		{"nil", nil},
		{"x := []string{`a`}", nil},
		{"x", []string{"a"}},
		{"1; x = nil", nil},
		{"func pair() (int, error) { return 1, nil }\npair()", []any{1, nil}},
		{"runtime.Gosched()", nil},
		{"2 * time.Second", 2 * time.Second},
		{"package main\nconst c = 2.5", nil},
		{"c", 2.5},
	} {
		if got := mustEval(t, r.Engine, test.text); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%q: got %#v, want %#v", test.text, got, test.want)
		}
	}
}

func TestEvalValuesAreReal(t *testing.T) {
	r := newRig(t, graft.Config{})
	mustEval(t, r.Engine, "type T struct{ s *string }; v := T{new(fmt.Sprint(7))}; n := 0")
	mustEval(t, r.Engine, "func (t T) String() string { return *t.s }")
	next := mustEval(t, r.Engine, "func() int { n++; return n }").(func() int)
	runtime.GC()
	if next(); mustEval(t, r.Engine, "n") != 1 {
		t.Error("the closure does not share n")
	}
	if got := mustEval(t, r.Engine, "v").(fmt.Stringer).String(); got != "7" {
		t.Errorf("String() = %q", got)
	}
}

func TestEvalImportsOnlyWhatIsGranted(t *testing.T) {
	eng := newEngine(t, exporting(map[string]any{"Twice": func(n int) int { return 2 * n }}))
	if got := mustEval(t, eng, "api.Twice(2)"); got != 4 {
		t.Errorf("got %v", got)
	}
	for text, want := range map[string]string{
		"os.Exit(1)":                        "eval:1:1: undefined: os",
		"unsafe.Sizeof(1)":                  "eval:1:1: undefined: unsafe",
		`import "os"`:                       `eval:1:8: import "os" was not granted`,
		`import "unsafe"`:                   "it needs Config.Unsafe",
		`import "testdata"`:                 "was not granted",
		"//go:linkname f os.Exit\nfunc f()": "it needs Config.Unsafe",
	} {
		if _, err := eng.Eval(t.Context(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestEvalIsGuarded(t *testing.T) {
	var out strings.Builder
	r := newRig(t, graft.Config{Stdout: &out})
	mustEval(t, r.Engine, `x := 1; fmt.Print("a"); os.Stdout.WriteString("b")`)
	if out.String() != "ab" {
		t.Errorf("Stdout got %q", out.String())
	}
	_, err := r.Eval(t.Context(), `x := 2; panic("no")`)
	if p, ok := errors.AsType[*graft.PanicError](err); !ok || p.Value != "no" {
		t.Errorf("panic: got %v", err)
	}
	_, err = r.Eval(t.Context(), "x := 3; os.Exit(4)")
	if exit, ok := errors.AsType[*graft.ExitError](err); !ok || exit.Code != 4 {
		t.Errorf("exit: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-r.events; cancel() }()
	if _, err := r.Eval(ctx, `x := 4; probe.Note("looping"); for {}`); !errors.Is(err, context.Canceled) {
		t.Errorf("loop: got %v", err)
	}
	if _, err := r.Eval(ctx, "x = 5"); !errors.Is(err, context.Canceled) {
		t.Errorf("ended context: got %v", err)
	}
	mustEval(t, r.Engine, `start := make(chan bool); go func() { <-start; panic("later") }()`)
	mustEval(t, r.Engine, "close(start)")
	if err := <-r.errors; !strings.Contains(err.Error(), "later") {
		t.Errorf("OnError got %v", err)
	}
	if got := mustEval(t, r.Engine, "x"); got != 1 {
		t.Errorf("x = %v", got)
	}
}

func TestEvalKeepsNothingOfAnError(t *testing.T) {
	r := newRig(t, graft.Config{})
	if _, err := r.Eval(t.Context(), "func f() int { return g() }"); err == nil {
		t.Fatal("no error")
	}
	mustEval(t, r.Engine, "func g() int { return 1 }")
	if _, err := r.Eval(t.Context(), "f()"); err == nil {
		t.Error("f is declared")
	}
}

// A countdown is a context that ends when it has been asked often enough.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestEvalGoesOnWhereverCompilingIsCancelled(t *testing.T) {
	const use = "fmt.Sprint(even(10), slices.Max(list(3)), T(2))"
	for polls := 0; ; polls++ {
		r := newRig(t, graft.Config{})
		mustEval(t, r.Engine, `
			func even(n int) bool { return n == 0 || odd(n-1) && small(n) }
			func odd(n int) bool { defer func() {}(); return n != 0 && even(n-1) }
			func small(n int) bool { return n < 100 }
			func list(n int) (l []int) { for i := range slices.Values(make([]int, n)) { l = append(l, i+len(l)) }; return }
			type T int
			func (t T) String() string { return fmt.Sprint(list(int(t))) }`)
		_, err := r.Eval(&countdown{context.Background(), polls}, use)
		mustEval(t, r.Engine, "1")
		if got := mustEval(t, r.Engine, use); got != "true 2 [0 1]" {
			t.Fatalf("after %d polls: got %v", polls, got)
		}
		if r.Close(); err == nil {
			return
		} else if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}

func TestEvalsOverlap(t *testing.T) {
	var r *rig
	r = newRig(t, exporting(map[string]any{"Eval": func(text string) (any, error) { return r.Eval(t.Context(), text) }}))
	mustEval(t, r.Engine, "ch := make(chan int)")
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			if _, err := r.Eval(t.Context(), fmt.Sprintf("v%d := <-ch", i)); err != nil {
				t.Error(err)
			}
		})
	}
	r.load("func F() {}")
	mustEval(t, r.Engine, `for i := range 4 { api.Eval(fmt.Sprint("ch <- ", i)) }`)
	wg.Wait()
	if got := mustEval(t, r.Engine, "v0 + v1 + v2 + v3"); got != 6 {
		t.Errorf("got %v", got)
	}
}

func TestEvalEndsWithTheEngine(t *testing.T) {
	r := newRig(t, graft.Config{})
	mustEval(t, r.Engine, `go func() { defer probe.Note("stopped"); select {} }()`)
	go func() { <-r.events; r.Close() }()
	if _, err := r.Eval(t.Context(), `probe.Note("waiting"); select {}`); !errors.Is(err, graft.ErrClosed) {
		t.Errorf("in flight: got %v", err)
	}
	if event := <-r.events; event != "stopped" {
		t.Errorf("got %s", event)
	}
	unused := newEngine(t, graft.Config{})
	unused.Close()
	for _, eng := range []*graft.Engine{r.Engine, unused} {
		if _, err := eng.Eval(t.Context(), "1"); !errors.Is(err, graft.ErrClosed) {
			t.Errorf("afterwards: got %v", err)
		}
	}
}

func TestEvalWithTheProcess(t *testing.T) {
	eng := newEngine(t, graft.Config{Process: true})
	mustEval(t, eng, "type T []int; v := T{1}")
	if got := mustEval(t, eng, "func (t T) First() int { return t[0] }; v.First()"); got != 1 {
		t.Errorf("got %v", got)
	}
}

func TestEvalHasLimits(t *testing.T) {
	r := newRig(t, graft.Config{})
	for _, c := range []struct{ text, want string }{
		{"func f[T any](n int) { if n > 0 { f[[]T](n-1) } }; unused := 1; f[int](1)", "instantiation cycle"},
		{"var a [1 << 40]byte", "main.a: symbol too large"},
		{"b := [1 << 40]byte{}", "main.b: symbol too large"},
		{"func twice[T any](x T) (s struct{ a, b T }) { return }", ""},
		{strings.Repeat("twice(", 60) + "0" + strings.Repeat(")", 60), "inferred type expands too much"},
	} {
		if _, err := r.Eval(t.Context(), c.text); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}
