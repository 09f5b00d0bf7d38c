package test

import (
	"fmt"
	"go/build/constraint"
	"slices"
	"strings"
	"testing"
)

const knownFailuresFile = "known_failures.txt"

// A knownFailure is a line of known_failures.txt, which describes its own format.
type knownFailure struct {
	path   string
	when   constraint.Expr // nil means always
	reason string
}

type knownFailures []knownFailure

func parseKnownFailures(text string) (knownFailures, error) {
	var list knownFailures
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		subject, reason, ok := strings.Cut(line, ": ")
		if !ok {
			return nil, fmt.Errorf("%s:%d: want PATH: REASON", knownFailuresFile, i+1)
		}
		path, when, conditional := strings.Cut(subject, " ")
		k := knownFailure{path: path, reason: reason}
		if conditional {
			var err error
			if k.when, err = constraint.Parse("//go:build " + when); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", knownFailuresFile, i+1, err)
			}
		}
		list = append(list, k)
	}
	return list, nil
}

// lookup returns the reason why the program is expected to fail where the tags hold.
func (list knownFailures) lookup(path string, tags []string) (reason string, listed bool) {
	holds := func(tag string) bool { return slices.Contains(tags, tag) }
	for _, k := range list {
		if k.path == path && (k.when == nil || k.when.Eval(holds)) {
			return k.reason, true
		}
	}
	return "", false
}

func TestKnownFailures(t *testing.T) {
	if _, err := parseKnownFailures(readFile(t, knownFailuresFile)); err != nil {
		t.Error(err)
	}
	for _, bad := range []string{"a.go", "a.go: ", "a.go linux &&: why"} {
		if _, err := parseKnownFailures(bad); err == nil {
			t.Errorf("accepted %q", bad)
		}
	}
	list, err := parseKnownFailures("# note\na.go: always\nb.go windows: there\nc.go linux && !stress: here\n")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"a.go": "always", "b.go": "", "c.go": "here", "d.go": ""} {
		if got, listed := list.lookup(path, []string{"linux", "default"}); got != want || listed != (want != "") {
			t.Errorf("lookup(%s) = %q, %v; want %q", path, got, listed, want)
		}
	}
}
