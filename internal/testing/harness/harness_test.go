package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for a program under test.
func TestMain(m *testing.M) {
	switch os.Getenv("HARNESS_ROLE") {
	case "fail":
		fmt.Println("out")
		fmt.Fprintln(os.Stderr, "reason\ndetail")
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	}
	os.Exit(m.Run())
}

func TestRun(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		job           Job
		stdout, fault string
	}{
		{Job{Env: []string{"HARNESS_ROLE=fail"}}, "out\n", "exit status 3: reason"},
		{Job{Env: []string{"HARNESS_ROLE=fail"}, Merge: true}, "out\nreason\ndetail\n", "exit status 3: out"},
		{Job{Env: []string{"HARNESS_ROLE=hang"}, Limit: 200 * time.Millisecond}, "", "timed out"},
	} {
		r, err := Command{self}.Run(tt.job)
		if err != nil || r.Stdout != tt.stdout || r.Fault("") != tt.fault {
			t.Errorf("%+v: printed %q, fault %q, error %v; want %q, %q", tt.job, r.Stdout, r.Fault(""), err, tt.stdout, tt.fault)
		}
	}
	if _, err := (Command{filepath.Join(t.TempDir(), "absent")}).Run(Job{}); err == nil {
		t.Error("a missing program ran")
	}
}

func TestParseCommand(t *testing.T) {
	here, err := filepath.Abs("mode.go")
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]Command{
		"graft":                       {"graft"},
		` qemu  -L 'a b' "c'd" `:      {"qemu", "-L", "a b", "c'd"},
		"wine ./mode.go mode.go ./no": {"wine", here, "mode.go", "./no"},
		" ":                           nil,
		`wine "graft`:                 nil,
	} {
		if got, err := ParseCommand(line); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("ParseCommand(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestDiff(t *testing.T) {
	for _, tt := range []struct{ got, want, diff string }{
		{"a\n", "a\n", ""},
		{"a\nb\n", "a\nc\n", `line 2: got "b\n", want "c\n"`},
		{"a\n", "a\nb\n", `line 2: got "", want "b\n"`},
		{"a\n", "a", `line 1: got "a\n", want "a"`},
	} {
		if diff := Diff(tt.got, tt.want); diff != tt.diff {
			t.Errorf("Diff(%q, %q) = %s, want %s", tt.got, tt.want, diff, tt.diff)
		}
	}
}
