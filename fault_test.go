package graft_test

import (
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/graftgo/graft"
)

func TestPanicBecomesError(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
//go:noinline
func index(s []int, i int) int {
	return s[i]
}
func Run() {
	index(nil, 3)
}
func Fail() { panic(io.EOF) }
func Sum(a, b int) int { return a + b }`)

	p := asError[*graft.PanicError](t, r.Do(t.Context(), lookup[func()](t, pkg, "Run")))
	if _, ok := p.Value.(runtime.Error); !ok {
		t.Errorf("the value is %#v, want a runtime.Error", p.Value)
	}
	mustContain(t, p.Error(), "index out of range [3] with length 0")
	mustContain(t, string(p.Stack), "plug.index(", "plug/plug.go:4", "plug.Run(", "plug/plug.go:7", "TestPanicBecomesError")

	if err := r.Do(t.Context(), lookup[func()](t, pkg, "Fail")); !errors.Is(err, io.EOF) {
		t.Errorf("the error is %v, which does not match the panic's value", err)
	}
	if sum := lookup[func(int, int) int](t, pkg, "Sum")(1, 2); sum != 3 {
		t.Errorf("after a panic, 1+2 is %d", sum)
	}
}

func TestPanicInGoroutineGoesToOnError(t *testing.T) {
	for name, start := range map[string]string{
		"go":                `go boom()`,
		"go in a goroutine": `go func() { go boom() }()`,
		"time.AfterFunc":    `time.AfterFunc(0, boom)`,
		"func value":        `after := time.AfterFunc; probe.Call(func() { after(0, boom) })`,
		"context.AfterFunc": `ctx, cancel := context.WithCancel(context.Background()); context.AfterFunc(ctx, boom); cancel()`,
		"WaitGroup.Go":      `var wg sync.WaitGroup; wg.Go(boom); wg.Wait()`,
		"method value":      `var wg sync.WaitGroup; start := wg.Go; start(boom); wg.Wait()`,
		"promoted method":   `var g interface{ Go(func()) } = new(struct{ sync.WaitGroup }); g.Go(boom)`,
		"finalizer":         `runtime.SetFinalizer(new([64]byte), func(*[64]byte) { boom() })`,
		"cleanup":           `runtime.AddCleanup(new([64]byte), func(int) { boom() }, 0)`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			if err := r.run("func Run() { " + start + " }\nfunc boom() { panic(42) }"); err != nil {
				t.Fatal(err)
			}
			collectUntil(t, "OnError is called", func() bool { return len(r.errors) > 0 })
			p := asError[*graft.PanicError](t, <-r.errors)
			if p.Value != 42 {
				t.Errorf("the value is %v", p.Value)
			}
			mustContain(t, string(p.Stack), "plug.boom(", "plug/plug.go:2")
		})
	}
}

// The type is the same in each load, and so are its methods.
func TestPromotedStandInOutlivesItsFirstPackage(t *testing.T) {
	for range 2 {
		r := newRig(t, graft.Config{})
		err := r.run(`func Run() {
	var group any = new(struct{ sync.WaitGroup; reloaded bool })
	group.(interface{ Go(func()) }).Go(func() { panic(42) })
}`)
		if err != nil {
			t.Fatal(err)
		}
		asError[*graft.PanicError](t, receive(t, r.errors))
		r.Close()
	}
}

func TestPanicInGoroutineIsPrintedWithoutOnError(t *testing.T) {
	stderr := new(buffer)
	if _, err := newEngine(t, graft.Config{Stderr: stderr}).Load(t.Context(), plugin(`func init() { go func() { panic("lost") }() }`), "plug"); err != nil {
		t.Fatal(err)
	}
	collectUntil(t, "the panic is printed", func() bool { return stderr.String() != "" })
	mustContain(t, stderr.String(), "panic: lost", "plug/plug.go:1")
}

func TestRunawayRecursionBecomesError(t *testing.T) {
	// Large frames reach the limit sooner, which keeps most of these quick.
	const pad = `var pad [4096]byte; defer runtime.KeepAlive(&pad); `
	for name, decls := range map[string]string{
		"direct":           `func Run() { f(0) }; func f(n int) int { return f(n+1) + 1 }`,
		"mutual":           `func Run() { ` + pad + `g() }; func g() { Run() }`,
		"closure":          `func Run() { var f func(); f = func() { ` + pad + `f() }; f() }`,
		"interface":        `type T struct{ next interface{ M() } }; func (t *T) M() { ` + pad + `t.next.M() }; func Run() { t := &T{}; t.next = t; t.M() }`,
		"through the host": `func Run() { ` + pad + `probe.Call(Run) }`,
		"through fmt":      `type T int; func (t T) String() string { ` + pad + `return fmt.Sprint(t)[:0] }; func Run() { _ = fmt.Sprint(T(0)) }`,
		"panicking again":  `func Run() { defer func() { if v := recover(); v != nil { panic(v) } }(); var pad [32]int; Run(); sink = pad[sink] }; var sink int`,
		"recovered":        `func Run() { ` + pad + `defer func() { recover() }(); Run(); Run() }`,
	} {
		t.Run(name, func(t *testing.T) {
			p := asError[*graft.PanicError](t, newRig(t, graft.Config{}).run(decls))
			if p.Value != graft.ErrStackOverflow {
				t.Errorf("the value is %v", p.Value)
			}
			mustContain(t, string(p.Stack), "plug/plug.go:1")
		})
	}
}

func TestRunawayRecursionRunsDeferredFunctions(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
var Depth int
func leave(*[1024]byte) { probe.Call(func() { Depth-- }) }
func Run() {
	var pad [1024]byte
	Depth++
	defer leave(&pad)
	Run()
}
func Go() { go Run() }`)
	run, depth := lookup[func()](t, pkg, "Run"), lookup[*int](t, pkg, "Depth")
	for name, fail := range map[string]func() error{
		"under Do":       func() error { return r.Do(t.Context(), run) },
		"outside Do":     func() error { return panicValue(run).(*graft.PanicError) },
		"in a goroutine": func() error { lookup[func()](t, pkg, "Go")(); return receive(t, r.errors) },
	} {
		if err := fail(); !errors.Is(err, graft.ErrStackOverflow) || *depth != 0 {
			t.Errorf("%s: the error is %v, and %d deferred calls were lost", name, err, *depth)
		}
	}
}

func TestExitEndsOnlyTheCall(t *testing.T) {
	for stmt, code := range map[string]int{
		`os.Exit(7)`:                       7,
		`os.Exit(0)`:                       0,
		`exit := os.Exit; defer exit(4)`:   4,
		`log.Fatal("bye")`:                 1,
		`log.Fatalf("%s", "bye")`:          1,
		`log.Fatalln("bye")`:               1,
		`log.Default().Fatal("bye")`:       1,
		`(*log.Logger).Fatal(logger, "x")`: 1,
		`var l interface{ Fatalf(string, ...any) } = logger; l.Fatalf("x")`:                                                1,
		`var l interface{ Fatal(...any) } = log.Default(); log.SetOutput(io.Discard); l.Fatal("x")`:                        1,
		`var s interface{ Parse([]string) error } = flag.CommandLine; s.Parse(os.Args[1:])`:                                2,
		`var l interface{ Fatalln(...any) } = new(log.Logger); l.(*log.Logger).SetOutput(io.Discard); f := l.Fatalln; f()`: 1,
		`flag.Parse()`: 2,
		`flag.NewFlagSet("x", flag.ExitOnError).Parse([]string{"-h"})`:      0,
		`defer func() { recover() }(); os.Exit(5)`:                          5,
		`next, _ := iter.Pull(func(func(int) bool) { os.Exit(6) }); next()`: 6,
	} {
		t.Run(stmt, func(t *testing.T) {
			r := newRig(t, graft.Config{Stderr: io.Discard, Args: []string{"plug", "-unknown"}})
			err := r.run(`var logger = log.New(io.Discard, "", 0); func Run() { defer probe.Note("deferred"); ` + stmt + ` }`)
			if got := asError[*graft.ExitError](t, err).Code; got != code {
				t.Errorf("the code is %d, want %d", got, code)
			}
			r.expect("deferred")
		})
	}
}

func TestExitOutsideDo(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`func Exit() { os.Exit(3) }; func Go() { go os.Exit(4) }`)
	if e, _ := panicValue(lookup[func()](t, pkg, "Exit")).(*graft.ExitError); e == nil || e.Code != 3 {
		t.Errorf("a plain call panicked with %v", e)
	}
	lookup[func()](t, pkg, "Go")()
	if e := asError[*graft.ExitError](t, receive(t, r.errors)); e.Code != 4 {
		t.Errorf("a goroutine ended with %v", e)
	}
}

func TestGoexitSparesTheHostsGoroutine(t *testing.T) {
	r := newRig(t, graft.Config{})
	err := r.run(`func Run() {
	done := make(chan bool)
	go func() { defer close(done); runtime.Goexit() }()
	<-done
	probe.Note("its own has ended")
	runtime.Goexit()
}`)
	r.expect("its own has ended")
	mustContain(t, asError[*graft.PanicError](t, err).Error(), "Goexit")
}

func TestBadFinalizerIsAPanic(t *testing.T) {
	r := newRig(t, graft.Config{})
	for _, args := range []string{`nil, nil`, `1, func(int) {}`, `new(int), func(*string) {}`, `new(int), 1`} {
		mustContain(t, asError[*graft.PanicError](t, r.run(`func Run() { runtime.SetFinalizer(`+args+`) }`)).Error(), "SetFinalizer")
	}
}

func TestWaitGroupIsGuardedBehindAnInterface(t *testing.T) {
	r := newRig(t, graft.Config{})
	err := r.run(`func Run() {
	var g interface{ Go(func()); Wait() } = new(sync.WaitGroup)
	g.Go(func() { panic(42) })
	g.Wait()
}`)
	if p := asError[*graft.PanicError](t, receive(t, r.errors)); err != nil || p.Value != 42 {
		t.Errorf("Do returned %v, and OnError got %v", err, p)
	}
}

// Package json recovers and panics again at each level.
func TestRunawayRecursionThroughJSON(t *testing.T) {
	r := newRig(t, graft.Config{})
	err := r.run(`
type T struct{}
func (t T) MarshalJSON() ([]byte, error) { return json.Marshal(t) }
func Run() { defer probe.Note("deferred"); json.Marshal(T{}) }`)
	if !errors.Is(err, graft.ErrStackOverflow) {
		t.Errorf("Do returned %v, want a stack overflow", err)
	}
	r.expect("deferred")
}

func TestRunawayRecursionOutlastsPanicsInDeferredFunctions(t *testing.T) {
	r := newRig(t, graft.Config{})
	err := r.run(`func f() { f() }
func g() { defer func() { recover() }(); defer panic(1); f() }
func Run() { defer panic(2); defer probe.Note("deferred"); g() }`)
	if !errors.Is(err, graft.ErrStackOverflow) {
		t.Errorf("Do returned %v, want a stack overflow", err)
	}
	r.expect("deferred")
}
