package test

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
)

var (
	limit    = flag.Duration("limit", time.Minute, "time allowed for one run of one program")
	modeList = flag.String("modes", "", "comma-separated `modes`, or all (default: all for testdata, default for Go's suite)")
)

// scratch holds the graft binary, which outlives any one test.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "graft-test"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var buildGraft = sync.OnceValues(func() (harness.Command, error) { return harness.Graft("", scratch) })

// graftCommand returns the command under test, building it on first use.
func graftCommand(t *testing.T) harness.Command {
	t.Helper()
	graft, err := buildGraft()
	if err != nil {
		t.Fatal(err)
	}
	return graft
}

// selectedModes returns the modes that the -modes flag names, or else those given.
func selectedModes(t *testing.T, fallback ...harness.Mode) []harness.Mode {
	t.Helper()
	if *modeList == "" {
		return fallback
	}
	modes, err := harness.ParseModes(*modeList)
	if err != nil {
		t.Fatal(err)
	}
	return modes
}

func run(t *testing.T, c harness.Command, job harness.Job) harness.Result {
	t.Helper()
	r, err := c.Run(job)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// runNative builds the file with gc and runs it.
func runNative(t *testing.T, file string, job harness.Job) harness.Result {
	t.Helper()
	native, err := harness.Native(file, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return run(t, native, job)
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
