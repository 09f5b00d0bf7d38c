package graft_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/graftgo/graft"
)

func TestCallAfterClosePanics(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`type T int; func (T) String() string { return "t" }; func New() (fmt.Stringer, func()) { return T(1), func() {} }`)
	create := lookup[func() (fmt.Stringer, func())](t, pkg, "New")
	value, closure := create()
	for range 2 {
		if err := pkg.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	for name, call := range map[string]func(){"function": func() { create() }, "method": func() { _ = value.String() }, "closure": closure} {
		if v := panicValue(call); v != graft.ErrClosed {
			t.Errorf("a %s panics with %v", name, v)
		}
		if err := r.Do(t.Context(), call); !errors.Is(err, graft.ErrClosed) {
			t.Errorf("a %s under Do returns %v", name, err)
		}
	}
	if _, err := graft.Lookup[any](pkg, "New"); !errors.Is(err, graft.ErrClosed) {
		t.Errorf("Lookup returns %v", err)
	}
}

func TestCloseWaitsForCalls(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`func Run(ch chan int) { probe.Note("started"); <-ch; probe.Call(func() { probe.Note("finished") }) }`)
	run, ch := lookup[func(chan int)](t, pkg, "Run"), make(chan int)
	result := r.start(t.Context(), func() { run(ch) })
	time.AfterFunc(20*time.Millisecond, func() { close(ch) })
	if err := pkg.Close(t.Context()); err != nil || len(r.events) != 1 {
		t.Errorf("Close returned %v, and the call has finished: %t", err, len(r.events) == 1)
	}
	if err := receive(t, result); err != nil {
		t.Error(err)
	}
}

func TestCloseOutOfTimeStopsOnlyCallsInThePackage(t *testing.T) {
	r := newRig(t, graft.Config{})
	const decls = `func Wait(ch chan int) { probe.Note("started"); <-ch }; func Spin() { probe.Note("started"); for {} }`
	closing, staying := r.load(decls), r.load(decls)
	ch := make(chan int)
	wait, otherWait := lookup[func(chan int)](t, closing, "Wait"), lookup[func(chan int)](t, staying, "Wait")
	inside := []<-chan error{r.start(t.Context(), func() { wait(ch) }), r.start(t.Context(), lookup[func()](t, closing, "Spin"))}
	outside := r.start(t.Context(), func() { otherWait(ch) })

	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := closing.Close(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Close returned %v", err)
	}
	for _, result := range inside {
		if err := receive(t, result); !errors.Is(err, graft.ErrClosed) {
			t.Errorf("a call in the package returned %v", err)
		}
	}
	close(ch)
	if err := receive(t, outside); err != nil {
		t.Errorf("a call in another package returned %v", err)
	}
}

func TestCloseUnderDo(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`func F() {}`)
	var closeErr error
	if err := r.Do(t.Context(), func() { closeErr = pkg.Close(t.Context()) }); err != nil || closeErr != nil {
		t.Errorf("Do returned %v and Close %v", err, closeErr)
	}
}

func TestCloseStopsGoroutines(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
func work(f func()) { defer probe.Note("ended"); probe.Note("started"); f() }
func init() {
	go work(func() { for {} })
	go work(func() { time.Sleep(time.Hour) })
	time.AfterFunc(0, func() { work(func() { select {} }) })
}`)
	r.expect("started", "started", "started")
	pkg.Close(t.Context())
	r.expect("ended", "ended", "ended")
}

func TestCloseEndsSuspendedIterators(t *testing.T) {
	r := newRig(t, graft.Config{})
	before := runtime.NumGoroutine()
	pkg := r.load(`
func count(yield func(int) bool) {
	defer probe.Note("ended")
	for i := 0; yield(i); i++ {}
}
var Next, _ = iter.Pull(count)
var NeverCalled, _ = iter.Pull(count)`)
	next := *lookup[*func() (int, bool)](t, pkg, "Next")
	next()
	pkg.Close(t.Context())
	r.expect("ended")
	collectUntil(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= before })
}

// The race detector sees the runtime's accesses to the map.
func TestCloseEndsIteratorsOneAtATime(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
var state = map[int]int{}
func named(name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		defer func() {
			for i := range 1000 { state[i]++ }
			probe.Note(name)
		}()
		yield(0)
	}
}
func init() {
	for _, name := range []string{"first", "second"} {
		next, _ := iter.Pull(named(name))
		next()
	}
	go func() {
		defer probe.Note("owner")
		next, stop := iter.Pull(named("owned"))
		defer stop()
		next()
		probe.Note("started")
		select {}
	}()
}`)
	r.expect("started")
	pkg.Close(t.Context())
	r.expect("owned", "owner", "first", "second")
}

func TestCloseEndsIteratorsWhileCodeIsStuckInTheHost(t *testing.T) {
	unstick := make(chan struct{})
	r := newRig(t, exporting(map[string]any{"Stick": func() { <-unstick }}))
	before := runtime.NumGoroutine()
	pkg := r.load(`
func stick() { probe.Note("stuck"); api.Stick() }
var idle, _ = iter.Pull(func(yield func(int) bool) { yield(0) })
var Busy, _ = iter.Pull(func(yield func(int) bool) { stick(); yield(0) })
func init() { idle(); go stick() }`)
	busy := *lookup[*func() (int, bool)](t, pkg, "Busy")
	go func() {
		defer func() { recover() }()
		busy()
	}()
	r.expect("stuck", "stuck")
	pkg.Close(t.Context())
	close(unstick)
	collectUntil(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= before })
}

// Resuming such an iterator from another thread would be fatal.
func TestCloseLeavesAnIteratorOfALockedThread(t *testing.T) {
	r := newRig(t, graft.Config{})
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pkg := r.load(`
var Next, _ = iter.Pull(func(yield func(int) bool) { defer probe.Note("ended"); yield(0) })
func init() { Next() }`)
	pkg.Close(t.Context())
	r.expectNothing()
}

func TestCloseDropsCallbacksAndVariables(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, graft.Config{Args: []string{"plug"}, Stderr: io.Discard})
	pkg := r.load(`
var State = new([1 << 10]byte)
func Setup(ctx context.Context, watched *[64]byte) {
	state := State
	late := func() { state[0]++; probe.Note("too late") }
	time.AfterFunc(time.Hour, late)
	context.AfterFunc(ctx, late)
	runtime.AddCleanup(watched, func(f func()) { f() }, late)
	runtime.SetFinalizer(watched, func(any) { late() })
	flag.Func("late", "", func(string) error { late(); return nil })
	log.SetOutput(writer(late))
	go func() { defer runtime.KeepAlive(late); select {} }()
}
type writer func()
func (writer) Write(b []byte) (int, error) { return len(b), nil }`)
	state, watched := weak.Make(*lookup[**[1 << 10]byte](t, pkg, "State")), new([64]byte)
	setup := lookup[func(context.Context, *[64]byte)](t, pkg, "Setup")
	setup(ctx, watched)
	pkg.Close(t.Context())
	collectUntil(t, "the plugin's state is freed", func() bool { return state.Value() == nil })

	cancel()
	gone := make(chan bool, 1)
	runtime.AddCleanup(watched, func(bool) { gone <- true }, true)
	collectUntil(t, "the watched object is freed", func() bool { return len(gone) > 0 })
	r.expectNothing()
	runtime.KeepAlive(setup)
	runtime.KeepAlive(pkg)
}

func TestValuesOutliveClose(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
type Key struct { Name string; Weight float64; Inner any; Ptr *int ` + "`tag:\"p\"`" + ` }
func (Key) Method() {}
var global = 5
func Make() []any {
	k := Key{"a constant", 1.5, [2]string{"x", "y"}, &global}
	return []any{k, k, map[Key]int{k: 1}}
}`)
	values := lookup[func() []any](t, pkg, "Make")()
	r.Close()
	for range 3 {
		newRig(t, graft.Config{}).load(`var Litter = make([]string, 1000)`)
		runtime.GC()
	}
	key := reflect.ValueOf(values[0])
	if values[0] != values[1] || !map[any]bool{values[0]: true}[values[1]] || reflect.ValueOf(values[2]).MapIndex(key).Int() != 1 {
		t.Error("equal values no longer compare or hash as equal")
	}
	got := fmt.Sprint(key.Type(), key.Field(0), key.Field(2), key.Field(3).Elem(), key.Type().Field(3).Tag, key.Type().Method(0).Name)
	mustContain(t, got, "plug.Key", "a constant", "[x y] 5", `tag:"p"`, "Method")
}

func TestEngineClose(t *testing.T) {
	before := runtime.NumGoroutine()
	stdout := new(buffer)
	r := newRig(t, graft.Config{Stdout: stdout})
	run := lookup[func()](t, r.load(`
func init() { go func() { select {} }() }
func Run() { defer os.Stdout.WriteString("last words"); probe.Note("started"); for {} }`), "Run")
	result := r.start(t.Context(), run)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	_, loadErr := r.Load(t.Context(), plugin(""), "plug")
	for what, err := range map[string]error{"the call in flight": receive(t, result), "Do": r.Do(t.Context(), func() {}), "Load": loadErr} {
		if !errors.Is(err, graft.ErrClosed) {
			t.Errorf("%s returned %v", what, err)
		}
	}
	if v := panicValue(run); v != graft.ErrClosed {
		t.Errorf("a plain call panics with %v", v)
	}
	mustContain(t, stdout.String(), "last words")
	collectUntil(t, "the engine's goroutines have ended", func() bool { return runtime.NumGoroutine() <= before })
}

func TestContextsEndAfterTheirParentsPackageIsClosed(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
type wrapped struct{ context.Context }
type own struct { context.Context; done chan struct{} }
func (c own) Done() <-chan struct{} { return c.done }
func (c own) Err() error { return context.Canceled }

func Derive(done chan struct{}) (a, b context.Context, cancel func()) {
	a, cancel = context.WithTimeout(context.WithValue(wrapped{context.Background()}, 1, 2), time.Hour)
	b, _ = context.WithCancel(own{context.Background(), done})
	return a, b, cancel
}`)
	done := make(chan struct{})
	a, b, cancel := lookup[func(chan struct{}) (a, b context.Context, cancel func())](t, pkg, "Derive")(done)
	if v := a.Value(1); v != 2 {
		t.Errorf("the value of the parent is %v, want 2", v)
	}
	mustContain(t, fmt.Sprint(b), "plug.own.WithCancel")
	pkg.Close(t.Context())
	cancel() // as its timer would
	close(done)
	for _, ctx := range []context.Context{a, b} {
		if receive(t, ctx.Done()); ctx.Err() != context.Canceled {
			t.Errorf("a context ended with %v", ctx.Err())
		}
	}
}
