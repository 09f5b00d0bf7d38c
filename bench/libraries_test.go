package main

import (
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

func timingsOf(t *testing.T, outputs ...string) timings {
	all := make(timings)
	for _, output := range outputs {
		if err := all.add(harness.Result{Stdout: output}, nil); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestLibraryTable(t *testing.T) {
	gc := timingsOf(t,
		"goos: linux\nBenchmarkSeal/X-64-2   \t 100\t 30.00 ns/op\t 9.1 MB/s\nBenchmarkOpen-2 \t 5\t 400 ns/op\nPASS\n",
		"BenchmarkSeal/X-64-2 \t 100\t 10.00 ns/op\nBenchmarkOpen-2 \t 5\t 900 ns/op\n")
	loaded := timingsOf(t, "BenchmarkSeal/X-64-2 \t 100\t 20 ns/op\nBenchmarkOpen-2 \t 5\t 50.0 ns/op\n")
	benchmarks, err := compareTimings(gc, loaded)
	if err != nil {
		t.Fatal(err)
	}
	const want = "| Package | Benchmarks | Ratio | Worst |\n| --- | ---: | ---: | --- |\n" +
		"| a@v1 | 2 | 0.50 | 2.00 `Seal/X-64` |\n" +
		"| b@v2 | 1 | 8.00 | 8.00 `slow` |\n" +
		"| Geometric mean of the packages | 3 | 2.00 | 8.00 `slow` |\n"
	if got := libraryTable([]library{{"a@v1", benchmarks}, {"b@v2", sample[:1]}}); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}

	delete(loaded, "Open")
	if _, err := compareTimings(gc, loaded); err == nil {
		t.Error("a benchmark that Graft did not run was left out")
	}
}
