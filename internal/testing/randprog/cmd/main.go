// This command compares Graft with gc on random programs, and shrinks those on which they differ.
//
//	go run ./internal/testing/randprog/cmd -time 20m
//	go run ./internal/testing/randprog/cmd -graft "qemu-aarch64 /tmp/graft" -limit 5m
//	go run ./internal/testing/randprog/cmd -print -seed 7    write one program to standard output
//	go run ./internal/testing/randprog/cmd FILE.go...        compare and shrink these programs instead
//
// Each test that does not pass is named, and kept alone as NAME.go with the report in NAME.txt. The first
// difference and the first dispute in a program are also shrunk, to NAME.min.go. The totals count tests:
//
//	agreed      Graft prints what gc does
//	different   it does not
//	disputed    gc disagrees with its own -N build, and Graft agrees with that
//	unjudged    gc failed, timed out or panicked, or Graft died in an earlier test
//
// The exit status is 0 only if all agreed. It is 1 for a difference, and else 3.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
	"github.com/graftgo/graft/internal/testing/randprog"
)

var (
	graftLine   = flag.String("graft", "", "the `command` to test (default: $GRAFT_COMMAND, else build ./cmd/graft)")
	modeList    = flag.String("modes", "all", "comma-separated `modes`: default, guard, collect, noopt, stress, plain")
	modesEach   = flag.Int("each", 1, "run a random program in this many of the modes, which take turns")
	firstSeed   = flag.Uint64("seed", 0, "the first seed (default: from the clock)")
	tests       = flag.Int("tests", 600, "test functions in each program")
	workers     = flag.Int("p", runtime.GOMAXPROCS(0), "programs to compare at once")
	duration    = flag.Duration("time", time.Minute, "start no program but the first after this long")
	limit       = flag.Duration("limit", time.Minute, "time allowed for one run")
	shrinkTime  = flag.Duration("shrink", 3*time.Minute, "time allowed for shrinking one difference; 0 turns it off")
	maxFailures = flag.Int("failures", 5, "stop after this many programs with a difference")
	keepDir     = flag.String("keep", filepath.Join(os.TempDir(), "randprog"), "`directory` for the tests that do not pass")
	printOnly   = flag.Bool("print", false, "print the program for -seed and exit")
	without     []randprog.Feature
)

// The exit statuses. Package flag has taken 2.
const (
	exitAgreed    = 0
	exitDifferent = 1
	exitInDoubt   = 3
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("randprog: ")
	flag.Func("without", fmt.Sprint("leave out a `feature`, one of ", randprog.Features), func(name string) error {
		if !slices.Contains(randprog.Features, randprog.Feature(name)) {
			return fmt.Errorf("want one of %v", randprog.Features)
		}
		without = append(without, randprog.Feature(name))
		return nil
	})
	flag.Parse()
	if *tests < 1 || *workers < 1 || *modesEach < 1 {
		log.Fatal("-tests, -p and -each must be at least 1")
	}
	if *printOnly {
		_, err := os.Stdout.Write(randprog.Generate(*firstSeed, *tests, without...))
		if err != nil {
			log.Fatal(err)
		}
		return
	}
	status, err := run()
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func run() (status int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	modes, err := harness.ParseModes(*modeList)
	if err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "randprog-build")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	graft, err := harness.Graft(*graftLine, scratch)
	if err != nil {
		return 0, err
	}

	c := &campaign{graft: graft, scratch: scratch, start: time.Now()}
	if flag.NArg() > 0 {
		c.next, err = fileTrials(flag.Args(), modes)
	} else {
		c.next = seedTrials(modes)
	}
	if err != nil {
		return 0, err
	}
	err = c.run(ctx)
	c.printTotals()
	return c.status(), err
}

// fileTrials gives each file in turn, to be run in all the modes.
func fileTrials(files []string, modes []harness.Mode) (func(n int) *trial, error) {
	var trials []*trial
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(filepath.Base(file), ".go")
		trials = append(trials, &trial{name: name, source: source, modes: modes})
	}
	return func(n int) *trial {
		if n >= len(trials) {
			return nil
		}
		return trials[n]
	}, nil
}

// seedTrials gives random programs until the time is up.
func seedTrials(modes []harness.Mode) func(n int) *trial {
	start, first := time.Now(), *firstSeed
	if first == 0 {
		first = uint64(start.UnixMilli())
	}
	fmt.Println("starting at seed", first)
	return func(n int) *trial {
		if n > 0 && time.Since(start) >= *duration {
			return nil
		}
		seed := first + uint64(n)
		t := &trial{name: fmt.Sprint("seed", seed), source: randprog.Generate(seed, *tests, without...), tests: *tests}
		// The seed decides whose turn it is, so that it is all that a second run needs.
		each := uint64(min(*modesEach, len(modes)))
		for i := range each {
			t.modes = append(t.modes, modes[(seed*each+i)%uint64(len(modes))])
		}
		return t
	}
}
