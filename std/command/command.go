// Package command is the whole standard library, for a host that exists to run
// programs, as the graft command does.
//
// Such a host must link packages that register themselves when the process
// starts, yet a program that does not import them should find no trace of them.
package command

import (
	"expvar"
	"flag"
	"net/http"
	"net/http/pprof"
	"net/url"
	"slices"
	"sync"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi/inittask"
	"github.com/graftgo/graft/std"
	"github.com/graftgo/graft/std/codecs"
	stdexpvar "github.com/graftgo/graft/std/expvar"
	stdpprof "github.com/graftgo/graft/std/pprof"
	"github.com/graftgo/graft/std/quick"
	"github.com/graftgo/graft/std/tzdata"
)

// Packages returns [std.All] and the packages that it leaves out; plugin only
// in a build without cgo.
//
// The first call replaces [http.DefaultServeMux] with an empty one and may replace
// [flag.CommandLine], so make it before the host uses either. The handlers of
// expvar and net/http/pprof, and the flag of testing/quick, come back when loaded
// code imports their package.
func Packages() []*host.Package {
	return slices.Concat(withRace(std.All()), codecs.Packages(), tzdata.Packages(), pluginPackages(), selfRegistering())
}

// The graft command initialises the packages that register themselves only when they are imported.
var startedOnImport = slices.Contains(inittask.Postponed(), "expvar")

func selfRegistering() []*host.Package {
	if startedOnImport {
		return slices.Concat(stdexpvar.Packages(), stdpprof.Packages(), quick.Packages())
	}
	return withdrawn()
}

var withdrawn = sync.OnceValue(func() []*host.Package {
	http.DefaultServeMux = http.NewServeMux()
	return []*host.Package{
		onImport(stdexpvar.Packages()[0], func() {
			handleGet("/debug/vars", expvar.Handler().ServeHTTP)
		}),
		onImport(stdpprof.Packages()[0], func() {
			handleGet("/debug/pprof/", pprof.Index)
			handleGet("/debug/pprof/cmdline", pprof.Cmdline)
			handleGet("/debug/pprof/profile", pprof.Profile)
			handleGet("/debug/pprof/symbol", pprof.Symbol)
			handleGet("/debug/pprof/trace", pprof.Trace)
		}),
		onImport(quick.Packages()[0], withdrawFlag("quickchecks")),
	}
})

// onImport returns a copy of p that calls restore when it is first imported.
func onImport(p *host.Package, restore func()) *host.Package {
	hooked := *p
	hooked.OnImport = sync.OnceFunc(restore)
	return &hooked
}

// handleGet registers a handler on the default mux as the standard library does:
// for GET alone, unless httpmuxgo121=1 has taken methods out of patterns.
func handleGet(path string, handler http.HandlerFunc) {
	probe := http.NewServeMux()
	probe.Handle("GET /", handler)
	_, matched := probe.Handler(&http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/"}})
	if matched != "" {
		path = "GET " + path
	}
	http.Handle(path, handler)
}

// withdrawFlag takes a flag off the command line, unless that has been parsed,
// and returns a function that puts it back.
func withdrawFlag(name string) (restore func()) {
	old := flag.CommandLine
	if old.Parsed() {
		return func() {}
	}
	define := func(f *flag.Flag) { flag.Var(f.Value, f.Name, f.Usage) }
	flag.CommandLine = flag.NewFlagSet(old.Name(), old.ErrorHandling())
	flag.CommandLine.Usage = old.Usage
	old.VisitAll(func(f *flag.Flag) {
		if f.Name != name {
			define(f)
		}
	})
	return func() { define(old.Lookup(name)) }
}
