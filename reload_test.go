package graft_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

func loadService(t testing.TB, eng *graft.Engine) *graft.Package {
	pkg, err := eng.Load(context.Background(), os.DirFS("testdata/plugins"), "service")
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// reload loads a plugin of 200 lines, has it serve a request, and closes it.
func reload(t testing.TB, eng *graft.Engine) {
	pkg := loadService(t, eng)
	handler, response := lookup[func() http.Handler](t, pkg, "Handler"), httptest.NewRecorder()
	err := eng.Do(context.Background(), func() { handler().ServeHTTP(response, httptest.NewRequest("GET", "/greeting", nil)) })
	if err != nil {
		t.Fatal(err)
	}
	mustContain(t, response.Body.String(), `"value":"hello"`)
	if err := pkg.Close(context.Background()); err != nil {
		t.Fatal(err)
	}
}

// reloaders return a function that does one round of reloading.
var reloaders = map[string]func(testing.TB) func(){
	"one engine": func(t testing.TB) func() {
		eng := newEngine(t, graft.Config{Imports: std.All()})
		return func() { reload(t, eng) }
	},
	"new engines": func(t testing.TB) func() {
		return func() {
			eng, err := graft.New(graft.Config{Imports: std.All()})
			if err != nil {
				t.Fatal(err)
			}
			defer eng.Close()
			reload(t, eng)
		}
	},
}

// memory returns the bytes of live heap, and those resident if the system tells.
func memory() (heap, resident int64) {
	runtime.GC() // empties the pools into their victim caches
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	statm, _ := os.ReadFile("/proc/self/statm")
	fmt.Sscan(string(statm), new(int64), &resident)
	return int64(stats.HeapAlloc), resident * int64(os.Getpagesize())
}

// What a collection has to do follows from the objects on the heap and the bytes to scan in them.
func TestReloadLeavesTheCollectorNothing(t *testing.T) {
	all := maps.Clone(reloaders)
	all["each kind of type"] = func(t testing.TB) func() {
		r := newRig(t, graft.Config{})
		return func() {
			pkg := r.load(eachKindOfType)
			lookup[func()](t, pkg, "Encode")()
			pkg.Close(t.Context())
		}
	}
	for name, reloader := range all {
		t.Run(name, func(t *testing.T) {
			const rounds = 50
			round := reloader(t)
			after := func(rounds int) (objects, scanned int64) {
				for range rounds {
					round()
				}
				memory()
				samples := []metrics.Sample{{Name: "/gc/heap/objects:objects"}, {Name: "/gc/scan/heap:bytes"}}
				metrics.Read(samples)
				return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
			}
			// A leak shows in both stretches, and a table that happens to double in only one.
			objects0, scanned0 := after(10)
			objects1, scanned1 := after(rounds)
			objects2, scanned2 := after(rounds)
			objects := min(objects1-objects0, objects2-objects1)
			scanned := min(scanned1-scanned0, scanned2-scanned1)
			if objects > 6*rounds || scanned > 1000*rounds {
				t.Errorf("%d rounds left %d more objects, and %d more bytes to scan", rounds, objects, scanned)
			}
		})
	}
}

// BenchmarkReload reports what a round keeps, and how the time of the last
// tenth of the rounds, of a collection and of a traceback compares with that at
// the start. Use -benchtime 1000x.
func BenchmarkReload(b *testing.B) {
	for _, name := range []string{"one engine", "new engines"} {
		b.Run(name, func(b *testing.B) {
			round := reloaders[name](b)
			for range 10 {
				round()
			}
			heap, resident := memory()
			traceback := func() { debug.Stack() }
			gcTime, tracebackTime := timeOf(runtime.GC), timeOf(traceback)
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				round()
				times = append(times, time.Since(start))
			}
			heapAfter, residentAfter := memory()
			n, tenth := len(times), len(times)/10+1
			b.ReportMetric(float64(heapAfter-heap)/float64(n)/1024, "heap-KB/op")
			b.ReportMetric(float64(residentAfter-resident)/float64(n)/1024, "resident-KB/op")
			b.ReportMetric(median(times[n-tenth:])/median(times[:tenth]), "last/first")
			b.ReportMetric(timeOf(runtime.GC)/gcTime, "gc-last/first")
			b.ReportMetric(timeOf(traceback)/tracebackTime, "traceback-last/first")
		})
	}
}

// timeOf returns the best of several runs of f.
func timeOf(f func()) float64 {
	times := make([]time.Duration, 21)
	for i := range times {
		start := time.Now()
		f()
		times[i] = time.Since(start)
	}
	return float64(slices.Min(times))
}

func median(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2])
}
