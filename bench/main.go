// Bench measures the programs in bench/testdata under Graft against the same programs built by gc.
//
//	go run ./bench [-guard] [-runs N] [-svg FILE] [NAME...]
//
// It prints a Markdown table of CPU times. Whole processes are timed, so Graft's figure includes compiling
// the program and gc's does not. The two take turns, so that a busy spell of the machine falls on both, and
// the ratio reported is the median over the turns. A program whose output differs is an error.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
)

var (
	graftLine = flag.String("graft", "", "the `command` to measure (default: $GRAFT_COMMAND, else build ./cmd/graft)")
	guard     = flag.Bool("guard", false, "run with the guards that an embedded plugin has")
	runs      = flag.Int("runs", 5, "turns for each program")
	limit     = flag.Duration("limit", time.Minute, "time allowed for one run")
	svgFile   = flag.String("svg", "", "also draw a bar chart in this `file`")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(names []string) error {
	if *runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	files, err := programs(names)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "graft-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	graft, err := harness.Graft(*graftLine, scratch)
	if err != nil {
		return err
	}
	mode := harness.Default
	if *guard {
		mode = harness.Guard
	}

	var r report
	for _, file := range files {
		m, err := measure(graft, mode, file, scratch)
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(file), err)
		}
		log.Printf("%-12s %.2f", m.name, m.ratio)
		r = append(r, m)
	}
	fmt.Print(r.table())
	if *svgFile == "" {
		return nil
	}
	command := strings.Join(append([]string{"graft run"}, mode.Flags...), " ")
	return os.WriteFile(*svgFile, []byte(r.chart("CPU time of "+command+", relative to go build")), 0o666)
}

// programs returns the source files of the named programs, or of all if there are no names.
func programs(names []string) ([]string, error) {
	root, err := harness.ModuleRoot()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = []string{"*"}
	}
	var files []string
	for _, name := range names {
		matches, err := filepath.Glob(filepath.Join(root, "bench", "testdata", name+".go"))
		if err != nil || len(matches) == 0 {
			return nil, fmt.Errorf("no program %s.go in bench/testdata", name)
		}
		files = append(files, matches...)
	}
	return files, nil
}

func measure(graft harness.Command, mode harness.Mode, file, scratch string) (measurement, error) {
	native, err := harness.Native(file, scratch)
	if err != nil {
		return measurement{}, err
	}
	var turns []turn
	for range *runs {
		want, err := native.Run(harness.Job{Dir: filepath.Dir(file), Limit: *limit})
		if err != nil {
			return measurement{}, err
		}
		if fault := want.Fault(want.Stdout); fault != "" {
			return measurement{}, fmt.Errorf("under gc: %s", fault)
		}
		got, err := graft.Run(mode.Job(file, *limit))
		if err != nil {
			return measurement{}, err
		}
		if fault := got.Fault(want.Stdout); fault != "" {
			return measurement{}, errors.New(fault)
		}
		turns = append(turns, turn{gc: want.CPU, graft: got.CPU})
	}
	return summarize(strings.TrimSuffix(filepath.Base(file), ".go"), turns), nil
}
