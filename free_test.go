package graft_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/graftgo/graft"
)

func needFreeing(t testing.TB) {
	if runtime.GOOS != "linux" {
		t.Skip("closed code is freed only on Linux")
	}
}

// sweep closes enough code for all that was closed before to be freed, and collects.
func sweep(t testing.TB, eng *graft.Engine) {
	literal := strings.Repeat("x", 64<<10+4<<10*runtime.NumGoroutine())
	_, pkg := mustFunc[func() string](t, eng, "func() string { return `"+literal+"` }")
	pkg.Close(context.Background())
	runtime.GC()
}

// watchCode returns a function that reports whether the code of fn is no longer what it is now.
func watchCode(fn any) (isFreed func() bool) {
	entry := reflect.ValueOf(fn).UnsafePointer()
	was := *(*[16]byte)(entry)
	return func() bool { return *(*[16]byte)(entry) != was }
}

// churn overwrites what the collector has freed.
func churn() {
	var kept [][]byte
	for size := 8; size <= 256; size += 8 {
		for range 2000 {
			kept = append(kept, []byte(strings.Repeat("\xff", size)))
		}
	}
	runtime.KeepAlive(kept)
}

const givesValues = `
type T struct{ Name string }
func (t T) String() string { return t.Name }
type traced struct{ PCs []uintptr }
func (traced) Error() string { return "traced" }
func Text() string { return "a literal of the plugin" }
func Unwanted() string { return "a literal that nobody keeps" }
func Boxed() []any { return []any{"boxed", 123456, 2.5, T{"in a struct"}, [2]string{"in an", "array"}} }
func Funcs() []func() string {
	n := 0
	return []func() string{Text, func() string { n++; return fmt.Sprint(n) }, T{"bound"}.String}
}
func fail() error { pcs := make([]uintptr, 2); runtime.Callers(1, pcs); return traced{pcs} }
func Fail() error { return fail() }`

func TestValuesOutlastTheirCode(t *testing.T) {
	needFreeing(t)
	r := newRig(t, graft.Config{})
	pkg := r.load(givesValues)
	text := lookup[func() string](t, pkg, "Text")
	suffix := text()[2:]
	unwanted := weak.Make(unsafe.StringData(lookup[func() string](t, pkg, "Unwanted")()))
	boxed := lookup[func() []any](t, pkg, "Boxed")()
	funcs := lookup[func() []func() string](t, pkg, "Funcs")()
	pcs := reflect.ValueOf(lookup[func() error](t, pkg, "Fail")()).Field(0).Interface().([]uintptr)
	described := runtime.FuncForPC(reflect.ValueOf(text).Pointer())
	name := described.Name()
	funcs = append(funcs, boxed[3].(fmt.Stringer).String, reflect.ValueOf(boxed[3]).Method(0).Interface().(func() string))
	isFreed := watchCode(text)

	pkg.Close(t.Context())
	sweep(t, r.Engine)
	if !isFreed() {
		t.Fatal("the code has not been freed")
	}
	collectUntil(t, "an unused literal is freed", func() bool { return unwanted.Value() == nil })
	churn()

	if suffix != "literal of the plugin" {
		t.Errorf("the string is %q", suffix)
	}
	if got := fmt.Sprintf("%#v", boxed); got != `[]interface {}{"boxed", 123456, 2.5, plug.T{Name:"in a struct"}, [2]string{"in an", "array"}}` {
		t.Errorf("the constants are %s", got)
	}
	for i, fn := range funcs {
		if got := panicValue(func() { fn() }); got != graft.ErrClosed {
			t.Errorf("function %d panicked with %v", i, got)
		}
		if err := r.Do(t.Context(), func() { fn() }); !errors.Is(err, graft.ErrClosed) {
			t.Errorf("function %d under Do: %v", i, err)
		}
	}
	if name != "plug.Text" || described.Name() != name {
		t.Errorf("the function was %q, and is %q", name, described.Name())
	}
	frames := runtime.CallersFrames(pcs)
	for _, want := range []string{"plug.fail plug/plug.go:13", "plug.Fail plug/plug.go:14"} {
		frame, _ := frames.Next()
		if got := fmt.Sprintf("%s %s:%d", frame.Function, frame.File, frame.Line); got != want {
			t.Errorf("a frame is %s, want %s", got, want)
		}
	}
}

type waiter struct{ arrived, leave chan struct{} }

// Wait blocks under many frames of the host's.
func (w *waiter) Wait(depth int) {
	if depth > 0 {
		w.Wait(depth - 1)
		return
	}
	w.arrived <- struct{}{}
	<-w.leave
}

func TestCodeStaysWhileAFrameIsInIt(t *testing.T) {
	needFreeing(t)
	type Waiter = interface{ Wait(int) }
	r := newRig(t, graft.Config{})
	for name, source := range map[string]string{
		"function": `func Run(w interface{ Wait(int) }) (func(), func() string) {
			var got string
			return func() { w.Wait(500); got = "came back" }, func() string { return got } }`,
		"wrapper": `func Run(w interface{ Wait(int) }) (func(), func() string) { return nil, nil }
			type waiter interface{ Wait(int) }
			type outer struct{ n int; waiter }
			func Wrap(w interface{ Wait(int) }) interface{ Wait(int) } { return &outer{1, w} }`,
	} {
		t.Run(name, func(t *testing.T) {
			pkg := r.load(source)
			w := &waiter{make(chan struct{}), make(chan struct{})}
			run := lookup[func(Waiter) (func(), func() string)](t, pkg, "Run")
			stuck, _ := run(w)
			if stuck == nil {
				wrapped := lookup[func(Waiter) Waiter](t, pkg, "Wrap")(w)
				stuck = func() { wrapped.Wait(500) }
			}
			isFreed := watchCode(run)
			returned := make(chan any)
			go func() { returned <- panicValue(stuck) }()
			receive(t, w.arrived)

			pkg.Close(t.Context())
			sweep(t, r.Engine)
			if isFreed() {
				t.Fatal("the code has been freed under a frame")
			}
			runtime.Stack(make([]byte, 1<<20), true)
			close(w.leave)
			if got := receive(t, returned); got != nil {
				t.Errorf("the call panicked with %v", got)
			}
			collectUntil(t, "the code is freed", func() bool {
				sweep(t, r.Engine)
				return isFreed()
			})
		})
	}
}

func TestLateCallsRaceWithFreeing(t *testing.T) {
	r := newRig(t, graft.Config{})
	prog, err := r.Compile(t.Context(), plugin("func F(n int) string { return fmt.Sprint(`number `, n, len(big())) }\n"+
		"//go:noinline\nfunc big() string { return `"+strings.Repeat("x", 100_000)+"` }"), "plug")
	if err != nil {
		t.Fatal(err)
	}
	var current atomic.Pointer[func(int) string]
	current.Store(new(func(int) string { return "number 1 100000" }))
	ctx, stop := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer stop()
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for ctx.Err() == nil {
				got := ""
				cause := panicValue(func() { got = (*current.Load())(1) })
				if cause != graft.ErrClosed && got != "number 1 100000" {
					t.Errorf("got %q and the panic %v", got, cause)
					return
				}
				runtime.Gosched()
			}
		})
	}
	for ctx.Err() == nil {
		pkg, err := prog.Start(t.Context(), graft.Options{})
		if err != nil {
			t.Fatal(err)
		}
		current.Store(new(lookup[func(int) string](t, pkg, "F")))
		runtime.Gosched()
		pkg.Close(t.Context())
	}
	callers.Wait()
}

// The first program to use such a type has the code of its methods for all the others.
func TestSharedMethodsOutlastTheirInstance(t *testing.T) {
	r := newRig(t, graft.Config{})
	const source = "func New() sync.Locker { return new(struct{ sync.Mutex; Lends [3]int16 }) }"
	first := r.load(source)
	locker := lookup[func() sync.Locker](t, r.load(source), "New")()
	first.Close(t.Context())
	sweep(t, r.Engine)
	locker.Lock()
	defer locker.Unlock()
}

func TestEvalKeepsTheCodeThatCanStillRun(t *testing.T) {
	r := newRig(t, graft.Config{})
	mustEval(t, r.Engine, "var stored func() string; func twice(s string) string { defer func() {}(); return s + s }")
	text := mustEval(t, r.Engine, `"from a freed input"`)
	returned := mustEval(t, r.Engine, `func() string { return "returned" }`).(func() string)
	mustEval(t, r.Engine, `s := "captured"; stored = func() string { return s }`)
	mustEval(t, r.Engine, `kept := "in a variable"`)
	for range 3 {
		if got := mustEval(t, r.Engine, `twice("ab")`); got != "abab" {
			t.Errorf("got %q", got)
		}
	}
	runtime.GC()
	churn()
	got := fmt.Sprint(text, ", ", returned(), ", ", mustEval(t, r.Engine, `stored() + ", " + kept`))
	if got != "from a freed input, returned, captured, in a variable" {
		t.Errorf("got %q", got)
	}
}
