package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// lines passes on each message of a logger.
type lines chan string

func (l lines) Write(b []byte) (int, error) {
	l <- string(b)
	return len(b), nil
}

// A fixture is a running gateway whose middleware is a copy of the example's.
type fixture struct {
	t        *testing.T
	file     string
	original string
	logged   lines
	server   *httptest.Server
}

func newFixture(t *testing.T) *fixture {
	original, err := os.ReadFile("middleware/middleware.go")
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, file: filepath.Join(t.TempDir(), "middleware.go"), original: string(original), logged: make(lines, 1000)}
	f.save(f.original)
	g, err := newGateway(f.file, http.HandlerFunc(backend), log.New(f.logged, "", 0))
	if err != nil {
		t.Fatal(err)
	}
	f.server = httptest.NewServer(g)
	var watching sync.WaitGroup
	watching.Go(func() { g.watch(t.Context(), time.Millisecond) })
	t.Cleanup(func() {
		watching.Wait()
		f.server.Close()
		g.engine.Close()
	})
	return f
}

func (f *fixture) save(source string) {
	if err := os.WriteFile(f.file+".new", []byte(source), 0o666); err != nil {
		f.t.Fatal(err)
	}
	// Windows refuses to replace a file at a moment when the gateway reads it.
	for tries := 0; os.Rename(f.file+".new", f.file) != nil; tries++ {
		if time.Sleep(time.Millisecond); tries == 1000 {
			f.t.Fatal("cannot replace", f.file)
		}
	}
}

// edit changes the original and waits for the gateway to log want.
func (f *fixture) edit(old, new, want string) {
	f.t.Helper()
	f.save(strings.Replace(f.original, old, new, 1))
	select {
	case line := <-f.logged:
		if !strings.Contains(line, want) {
			f.t.Fatalf("the gateway logged %q, want %q", line, want)
		}
	case <-time.After(time.Minute):
		f.t.Fatalf("the gateway did not log %q", want)
	}
}

// get returns the header that the middleware sets.
func (f *fixture) get() (string, error) {
	resp, err := f.server.Client().Get(f.server.URL)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || !strings.HasPrefix(string(body), "the backend got") {
		return "", fmt.Errorf("status %d, body %q, error %v", resp.StatusCode, body, err)
	}
	return resp.Header.Get("X-Middleware"), nil
}

func (f *fixture) expect(want string) {
	f.t.Helper()
	if got, err := f.get(); got != want || err != nil {
		f.t.Fatalf("got version %q and error %v, want version %q", got, err, want)
	}
}

func TestEditsLoseNoRequest(t *testing.T) {
	f := newFixture(t)
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	var served atomic.Int64
	for range 4 {
		clients.Go(func() {
			for ctx.Err() == nil {
				if _, err := f.get(); err != nil {
					t.Error(err)
					return
				}
				served.Add(1)
			}
		})
	}

	broken := []struct{ old, new, logged string }{
		{"w.Header()", "w.Header(", "middleware.go:16:"},
		{"w.Header()", "w.Heather()", "w.Heather undefined"},
		{"func Wrap", "func Wrapper", "named Wrap"},
		{"func Wrap", "func init() { panic(`oops`) }; func Wrap", "panic: oops"},
	}
	for i := range 12 {
		version := fmt.Sprint("version ", i)
		f.edit("edit me", version, "reloaded")
		f.expect(version)
		b := broken[i%len(broken)]
		f.edit(b.old, b.new, b.logged)
		f.expect(version)
	}
	if served.Load() == 0 {
		t.Error("no request was made during the edits")
	}
}

func TestFaultyMiddlewareCostsOnlyItsRequests(t *testing.T) {
	f := newFixture(t)
	f.edit("next.ServeHTTP(w, r)", "next.ServeHTTP(w, nil)", "reloaded")
	if _, err := f.get(); err == nil || !strings.Contains(err.Error(), "status 502") || !strings.Contains(<-f.logged, "nil pointer") {
		t.Fatalf("the request ended with %v", err)
	}
	f.edit("edit me", "mended", "reloaded")
	f.expect("mended")
}
