package graft_test

import (
	"context"
	"testing"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

var nativeAdd = func(a, b int) int { return a + b }

func BenchmarkCall(b *testing.B) {
	r := newRig(b, graft.Config{})
	add := lookup[func(int, int) int](b, r.load(`func Add(a, b int) int { return a + b }`), "Add")
	direct := func(add func(int, int) int) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				add(1, 2)
			}
		}
	}
	guarded := func(ctx context.Context) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r.Do(ctx, func() { add(1, 2) })
			}
		}
	}
	b.Run("native", direct(nativeAdd))
	b.Run("loaded", direct(add))
	b.Run("under Do", guarded(context.Background()))
	b.Run("under Do, cancellable", guarded(b.Context()))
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
