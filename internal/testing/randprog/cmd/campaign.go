package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
	"github.com/graftgo/graft/internal/testing/randprog"
)

// A trial is a program to compare.
type trial struct {
	name   string
	source []byte
	tests  int // zero if that is not known
	modes  []harness.Mode
}

// A campaign is a series of trials, which several workers share.
type campaign struct {
	graft   harness.Command
	scratch string
	start   time.Time
	next    func(n int) *trial // returns the nth trial, or nil if there are no more

	mu       sync.Mutex
	started  int
	programs int
	failures int // programs with a difference
	doubts   int // findings that are not differences
	tests    [randprog.Different + 1]int
	cpu      randprog.CPU // without that of shrinking
	printed  time.Time    // when the totals last were
}

func (c *campaign) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.printed = c.start
	errs := make([]error, *workers)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() {
			errs[i] = c.work(ctx, filepath.Join(c.scratch, fmt.Sprint("worker", i)))
			if errs[i] != nil {
				cancel()
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// work takes trials until there are no more, or enough have failed.
func (c *campaign) work(ctx context.Context, scratch string) error {
	for ctx.Err() == nil {
		c.mu.Lock()
		n, enough := c.started, c.failures >= *maxFailures
		c.started++
		c.mu.Unlock()
		if enough {
			break
		}
		t := c.next(n)
		if t == nil {
			break
		}
		comparer := &randprog.Comparer{Graft: c.graft, Scratch: scratch, Limit: *limit}
		verdicts, findings, err := comparer.Compare(t.source, t.modes...)
		if ctx.Err() != nil {
			break // the interrupt may have reached the program too
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		c.count(t, verdicts, findings, comparer.CPU)
		err = keepFindings(ctx, comparer, t, findings)
		if err != nil {
			return err
		}
	}
	return nil
}

// count adds a trial to the totals, and prints them once a minute.
func (c *campaign) count(t *trial, verdicts []randprog.Verdict, findings []randprog.Finding, cpu randprog.CPU) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.programs++
	c.cpu.GC += cpu.GC
	c.cpu.Graft += cpu.Graft
	for _, v := range verdicts {
		c.tests[v]++
	}
	if len(verdicts) == 0 {
		c.tests[randprog.Unjudged] += max(t.tests, 1)
	}
	failed := false
	for _, f := range findings {
		fmt.Printf("%s: %v\n", t.name, f)
		if f.Verdict == randprog.Different {
			failed = true
		} else {
			c.doubts++
		}
	}
	if failed {
		c.failures++
	}
	if time.Since(c.printed) >= time.Minute {
		c.printTotals()
	}
}

func (c *campaign) printTotals() {
	c.printed = time.Now()
	fmt.Printf("totals: %d programs, %d with a difference; tests: %d agreed, %d different, %d disputed, %d unjudged; %.0fs, CPU %.0fs in gc and %.0fs in Graft\n",
		c.programs, c.failures,
		c.tests[randprog.Agreed], c.tests[randprog.Different], c.tests[randprog.Disputed], c.tests[randprog.Unjudged],
		time.Since(c.start).Seconds(), c.cpu.GC.Seconds(), c.cpu.Graft.Seconds())
}

func (c *campaign) status() int {
	switch {
	case c.failures > 0:
		return exitDifferent
	case c.doubts > 0 || c.programs == 0:
		return exitInDoubt
	}
	return exitAgreed
}

// maxKept bounds the findings that are kept of one program. More than that have a cause in common.
const maxKept = 10

// keepFindings writes the evidence for each finding, and shrinks the first difference and the first dispute.
func keepFindings(ctx context.Context, comparer *randprog.Comparer, t *trial, findings []randprog.Finding) error {
	shrink := map[randprog.Verdict]bool{randprog.Different: true, randprog.Disputed: true}
	for _, f := range findings[:min(len(findings), maxKept)] {
		name, source := t.name+"-"+f.Verdict.String(), t.source
		if f.Test != "" {
			name += "-" + f.Test
			source, f = isolate(comparer, source, f)
		}
		report := fmt.Appendf(nil, "%v\n\n%s%s", f, f.Result.Stdout, f.Result.Stderr)
		err := errors.Join(keep(name+".go", source), keep(name+".txt", report))
		if err != nil {
			return err
		}
		if !shrink[f.Verdict] || *shrinkTime == 0 {
			continue
		}
		shrink[f.Verdict] = false
		start := time.Now()
		shrinking, cancel := context.WithTimeout(ctx, *shrinkTime)
		small := randprog.Shrink(shrinking, source, func(candidate []byte) bool { return comparer.Reproduces(f, candidate) })
		cancel()
		fmt.Printf("%s.min.go: shrunk from %d to %d bytes in %.0fs\n", filepath.Join(*keepDir, name), len(t.source), len(small), time.Since(start).Seconds())
		err = keep(name+".min.go", small)
		if err != nil {
			return err
		}
	}
	return nil
}

// isolate returns the program with only the test that f names, and what is found there: alone, a crash may
// turn into a wrong result. If the test only met damage that an earlier one did, some of those stay too.
func isolate(comparer *randprog.Comparer, source []byte, f randprog.Finding) ([]byte, randprog.Finding) {
	if f.Verdict == randprog.Unjudged {
		return randprog.Isolate(source, f.Test, 0), f
	}
	for _, earlier := range []int{0, 3, 50} {
		part := randprog.Isolate(source, f.Test, earlier)
		_, findings, err := comparer.Compare(part, f.Mode)
		if err == nil && len(findings) > 0 && findings[0].Verdict == f.Verdict {
			return part, findings[0]
		}
	}
	return source, f
}

func keep(name string, data []byte) error {
	err := os.MkdirAll(*keepDir, 0o777)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*keepDir, name), data, 0o666)
}
