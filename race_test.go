//go:build race

package graft_test

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

// racers is a plugin in which each pair of functions, if they run side by side, has a race or has none.
const racers = `
type big struct{ a, b [8]int }

var (
	n, m, k, total int
	slept          int
	collected      int
	flag8          [2]bool
	text           string
	list, other    = make([]int, 4, 8), make([]int, 4)
	data           = make([]byte, 4)
	table          = map[int]int{}
	record         big
	mu, mu2        sync.Mutex
	once           sync.Once
	ch             = make(chan int, 1)
	out            = bufio.NewWriter(io.Discard)
	kept           [2][]int
)

var Racy = map[string][2]func(){
	"variable": {func() { n++ }, func() { _ = n }},
	"string":   {func() { text = "a" }, func() { _ = len(text) }},
	"struct":   {func() { record = big{} }, func() { _ = record.b[7] }},
	"copy":     {func() { copy(list, other) }, func() { other[3] = 1 }},
	"append":   {func() { _ = append(list, 1) }, func() { _ = append(list, other[:1]...) }},
	"bytes":    {func() { clear(data) }, func() { _ = string(data) }},
	"map":      {func() { table[1] = 1 }, func() { _ = table[2] }},
	"library":  {func() { out.WriteByte(1) }, func() { out.WriteByte(2) }},
	"sleeps":   {func() { slept++; time.Sleep(time.Millisecond) }, func() { time.Sleep(time.Millisecond); slept++ }},
	"collected": {func() { collected++; runtime.GC() }, func() { collected++ }},
	"two locks": {
		func() { mu.Lock(); m++; mu.Unlock(); kept[0] = make([]int, 1000) },
		func() { kept[1] = make([]int, 1000); mu2.Lock(); m++; mu2.Unlock() },
	},
}

var Sound = map[string][2]func(){
	"neighbours": {func() { flag8[0] = true }, func() { flag8[1] = true }},
	"lock":       {func() { mu.Lock(); k++; mu.Unlock() }, func() { mu.Lock(); k++; mu.Unlock() }},
	"channel":    {func() { k = 1; ch <- 1 }, func() { <-ch; k = 2 }},
	"once":       {func() { once.Do(func() { total++ }) }, func() { once.Do(nil); _ = total }},
	"reads":      {func() { for range table {} }, func() { _ = table[len(table)] }},
}

// Both runs a pair, and leaves time for the first to end before the second starts.
func Both(pair [2]func()) {
	var wg sync.WaitGroup
	for _, f := range pair {
		wg.Add(1)
		go func() { defer wg.Done(); f() }()
		time.Sleep(50 * time.Millisecond)
	}
	wg.Wait()
}

var calls int

func Count() { bump(&calls) }
func bump(p *int) { *p++ }
`

// A race fails the test that has it, so this runs in a process of its own.
func TestRacesAreReported(t *testing.T) {
	const asChild = "GRAFT_TEST_RACES"
	if os.Getenv(asChild) != "" {
		runRacers(t)
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^TestRacesAreReported$")
	cmd.Env = append(os.Environ(), asChild+"=1", "GORACE=atexit_sleep_ms=0")
	output, _ := cmd.CombinedOutput()
	for _, want := range []string{
		`all pairs have run`,
		`plug\.bump\(\)\n.*plug\.go:\d+ .*\n  plug\.Count\(\)\n`,
		`created at:\n  plug\.Both\(\)\n.*plug\.go:\d+ `,
	} {
		if !regexp.MustCompile(want).Match(output) || strings.Contains(string(output), "WRONG") {
			t.Fatalf("want %s, and nothing wrong, in\n%s", want, output)
		}
	}
}

func runRacers(t *testing.T) {
	// With one processor, the second of a pair gets the first one's g, and shares its timers.
	runtime.GOMAXPROCS(1)
	r := newRig(t, graft.Config{})
	pkg := r.load(racers)
	expect := func(name string, racy bool, run func()) {
		before := runtime.RaceErrors()
		run()
		if reported := runtime.RaceErrors() > before; reported != racy {
			t.Errorf("WRONG: %s: reported: %t", name, reported)
		}
	}
	both := lookup[func([2]func())](t, pkg, "Both")
	for table, racy := range map[string]bool{"Racy": true, "Sound": false} {
		for name, pair := range *lookup[*map[string][2]func()](t, pkg, table) {
			expect(name, racy, func() { r.Do(t.Context(), func() { both(pair) }) })
		}
	}

	count := lookup[func()](t, pkg, "Count")
	expect("two calls of the host", true, func() {
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { pkg.Do(t.Context(), count) })
			time.Sleep(50 * time.Millisecond)
		}
		wg.Wait()
	})
	t.Log("all pairs have run")
}
