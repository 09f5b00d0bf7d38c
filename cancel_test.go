package graft_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/graftgo/graft"
)

// endless are statements that only a stop can end.
var endless = map[string]string{
	"empty loop":       `for {}`,
	"counting loop":    `for i := 0; ; i++ { sink += i }`,
	"goto":             `again: sink++; goto again`,
	"range over int":   `for range 1 << 62 { sink++ }`,
	"range over func":  `for range func(yield func() bool) { for yield() {} } {}`,
	"wide recursion":   `var f func(n int); f = func(n int) { if n > 0 { f(n-1); f(n-1) } }; f(100)`,
	"loop in callback": `sort.Slice(make([]int, 2), func(i, j int) bool { for {} })`,
	"pulled iterator":  `next, _ := iter.Pull(func(func(int) bool) { for {} }); next()`,
	"send":             `make(chan int) <- 1`,
	"receive":          `<-make(chan int)`,
	"nil channel":      `var ch chan int; <-ch`,
	"range over chan":  `for range make(chan int) {}`,
	"select":           `select { case make(chan int) <- 1: case <-make(chan int): }`,
	"select of one":    `select { case sink = <-make(chan int): }`,
	"empty select":     `select {}`,
	"polling select":   `for ch := make(chan int); ; { select { case <-ch: default: } }`,
	"sleep":            `time.Sleep(time.Hour)`,
	"timer":            `<-time.After(time.Hour)`,
	"WaitGroup.Wait":   `var wg sync.WaitGroup; wg.Add(1); go func() { for sink >= 0 {}; wg.Done() }(); wg.Wait()`,
	"recover":          `for { func() { defer func() { recover() }(); for {} }() }`,
	"swallowed by fmt": `for { _ = fmt.Sprint(spinner{}) }`,
	"deferred loop":    `defer func() { for {} }(); for {}`,
	"deferred receive": `defer func() { <-make(chan int) }(); for {}`,
}

func endlessPlugin(name, stmt string) string {
	return `var sink int
type spinner struct{}
func (spinner) String() string { for {} }
func ` + name + `() { probe.Note("started"); ` + stmt + ` }`
}

func TestCancelStopsCall(t *testing.T) {
	for name, stmt := range endless {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			run := lookup[func()](t, r.load(endlessPlugin("Run", stmt)), "Run")
			r.cancel(run)
			r.cancel(run) // the package is still usable
		})
	}
}

func TestCancelStopsInitialiser(t *testing.T) {
	for _, name := range []string{"empty loop", "receive", "select", "sleep"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			ctx, cancel := context.WithCancel(t.Context())
			go func() { <-r.events; cancel() }()
			if _, err := r.Load(ctx, plugin(endlessPlugin("init", endless[name])), "plug"); !errors.Is(err, context.Canceled) {
				t.Errorf("Load returned %v", err)
			}
		})
	}
}

func TestEndedContextRunsNothing(t *testing.T) {
	r := newRig(t, graft.Config{})
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("shutting down")
	cancel(cause)
	if err := r.Do(ctx, func() { t.Error("Do made the call") }); !errors.Is(err, context.Canceled) || !errors.Is(err, cause) {
		t.Errorf("Do returned %v", err)
	}
	if _, err := r.Load(ctx, plugin(`func init() { probe.Note("init") }`), "plug"); !errors.Is(err, context.Canceled) {
		t.Errorf("Load returned %v", err)
	}
	r.expectNothing()
}

func TestStopRunsDeferredFunctions(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
var Mu sync.Mutex
func Run() {
	Mu.Lock()
	defer Mu.Unlock()
	defer func() {
		for _, event := range []string{"one", "two"} {
			probe.Note(event)
		}
	}()
	defer func() { recover() }()
	probe.Note("started")
	for {}
}`)
	r.cancel(lookup[func()](t, pkg, "Run"))
	r.expect("one", "two")
	if !lookup[*sync.Mutex](t, pkg, "Mu").TryLock() {
		t.Error("the lock is still held")
	}
}

func TestStopDoesNotCutADeferredFunctionShort(t *testing.T) {
	release := make(chan bool)
	r := newRig(t, exporting(map[string]any{"Pause": func() { <-release }}))
	run := lookup[func()](t, r.load(`func Run() {
	defer func() {
		probe.Note("started")
		api.Pause()
		for range 3 {
			time.Sleep(time.Microsecond)
		}
		probe.Note("finished")
	}()
}`), "Run")
	ctx, cancel := context.WithCancel(t.Context())
	result := r.start(ctx, run)
	cancel()
	close(release)
	receive(t, result)
	if len(r.events) == 0 {
		t.Error("the deferred function did not finish")
	}
}

func TestCallBlockedInTheHostStopsAfterwards(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	r := newRig(t, exporting(map[string]any{"Lock": mu.Lock}))
	ctx, cancel := context.WithCancel(t.Context())
	result := r.start(ctx, lookup[func()](t, r.load(`func Run() { probe.Note("started"); api.Lock(); for {} }`), "Run"))
	cancel()
	mu.Unlock()
	if err := receive(t, result); !errors.Is(err, context.Canceled) {
		t.Errorf("Do returned %v", err)
	}
}

const workers = `
var Work = make(chan string)
func Start() {
	go func() {
		defer probe.Note("ended")
		go func() {
			defer probe.Note("ended")
			for job := range Work { if job != "" { probe.Note(job) } }
		}()
		select {}
	}()
}
func Hang() { Start(); Work <- "started"; select {} }
func Fail() { Start(); Work <- "started"; Work <- ""; panic(1) }`

func TestGoroutinesStopWithTheirCall(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(workers)
	r.cancel(lookup[func()](t, pkg, "Hang"))
	r.expect("ended", "ended")

	asError[*graft.PanicError](t, r.Do(t.Context(), lookup[func()](t, pkg, "Fail")))
	r.expect("started", "ended", "ended")
}

func TestGoroutinesOutliveANormalReturn(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(workers)
	ctx, cancel := context.WithCancel(t.Context())
	if err := r.Do(ctx, lookup[func()](t, pkg, "Start")); err != nil {
		t.Fatal(err)
	}
	cancel()
	for range 100 {
		*lookup[*chan string](t, pkg, "Work") <- "job"
		r.expect("job")
	}
}

func TestStopLeavesOtherCallsAlone(t *testing.T) {
	r := newRig(t, graft.Config{})
	serve := lookup[func(chan int)](t, r.load(`func Serve(ch chan int) {
	probe.Note("started")
	for n := range ch { ch <- n + 1 }
}`), "Serve")
	ch := make(chan int)
	result := r.start(t.Context(), func() { serve(ch) })
	for i := range 20 {
		r.cancel(func() { serve(make(chan int)) })
		if ch <- i; receive(t, ch) != i+1 {
			t.Fatal("wrong answer")
		}
	}
	close(ch)
	if err := receive(t, result); err != nil {
		t.Error(err)
	}
}

func TestPulledIteratorServesSeveralCalls(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`
var Next, Stop = iter.Pull(func(yield func(int) bool) { for i := 0; yield(i); i++ {} })
func Hang() { Next(); probe.Note("started"); select {} }`)
	next := *lookup[*func() (int, bool)](t, pkg, "Next")
	defer (*lookup[*func()](t, pkg, "Stop"))()
	r.cancel(lookup[func()](t, pkg, "Hang"))
	var n int
	if err := r.Do(t.Context(), func() { n, _ = next() }); err != nil || n != 1 {
		t.Errorf("the next call got %d, %v", n, err)
	}
}

// The loop is the host's, and all that it calls of the plugin is a leaf.
func TestCancelStopsTheHostsLoopOverAMethod(t *testing.T) {
	r := newRig(t, graft.Config{})
	r.cancel(lookup[func()](t, r.load(`
type endless struct{}
func (endless) Read(b []byte) (int, error) { return len(b), nil }
func Run() { probe.Note("started"); io.Copy(io.Discard, endless{}) }`), "Run"))
}
