package main

import (
	"bytes"
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

// timeout bounds a request, and the loading of a version.
const timeout = 5 * time.Second

// A gateway serves requests through the latest version of a file that works.
type gateway struct {
	file    string
	backend http.Handler
	log     *log.Logger
	engine  *graft.Engine

	current atomic.Pointer[version]
	tried   []byte // the source that was last loaded, or that failed to
}

// A version is the middleware as it was compiled from one state of the file.
type version struct {
	pkg     *graft.Package
	handler http.Handler
}

func newGateway(file string, backend http.Handler, logger *log.Logger) (*gateway, error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	engine, err := graft.New(graft.Config{
		Imports: std.All(),
		OnError: func(err error) { logger.Printf("middleware goroutine: %v", err) },
	})
	if err != nil {
		return nil, err
	}
	g := &gateway{file: file, backend: backend, log: logger, engine: engine, tried: source}
	v, err := g.load(context.Background(), source)
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	g.current.Store(v)
	return g, nil
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	// The version is picked under Do. Closing the old one waits for such calls,
	// so none can pick a version and then find it closed.
	err := g.engine.Do(ctx, func() { g.current.Load().handler.ServeHTTP(w, r.WithContext(ctx)) })
	if err != nil {
		g.log.Printf("%s %q: %v", r.Method, r.URL.Path, err)
		http.Error(w, "the middleware failed", http.StatusBadGateway)
	}
}

// watch reloads the file whenever it has changed, until ctx ends.
func (g *gateway) watch(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Some editors remove the file for a moment when they save it.
		if source, err := os.ReadFile(g.file); err == nil && !bytes.Equal(source, g.tried) {
			g.tried = source
			g.reload(ctx, source)
		}
	}
}

// reload swaps in a version made from source, if that works, and closes the old one.
func (g *gateway) reload(ctx context.Context, source []byte) {
	v, err := g.load(ctx, source)
	if err != nil {
		g.log.Printf("keeping the old version: %v", err)
		return
	}
	old := g.current.Swap(v)
	g.log.Printf("reloaded %s", g.file)

	ctx, cancel := context.WithTimeout(ctx, 2*timeout)
	defer cancel()
	if err := old.pkg.Close(ctx); err != nil {
		g.log.Printf("closing the old version: %v", err)
	}
}

// load compiles the very bytes that were read, as the file may have changed again.
func (g *gateway) load(ctx context.Context, source []byte) (*version, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	pkg, err := g.engine.Load(ctx, fstest.MapFS{filepath.Base(g.file): {Data: source}}, ".")
	if err != nil {
		return nil, err
	}
	v := &version{pkg: pkg}
	wrap, err := graft.Lookup[func(http.Handler) http.Handler](pkg, "Wrap")
	if err == nil {
		err = g.engine.Do(ctx, func() { v.handler = wrap(g.backend) })
	}
	if err == nil && v.handler == nil {
		err = errors.New("the function Wrap returned nil")
	}
	if err != nil {
		pkg.Close(ctx)
		return nil, err
	}
	return v, nil
}
