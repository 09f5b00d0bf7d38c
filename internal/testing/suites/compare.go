package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
)

// The files in the directory of a suite, besides go.mod and go.sum.
const (
	fetchedMark = "fetched"   // the module is complete
	gcVerdicts  = "gc.passed" // a name on each line
	gcLog       = "gc.log"
	graftLog    = "graft.log"
)

// wholePackage stands, among the names of tests, for the verdict on the package.
// It catches a crash after the last test, and a TestMain that fails.
const wholePackage = "(the package)"

var errUntestable = errors.New("gc cannot test it")

// A runner runs suites under both commands.
type runner struct {
	graft     harness.Command
	dir       string
	limit     time.Duration
	toolchain string   // what "go version" says, on which gc's verdicts depend
	env       []string // what the tests get besides environment
}

func newRunner(dir string, limit time.Duration) (*runner, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	toolchain, err := exec.Command("go", "version").Output()
	if err != nil {
		return nil, fmt.Errorf("go version: %w", err)
	}
	return &runner{dir: dir, limit: limit, toolchain: string(toolchain)}, nil
}

// home returns the directory of a suite. Any change to its line gives it a new one.
func (r *runner) home(s suite) string {
	key := sha256.Sum256(fmt.Appendln(nil, s, s.flags, r.toolchain))
	return filepath.Join(r.dir, fmt.Sprintf("%s-%x", path.Base(s.path), key[:6]))
}

// environment is added for both commands. Graft has no cgo, so gc must select
// the files that do without.
var environment = []string{"CGO_ENABLED=0", "GOWORK=off"}

// fetch makes a module that requires the package, and all that its tests import.
func (r *runner) fetch(s suite) error {
	home := r.home(s)
	if _, err := os.Stat(filepath.Join(home, fetchedMark)); err == nil {
		return nil
	}
	if err := os.RemoveAll(home); err != nil {
		return err
	}
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	for _, args := range [][]string{{"mod", "init", "suite"}, {"get", "-t", s.String()}} {
		result, err := harness.Command{"go"}.Run(harness.Job{Args: args, Dir: home, Env: environment, Merge: true})
		if err != nil {
			return err
		}
		if result.Status != 0 {
			lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
			return fmt.Errorf("%w: %s", errUntestable, strings.TrimSpace(lines[len(lines)-1]))
		}
	}
	return os.WriteFile(filepath.Join(home, fetchedMark), nil, 0o666)
}

// A comparison is how a suite fares under Graft.
type comparison struct {
	tests    int      // how many pass under gc
	missed   []string // those of them that do not pass under Graft
	unsteady []string // those left out, as they passed once under gc and then did not
}

func (r *runner) compare(s suite) (comparison, error) {
	var c comparison
	if err := r.fetch(s); err != nil {
		return c, err
	}
	want, err := r.rememberedByGC(s)
	if err != nil {
		return c, err
	}
	got, err := r.test(r.graft, s, graftLog)
	if err != nil {
		return c, err
	}
	if len(got) > 0 && len(without(want, got)) > 0 {
		// A test may depend on luck, or have the time in its name. So gc must
		// pass it a second time. Graft gets no second try.
		again, err := r.passedByGC(s)
		if err != nil && !errors.Is(err, errUntestable) {
			return c, err
		}
		// A run in which gc passes nothing excuses nothing.
		if err == nil {
			c.unsteady = without(without(want, got), again)
			want = without(want, c.unsteady)
		}
	}
	c.tests, c.missed = countTests(want), without(want, got)
	return c, nil
}

// rememberedByGC is passedByGC, unless an earlier run has left the answer.
func (r *runner) rememberedByGC(s suite) ([]string, error) {
	file := filepath.Join(r.home(s), gcVerdicts)
	if data, err := os.ReadFile(file); err == nil {
		return strings.Split(string(data), "\n"), nil
	}
	passed, err := r.passedByGC(s)
	if err != nil {
		return nil, err
	}
	return passed, os.WriteFile(file, []byte(strings.Join(passed, "\n")), 0o666)
}

func (r *runner) passedByGC(s suite) ([]string, error) {
	passed, err := r.test(harness.Command{"go"}, s, gcLog)
	if err == nil && countTests(passed) == 0 {
		return nil, fmt.Errorf("%w: no test passes; see %s", errUntestable, filepath.Join(r.home(s), gcLog))
	}
	return passed, err
}

// compileLimit is the time that a command has for building, on top of that for the tests.
const compileLimit = 10 * time.Minute

// test runs a suite, writes what it prints to a log, and returns the names of
// the tests that pass, sorted. It fails only if the command cannot be run.
func (r *runner) test(command harness.Command, s suite, logName string, more ...string) ([]string, error) {
	log, err := os.Create(filepath.Join(r.home(s), logName))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ctx, cancel := context.WithTimeout(context.Background(), compileLimit+r.limit)
	defer cancel()
	flags := []string{"test", "-json", "-short", "-vet=off", "-count=1", "-timeout=" + r.limit.String()}
	cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], flags, more, s.flags, []string{s.path})...)
	cmd.Dir, cmd.Stderr = r.home(s), log
	cmd.Env = slices.Concat(cmd.Environ(), environment, r.env)
	events, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	passed := readEvents(events, log)
	if cmd.Wait() == nil {
		passed = append(passed, wholePackage)
	}
	slices.Sort(passed)
	return slices.Compact(passed), nil
}

// address matches what %v makes of a pointer or a function. Subtests are often
// named after values, and those names must be the same under both commands.
var address = regexp.MustCompile(`0x[0-9a-f]{6,}`)

// readEvents copies the text in the output of "test -json" to log, and returns
// the names of the tests that pass.
func readEvents(events io.Reader, log io.Writer) (passed []string) {
	lines := bufio.NewReader(events)
	for {
		line, err := lines.ReadBytes('\n')
		var event struct{ Action, Test, Output string }
		if json.Unmarshal(line, &event) != nil {
			event.Output = string(line)
		}
		io.WriteString(log, event.Output)
		if event.Action == "pass" && event.Test != "" {
			passed = append(passed, address.ReplaceAllString(event.Test, "0x..."))
		}
		if err != nil {
			return passed
		}
	}
}

// without returns those of names that are not in others, which is sorted.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	})
}

func countTests(names []string) int { return len(without(names, []string{wholePackage})) }
