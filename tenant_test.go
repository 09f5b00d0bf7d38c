package graft_test

import (
	"context"
	"errors"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/graftgo/graft"
)

const blocking = `func Wait(ch chan bool) { go func() { <-ch }(); probe.Note("started"); <-ch }`

// startWait calls the function Wait of blocking under d. It returns the end of that, and its result.
func (r *rig) startWait(d doer, pkg *graft.Package) (end func(), result <-chan error) {
	ch := make(chan bool)
	errs := make(chan error, 1)
	wait := lookup[func(chan bool)](r.t, pkg, "Wait")
	go func() { errs <- d.Do(r.t.Context(), func() { wait(ch) }) }()
	r.expect("started")
	return func() { close(ch) }, errs
}

func closeInBackground(ctx context.Context, pkg *graft.Package) <-chan error {
	closed := make(chan error, 1)
	go func() { closed <- pkg.Close(ctx) }()
	return closed
}

func TestCloseWaitsOnlyForItsOwnDo(t *testing.T) {
	r := newRig(t, graft.Config{})
	idle, busy := r.load(blocking), r.load(blocking)
	end, result := r.startWait(busy, busy)
	if err := receive(t, closeInBackground(t.Context(), idle)); err != nil {
		t.Error(err)
	}

	closed := closeInBackground(t.Context(), busy)
	collectUntil(t, "Do refuses new calls", func() bool { return busy.Do(t.Context(), func() {}) == graft.ErrClosed })
	if len(closed) > 0 {
		t.Error("Close has not waited for the call in flight")
	}
	end()
	if err := errors.Join(receive(t, result), receive(t, closed)); err != nil {
		t.Error(err)
	}
	if err := busy.Do(t.Context(), func() { t.Error("Do made the call") }); err != graft.ErrClosed {
		t.Errorf("Do returned %v", err)
	}
}

func TestImpatientCloseStopsOnlyItsOwnCalls(t *testing.T) {
	r := newRig(t, graft.Config{})
	closing, other := r.load(blocking), r.load(blocking)
	_, stopped := r.startWait(closing, closing)
	end, spared := r.startWait(other, other)
	if err := closing.Close(endedContext()); !errors.Is(err, context.Canceled) {
		t.Errorf("Close returned %v", err)
	}
	if err := receive(t, stopped); !errors.Is(err, graft.ErrClosed) {
		t.Errorf("the call into the closed package returned %v", err)
	}
	end()
	if err := receive(t, spared); err != nil {
		t.Errorf("the call into the other returned %v", err)
	}
}

func TestStatsCountCallsAndGoroutines(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg, other := r.load(blocking), r.load(blocking)
	expect := func(pkg *graft.Package, n int) {
		t.Helper()
		collectUntil(t, "the figures are right", func() bool {
			stats := pkg.Stats()
			return stats.Calls == n && stats.Goroutines == n
		})
	}
	endFirst, _ := r.startWait(pkg, pkg)
	r.startWait(pkg, pkg)
	expect(pkg, 2)
	expect(other, 0)
	endFirst()
	expect(pkg, 1)
	pkg.Close(endedContext())
	expect(pkg, 0)
}

func TestErrorsHaveThePackagesName(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.startWith(`
func Panic() { panic("boom") }
func Exit() { os.Exit(3) }
func Hang(cancel func()) { cancel(); select {} }
func Go() { go Panic() }`, graft.Options{Name: "jwt@acme"})
	expect := func(err error, want string) {
		t.Helper()
		if err == nil || err.Error() != "jwt@acme: "+want {
			t.Errorf("the error is %v, want the name and %q", err, want)
		}
	}
	for _, d := range []doer{pkg, r.Engine} {
		expect(d.Do(t.Context(), lookup[func()](t, pkg, "Panic")).(*graft.PanicError), "panic: boom")
		expect(d.Do(t.Context(), lookup[func()](t, pkg, "Exit")).(*graft.ExitError), "exit status 3")

		ctx, cancel := context.WithCancel(t.Context())
		err := d.Do(ctx, func() { lookup[func(func())](t, pkg, "Hang")(cancel) })
		expect(err, "context canceled")
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%v does not match the context's error", err)
		}
	}
	lookup[func()](t, pkg, "Go")()
	expect(receive(t, r.errors), "panic: boom")
	pkg.Close(t.Context())
	expect(pkg.Do(t.Context(), func() {}), graft.ErrClosed.Error())
}

func TestProfilesHaveThePackagesName(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.startWith(`func Go() { go func() { probe.Note("started"); select {} }() }`, graft.Options{Name: "jwt@acme"})
	profile := func() string {
		var text strings.Builder
		pprof.Lookup("goroutine").WriteTo(&text, 1)
		return text.String()
	}
	pprof.Do(t.Context(), pprof.Labels("area", "eu", "route", "/"), func(context.Context) {
		pkg.Do(t.Context(), func() { mustContain(t, profile(), `{"area":"eu", "graft":"jwt@acme", "route":"/"}`) })
		mustContain(t, profile(), `{"area":"eu", "route":"/"}`)
	})
	lookup[func()](t, pkg, "Go")()
	r.expect("started")
	mustContain(t, profile(), `{"graft":"jwt@acme"}`)
}

func TestWaitGroupGoThroughAnInterfaceIsTheInstances(t *testing.T) {
	r := newRig(t, graft.Config{})
	errs := make(chan error, 1)
	pkg := r.startWith(`
type group interface{ Go(func()) }
var groups = []group{new(sync.WaitGroup), new(struct{ sync.WaitGroup })}
func Run(i int) { groups[i].Go(func() { panic(i) }) }`, graft.Options{OnError: func(err error) { errs <- err }})
	for i := range 2 {
		r.Do(t.Context(), func() { lookup[func(int)](t, pkg, "Run")(i) })
		asError[*graft.PanicError](t, receive(t, errs))
	}
}

// A stuckWriter does not return from Write until it is closed.
type stuckWriter chan bool

func (w stuckWriter) Write(b []byte) (int, error) {
	<-w
	return len(b), nil
}

func TestCloseDoesNotWaitForAStuckWriter(t *testing.T) {
	r := newRig(t, graft.Config{})
	w := make(stuckWriter)
	defer close(w)
	pkg := r.startWith(`func Run() { os.Stdout.WriteString("text") }`, graft.Options{Stdout: w})
	if err := pkg.Do(t.Context(), lookup[func()](t, pkg, "Run")); err != nil {
		t.Error(err)
	}
	if err := receive(t, closeInBackground(t.Context(), pkg)); err != nil {
		t.Error(err)
	}
}
