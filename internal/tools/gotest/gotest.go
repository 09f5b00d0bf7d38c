// Package gotest is "graft test", all but the compiling.
//
// The command reads each package's tests and imports, which fetches missing
// modules and finds the failures that "go test" calls setup failures. Then it
// starts a process in the package's directory, which checks, compiles and runs
// the tests. Several run at once, and their results come out in order.
//
//	graft test ./a ./b        Main, which parses the flags (flags.go)
//	  a.test -test.v=true     Main again, in a test binary (binary.go)
//	  b.test -test.v=true     each compiles its tests with a generated main (generate.go)
//
// A report turns the output of each into what "go test" would print (report.go).
//
// Each step is skipped if the cache has its outcome: reading the package (survey.go),
// compiling it, and running its tests (result.go).
package gotest

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/engine/slot"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/progress"
)

// A Config connects the package to a compiler.
type Config struct {
	// Load has the host's settings, with the packages that [Imports] returns.
	Load *load.Config

	// Link readies this process for a program: the one in s if that is still good, and
	// otherwise the one that source loads with cfg. Without a slot the ID may be zero.
	Link func(s *slot.Slot, cfg *load.Config, read engine.Reader) (slot.CodeID, error)
	// Start gives the process to that program, which sees args as os.Args.
	Start func(args []string) error

	// These are not for a test binary.
	Cache    string // its directory, or "" for none
	Progress *progress.Display

	Stdout, Stderr io.Writer // nil means the process's own
}

// Main runs "graft test" with the arguments that follow those words, and
// returns its exit status. In a test binary it runs that binary's tests instead.
func Main(args []string, cfg Config) int {
	cfg.Stdout = cmp.Or[io.Writer](cfg.Stdout, os.Stdout)
	cfg.Stderr = cmp.Or[io.Writer](cfg.Stderr, os.Stderr)
	if name := binaryName(); name != "" {
		return runBinary(name, cfg)
	}

	env := goenv.Read()
	env.SetToolTags()
	o := newOptions()
	err := o.parse(env, args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(cfg.Stderr, "usage: graft test [FLAGS] [PACKAGES] [FLAGS] [-args ARGS]")
		o.flags.SetOutput(cfg.Stderr)
		goenv.PrintDefaults(o.flags)
		return 2
	}
	if err != nil {
		fmt.Fprintf(cfg.Stderr, "graft test: %v\nRun 'graft test -h' for the flags.\n", err)
		return 2
	}

	// Outlive an interrupt long enough to stop the tests and remove their binaries.
	// A second interrupt ends the process at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	s := &session{options: o, cfg: cfg, job: job{Env: env, Build: o.build, Cache: cfg.Cache}}
	if err := s.testAll(ctx); err != nil {
		fmt.Fprintf(cfg.Stderr, "graft test: %v\n", err)
		return 1
	}
	if s.failed.Load() {
		return 1
	}
	return 0
}

// A session is one run of the command.
type session struct {
	*options
	cfg    Config
	job    job // what all jobs have in common
	failed atomic.Bool

	coverage *coverage
}

// testAll tests the packages that the command line names, and returns when all are
// done. A package that fails is no error; it sets s.failed.
func (s *session) testAll(ctx context.Context) (err error) {
	s.job.WorkDir, err = os.Getwd()
	if err != nil {
		return err
	}
	if s.watches {
		return s.watch(ctx)
	}
	targets, err := s.match(ctx, s.job.config(s.cfg, s.cfg.Progress.Writer(s.cfg.Stderr)))
	if err != nil {
		return err
	}
	return s.testTargets(ctx, targets)
}

// testTargets tests some packages, and ends the output if any has failed.
func (s *session) testTargets(ctx context.Context, targets []load.Target) error {
	s.failed.Store(false)
	if err := s.testEach(ctx, targets); err != nil {
		return err
	}
	if s.failed.Load() && s.patterns != nil && !s.json {
		fmt.Fprintln(s.cfg.Stdout, "FAIL")
	}
	return nil
}

func (s *session) testEach(ctx context.Context, targets []load.Target) (err error) {
	out := &console{stdout: s.cfg.Progress.Writer(s.cfg.Stdout), stderr: s.cfg.Progress.Writer(s.cfg.Stderr)}
	loader := s.job.config(s.cfg, out)
	s.coverage, err = s.startCoverage(ctx, loader, targets)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.coverage.finish()) }()
	binaries, err := newBinaryDir()
	if err != nil {
		return err
	}
	defer binaries.remove()

	if s.bench != "" {
		s.jobs = 1 // benchmarks need a quiet machine
	}
	slots := make(chan struct{}, s.jobs) // has an element for each package under way
	var running sync.WaitGroup
	defer running.Wait()
	// Two targets may be one package. Its import path alone does not show that, as
	// packages with no go.mod go by their names, which may repeat.
	type packageID struct{ importPath, dir string }
	seen := make(map[packageID]bool)
	for _, target := range targets {
		slots <- struct{}{}
		if s.failFast && s.failed.Load() {
			break
		}
		pkg, setupErr := s.survey(ctx, *loader, target)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		id := packageID{importPath: pkg.importPath, dir: pkg.dir}
		if seen[id] {
			<-slots
			continue
		}
		seen[id] = true

		// The report is made here, and not in the goroutine, to fix its turn in the output.
		r := s.newReport(pkg.importPath, out.newSection())
		s.coverage.include(r)
		var bin *binary
		if setupErr == nil {
			bin, setupErr = s.prepare(ctx, loader, binaries, target, pkg)
		}
		running.Go(func() {
			if setupErr != nil {
				r.notBuilt("setup", setupErr.Error())
			} else {
				s.run(ctx, r, bin)
			}
			r.close()
			if r.action == "fail" {
				s.failed.Store(true)
			}
			<-slots
		})
	}
	return nil
}

// match expands the patterns on the command line.
func (s *session) match(ctx context.Context, loader *load.Config) ([]load.Target, error) {
	patterns := s.patterns
	if patterns == nil {
		patterns = []string{"."}
	}
	targets, unmatched, err := loader.Match(ctx, patterns...)
	for _, pattern := range unmatched {
		fmt.Fprintf(s.cfg.Stderr, "graft test: warning: %q matched no packages\n", pattern)
	}
	if err == nil && targets == nil {
		err = errors.New("no packages to test")
	}
	return targets, err
}

// prepare makes the test binary of a package.
func (s *session) prepare(ctx context.Context, loader *load.Config, binaries *binaryDir, target load.Target, pkg survey) (*binary, error) {
	j := s.job
	j.Target = target
	j.CheckOnly = !pkg.hasTests
	untested, err := s.coverage.prepare(ctx, loader, &j, pkg)
	if err != nil {
		return nil, err
	}
	args, cacheable := s.resultArgs()
	root, inModule := pkg.moduleRoot()
	if cacheable && inModule && target.Files == nil && j.Cache != "" {
		j.Run = &testRun{Args: args, GODEBUG: os.Getenv("GODEBUG"), Dir: pkg.dir, Root: root, Cover: fmt.Sprint(j.Cover)}
	}
	name, err := binaries.add(pkg.importPath, j)
	return &binary{name: name, dir: pkg.dir, job: j, untested: untested}, err
}
