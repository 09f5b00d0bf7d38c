package main

import (
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/object/abi"
)

// Run this with -race too.
func TestRaceFlag(t *testing.T) {
	dir := unpack(t, `
-- go.mod --
module m
go 1.26
-- main.go --
package main
import ("runtime"; "sync")
var n, locked int
var mu sync.Mutex
func twice(f func()) { var wg sync.WaitGroup; wg.Go(f); runtime.Gosched(); wg.Go(f); wg.Wait() }
func main() { twice(func() { n++ }) }
-- main_test.go --
//go:build race
package main
import ("runtime"; "testing")
func TestRacy(*testing.T) { main() }
func TestSound(*testing.T) { twice(func() { mu.Lock(); locked++; mu.Unlock() }); runtime.RaceErrors() }
`)
	t.Setenv("GOMAXPROCS", "1") // The first goroutine then ends before the second starts.
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"run -race .", "main.go:6", 66},
		{"run -guard -race .", "main.go:6", 66},
		{"test -race", "--- FAIL: TestRacy", 1},
		{"test -race -cover -run=Sound", "coverage:", 0},
	} {
		if !abi.Race {
			c.want, c.status = "go install -race", exitUsage
		}
		got := execute(t, dir, self(t), strings.Fields(c.args)...)
		if got.status != c.status || !strings.Contains(got.stdout+got.stderr, c.want) {
			t.Errorf("%s: want status %d and %q, got %+v", c.args, c.status, c.want, got)
		}
	}
}
