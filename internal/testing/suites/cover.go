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

// compareCoverage is compareAll for coverage profiles. Only a difference in the blocks is an
// error, since counts may depend on luck, on the clock and on the order of maps.
func compareCoverage(r *runner, suites []suite, out io.Writer) error {
	var equal, otherCounts, otherBlocks int
	for _, s := range suites {
		want, got, err := r.profiles(s)
		if errors.Is(err, errUntestable) {
			fmt.Fprintf(out, "?     %s: %v\n", s, err)
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
		switch {
		case slices.Equal(want, got):
			equal++
			fmt.Fprintf(out, "ok    %s: %d blocks\n", s, len(want))
		case slices.EqualFunc(want, got, isSameBlock):
			otherCounts++
			fmt.Fprintf(out, "count %s: see %s\n", s, filepath.Join(r.home(s), graftProfile))
		default:
			otherBlocks++
			fmt.Fprintf(out, "FAIL  %s: see %s\n", s, filepath.Join(r.home(s), graftProfile))
		}
	}
	fmt.Fprintf(out, "profiles: %d equal, %d with other counts, %d with other blocks\n", equal, otherCounts, otherBlocks)
	switch {
	case otherBlocks > 0:
		return errors.New("some profiles have other blocks than gc's")
	case equal+otherCounts == 0:
		return errors.New("nothing was compared")
	}
	return nil
}

// profiles returns the blocks of a suite's profile under both commands. That of gc is remembered.
func (r *runner) profiles(s suite) (want, got []string, err error) {
	if err := r.fetch(s); err != nil {
		return nil, nil, err
	}
	want = r.readProfile(s, gcProfile)
	if want == nil {
		want, err = r.measure(harness.Command{"go"}, s, gcLog, gcProfile)
	}
	if err != nil {
		return nil, nil, err
	}
	if want == nil {
		return nil, nil, fmt.Errorf("%w: no profile; see %s", errUntestable, filepath.Join(r.home(s), gcLog))
	}
	got, err = r.measure(r.graft, s, graftLog, graftProfile)
	return want, got, err
}

// measure runs a suite for a new profile.
func (r *runner) measure(command harness.Command, s suite, logName, profileName string) ([]string, error) {
	os.Remove(filepath.Join(r.home(s), profileName))
	_, err := r.test(command, s, logName, "-covermode=count", "-coverprofile="+profileName)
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
