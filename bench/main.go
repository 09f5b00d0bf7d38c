// Bench measures Graft against gc, and prints a Markdown table.
//
//	go run ./bench [FLAGS] [real] [NAME...]       other people's programs, listed in real.go
//	go run ./bench [FLAGS] small [NAME...]        those in testdata
//	go run ./bench [FLAGS] libraries [WORD...]    the benchmarks of the packages in libraries.txt
//
// Programs run under the command or, with -host, as plugins of the host in ./host. The two builds take turns, so that
// a busy spell of the machine falls on both, and they have the same GOGC. A program whose output differs is an error.
//
// What is downloaded or built goes under -dir. It is other people's code, and runs with your rights.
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
	inHost    = flag.Bool("host", false, "run the programs as plugins of a host, with guards")
	gogc      = flag.String("gogc", "100", "GOGC for both sides; empty leaves each its default")
	runs      = flag.Int("runs", 3, "turns for each program")
	benchtime = flag.String("benchtime", "20ms", "time for each benchmark of a library")
	limit     = flag.Duration("limit", 2*time.Minute, "time allowed for one run")
	workDir   = flag.String("dir", "", "the `directory` for what is kept between runs (default: graft-bench in the user's cache)")
	svgFile   = flag.String("svg", "", "also draw the programs as a bar chart in this `file`")
	allFile   = flag.String("all", "", "also write a row for each benchmark of the libraries to this `file`")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if *runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	w, err := newWorkspace(*workDir)
	if err != nil {
		return err
	}
	kind, names := "real", args
	if len(args) > 0 && (args[0] == "real" || args[0] == "small" || args[0] == "libraries") {
		kind, names = args[0], args[1:]
	}
	var programs []program
	switch kind {
	case "libraries":
		return w.compareLibraries(names)
	case "small":
		programs, err = w.smallPrograms(names)
	default:
		programs, err = w.realPrograms(names)
	}
	if err != nil {
		return err
	}
	return w.comparePrograms(programs)
}

// A program is ready to be run both ways.
type program struct {
	name   string
	native harness.Command
	module string // the directory that it runs in
	main   string // that of its package main, from there
	args   []string
}

func (w *workspace) comparePrograms(programs []program) error {
	runLoaded, err := w.runner()
	if err != nil {
		return err
	}
	var r report
	for _, p := range programs {
		m, err := w.measure(p, runLoaded)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		log.Printf("%-12s %.2f", m.name, m.ratio)
		r = append(r, m)
	}
	fmt.Print(r.table())
	if *svgFile == "" {
		return nil
	}
	title := "CPU time under graft run, relative to go build"
	if *inHost {
		title = "CPU time as a plugin, relative to go build"
	}
	return os.WriteFile(*svgFile, []byte(r.chart(title)), 0o666)
}

// A runner runs a program under Graft.
type runner func(program) (harness.Result, error)

// runner builds the command or the host.
func (w *workspace) runner() (runner, error) {
	if !*inHost {
		graft, err := harness.Graft(*graftLine, w.dir)
		return func(p program) (harness.Result, error) {
			return graft.Run(w.job(p.module, append([]string{"run", "./" + p.main}, p.args...)))
		}, err
	}
	host, err := w.build(w.root, "./bench/host", "host")
	return func(p program) (harness.Result, error) {
		result, err := host.Run(w.job(p.module, append([]string{".", p.main}, p.args...)))
		if err != nil || result.Status != 0 {
			return result, err
		}
		// The host says what the plugin took, which leaves out compiling it.
		words := strings.Fields(result.Stderr)
		if len(words) == 0 {
			return result, errors.New("the host reported no time")
		}
		result.CPU, err = time.ParseDuration(words[len(words)-1])
		return result, err
	}, err
}

// measure runs p both ways in turn.
func (w *workspace) measure(p program, runLoaded runner) (measurement, error) {
	if !*inHost {
		// A first run puts the program in the cache, as go build has put it in a file.
		if _, err := runLoaded(p); err != nil {
			return measurement{}, err
		}
	}
	var turns []turn
	for range *runs {
		want, err := p.native.Run(w.job(p.module, p.args))
		if err != nil {
			return measurement{}, err
		}
		if fault := want.Fault(want.Stdout); fault != "" {
			return measurement{}, fmt.Errorf("under gc: %s", fault)
		}
		got, err := runLoaded(p)
		if err != nil {
			return measurement{}, err
		}
		if fault := got.Fault(want.Stdout); fault != "" {
			return measurement{}, errors.New(fault)
		}
		turns = append(turns, turn{gc: want.CPU, graft: got.CPU})
	}
	return summarize(p.name, turns), nil
}

// smallPrograms builds the named programs of testdata, or all if there are no names.
func (w *workspace) smallPrograms(names []string) ([]program, error) {
	if len(names) == 0 {
		names = []string{"*"}
	}
	var programs []program
	for _, name := range names {
		files, err := filepath.Glob(filepath.Join(w.root, "bench", "testdata", name+".go"))
		if err != nil || len(files) == 0 {
			return nil, fmt.Errorf("no program %s.go in bench/testdata", name)
		}
		for _, file := range files {
			p, err := w.smallProgram(file)
			if err != nil {
				return nil, err
			}
			programs = append(programs, p)
		}
	}
	return programs, nil
}

// smallProgram builds a file. It gets a directory to itself, since a host loads directories.
func (w *workspace) smallProgram(file string) (program, error) {
	name := strings.TrimSuffix(filepath.Base(file), ".go")
	p := program{name: name, module: filepath.Join(w.dir, "small", name), main: "."}
	source, err := os.ReadFile(file)
	if err != nil {
		return p, err
	}
	if err := os.MkdirAll(p.module, 0o777); err != nil {
		return p, err
	}
	if err := os.WriteFile(filepath.Join(p.module, "main.go"), source, 0o666); err != nil {
		return p, err
	}
	p.native, err = w.build(p.module, "main.go", name)
	return p, err
}
