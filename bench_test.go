package graft_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

var nativeAdd = func(a, b int) int { return a + b }

func BenchmarkCall(b *testing.B) {
	r := newRig(b, graft.Config{})
	pkg := r.startWith(`func Add(a, b int) int { return a + b }`, graft.Options{Name: "adder"})
	add := lookup[func(int, int) int](b, pkg, "Add")
	call := func() { add(1, 2) }
	direct := func(add func(int, int) int) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				add(1, 2)
			}
		}
	}
	guarded := func(d doer, ctx context.Context) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				d.Do(ctx, call)
			}
		}
	}
	b.Run("native", direct(nativeAdd))
	b.Run("loaded", direct(add))
	b.Run("under Do", guarded(r.Engine, context.Background()))
	b.Run("under Do, cancellable", guarded(r.Engine, b.Context()))
	b.Run("under Package.Do, cancellable", guarded(pkg, b.Context()))
}

// BenchmarkLock locks and unlocks a mutex that nobody else wants.
func BenchmarkLock(b *testing.B) {
	r := newRig(b, graft.Config{})
	loaded := lookup[func(*sync.Mutex, int)](b, r.load(`func Run(mu *sync.Mutex, n int) { for range n { mu.Lock(); mu.Unlock() } }`), "Run")
	var mu sync.Mutex
	b.Run("native", func(b *testing.B) {
		for range b.N {
			mu.Lock()
			mu.Unlock() //lint:ignore SA2001 the lock is what is measured
		}
	})
	b.Run("loaded", func(b *testing.B) { loaded(&mu, b.N) })
	b.Run("under Do", func(b *testing.B) { r.Do(b.Context(), func() { loaded(&mu, b.N) }) })
}

// BenchmarkLoad loads a plugin of 200 lines that imports net/http.
func BenchmarkLoad(b *testing.B) {
	eng := newEngine(b, graft.Config{Imports: std.All()})
	loadService(b, eng)
	b.ReportAllocs()
	for b.Loop() {
		loadService(b, eng).Close(b.Context())
	}
}

// BenchmarkCancel reports the time from the end of a context to the return of Do.
func BenchmarkCancel(b *testing.B) {
	for _, name := range []string{"empty loop", "receive", "sleep"} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, graft.Config{})
			run := lookup[func()](b, r.load(endlessPlugin("Run", endless[name])), "Run")
			var times []time.Duration
			for b.Loop() {
				ctx, cancel := context.WithCancel(b.Context())
				result := r.start(ctx, run)
				start := time.Now()
				cancel()
				<-result
				times = append(times, time.Since(start))
			}
			b.ReportMetric(median(times), "ns/op")
		})
	}
}
