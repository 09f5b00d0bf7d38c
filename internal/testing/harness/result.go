package harness

import (
	"fmt"
	"strings"
	"time"
)

// A Result is what one process did.
type Result struct {
	Stdout   string
	Stderr   string
	Status   int // -1 if a signal ended the process
	TimedOut bool
	CPU      time.Duration // user and system
}

// Fault says in one line how the run differs from a clean one that prints want. It is empty if it does not.
func (r Result) Fault(want string) string {
	switch {
	case r.TimedOut:
		return "timed out"
	case r.Status != 0:
		complaint := r.Stderr
		if complaint == "" {
			complaint = r.Stdout
		}
		complaint, _, _ = strings.Cut(strings.TrimSpace(complaint), "\n")
		return fmt.Sprintf("exit status %d: %.200s", r.Status, complaint)
	}
	return Diff(r.Stdout, want)
}

// Diff describes the first line at which two outputs differ. It is empty if they are equal.
func Diff(got, want string) string {
	if got == want {
		return ""
	}
	// The last piece of either has no newline, so the texts differ before one of them runs out.
	g, w := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	i := 0
	for g[i] == w[i] {
		i++
	}
	return fmt.Sprintf("line %d: got %.200q, want %.200q", i+1, g[i], w[i])
}
