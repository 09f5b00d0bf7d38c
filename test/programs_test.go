package test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

var (
	checkGC = flag.Bool("gc", false, "check the expectations in testdata against gc")
	update  = flag.Bool("update", false, "rewrite the .out files in testdata with what gc's build prints")
)

// A program is the path of a source file in testdata, without its extension.
type program string

func (p program) source() string { return string(p) + ".go" }
func (p program) output() string { return string(p) + ".out" }
func (p program) errors() string { return string(p) + ".err" }

// forEachProgram runs f as a parallel subtest for every program in testdata.
func forEachProgram(t *testing.T, f func(*testing.T, program)) {
	err := fs.WalkDir(os.DirFS("testdata"), ".", func(path string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(path, ".go"); ok {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				f(t, program(filepath.Join("testdata", name)))
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestPrograms(t *testing.T) {
	if *update {
		t.Skip("the expectations are being rewritten")
	}
	graft, modes := graftCommand(t), selectedModes(t, harness.Modes...)
	forEachProgram(t, func(t *testing.T, p program) {
		source := readFile(t, p.source())
		for _, mode := range modes {
			t.Run(mode.Name, func(t *testing.T) {
				skipIfMarked(t, source, mode.Name)
				r := run(t, graft, mode.Job(p.source(), *limit))
				if exists(p.errors()) {
					checkRefusal(t, p, r)
				} else {
					checkOutput(t, p, r)
				}
			})
		}
	})
}

// skipIfMarked obeys a line of the form "//skip:NAME reason". The name is that of a
// mode, or gc for a program that gc gets wrong, whose expectation follows from the spec.
func skipIfMarked(t *testing.T, source, name string) {
	if _, rest, ok := strings.Cut(source, "\n//skip:"+name+" "); ok {
		reason, _, _ := strings.Cut(rest, "\n")
		t.Skip(reason)
	}
}

// TestExpected keeps the expectations honest. It links every program, which is too slow for each run.
func TestExpected(t *testing.T) {
	if !*checkGC && !*update {
		t.Skip("needs -gc or -update")
	}
	forEachProgram(t, func(t *testing.T, p program) {
		skipIfMarked(t, readFile(t, p.source()), "gc")
		if exists(p.errors()) {
			_, err := harness.Native(p.source(), t.TempDir())
			refusal, ok := errors.AsType[*harness.BuildError](err)
			if !ok {
				t.Fatalf("gc does not refuse the program (error: %v)", err)
			}
			checkErrors(t, p, refusal.Output)
			return
		}
		r := runNative(t, p.source(), harness.Job{Dir: filepath.Dir(p.source()), Limit: *limit})
		if *update && !r.TimedOut {
			if err := os.WriteFile(p.output(), []byte(transcript(r)), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		checkOutput(t, p, r)
	})
}

func checkOutput(t *testing.T, p program, r harness.Result) {
	t.Helper()
	if r.TimedOut {
		t.Fatalf("timed out after %v, having printed:\n%.2000s", *limit, r.Stdout)
	}
	if diff := harness.Diff(transcript(r), readFile(t, p.output())); diff != "" {
		t.Errorf("%s: %s\n%.2000s", p.output(), diff, r.Stderr)
	}
}

func checkRefusal(t *testing.T, p program, r harness.Result) {
	t.Helper()
	if r.Status != 1 || r.Stdout != "" {
		t.Errorf("exit status %d and output %q; want status 1 before anything runs", r.Status, r.Stdout)
	}
	checkErrors(t, p, r.Stderr)
}

func checkErrors(t *testing.T, p program, report string) {
	t.Helper()
	for want := range strings.Lines(readFile(t, p.errors())) {
		if want = strings.TrimSpace(want); !strings.Contains(report, want) {
			t.Errorf("no mention of %q in:\n%s", want, report)
		}
	}
}

// crashHead matches the part of a crash report that holds no addresses: the message, and the indented
// lines of any later panics.
var crashHead = regexp.MustCompile(`(?m)^(panic|fatal error): .*\n(\t.*\n)*`)

// transcript renders a run as a .out file has it.
func transcript(r harness.Result) string {
	if r.Status == 0 {
		return r.Stdout
	}
	return fmt.Sprintf("%sexit status %d\n%s", r.Stdout, r.Status, crashHead.FindString(r.Stderr))
}

func TestTranscript(t *testing.T) {
	r := harness.Result{
		Stdout: "before\n",
		Stderr: "emulator: noise\npanic: a\n\tpanic: b\n[signal SIGSEGV pc=0x1]\n\ngoroutine 1:\n\tx.go:1\n",
		Status: 2,
	}
	if got, want := transcript(r), "before\nexit status 2\npanic: a\n\tpanic: b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
