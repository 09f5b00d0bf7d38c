package command

import (
	"flag"
	"go/token"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/graftgo/graft/internal/testing/hosttest"
)

// These run before the test's flags are parsed and any test has imported anything.
var (
	imp, impErr  = hosttest.NewImporter(token.NewFileSet(), Packages())
	flagAtStart  = flag.Lookup("quickchecks")
	varsAtStart  = pattern("/debug/vars")
	pprofAtStart = pattern("/debug/pprof/heap")
)

func pattern(path string) string {
	_, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", path, nil))
	return pattern
}

func TestRegistrationsWaitForImport(t *testing.T) {
	if impErr != nil {
		t.Fatal(impErr)
	}
	if flagAtStart != nil || varsAtStart != "" || pprofAtStart != "" {
		t.Fatalf("before any import: flag %v, patterns %q and %q", flagAtStart, varsAtStart, pprofAtStart)
	}
	for range 2 {
		imp.OnImport("fmt", "expvar", "net/http/pprof", "testing/quick")
	}
	for path, want := range map[string]string{
		"/debug/vars":        "GET /debug/vars",
		"/debug/pprof/heap":  "GET /debug/pprof/",
		"/debug/pprof/trace": "GET /debug/pprof/trace",
	} {
		if got := pattern(path); got != want {
			t.Errorf("%s is served by %q, want %q", path, got, want)
		}
	}
	if flag.Lookup("quickchecks") == nil {
		t.Error("-quickchecks did not come back")
	}
}
