package main

import (
	"testing"
	"time"

	"github.com/graftgo/graft/internal/testing/randprog"
)

// Only a campaign in which every test agreed may pass.
func TestStatus(t *testing.T) {
	for verdict, want := range map[randprog.Verdict]int{
		randprog.Agreed:    exitAgreed,
		randprog.Disputed:  exitInDoubt,
		randprog.Unjudged:  exitInDoubt,
		randprog.Different: exitDifferent,
	} {
		var findings []randprog.Finding
		if verdict != randprog.Agreed {
			findings = append(findings, randprog.Finding{Verdict: verdict})
		}
		c := &campaign{printed: time.Now()}
		c.count(&trial{name: "first"}, []randprog.Verdict{verdict}, findings, randprog.CPU{})
		c.count(&trial{name: "second"}, []randprog.Verdict{randprog.Agreed}, nil, randprog.CPU{})
		if got := c.status(); got != want || c.tests[verdict] == 0 {
			t.Errorf("%v: got status %d and totals %v, want status %d", verdict, got, c.tests, want)
		}
	}
}
