package randprog

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
)

// A Comparer runs programs under Graft and gc. It is not safe for concurrent use.
type Comparer struct {
	Graft   harness.Command
	Scratch string        // a directory of its own, by an absolute path
	Limit   time.Duration // for one run
	CPU     CPU           // used so far
}

// CPU is the processor time that went into compiling and running programs.
type CPU struct{ GC, Graft time.Duration }

// A Verdict says what became of a test. Only one of them is a pass.
type Verdict int

const (
	// Agreed: in every mode, Graft prints what gc's optimised build does.
	Agreed Verdict = iota
	// Disputed: Graft prints what gc does with -N, and gc's optimised build runs cleanly but prints something
	// else. That is usually a fault of gc's optimiser, but it takes a person to say so.
	Disputed
	// Unjudged: gc's optimised build failed, timed out or panicked, or Graft died in an earlier test.
	Unjudged
	// Different: Graft prints something else than gc, or dies.
	Different
)

func (v Verdict) String() string {
	return [...]string{"agreed", "disputed", "unjudged", "different"}[v]
}

// A Finding is a test, or a whole program, that did not pass.
type Finding struct {
	Verdict Verdict
	Test    string // empty if no one test is to blame
	Mode    harness.Mode
	Result  harness.Result // of the run that is in doubt
	Detail  string         // in one line
}

func (f Finding) String() string {
	return fmt.Sprintf("%s: %s, mode %s: %s", cmp.Or(f.Test, "program"), f.Verdict, cmp.Or(f.Mode.Name, "gc"), f.Detail)
}

// Compare runs a program, each line of whose output belongs to the test that its first word names. It
// returns a verdict for each line, and the findings, of which there are none only if all went well. If gc
// has no output to judge by there are no verdicts. An error means that a command did not start.
func (c *Comparer) Compare(source []byte, modes ...harness.Mode) ([]Verdict, []Finding, error) {
	units, err := c.write(source)
	if err != nil {
		return nil, nil, err
	}
	optimised, err := c.native(units)
	if err != nil {
		return nil, nil, err
	}
	j := newJudge(optimised, func() (harness.Result, error) { return c.native(units, "-N") })
	if j.verdicts == nil {
		return nil, j.findings, nil
	}
	for _, mode := range modes {
		r, err := c.run(mode)
		if err != nil {
			return nil, nil, err
		}
		err = j.hear(mode, r)
		if err != nil {
			return nil, nil, err
		}
	}
	return j.verdicts, j.findings, nil
}

// A judge holds gc's output for one program, and the worst that has been seen of each test.
type judge struct {
	want        []string                       // the lines of gc's optimised build
	unoptimised func() (harness.Result, error) // builds and runs the program when it is first called
	verdicts    []Verdict
	findings    []Finding
}

func newJudge(optimised harness.Result, unoptimised func() (harness.Result, error)) *judge {
	j := &judge{want: lines(optimised), unoptimised: sync.OnceValues(unoptimised)}
	fault := optimised.Fault(optimised.Stdout)
	if fault == "" && len(j.want) == 0 {
		fault = "no output"
	}
	if fault != "" {
		j.findings = []Finding{{Verdict: Unjudged, Result: optimised, Detail: fault}}
		return j
	}
	j.verdicts = make([]Verdict, len(j.want))
	for i, line := range j.want {
		if strings.Contains(line, " panicked: ") {
			j.record(i, Finding{Verdict: Unjudged, Result: optimised, Detail: strings.TrimSpace(line)})
		}
	}
	return j
}

func lines(r harness.Result) []string { return slices.Collect(strings.Lines(r.Stdout)) }

// record adds a finding about test i, unless one as grave is there.
func (j *judge) record(i int, f Finding) {
	if f.Verdict > j.verdicts[i] {
		j.verdicts[i] = f.Verdict
		f.Test, _, _ = strings.Cut(strings.TrimSpace(j.want[i]), " ")
		j.findings = append(j.findings, f)
	}
}

// hear judges one run under Graft.
func (j *judge) hear(mode harness.Mode, r harness.Result) error {
	got := lines(r)
	for i := range min(len(got), len(j.want)) {
		if got[i] == j.want[i] {
			continue
		}
		second, err := j.unoptimised()
		if err != nil {
			return err
		}
		verdict := Different
		if other := lines(second); second.Status == 0 && len(other) == len(j.want) && other[i] == got[i] {
			verdict = Disputed
		}
		j.record(i, Finding{Verdict: verdict, Mode: mode, Result: r, Detail: fmt.Sprintf("got %.200q, want %.200q", got[i], j.want[i])})
	}
	if r.Status == 0 && len(got) == len(j.want) {
		return nil
	}

	// The run ended badly. The test to blame is the first that did not print, unless none did: then it
	// may as well have been the compiler.
	death := Finding{Verdict: Different, Mode: mode, Result: r, Detail: r.Fault(strings.Join(j.want, ""))}
	if len(got) > 0 && len(got) < len(j.want) {
		j.record(len(got), death)
	} else {
		j.findings = append(j.findings, death)
	}
	for i := len(got); i < len(j.want); i++ {
		j.verdicts[i] = max(j.verdicts[i], Unjudged)
	}
	return nil
}

// Reproduces reports whether source is a sound program that has a finding like f, which is about Graft.
func (c *Comparer) Reproduces(f Finding, source []byte) bool {
	units, err := c.write(source)
	if err != nil {
		return false
	}
	// Graft goes first: it is much the quicker, and its run alone rules out most candidates for a crash.
	r, err := c.run(f.Mode)
	if err != nil || symptom(r) != symptom(f.Result) {
		return false
	}
	optimised, err := c.native(units)
	if err != nil {
		return false
	}
	j := newJudge(optimised, func() (harness.Result, error) { return c.native(units, "-N") })
	if len(j.findings) > 0 {
		return false
	}
	err = j.hear(f.Mode, r)
	return err == nil && slices.ContainsFunc(j.findings, func(g Finding) bool { return g.Verdict == f.Verdict })
}

var numbers = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)

// symptom describes how a run ended, without the positions and addresses that change as a program shrinks.
func symptom(r harness.Result) string {
	if r.Status == 0 {
		return ""
	}
	return numbers.ReplaceAllString(r.Fault(""), "#")
}

// write lays the program out as a module in the scratch directory.
func (c *Comparer) write(source []byte) ([]unit, error) {
	units, err := split(source)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"go.mod": []byte("module " + modulePath + "\n\ngo 1.26\n")}
	for _, u := range units {
		files[u.file()] = u.source
	}
	for name, text := range files {
		file := filepath.Join(c.Scratch, name)
		err := os.MkdirAll(filepath.Dir(file), 0o777)
		if err != nil {
			return nil, err
		}
		err = os.WriteFile(file, text, 0o666)
		if err != nil {
			return nil, err
		}
	}
	return units, nil
}

// run has Graft run the program that was last written.
func (c *Comparer) run(mode harness.Mode) (harness.Result, error) {
	job := mode.Job(filepath.Join(c.Scratch, "main.go"), c.Limit)
	// Poisoning what the collector frees shows a use after it, in each mode that has no GODEBUG of its own.
	job.Env = slices.Concat([]string{"GODEBUG=clobberfree=1"}, job.Env)
	if mode.Name != harness.Collect.Name { // in which the collector should race with the program
		job.Env = append(job.Env, oneProcessor)
	}
	r, err := c.Graft.Run(job)
	c.CPU.Graft += r.CPU
	return r, err
}
