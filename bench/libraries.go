package main

import (
	_ "embed"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/testing/harness"
)

//go:embed libraries.txt
var libraryList string

// A library is a package with the results of its own benchmarks.
type library struct {
	line       string // of the list
	benchmarks report
}

// compareLibraries measures the packages whose lines contain one of the words, or all if there are no words.
func (w *workspace) compareLibraries(words []string) error {
	if *inHost {
		return errors.New("-host is for programs")
	}
	graft, err := harness.Graft(*graftLine, w.dir)
	if err != nil {
		return err
	}
	var libraries []library
	for line := range strings.Lines(libraryList) {
		line = strings.TrimSpace(line)
		isNamed := func(word string) bool { return strings.Contains(line, word) }
		if line == "" || line[0] == '#' || len(words) > 0 && !slices.ContainsFunc(words, isNamed) {
			continue
		}
		benchmarks, err := w.measureLibrary(graft, strings.Fields(line))
		if err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
		log.Printf("%s %.2f", line, benchmarks.mean())
		libraries = append(libraries, library{line, benchmarks})
	}
	if libraries == nil {
		return errors.New("no such package in bench/libraries.txt")
	}
	fmt.Print(libraryTable(libraries))
	if *allFile == "" {
		return nil
	}
	return os.WriteFile(*allFile, []byte(benchmarkTables(libraries)), 0o666)
}

// measureLibrary runs all the benchmarks of a package both ways in turn. The fields are those of its line.
func (w *workspace) measureLibrary(graft harness.Command, fields []string) (report, error) {
	dir, err := w.directoryFor("libraries", fields[0], func(dir string) error {
		if _, err := goCommand(dir, "mod", "init", "library"); err != nil {
			return err
		}
		_, err := goCommand(dir, "get", "-t", fields[0])
		return err
	})
	if err != nil {
		return nil, err
	}
	path, _, _ := strings.Cut(fields[0], "@")
	args := slices.Concat([]string{"test", "-vet=off", "-run=^$", "-bench=.", "-benchtime=" + *benchtime}, fields[1:], []string{path})

	gc, loaded := make(timings), make(timings)
	for range *runs {
		if err := gc.add(harness.Command{"go"}.Run(w.job(dir, args))); err != nil {
			return nil, fmt.Errorf("under gc: %w", err)
		}
		if err := loaded.add(graft.Run(w.job(dir, args))); err != nil {
			return nil, err
		}
	}
	return compareTimings(gc, loaded)
}

// timings has the least seconds for an operation that each benchmark has taken. A busy
// machine only adds time, and these runs are too short for a median to shake that off.
type timings map[string]float64

var resultLine = regexp.MustCompile(`(?m)^Benchmark(\S*?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)

// add takes in the output of one run.
func (t timings) add(result harness.Result, err error) error {
	if err != nil {
		return err
	}
	if fault := result.Fault(result.Stdout); fault != "" {
		return errors.New(fault)
	}
	for _, match := range resultLine.FindAllStringSubmatch(result.Stdout, -1) {
		nanoseconds, err := strconv.ParseFloat(match[2], 64)
		if err != nil {
			return err
		}
		seconds := nanoseconds / 1e9
		if best, seen := t[match[1]]; !seen || seconds < best {
			t[match[1]] = seconds
		}
	}
	return nil
}

// compareTimings pairs the benchmarks. It leaves out none: one that either side lacks is an error.
func compareTimings(gc, loaded timings) (report, error) {
	names := slices.Sorted(maps.Keys(gc))
	if len(names) == 0 || !slices.Equal(names, slices.Sorted(maps.Keys(loaded))) {
		return nil, fmt.Errorf("gc ran %d benchmarks and Graft %d, which are not the same ones", len(gc), len(loaded))
	}
	var r report
	for _, name := range names {
		r = append(r, measurement{name: name, gc: gc[name], graft: loaded[name], ratio: loaded[name] / gc[name]})
	}
	return r, nil
}

// libraryTable renders a row for each package. In the last row each package counts once, however many benchmarks it has.
func libraryTable(libraries []library) string {
	var b strings.Builder
	b.WriteString("| Package | Benchmarks | Ratio | Worst |\n| --- | ---: | ---: | --- |\n")
	var all, packages report
	row := func(name string, benchmarks report, ratio float64) {
		worst := benchmarks.worst()
		fmt.Fprintf(&b, "| %s | %d | %.2f | %.2f `%s` |\n", name, len(benchmarks), ratio, worst.ratio, worst.name)
	}
	for _, l := range libraries {
		row(l.line, l.benchmarks, l.benchmarks.mean())
		all = append(all, l.benchmarks...)
		packages = append(packages, measurement{ratio: l.benchmarks.mean()})
	}
	row("Geometric mean of the packages", all, packages.mean())
	return b.String()
}

// benchmarkTables renders a page with a row for each benchmark.
func benchmarkTables(libraries []library) string {
	var b strings.Builder
	b.WriteString("# Libraries' benchmarks\n\n`go run ./bench -all FILE libraries` writes this page. [Performance](performance.md) has the method.\n")
	for _, l := range libraries {
		fmt.Fprintf(&b, "\n## %s\n\n| Benchmark | go test, ns | Graft, ns | Ratio |\n| --- | ---: | ---: | ---: |\n", l.line)
		for _, m := range l.benchmarks {
			fmt.Fprintf(&b, "| `%s` | %.1f | %.1f | %.2f |\n", m.name, m.gc*1e9, m.graft*1e9, m.ratio)
		}
	}
	return b.String()
}
