package randprog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/harness"
)

// A Comparer runs programs under Graft and gc. It is not safe for concurrent use.
type Comparer struct {
	Graft   harness.Command
	Scratch string        // a directory of its own
	Limit   time.Duration // for one run
}

// A Failure is a run under Graft that differs from gc's.
type Failure struct {
	Mode   harness.Mode
	Result harness.Result
	Fault  string // the difference, in one line
}

func (f *Failure) String() string { return fmt.Sprintf("mode %s: %s", f.Mode, f.Fault) }

// nativeLimit is far more than a generated program needs. One that the shrinker has broken may never end.
const nativeLimit = 10 * time.Second

// ErrOptimiser says that gc's optimiser changes what a program prints, and that Graft prints what gc does without it.
var ErrOptimiser = errors.New("gc disagrees with itself: Graft agrees with -gcflags=-N in every mode")

// Compare returns the failure in the first of the modes that has one, or nil. Any error but ErrOptimiser means
// that there was no verdict: gc did not run the program cleanly, or a command did not start.
func (c *Comparer) Compare(source []byte, modes ...harness.Mode) (*Failure, error) {
	file, err := c.write(source)
	if err != nil {
		return nil, err
	}
	var failure *Failure
	want, err := c.expect(file)
	if err == nil {
		if failure, err = c.firstFailure(file, modes, want); failure == nil {
			return nil, err
		}
	}
	// gc has faults too. Go 1.26 and 1.27 can drop a store through a pointer that an inlined function chose.
	plain, plainErr := c.expect(file, "-gcflags=-N")
	if plainErr != nil || failure != nil && failure.Result.Fault(plain) != "" {
		return failure, err
	}
	if failure, err = c.firstFailure(file, modes, plain); failure == nil && err == nil {
		err = ErrOptimiser
	}
	return failure, err
}

func (c *Comparer) firstFailure(file string, modes []harness.Mode, want string) (*Failure, error) {
	for _, mode := range modes {
		r, err := c.Graft.Run(mode.Job(file, c.Limit))
		if err != nil {
			return nil, err
		}
		if fault := r.Fault(want); fault != "" {
			return &Failure{mode, r, fault}, nil
		}
	}
	return nil, nil
}

// Reproduces reports whether source is a sound program that fails in the same way as f.
func (c *Comparer) Reproduces(f *Failure, source []byte) bool {
	file, err := c.write(source)
	if err != nil {
		return false
	}
	// Graft goes first: it is much the quicker, and its run alone rules out most candidates for a crash.
	r, err := c.Graft.Run(f.Mode.Job(file, c.Limit))
	if err != nil || symptom(r) != symptom(f.Result) {
		return false
	}
	want, err := c.expect(file)
	return err == nil && r.Fault(want) != ""
}

var numbers = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)

// symptom describes how a run ended, without the positions and addresses that change as a program shrinks.
func symptom(r harness.Result) string {
	if r.Status == 0 {
		return ""
	}
	return numbers.ReplaceAllString(r.Fault(""), "#")
}

func (c *Comparer) write(source []byte) (file string, err error) {
	file = filepath.Join(c.Scratch, "random.go")
	return file, os.WriteFile(file, source, 0o666)
}

// expect returns what the program prints when gc builds it. The machine need not be Graft's target, since
// the output is the same on all of them.
func (c *Comparer) expect(file string, buildFlags ...string) (string, error) {
	native, err := harness.Native(file, c.Scratch, buildFlags...)
	if err != nil {
		return "", err
	}
	r, err := native.Run(harness.Job{Limit: nativeLimit})
	if err != nil {
		return "", err
	}
	if fault := r.Fault(r.Stdout); fault != "" {
		return "", fmt.Errorf("under gc: %s", fault)
	}
	for line := range strings.Lines(r.Stdout) {
		if strings.Contains(line, " panicked: ") {
			return "", fmt.Errorf("under gc: %s", strings.TrimSpace(line))
		}
	}
	return r.Stdout, nil
}
