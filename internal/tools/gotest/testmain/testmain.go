// Package testmain starts the testing package for the main package that
// "graft test" writes. It is part of the host, so it is compiled only once.
package testmain

import (
	"errors"
	"io"
	"os"
	"reflect"
	"regexp"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"github.com/graftgo/graft/internal/process/goabi/stdabi"
	"github.com/graftgo/graft/internal/tools/gotest/cover"
)

// A Suite is everything that can be run in one package's tests.
type Suite struct {
	ImportPath, ModulePath string

	Tests      []testing.InternalTest
	Benchmarks []testing.InternalBenchmark
	Fuzz       []testing.InternalFuzzTarget
	Examples   []testing.InternalExample
	Main       func(*testing.M) // TestMain, or nil
}

// coverage is nil unless that is measured.
var coverage *cover.Run

// Cover says that the tests in this process have been instrumented, and how to report on that.
func Cover(run *cover.Run) {
	coverage = run
	cover.SaveOnExit()
}

// Run runs the suite as os.Args says, and ends the process.
func Run(s *Suite) {
	m := testing.MainStart(&deps{suite: s}, s.Tests, s.Benchmarks, s.Fuzz, s.Examples)
	if s.Main == nil {
		os.Exit(m.Run())
	}
	s.Main(m)
	// A TestMain that returns leaves the status in m.
	os.Exit(stdabi.TestExitCode(m))
}

// deps implements testing.testDeps, through which that package reaches those
// that it must not import.
type deps struct {
	suite    *Suite
	patterns sync.Map // from string to *regexp.Regexp
	log      testLog
}

func (d *deps) ImportPath() string { return d.suite.ImportPath }
func (d *deps) ModulePath() string { return d.suite.ModulePath }

func (d *deps) MatchString(pattern, name string) (bool, error) {
	if re, ok := d.patterns.Load(pattern); ok {
		return re.(*regexp.Regexp).MatchString(name), nil
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return false, err
	}
	d.patterns.Store(pattern, re)
	return re.MatchString(name), nil
}

func (*deps) SetPanicOnExit0(on bool) { stdabi.SetPanicOnExit0(on) }

func (*deps) StartCPUProfile(w io.Writer) error { return pprof.StartCPUProfile(w) }
func (*deps) StopCPUProfile()                   { pprof.StopCPUProfile() }

func (*deps) WriteProfileTo(name string, w io.Writer, debug int) error {
	return pprof.Lookup(name).WriteTo(w, debug)
}

var errNoFuzzing = errors.New("graft test runs the seeds of a fuzz test but does not generate inputs")

func (*deps) CoordinateFuzzing(time.Duration, int64, time.Duration, int64, int, []corpusEntry, []reflect.Type, string, string) error {
	return errNoFuzzing
}
func (*deps) RunFuzzWorker(func(corpusEntry) error) error { return errNoFuzzing }
func (*deps) ResetCoverage()                              {}
func (*deps) SnapshotCoverage()                           {}

func (*deps) InitRuntimeCoverage() (mode string, tearDown func(string, string) (string, error), snapshot func() float64) {
	if coverage == nil {
		return "", nil, nil
	}
	tearDown = func(profile, dir string) (string, error) {
		return "error generating coverage report", coverage.Finish(profile, dir)
	}
	return string(coverage.Mode), tearDown, cover.Fraction
}
