// The race detector keeps memory of its own in the host's data.
//go:build !race

package graft_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft"
)

// mapped returns the resident bytes that loaded code has outside the heap: text, static data and
// tables, and the descriptors in the host's own data. The size of the whole process would not
// do for a test, as the collector's share of that drifts by megabytes.
func mapped(t testing.TB) (bytes int64) {
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	// The modules lie within a few gigabytes of the host, and the runtime's mappings far from it.
	host := uint64(reflect.ValueOf(mapped).Pointer())
	counts := false
	for line := range strings.Lines(string(smaps)) {
		var start, end uint64
		var kilobytes int64
		if n, _ := fmt.Sscanf(line, "%x-%x ", &start, &end); n == 2 {
			counts = start > host && start-host < 16<<30 && !strings.Contains(line, os.Args[0])
		} else if n, _ := fmt.Sscanf(line, "Rss: %d kB", &kilobytes); n == 1 && counts {
			bytes += kilobytes << 10
		}
	}
	return bytes
}

// keptBy returns the bytes of heap and of mapped memory that each of some rounds keeps.
func keptBy(t testing.TB, rounds int, round func(i int)) int64 {
	const warmUp = 20
	for i := range warmUp {
		round(i)
	}
	heap, _ := memory()
	before := heap + mapped(t)
	for i := range rounds {
		round(warmUp + i)
	}
	heap, _ = memory()
	return (heap + mapped(t) - before) / int64(rounds)
}

// editedService returns the plugin of 200 lines, with its lines moved and a new string.
func editedService(t testing.TB, version int, literal string) fstest.MapFS {
	source, err := os.ReadFile("testdata/plugins/service/service.go")
	if err != nil {
		t.Fatal(err)
	}
	edited := strings.Repeat("\n", version%7) + string(source) + fmt.Sprintf("func Version() string { return `%d%s` }", version, literal)
	return fstest.MapFS{"service.go": {Data: []byte(edited)}}
}

func TestMemoryComesBack(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a thousand times")
	}
	r := newRig(t, graft.Config{})
	mustEval(t, r.Engine, "x := 1; func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }")
	eval := func(format string) func(int) {
		return func(i int) { mustEval(t, r.Engine, fmt.Sprintf(format, i)) }
	}
	reload := func(literal string) func(int) {
		return func(i int) {
			pkg, err := r.Load(t.Context(), editedService(t, i, literal), ".")
			if err != nil {
				t.Fatal(err)
			}
			lookup[func() string](t, pkg, "Version")()
			pkg.Close(t.Context())
		}
	}
	closedFunc := func(i int) {
		fn, pkg := mustFunc[func(string) bool](t, r.Engine, fmt.Sprintf("func(s string) bool { return strings.HasPrefix(s, `%d`) }", i))
		pkg.Close(t.Context())
		panicValue(func() { fn("late") })
	}
	for _, test := range []struct {
		name   string
		rounds int
		round  func(int)
		limit  int64
	}{
		{"Eval", 300, eval("x + %d"), 1 << 10},
		{"Eval with calls", 300, eval(`x = fib(slices.Min([]int{3, x})); strings.ToUpper("n%d")`), 1 << 10},
		{"Func", 200, closedFunc, 4 << 10},
		{"reload", 100, reload(""), 8 << 10},
		{"reload with literals", 20, reload(strings.Repeat("x", 1<<18)), 32 << 10},
	} {
		kept := keptBy(t, test.rounds, test.round)
		t.Logf("%s keeps %d bytes", test.name, kept)
		if kept > test.limit {
			t.Errorf("%s keeps %d bytes, want at most %d", test.name, kept, test.limit)
		}
	}
}
