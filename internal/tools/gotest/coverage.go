package gotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/tools/gotest/cover"
)

// This file is the command's part in coverage. It chooses the packages to instrument, and
// joins the profiles of the test binaries. Package cover does the rest.

// coverOptions are the flags for coverage.
type coverOptions struct {
	enabled  bool
	mode     cover.Mode
	patterns []string // nil means that each package's tests cover that package
	profile  string
}

// declareCoverFlags adds the flags, of which each implies -cover.
func (o *options) declareCoverFlags() {
	c := &o.cover
	o.flags.BoolVar(&c.enabled, "cover", false, "report how many of the statements have run")
	o.flags.Func("covermode", "`mode` of coverage: set, count or atomic", func(name string) (err error) {
		c.enabled = true
		c.mode, err = cover.ParseMode(name)
		return err
	})
	o.flags.Func("coverpkg", "cover the packages that match the comma-separated `patterns`", func(list string) error {
		c.enabled = true
		c.patterns = strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		return nil
	})
	o.flags.Func("coverprofile", "write a coverage profile to `file`", func(name string) error {
		c.enabled = true
		c.profile = name
		return nil
	})
}

// withoutCover undoes the flags for coverage in GOFLAGS, which other verbs refuse as build flags.
var withoutCover = []goenv.Flag{
	{Name: "cover", Value: "false", HasValue: true},
	{Name: "covermode", HasValue: true},
	{Name: "coverpkg", HasValue: true},
}

// A coverage is the state of one session's coverage. A nil one measures nothing.
type coverage struct {
	shared  *cover.Run // what -coverpkg asks of every binary, or nil
	mode    cover.Mode
	profile *os.File  // or nil
	reports []*report // in the order of the output
}

// startCoverage returns nil unless the flags ask for coverage.
func (s *session) startCoverage(ctx context.Context, loader *load.Config, targets []load.Target) (*coverage, error) {
	if !s.cover.enabled {
		return nil, nil
	}
	c := &coverage{mode: cmp.Or(s.cover.mode, cover.Set)}
	if s.build.Race {
		// Goroutines would race for any other counters.
		c.mode = cmp.Or(s.cover.mode, cover.Atomic)
		if c.mode != cover.Atomic {
			return nil, fmt.Errorf(`-covermode must be "atomic", not %q, when -race is enabled`, c.mode)
		}
	}
	if name := s.cover.profile; name != "" {
		if !filepath.IsAbs(name) {
			name = filepath.Join(s.outputDir, name)
		}
		file, err := os.Create(name)
		if err != nil {
			return nil, err
		}
		c.profile = file
	}
	if len(s.cover.patterns) > 0 {
		c.shared = s.matchCoverPatterns(ctx, loader, targets)
		c.shared.Mode = c.mode
	}
	return c, nil
}

// matchCoverPatterns selects, among all the packages that the targets' tests need, those
// that -coverpkg asks for. A target that cannot be read is reported when its turn comes.
func (s *session) matchCoverPatterns(ctx context.Context, loader *load.Config, targets []load.Target) *cover.Run {
	run := &cover.Run{Scope: " in " + strings.Join(s.cover.patterns, ", ")}
	run.ImportPaths = make(map[string]string)
	var needed []modules.Location
	for _, target := range targets {
		pkg, _ := s.survey(ctx, *loader, target)
		needed = append(needed, pkg.needs...)
	}
	for _, pattern := range s.cover.patterns {
		matches := load.Matcher(pattern, s.job.WorkDir)
		for _, pkg := range needed {
			if matches(pkg) {
				run.ImportPaths[pkg.Dir] = pkg.ImportPath
			}
		}
		switch {
		case pattern == "all" || pattern == "std" || loader.Host.Has(strings.TrimSuffix(pattern, "/...")):
			fmt.Fprintf(s.cfg.Stderr, "warning: pattern %s: the standard library is compiled in, and is not covered\n", pattern)
		case !slices.ContainsFunc(needed, matches):
			fmt.Fprintf(s.cfg.Stderr, "warning: no packages being tested depend on matches for pattern %s\n", pattern)
		}
	}

	// As under "go test", those on the command line count for every binary.
	for _, target := range targets {
		pkg, files, err := loader.ReadFiles(ctx, target)
		if err == nil && run.Selects(pkg) {
			run.Listed = append(run.Listed, cover.Describe(run.ImportPaths[pkg.Dir], files))
		}
	}
	return run
}

// prepare says in j how the tests of pkg are to be covered. If there are none, it returns the
// package's blocks instead.
func (c *coverage) prepare(ctx context.Context, loader *load.Config, j *job, pkg survey) (untested *cover.Profile, err error) {
	if c == nil {
		return nil, nil
	}
	run := c.shared
	if run == nil {
		run = &cover.Run{Selection: cover.Selection{Mode: c.mode, ImportPaths: map[string]string{pkg.dir: pkg.importPath}}}
	}
	if pkg.hasTests {
		j.Cover = run
		return nil, nil
	}
	if run.ImportPaths[pkg.dir] == "" {
		return nil, nil
	}
	_, files, err := loader.ReadFiles(ctx, j.Target)
	blocks := cover.Describe(pkg.importPath, files)
	if err != nil || blocks.Blocks == "" {
		return nil, err
	}
	untested = &cover.Profile{Mode: c.mode}
	untested.Add(blocks, nil)
	return untested, nil
}

// include gives the profile of a package its place in the whole.
func (c *coverage) include(r *report) {
	if c != nil {
		c.reports = append(c.reports, r)
	}
}

// finish writes the profile, once all the tests have run.
func (c *coverage) finish() error {
	if c == nil || c.profile == nil {
		return nil
	}
	text := []byte(c.mode.Header())
	for _, r := range c.reports {
		text = append(text, r.profile...)
	}
	_, err := c.profile.Write(text)
	return errors.Join(err, c.profile.Close())
}

// coverageNote returns what the last line of a package repeats from its output.
func coverageNote(output []byte) string {
	summary := regexp.MustCompile(`(coverage: .*)\n`).FindSubmatch(output)
	if summary == nil {
		return ""
	}
	return "\t" + string(summary[1])
}
