package graft_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

// A doer is an engine or a package.
type doer interface {
	Do(context.Context, func()) error
}

func TestCallHasGraceToReturn(t *testing.T) {
	const source = `
var Work = make(chan string)
func Run(cancel func()) {
	go func() { probe.Note(<-Work) }()
	cancel()
	for range 3 { time.Sleep(time.Millisecond) }
	probe.Note("returned")
}`
	long := graft.Limits{Grace: time.Hour}
	for name, c := range map[string]struct {
		engine, pkg graft.Limits
		ownDo       bool
	}{
		"engine's":                   {engine: long},
		"engine's, under Package.Do": {engine: long, ownDo: true},
		"package's":                  {pkg: long, ownDo: true},
		"package's, under Engine.Do": {pkg: long},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{Limits: c.engine})
			pkg := r.startWith(source, graft.Options{Limits: c.pkg})
			var d doer = r.Engine
			if c.ownDo {
				d = pkg
			}
			ctx, cancel := context.WithCancel(t.Context())
			err := d.Do(ctx, func() { lookup[func(func())](t, pkg, "Run")(cancel) })
			if !errors.Is(err, context.Canceled) {
				t.Errorf("Do returned %v", err)
			}
			r.expect("returned")
			*lookup[*chan string](t, pkg, "Work") <- "its goroutine lives"
			r.expect("its goroutine lives")
		})
	}
}

func TestDefaultGrace(t *testing.T) {
	eng := newEngine(t, graft.Config{})
	pkg, err := eng.Load(t.Context(), plugin(`func Run() { select {} }`), "plug")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	start := time.Now()
	err = pkg.Do(ctx, func() { cancel(); lookup[func()](t, pkg, "Run")() })
	if took := time.Since(start); err != context.Canceled || took < 100*time.Millisecond {
		t.Errorf("Do returned %v after %v", err, took)
	}
}

func TestPackageWithoutGraceIsStoppedUnderEngineDo(t *testing.T) {
	r := newRig(t, graft.Config{Limits: graft.Limits{Grace: time.Hour}})
	pkg := r.startWith(endlessPlugin("Run", `select {}`), graft.Options{Limits: graft.Limits{Grace: -1}})
	r.cancel(lookup[func()](t, pkg, "Run"))
}

func TestGoroutineOfThePackageOutlivesItsCall(t *testing.T) {
	for name, start := range map[string]string{
		"Once":          `once.Do(func() { go work() })`,
		"OnceFunc":      `sync.OnceFunc(func() { go work() })()`,
		"OnceValue":     `sync.OnceValue(func() int { go work(); return 0 })()`,
		"Mutex":         `mu.Lock(); go work(); mu.Unlock()`,
		"read lock":     `rw.RLock(); defer rw.RUnlock(); go work()`,
		"WaitGroup.Go":  `mu.Lock(); wg.Go(work); mu.Unlock()`,
		"its own child": `once.Do(func() { go func() { go work() }() })`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `var Work = make(chan string)
func work() { for job := range Work { probe.Note(job) } }
func start() { ` + start + ` }
func Run() { start(); go func() { defer probe.Note("ended"); started(); select {} }(); select {} }`)
			r.cancel(lookup[func()](t, pkg, "Run"))
			r.expect("ended")
			go func() { *lookup[*chan string](t, pkg, "Work") <- "alive" }()
			r.expect("alive")
			pkg.Close(t.Context())
			r.expectNothing()
		})
	}
}

func TestEndlessGoroutinesUnderALockStopWithTheirCall(t *testing.T) {
	r := newRig(t, graft.Config{Limits: graft.Limits{Goroutines: 10}})
	pkg := r.load(locks + `func Run() { mu.Lock(); defer mu.Unlock(); for { go func() { select {} }() } }`)
	if err := pkg.Do(t.Context(), lookup[func()](t, pkg, "Run")); !errors.Is(err, graft.ErrLimit) {
		t.Errorf("Do returned %v", err)
	}
	collectUntil(t, "the goroutines have ended", func() bool { return pkg.Stats().Goroutines == 0 })
}

func TestInitialisersGoroutineOutlivesTheCallThatLoads(t *testing.T) {
	r := newRig(t, graft.Config{})
	var pkg *graft.Package
	r.cancel(func() {
		pkg = r.load(`var Work = make(chan string)
func init() { go func() { probe.Note(<-Work) }() }
func Run() { probe.Note("started"); select {} }`)
		lookup[func()](t, pkg, "Run")()
	})
	go func() { *lookup[*chan string](t, pkg, "Work") <- "alive" }()
	r.expect("alive")
}

func TestHostsPanicStopsNoGoroutine(t *testing.T) {
	for name, backend := range map[string]func(){
		"ErrAbortHandler": func() { panic(http.ErrAbortHandler) },
		"nil pointer":     func() { *(*int)(nil) = 0 },
	} {
		for _, prefix := range []string{``, `defer func() { panic(recover()) }()`} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, graft.Config{})
				pkg := r.load(`var Work = make(chan string)
func Serve(next func()) { ` + prefix + `
	go func() { probe.Note(<-Work) }()
	next()
}`)
				asError[*graft.PanicError](t, r.Do(t.Context(), func() { lookup[func(func())](t, pkg, "Serve")(backend) }))
				time.Sleep(time.Millisecond) // A stop would arrive meanwhile.
				go func() { *lookup[*chan string](t, pkg, "Work") <- "alive" }()
				r.expect("alive")
			})
		}
	}
}

func TestPluginsFaultStopsItsGoroutines(t *testing.T) {
	for _, fault := range []string{`var m map[int]int; m[0] = 0`, `var p *int; *p = 0`, `new(sync.WaitGroup).Done()`, `new(sync.Mutex).Unlock()`} {
		r := newRig(t, graft.Config{})
		asError[*graft.PanicError](t, r.run(`func Run() { go func() { defer probe.Note("ended"); select {} }(); `+fault+` }`))
		r.expect("ended")
	}
}

func TestStopRunsEveryDeferredCall(t *testing.T) {
	const n = 40_000
	for name, body := range map[string]string{
		"short":            `Ran++`,
		"with a loop":      `for i := range 100 { sink += i }; Ran++`,
		"endless":          `Ran++; for {}`,
		"blocked":          `Ran++; select {}`,
		"panicking":        `Ran++; panic(recover())`,
		"deferring itself": `Ran++; var f func(); f = func() { defer f(); for {} }; if Ran < 10 { f() }`,
	} {
		for shape, pile := range map[string]string{
			"one frame":   `func pile(n int) { for range n { defer func() { %s }() }; hang() }`,
			"many frames": `func pile(n int) { if n == 0 { hang() }; defer func() { %s }(); pile(n - 1) }`,
		} {
			t.Run(name+", "+shape, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, graft.Config{})
				pkg := r.load(`var Ran, sink int
func hang() {
	defer time.Sleep(time.Hour) // This uses up the time that the deferred calls have between them.
	probe.Note("started")
	select {}
}
func Run(n int) { pile(n) }
` + fmt.Sprintf(pile, body))
				r.cancel(func() { lookup[func(int)](t, pkg, "Run")(n) })
				if ran := *lookup[*int](t, pkg, "Ran"); ran != n {
					t.Errorf("%d of %d deferred calls have run", ran, n)
				}
			})
		}
	}
}

func TestStopReachesManyWaitersInOneQueue(t *testing.T) {
	for name, wait := range map[string]string{
		"channel":   `<-ch`,
		"select":    `select { case <-ch: case other <- 1: }`,
		"Mutex":     `mu.Lock(); mu.Unlock()`,
		"readers":   `rw.RLock(); rw.RUnlock()`,
		"WaitGroup": `wg.Wait()`,
		"Cond":      `c.L.Lock(); if !open { c.Wait() }; c.L.Unlock()`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `
var ch, other, c, open = make(chan int), make(chan int), sync.NewCond(&plain), false
var Passed = make(chan bool, 1000)
func Shut() { mu.Lock(); rw.Lock(); wg.Add(1) }
func Open() { mu.Unlock(); rw.Unlock(); wg.Done(); close(ch); c.L.Lock(); open = true; for range 300 { c.Signal() }; c.L.Unlock() }
func Wait() { go func() { ` + wait + `; Passed <- true }() }
func Hang() { started(); select {} }`)
			wait := lookup[func()](t, pkg, "Wait")
			lookup[func()](t, pkg, "Shut")()
			r.cancel(func() {
				// The goroutines of the call and those of the package take turns in the queue.
				for range 300 {
					wait()
					outside := make(chan bool)
					go func() { wait(); close(outside) }()
					<-outside
					runtime.Gosched()
				}
				lookup[func()](t, pkg, "Hang")()
			})
			collectUntil(t, "the call's goroutines have ended", func() bool { return pkg.Stats().Goroutines == 300 })
			lookup[func()](t, pkg, "Open")()
			for range 300 {
				receive(t, *lookup[*chan bool](t, pkg, "Passed"))
			}
		})
	}
}

func TestBrokenPanicValue(t *testing.T) {
	for name, decls := range map[string]string{
		"Error recurses":       `type T struct{}; func (t T) Error() string { return t.Error() }; var v T`,
		"Error prints itself":  `type T struct{}; func (t T) Error() string { return fmt.Sprint(t) }; var v T`,
		"String recurses":      `type T struct{}; func (t T) String() string { return t.String() }; var v = []T{{}}`,
		"Error loops":          `type T struct{}; func (t T) Error() string { for {} }; var v T`,
		"Error blocks":         `type T struct{}; func (t T) Error() string { r, _ := io.Pipe(); r.Read(nil); return "" }; var v T`,
		"Error panics":         `type T struct{}; func (t T) Error() string { panic(t) }; var v T`,
		"Error exits":          `type T struct{}; func (t T) Error() string { os.Exit(1); return "" }; var v T`,
		"Unwrap has a cycle":   `type T struct{ error }; func (t T) Unwrap() error { return t }; var v T`,
		"Is recurses":          `type T struct{ error }; func (t T) Is(e error) bool { return t.Is(e) }; var v T`,
		"map has a cycle":      `var v = map[int]any{}; func init() { v[0] = v }`,
		"slice has a cycle":    `type T struct{ s []any }; var v = &T{make([]any, 1)}; func init() { v.s[0] = v.s }`,
		"host error's cycle":   `var v = &os.PathError{}; func init() { v.Err = v }`,
		"exponentially shared": `var v any; func init() { for range 100 { v = []any{v, v} } }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, graft.Config{})
			pkg := r.load(decls + `; func Run() { panic(v) }; func Go() { go Run() }`)
			lookup[func()](t, pkg, "Go")()
			for _, err := range []error{r.Do(t.Context(), lookup[func()](t, pkg, "Run")), receive(t, r.errors)} {
				mustContain(t, asError[*graft.PanicError](t, err).Error(), "panic: value of type ")
				if _, isExit := errors.AsType[*graft.ExitError](err); isExit || errors.Is(err, context.Canceled) {
					t.Errorf("%v matches another error", err)
				}
			}
		})
	}
}

func TestPanicValueMayUseTheLockThatItsCallHeld(t *testing.T) {
	err := newRig(t, graft.Config{}).run(`type T struct{ sync.Mutex }
func (t *T) Error() string { t.Lock(); defer t.Unlock(); return "locked" }
func Run() { t := new(T); t.Lock(); panic(t) }`)
	mustContain(t, err.Error(), "panic: locked")
}

func TestFatalByReflectionIsAnExit(t *testing.T) {
	r := newRig(t, exporting(map[string]any{"Logger": new(log.New(io.Discard, "", 0))}))
	err := r.run(`func Run() { reflect.ValueOf(api.Logger).MethodByName("Fatalf").Call([]reflect.Value{reflect.ValueOf("%d"), reflect.ValueOf(1)}) }`)
	asError[*graft.ExitError](t, err)
}

// The record of a short call is used again, and a stop that comes late must not find the next call in it.
func TestLateStopSparesTheNextCall(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.startWith(`func Add(a, b int) int { return a + b }`, graft.Options{Limits: graft.Limits{Grace: -1}})
	add := lookup[func(int, int) int](t, pkg, "Add")
	for range 20_000 {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		_ = pkg.Do(ctx, func() { add(1, 2) })
		err := pkg.Do(context.Background(), func() {
			runtime.Gosched()
			add(1, 2)
		})
		if err != nil {
			t.Fatalf("a call that nobody cancelled has failed: %v", err)
		}
	}
}
