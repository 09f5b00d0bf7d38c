//go:build !race

package graft_test

import (
	"flag"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

var raceFor = flag.Duration("maprace", 200*time.Millisecond, "how long each race on a map runs")

func TestRaceOnMapIsPanic(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("it takes two processors")
	}
	r := newRig(t, graft.Config{})
	pkg, err := r.Load(t.Context(), os.DirFS("testdata"), "races")
	if err != nil {
		t.Fatal(err)
	}
	run := func(t *testing.T, race func(func() bool) int) (panics int) {
		start := time.Now()
		more := func() bool { return time.Since(start) < *raceFor }
		if err := pkg.Do(t.Context(), func() { panics = race(more) }); err != nil {
			t.Fatal(err)
		}
		return panics
	}
	for name, race := range *lookup[*map[string]func(func() bool) int](t, pkg, "Races") {
		t.Run(name, func(t *testing.T) {
			// On a busy machine, the goroutines may take a while to meet.
			for start := time.Now(); run(t, race) == 0; {
				if time.Since(start) > patience {
					t.Fatal("no race was noticed")
				}
			}
		})
	}
	if panics := run(t, lookup[func(func() bool) int](t, pkg, "Readers")); panics != 0 {
		t.Errorf("correct code panicked %d times", panics)
	}
}

func TestPanicLeavesMapUnlocked(t *testing.T) {
	r := newRig(t, graft.Config{})
	err := r.run(`
var m = map[any]string{1: "a"}

func try(f func()) {
	defer func() { probe.Note(fmt.Sprint(recover())) }()
	f()
}

func Run() {
	try(func() { m[[]int{}] = "b" })
	try(func() { m[[1]any{func() {}}] += "b" })
	try(func() { delete(m, map[int]int{}) })
	try(func() { var none map[any]int; none[[]int{}]++ })
	try(func() { http.Header(nil).Del("a"); http.Header(nil).Set("a", "b") })
	m[1] += "c"
	probe.Note(m[1])
}`)
	if err != nil {
		t.Fatal(err)
	}
	r.expect(
		"runtime error: hash of unhashable type []int",
		"runtime error: hash of unhashable type func()",
		"runtime error: hash of unhashable type map[int]int",
		"assignment to entry in nil map",
		"assignment to entry in nil map",
		"ac",
	)
}
