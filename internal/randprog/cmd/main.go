// This command compares Graft with gc on random programs, and shrinks those on which they differ.
//
//	go run ./internal/randprog/cmd -time 20m
//	go run ./internal/randprog/cmd -graft "qemu-aarch64 /tmp/graft" -limit 5m
//	go run ./internal/randprog/cmd -print -seed 7    write one program to standard output
//	go run ./internal/randprog/cmd FILE.go...        compare and shrink these programs instead
//
// A failing program is kept as NAME.go, with the report in NAME.txt and the shrunk program in NAME.min.go.
// The exit status is 1 if there was any. A program that only gc's optimiser gets wrong is kept and reported too,
// but is no failure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/harness"
	"github.com/graftgo/graft/internal/randprog"
)

var (
	graftLine   = flag.String("graft", "", "the `command` to test (default: $GRAFT_COMMAND, else build ./cmd/graft)")
	modeList    = flag.String("modes", "all", "comma-separated `modes`: default, guard, collect, noopt, stress, plain")
	firstSeed   = flag.Uint64("seed", 0, "the first seed (default: from the clock)")
	tests       = flag.Int("tests", 20, "test functions in each program")
	duration    = flag.Duration("time", time.Minute, "start no program after this long")
	limit       = flag.Duration("limit", time.Minute, "time allowed for one run under Graft")
	shrinkTime  = flag.Duration("shrink", 3*time.Minute, "time allowed for shrinking one failure; 0 turns it off")
	maxFailures = flag.Int("failures", 5, "stop after this many failures")
	keepDir     = flag.String("keep", filepath.Join(os.TempDir(), "randprog"), "`directory` for failing programs")
	printOnly   = flag.Bool("print", false, "print the program for -seed and exit")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("randprog: ")
	flag.Parse()
	if *printOnly {
		if _, err := os.Stdout.Write(randprog.Generate(*firstSeed, *tests)); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// A campaign is a series of comparisons.
type campaign struct {
	comparer randprog.Comparer
	modes    []harness.Mode
	programs int
	failures int
	gcFaults int
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	modes, err := harness.ParseModes(*modeList)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "randprog-build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	graft, err := harness.Graft(*graftLine, scratch)
	if err != nil {
		return err
	}

	c := &campaign{comparer: randprog.Comparer{Graft: graft, Scratch: scratch, Limit: *limit}, modes: modes}
	if flag.NArg() > 0 {
		err = c.checkFiles(ctx, flag.Args())
	} else {
		err = c.checkSeeds(ctx)
	}
	switch {
	case err != nil:
		return err
	case c.failures > 0:
		return fmt.Errorf("%d of %d programs failed; they are in %s", c.failures, c.programs, *keepDir)
	}
	fmt.Printf("%d programs, no difference", c.programs)
	if c.gcFaults > 0 {
		fmt.Printf(", but for %d that gc's optimiser changes; they are in %s", c.gcFaults, *keepDir)
	}
	fmt.Println()
	return nil
}

func (c *campaign) checkFiles(ctx context.Context, files []string) error {
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := c.check(ctx, strings.TrimSuffix(filepath.Base(file), ".go"), source); err != nil {
			return err
		}
	}
	return nil
}

func (c *campaign) checkSeeds(ctx context.Context) error {
	start, seed := time.Now(), *firstSeed
	if seed == 0 {
		seed = uint64(start.UnixMilli())
	}
	fmt.Println("starting at seed", seed)
	for ; ; seed++ {
		if err := c.check(ctx, fmt.Sprint("seed", seed), randprog.Generate(seed, *tests)); err != nil {
			return err
		}
		if ctx.Err() != nil || time.Since(start) >= *duration || c.failures >= *maxFailures {
			return nil
		}
	}
}

// check compares one program. It returns an error only if it cannot keep the evidence.
func (c *campaign) check(ctx context.Context, name string, source []byte) error {
	failure, err := c.comparer.Compare(source, c.modes...)
	if ctx.Err() != nil {
		return nil // the interrupt reached the program too
	}
	c.programs++
	if failure == nil && err == nil {
		return nil
	}
	if err := keep(name+".go", source); err != nil {
		return err
	}
	if errors.Is(err, randprog.ErrOptimiser) {
		c.gcFaults++
		fmt.Printf("%s: %v\n", name, err)
		return nil
	}
	c.failures++
	if err != nil {
		fmt.Printf("%s: no verdict: %v\n", name, err)
		return keep(name+".txt", fmt.Appendln(nil, err))
	}
	fmt.Printf("%s: %v\n", name, failure)
	if err := keep(name+".txt", fmt.Appendf(nil, "%v\n\n%s%s", failure, failure.Result.Stdout, failure.Result.Stderr)); err != nil {
		return err
	}
	if *shrinkTime == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, *shrinkTime)
	defer cancel()
	small := randprog.Shrink(ctx, source, func(candidate []byte) bool { return c.comparer.Reproduces(failure, candidate) })
	fmt.Printf("%s: shrunk from %d to %d bytes\n", name, len(source), len(small))
	return keep(name+".min.go", small)
}

func keep(name string, data []byte) error {
	if err := os.MkdirAll(*keepDir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*keepDir, name), data, 0o666)
}
