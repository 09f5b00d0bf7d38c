package main

import (
	"context"
	"errors"
	"log"
	"net/http"
	"sync/atomic"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
)

// A plan is what a tenant may use.
type plan struct {
	Timeout time.Duration // of a request
	Limits  graft.Limits
}

// A tenant serves requests through the latest version of its middleware that has loaded.
type tenant struct {
	name, dir string
	plan      plan
	engine    *graft.Engine
	backend   http.Handler
	log       *log.Logger

	current atomic.Pointer[version] // nil until one has loaded

	// Only refresh uses these.
	tried fstest.MapFS // the source that was last loaded, or that failed to
	loads int
}

// A version is the middleware as it was compiled from one state of the directory.
type version struct {
	number  int
	pkg     *graft.Package
	handler http.Handler
}

var errNoVersion = errors.New("no version has loaded")

func (t *tenant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), t.plan.Timeout)
	defer cancel()
	response := &trackedWriter{ResponseWriter: w}
	err := t.do(ctx, func(v *version) { v.handler.ServeHTTP(response, r.WithContext(ctx)) })
	if err == nil {
		return
	}

	failure, panicked := errors.AsType[*graft.PanicError](err)
	aborted := panicked && failure.Value == http.ErrAbortHandler
	hungUp := errors.Is(err, context.Canceled)
	if !aborted && !hungUp {
		t.log.Printf("%s %q: %v", r.Method, r.URL.Path, err)
	}
	if aborted || hungUp || response.started {
		panic(http.ErrAbortHandler) // The client must not take half a response for a whole one.
	}
	status := statusOf(err)
	http.Error(w, http.StatusText(status), status)
}

// do calls fn with the current version, under that version's guards.
func (t *tenant) do(ctx context.Context, fn func(*version)) error {
	for {
		v := t.current.Load()
		if v == nil {
			return errNoVersion
		}
		called := false
		err := v.pkg.Do(ctx, func() {
			called = true
			fn(v)
		})
		// A reload may have closed the version just after it was picked. Then there is a newer one.
		if called || t.current.Load() == v {
			return err
		}
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	case errors.Is(err, graft.ErrLimit), errors.Is(err, errNoVersion):
		return http.StatusServiceUnavailable
	}
	return http.StatusBadGateway
}

// A trackedWriter knows whether it is too late to send an error.
type trackedWriter struct {
	http.ResponseWriter
	started bool
}

func (w *trackedWriter) WriteHeader(status int) {
	w.started = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *trackedWriter) Write(b []byte) (int, error) {
	w.started = true
	return w.ResponseWriter.Write(b)
}

func (w *trackedWriter) Flush() {
	w.started = true
	http.NewResponseController(w.ResponseWriter).Flush()
}

// Unwrap lets an http.ResponseController reach the rest of what the writer can do.
func (w *trackedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
