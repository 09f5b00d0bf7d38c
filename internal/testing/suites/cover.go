package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/testing/harness"
)

// The coverage profiles in the directory of a suite.
const (
	gcProfile    = "gc.cover"
	graftProfile = "graft.cover"
)

// maxGCRuns is how often gc may run a suite, to show which of its counts depend on luck,
// on the clock or on the order of maps.
const maxGCRuns = 20

// A likeness says how well Graft's profile agrees with gc's.
type likeness int

const (
	equalProfile     likeness = iota
	equalWhereSteady          // it differs only in counts on which gc's own runs differ
	otherCounts
	otherBlocks
)

// compareCoverage is compareAll for coverage profiles. Only a difference in the blocks is an
// error, since a count may vary too seldom for gc to show it.
func compareCoverage(r *runner, suites []suite, out io.Writer) error {
	r.env = append(r.env, "GODEBUG=randautoseed=0")
	labels := [...]string{equalProfile: "ok", equalWhereSteady: "luck", otherCounts: "count", otherBlocks: "FAIL"}
	tally := make(map[likeness]int)
	for _, s := range suites {
		found, err := r.compareProfiles(s)
		if errors.Is(err, errUntestable) {
			fmt.Fprintf(out, "?     %s: %v\n", s, err)
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
		tally[found]++
		fmt.Fprintf(out, "%-5s %s: %s\n", labels[found], s, filepath.Join(r.home(s), graftProfile))
	}
	fmt.Fprintf(out, "profiles: %d equal, %d equal but for counts that vary under gc, %d with other counts, %d with other blocks\n",
		tally[equalProfile], tally[equalWhereSteady], tally[otherCounts], tally[otherBlocks])
	switch {
	case tally[otherBlocks] > 0:
		return errors.New("some profiles have other blocks than gc's")
	case len(tally) == 0:
		return errors.New("nothing was compared")
	}
	return nil
}

// compareProfiles runs a suite once under Graft, and under gc until it is clear why they differ.
func (r *runner) compareProfiles(s suite) (likeness, error) {
	if err := r.fetch(s); err != nil {
		return 0, err
	}
	want, err := r.measureGC(s)
	if err != nil {
		return 0, err
	}
	got, err := r.measure(r.graft, s, graftLog, graftProfile)
	switch {
	case err != nil:
		return 0, err
	case slices.Equal(want, got):
		return equalProfile, nil
	case !slices.EqualFunc(want, got, isSameBlock):
		return otherBlocks, nil
	}

	var unexplained []int // the blocks whose counts differ, and have been steady under gc
	for block := range want {
		if want[block] != got[block] {
			unexplained = append(unexplained, block)
		}
	}
	for range maxGCRuns - 1 {
		again, err := r.measureGC(s)
		if err != nil {
			return 0, err
		}
		unexplained = slices.DeleteFunc(unexplained, func(block int) bool { return again[block] != want[block] })
		if len(unexplained) == 0 {
			return equalWhereSteady, nil
		}
	}
	return otherCounts, nil
}

// measureGC is measure for the go command, which must leave a profile.
func (r *runner) measureGC(s suite) ([]string, error) {
	blocks, err := r.measure(harness.Command{"go"}, s, gcLog, gcProfile)
	if err == nil && blocks == nil {
		err = fmt.Errorf("%w: no profile; see %s", errUntestable, filepath.Join(r.home(s), gcLog))
	}
	return blocks, err
}

// measure runs a suite for a new profile, one test at a time.
func (r *runner) measure(command harness.Command, s suite, logName, profileName string) ([]string, error) {
	os.Remove(filepath.Join(r.home(s), profileName))
	_, err := r.test(command, s, logName, "-cpu=1", "-parallel=1", "-covermode=count", "-coverprofile="+profileName)
	return r.readProfile(s, profileName), err
}

// readProfile returns the lines of a profile after its header, if there are any.
func (r *runner) readProfile(s suite, name string) []string {
	data, _ := os.ReadFile(filepath.Join(r.home(s), name))
	_, blocks, _ := strings.Cut(string(data), "\n")
	return slices.Collect(strings.Lines(blocks))
}

// isSameBlock reports whether two lines of profiles differ at most in the count.
func isSameBlock(a, b string) bool {
	const count = "0123456789\n"
	return strings.TrimRight(a, count) == strings.TrimRight(b, count)
}
