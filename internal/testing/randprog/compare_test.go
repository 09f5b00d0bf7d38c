package randprog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
)

func TestGraftAgreesWithGC(t *testing.T) {
	graft, err := harness.Graft("", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const tests = 30
	for seed := uint64(1); seed <= 3; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			c := Comparer{Graft: graft, Scratch: t.TempDir(), Limit: 2 * time.Minute}
			verdicts, findings, err := c.Compare(Generate(seed, tests), harness.Modes...)
			if err != nil {
				t.Fatal(err)
			}
			if len(findings) > 0 || len(verdicts) != tests {
				t.Errorf("%d verdicts, and %v\nto shrink: go run ./internal/testing/randprog/cmd -seed %d -tests %d -each 6 -time 0", len(verdicts), findings, seed, tests)
			}
		})
	}
}

func TestVerdicts(t *testing.T) {
	prints := func(out string) harness.Result { return harness.Result{Stdout: out} }
	good, other, third := prints("a 1\nb 2\n"), prints("a 1\nb 3\n"), prints("a 1\nb 4\n")
	crash := harness.Result{Stdout: "a 1\n", Status: 2}
	timeout := harness.Result{Stdout: "a 1\n", Status: -1, TimedOut: true}
	panicked := prints("a 1\nb panicked: why\n")

	for _, c := range []struct {
		name                   string
		optimised, unoptimised harness.Result
		graft                  []harness.Result
		verdicts               []Verdict
		findings               string
	}{
		{"all agree", good, other, []harness.Result{good}, []Verdict{Agreed, Agreed}, ""},
		{"Graft is wrong", good, good, []harness.Result{good, other}, []Verdict{Agreed, Different}, "b:different"},
		{"gc disagrees with itself", other, good, []harness.Result{good}, []Verdict{Agreed, Disputed}, "b:disputed"},
		{"three answers", other, good, []harness.Result{third}, []Verdict{Agreed, Different}, "b:different"},
		{"a dispute hides no difference", other, good, []harness.Result{good, third}, []Verdict{Agreed, Different}, "b:disputed b:different"},
		{"-N fails", good, harness.Result{Stdout: other.Stdout, Status: 1}, []harness.Result{other}, []Verdict{Agreed, Different}, "b:different"},
		{"gc crashes", crash, good, nil, nil, ":unjudged"},
		{"gc times out", timeout, good, nil, nil, ":unjudged"},
		{"gc prints nothing", prints(""), good, nil, nil, ":unjudged"},
		{"all panic", panicked, panicked, []harness.Result{panicked}, []Verdict{Agreed, Unjudged}, "b:unjudged"},
		{"Graft crashes", good, good, []harness.Result{crash}, []Verdict{Agreed, Different}, "b:different"},
		{"Graft stops early", good, good, []harness.Result{prints("a 1\n")}, []Verdict{Agreed, Different}, "b:different"},
		{"Graft does not compile", good, good, []harness.Result{{Status: 1}}, []Verdict{Unjudged, Unjudged}, ":different"},
		{"Graft prints more", good, good, []harness.Result{prints(good.Stdout + "c\n")}, []Verdict{Agreed, Agreed}, ":different"},
	} {
		j := newJudge(c.optimised, func() (harness.Result, error) { return c.unoptimised, nil })
		for _, r := range c.graft {
			err := j.hear(harness.Default, r)
			if err != nil {
				t.Fatal(err)
			}
		}
		var findings []string
		for _, f := range j.findings {
			findings = append(findings, f.Test+":"+f.Verdict.String())
		}
		if !slices.Equal(j.verdicts, c.verdicts) || strings.Join(findings, " ") != c.findings {
			t.Errorf("%s: got %v and %v, want %v and %s", c.name, j.verdicts, findings, c.verdicts, c.findings)
		}
	}
}

func TestRefusedProgramIsUnjudged(t *testing.T) {
	c := Comparer{Scratch: t.TempDir()}
	_, findings, err := c.Compare([]byte("package main\nfunc main() { missing() }\n"), harness.Default)
	if err != nil || len(findings) != 1 || findings[0].Verdict != Unjudged || !strings.Contains(findings[0].Detail, "undefined: missing") {
		t.Errorf("got %v and error %v", findings, err)
	}
}

// Splitting a program must not change what it prints.
func TestSplit(t *testing.T) {
	var source []byte
	for seed := uint64(0); !bytes.Contains(source, []byte(packageMark)); seed++ {
		source = Generate(seed, 10)
	}
	// The text of a panic may have the name of a type's package.
	source = bytes.Replace(source, []byte("sumString(r.Error())"), []byte("1"), 1)
	p := parse(source)
	var outputs []string
	for packages, text := range map[int][]byte{4: source, 1: p.apply(packageMarks(p))} {
		c := Comparer{Scratch: t.TempDir()}
		units, err := c.write(text)
		if err != nil || len(units) != packages {
			t.Fatalf("got %d packages and error %v, want %d", len(units), err, packages)
		}
		r, err := c.native(units)
		if err != nil || r.Status != 0 {
			t.Fatal(err, r.Stderr)
		}
		outputs = append(outputs, r.Stdout)
	}
	if diff := harness.Diff(outputs[0], outputs[1]); diff != "" {
		t.Error(diff)
	}
}
