package main

import (
	"context"
	"fmt"
	"io"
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

// A source is a copy of a tenant's one file, which a test can edit.
type source struct {
	file, original string
}

// copyTenant copies the tenant in from, which has a file of its own name, to a new directory.
func copyTenant(t *testing.T, to, from string) source {
	name := filepath.Base(from) + ".go"
	original, err := os.ReadFile(filepath.Join(from, name))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		t.Fatal(err)
	}
	s := source{file: filepath.Join(to, name), original: string(original)}
	s.edit(t, "", "")
	return s
}

// edit saves the original with one replacement. The gateway never sees half of the file.
func (s source) edit(t *testing.T, old, new string) {
	temporary := filepath.Dir(s.file) + ".new"
	if err := os.WriteFile(temporary, []byte(strings.Replace(s.original, old, new, 1)), 0o666); err != nil {
		t.Error(err)
		return
	}
	// Windows refuses to replace a file at a moment when the gateway reads it.
	for tries := 0; os.Rename(temporary, s.file) != nil; tries++ {
		if tries == 1000 {
			t.Error("cannot replace", s.file)
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// A reply is what a client has got.
type reply struct {
	status        int
	version, body string
}

func get(ctx context.Context, client *http.Client, url string) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, "GET", url, nil)
	if err != nil {
		return reply{}, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return reply{status: resp.StatusCode, version: resp.Header.Get("X-Version"), body: string(body)}, err
}

// isServed reports whether the request has passed through the middleware to the backend.
func (r reply) isServed() bool {
	return r.status == http.StatusOK && r.version != "" && strings.HasPrefix(r.body, "the backend got")
}

// A fixture is a running gateway with copies of the example's tenants.
type fixture struct {
	t      *testing.T
	acme   source
	logged lines
	server *httptest.Server
}

func newFixture(t *testing.T) *fixture {
	dir := t.TempDir()
	f := &fixture{t: t, acme: copyTenant(t, filepath.Join(dir, "acme"), "tenants/acme"), logged: make(lines, 1000)}
	copyTenant(t, filepath.Join(dir, "globex"), "tenants/globex")
	g, err := newGateway(config{
		Dir:     dir,
		Cache:   filepath.Join(t.TempDir(), "cache"),
		PlanOf:  planOf,
		Backend: http.HandlerFunc(backend),
		Poll:    time.Millisecond,
		Log:     f.logged,
	})
	if err != nil {
		t.Fatal(err)
	}
	f.server = httptest.NewServer(g)
	t.Cleanup(func() {
		f.server.Close()
		g.Close()
	})
	f.expectLog("acme: loaded version 1")
	f.expectLog("globex: loaded version 1")
	return f
}

func (f *fixture) expectLog(want string) {
	f.t.Helper()
	select {
	case line := <-f.logged:
		if !strings.Contains(line, want) {
			f.t.Fatalf("the gateway logged %q, want %q", line, want)
		}
	case <-time.After(time.Minute):
		f.t.Fatalf("the gateway did not log %q", want)
	}
}

// edit changes acme, and waits for the gateway to log want.
func (f *fixture) edit(old, new, want string) {
	f.t.Helper()
	f.acme.edit(f.t, old, new)
	f.expectLog(want)
}

func (f *fixture) get(path string) (reply, error) {
	return get(context.Background(), f.server.Client(), f.server.URL+path)
}

func (f *fixture) expect(path, version string) {
	f.t.Helper()
	if got, err := f.get(path); !got.isServed() || got.version != version || err != nil {
		f.t.Fatalf("got %+v and the error %v, want version %q", got, err, version)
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
				if got, err := f.get("/acme/"); !got.isServed() || err != nil {
					t.Errorf("got %+v and the error %v", got, err)
					return
				}
				served.Add(1)
			}
		})
	}

	broken := []struct{ old, new, logged string }{
		{"w.Header()", "w.Header(", f.acme.file + ":16:"},
		{"w.Header()", "w.Heather()", f.acme.file + ":16:5: w.Heather undefined"},
		{"func Wrap", "func Wrapper", "named Wrap"},
		{"func Wrap", "func init() { panic(`oops`) }; func Wrap", "oops"},
	}
	for i := range 12 {
		version := fmt.Sprint("edit ", i)
		f.edit("edit me", version, "loaded version")
		f.expect("/acme/", version)
		b := broken[i%len(broken)]
		f.edit(b.old, b.new, b.logged)
		f.expect("/acme/", version)
	}
	if served.Load() == 0 {
		t.Error("no request was made during the edits")
	}
}

func TestFaultyMiddlewareCostsOnlyItsRequests(t *testing.T) {
	f := newFixture(t)
	for _, test := range []struct {
		mistake, logged string
		status          int // 0 for a response that is cut off
	}{
		{"next.ServeHTTP(w, nil)", "nil pointer", http.StatusBadGateway},
		{"w.Write(make([]byte, len(r.Host)<<30))", "limit", http.StatusServiceUnavailable},
		{"w.Write(make([]byte, 1<<16)); panic(`half way`)", "half way", 0},
	} {
		f.edit("next.ServeHTTP(w, r)", test.mistake, "loaded version")
		got, err := f.get("/acme/")
		if err != nil {
			got.status = 0
		}
		if got.status != test.status {
			t.Errorf("%s: got status %d and the error %v", test.mistake, got.status, err)
		}
		f.expectLog(test.logged)
		f.expect("/globex/", "edit me")
	}
	f.edit("edit me", "mended", "loaded version")
	f.expect("/acme/", "mended")
	if got, _ := f.get("/"); !strings.HasPrefix(got.body, "acme: version 5, 0 calls") {
		t.Errorf("the report is %q", got.body)
	}
}
