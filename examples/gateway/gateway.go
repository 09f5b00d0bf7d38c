package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

// A config says how to run a gateway.
type config struct {
	Dir     string // has a directory for each tenant
	Cache   string // keeps compiled code for the next start, unless it is empty
	PlanOf  func(tenant string) plan
	Backend http.Handler
	Poll    time.Duration // how often to look for edits
	Log     io.Writer     // must be safe for concurrent use
}

// A gateway passes each request for /NAME/... through the middleware of the tenant of that name.
type gateway struct {
	*http.ServeMux
	engine  *graft.Engine
	tenants []*tenant

	stopWatching context.CancelFunc
	watching     sync.WaitGroup
}

// newGateway loads each tenant, and watches it from then on. One that fails to load does not
// keep the others from serving.
func newGateway(cfg config) (*gateway, error) {
	entries, err := os.ReadDir(cfg.Dir)
	if err != nil {
		return nil, err
	}
	engine, err := graft.New(graft.Config{Imports: std.All(), Cache: cfg.Cache})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	g := &gateway{ServeMux: http.NewServeMux(), engine: engine, stopWatching: stop}
	g.HandleFunc("GET /{$}", g.report)

	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() || strings.HasPrefix(name, ".") {
			continue
		}
		t := &tenant{
			name:    name,
			dir:     filepath.Join(cfg.Dir, name),
			plan:    cfg.PlanOf(name),
			engine:  engine,
			backend: cfg.Backend,
			log:     log.New(cfg.Log, name+": ", log.Ltime|log.Lmsgprefix),
		}
		g.tenants = append(g.tenants, t)
		g.Handle("/"+url.PathEscape(name)+"/", http.StripPrefix("/"+name, t))
		t.refresh(ctx)
		// Each has a goroutine of its own, so that a slow load delays no other's edits.
		g.watching.Go(func() { t.watch(ctx, cfg.Poll) })
	}
	return g, nil
}

// report describes each tenant.
func (g *gateway) report(w http.ResponseWriter, _ *http.Request) {
	for _, t := range g.tenants {
		v := t.current.Load()
		if v == nil {
			fmt.Fprintf(w, "%s: no version has loaded\n", t.name)
			continue
		}
		stats := v.pkg.Stats()
		fmt.Fprintf(w, "%s: version %d, %d calls, %d goroutines, %d bytes allocated\n",
			t.name, v.number, stats.Calls, stats.Goroutines, stats.Allocated)
	}
}

// Close stops the requests in flight, and all that the tenants have started.
func (g *gateway) Close() error {
	g.stopWatching()
	g.watching.Wait()
	return g.engine.Close()
}
