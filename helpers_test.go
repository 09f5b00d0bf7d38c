package graft_test

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std"
)

// patience bounds the wait for something that must happen. No test depends on
// how soon it does.
const patience = time.Minute

// A rig is an engine whose loaded code can report to the test through package
// "test/probe".
type rig struct {
	*graft.Engine
	t      testing.TB
	events chan string // from probe.Note
	errors chan error  // from OnError
}

// newRig adds the standard library, the probe and an OnError to cfg. Unless that has a
// grace, there is none, so that the tests of stops are quick.
func newRig(t testing.TB, cfg graft.Config) *rig {
	t.Helper()
	r := &rig{t: t, events: make(chan string, 100), errors: make(chan error, 100)}
	cfg.Imports = append(append(std.All(), cfg.Imports...), graft.Export("test/probe", map[string]any{
		"Note": func(event string) { r.events <- event },
		"Call": func(f func()) { f() },
	}))
	if !cfg.Process {
		cfg.Limits.Grace = cmp.Or(cfg.Limits.Grace, -1)
	}
	cfg.OnError = func(err error) { r.errors <- err }
	r.Engine = newEngine(t, cfg)
	t.Cleanup(func() {
		r.Close()
		if len(r.errors) > 0 {
			t.Errorf("OnError got %v", <-r.errors)
		}
	})
	return r
}

func newEngine(t testing.TB, cfg graft.Config) *graft.Engine {
	t.Helper()
	eng, err := graft.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { eng.Close() })
	return eng
}

func exporting(symbols map[string]any) graft.Config {
	return graft.Config{Imports: []*host.Package{graft.Export("example.com/api", symbols)}}
}

var knownImports = []string{
	"bufio", "context", "encoding/binary", "encoding/json", "encoding/xml", "errors", "example.com/api", "flag", "fmt", "io", "iter", "log",
	"net/http", "os", "reflect", "runtime", "sort", "sync", "test/probe", "time",
}

// plugin returns a file system in which plug/plug.go holds decls. The package
// clause and the imports that decls needs go on its first line, so that the line
// numbers stay.
func plugin(decls string) fstest.MapFS {
	header := "package plug; "
	for _, imp := range knownImports {
		if regexp.MustCompile(`\b` + path.Base(imp) + `\.[A-Z]`).MatchString(decls) {
			header += `import "` + imp + `"; `
		}
	}
	return fstest.MapFS{"plug/plug.go": {Data: []byte(header + decls)}}
}

func (r *rig) load(decls string) *graft.Package {
	r.t.Helper()
	pkg, err := r.Load(r.t.Context(), plugin(decls), "plug")
	if err != nil {
		r.t.Fatal(err)
	}
	return pkg
}

// run loads decls and calls their function Run under Do.
func (r *rig) run(decls string) error {
	r.t.Helper()
	return r.Do(r.t.Context(), lookup[func()](r.t, r.load(decls), "Run"))
}

// start calls fn under Do on another goroutine, and waits until it notes "started".
func (r *rig) start(ctx context.Context, fn func()) <-chan error {
	r.t.Helper()
	result := make(chan error, 1)
	go func() { result <- r.Do(ctx, fn) }()
	r.expect("started")
	return result
}

// cancel starts fn, cancels it, and checks that it stops for that reason.
func (r *rig) cancel(fn func()) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	result := r.start(ctx, fn)
	cancel()
	if err := receive(r.t, result); !errors.Is(err, context.Canceled) {
		r.t.Fatalf("Do returned %v, want the context's error", err)
	}
}

func (r *rig) expect(events ...string) {
	r.t.Helper()
	for _, want := range events {
		if got := receive(r.t, r.events); got != want {
			r.t.Fatalf("the plugin noted %q, want %q", got, want)
		}
	}
}

func (r *rig) expectNothing() {
	r.t.Helper()
	if len(r.events) > 0 {
		r.t.Errorf("the plugin noted %q", <-r.events)
	}
}

func lookup[T any](t testing.TB, pkg *graft.Package, name string) T {
	t.Helper()
	v, err := graft.Lookup[T](pkg, name)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func receive[T any](t testing.TB, ch <-chan T) T {
	t.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(patience):
		t.Fatal("gave up waiting")
		panic("unreachable")
	}
}

// collectUntil runs the collector until done reports true.
func collectUntil(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
		runtime.GC()
	}
}

func asError[E error](t testing.TB, err error) E {
	t.Helper()
	e, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("the error is %v, want a %T", err, e)
	}
	return e
}

func panicValue(f func()) (v any) {
	defer func() { v = recover() }()
	f()
	return nil
}

func mustContain(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// A buffer collects output that may be read while it is written.
type buffer struct {
	mu sync.Mutex
	b  strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}
