package gotest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/engine/slot"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modget"
	"github.com/graftgo/graft/internal/tools/gotest/cover"
	"github.com/graftgo/graft/internal/tools/gotest/testmain"
)

// Tests often run their own executable again, with arguments and an environment
// of their choosing, to have a process to work on. So a test binary has to be a
// file. It is a link to this executable, and a file beside it says what to test:
//
//	pkg.test          started with the testing package's flags alone
//	pkg.test.job      a job, in JSON
//	pkg.test.errors   written by the binary if the package does not compile
//	pkg.test.code     written by it once it has compiled: the ID of its code
//	pkg.test.cached   made by it if its output is that of an earlier run
//	pkg.test.log      what the tests have read, if their result may be kept
//	pkg.test.profile  their coverage, if that is measured
//	pkg.test.counts   a directory for the coverage of its copies
const (
	jobSuffix     = ".job"
	errorsSuffix  = ".errors"
	codeSuffix    = ".code"
	cachedSuffix  = ".cached"
	logSuffix     = ".log"
	profileSuffix = ".profile"
	countsSuffix  = ".counts"
)

// A job is all that a test binary needs to load its package.
type job struct {
	Target  load.Target
	WorkDir string // where "graft test" was run, which errors are relative to
	Env     goenv.Env
	Build   goenv.Build
	Cache   string // as in Config

	CheckOnly bool       // there are no test files, so nothing may run
	Run       *testRun   // nil unless the result may come from the cache, and go into it
	Cover     *cover.Run // nil unless coverage is measured
}

// A binary is a test binary, as its parent sees it.
type binary struct {
	name, dir string
	job
	untested *cover.Profile // of a package that is covered, and has no tests
}

// config returns the settings for loading the job's package. News of downloads goes to progress.
func (j *job) config(cfg Config, progress io.Writer) *load.Config {
	settings := *cfg.Load
	settings.Tags = j.Build.Tags
	settings.Linker = j.Build.Linker
	settings.Modules = modget.Getter{Env: j.Env, Build: j.Build, Log: progress}.Settings()
	if j.Cover != nil {
		settings.Rewriter = &j.Cover.Selection
	}
	return &settings
}

// findSlot returns the place in the cache for one use of a target, or nil.
func (j *job) findSlot(use string, loader *load.Config, target load.Target) *slot.Slot {
	c, ok := cache.Open(j.Cache)
	if !ok {
		return nil
	}
	if j.Cover != nil {
		use += fmt.Sprintf(" cover %q", j.Cover.Selection)
	}
	return slot.ForTarget(c, use, loader, j.Env, target)
}

func exeSuffix() string {
	if runtime.GOOS == "windows" {
		return ".exe"
	}
	return ""
}

// IsBinary reports whether this process is a test binary that [Main] started.
// The command must ask before it looks at its arguments, and call Main if so.
func IsBinary() bool { return binaryName() != "" }

// binaryName returns the file of this process if that is a test binary, and otherwise "".
func binaryName() string {
	exe, _ := os.Executable()
	for _, name := range []string{exe, os.Args[0]} {
		if strings.HasSuffix(name, ".test"+exeSuffix()) {
			if _, err := os.Stat(name + jobSuffix); err == nil {
				return name
			}
		}
	}
	return ""
}

// runBinary is the main function of a test binary. It leaves errors in a file, so that
// its parent can tell a package that does not compile from a test that fails.
func runBinary(name string, cfg Config) int {
	err := runJob(name, cfg)
	if err == nil {
		return 0
	}
	if writeErr := os.WriteFile(name+errorsSuffix, []byte(err.Error()), 0o666); writeErr != nil {
		fmt.Fprintln(cfg.Stderr, err)
	}
	return 1
}

func runJob(name string, cfg Config) error {
	data, err := os.ReadFile(name + jobSuffix)
	if err != nil {
		return err
	}
	var j job
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	j.Env.SetToolTags()
	loader := j.config(cfg, io.Discard)
	if j.CheckOnly {
		return j.inWorkDir(func() error { return j.check(cfg, loader) })
	}
	var code slot.CodeID
	err = j.inWorkDir(func() (err error) {
		code, err = cfg.Link(j.findSlot("tests", loader, j.Target), loader, j.read)
		return err
	})
	if err != nil {
		return err
	}
	// A copy of this binary that a test has started must run, whatever the cache has.
	isOriginal := writeNew(name+codeSuffix, code[:])
	if isOriginal && j.replay(name, code, cfg.Stdout) {
		return nil
	}
	if j.Cover != nil {
		testmain.Cover(j.Cover)
	}
	return cfg.Start(os.Args)
}

// writeNew makes a file, and reports whether it is the first to do so.
func writeNew(name string, data []byte) bool {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return false
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close()) == nil
}

// replay writes the output of an earlier run of the binary name, and reports whether the cache has that.
func (j *job) replay(name string, code slot.CodeID, stdout io.Writer) bool {
	c, ok := cache.Open(j.Cache)
	if !ok || j.Run == nil {
		return false
	}
	earlier, ok := j.Run.lookUp(c, code)
	if !ok {
		return false
	}
	if j.Cover != nil && !writeNew(name+profileSuffix, []byte(earlier.profile)) {
		return false
	}
	if !writeNew(name+cachedSuffix, nil) {
		return false
	}
	io.WriteString(stdout, earlier.output)
	return true
}

// check finds the errors in a package that has no tests, unless it is known to have none.
func (j *job) check(cfg Config, loader *load.Config) error {
	place := j.findSlot("check", loader, j.Target)
	if _, checked := place.GetNotes(); checked {
		return nil
	}
	// To compile is quicker than only to check, as what has not changed comes from the cache.
	read := func(loader *load.Config) (*load.Graph, error) {
		loader.Journal = place.Journal()
		return j.read(loader)
	}
	if _, err := cfg.Link(nil, loader, read); err != nil {
		return err
	}
	place.PutNotes(nil)
	return nil
}

// inWorkDir calls fn in j.WorkDir, if it can get there, and then comes back for the tests to run.
func (j *job) inWorkDir(fn func() error) (err error) {
	here, dirErr := os.Getwd()
	if dirErr == nil {
		dirErr = os.Chdir(j.WorkDir)
	}
	if dirErr == nil {
		defer func() {
			backErr := os.Chdir(here)
			if err == nil {
				err = backErr
			}
		}()
	}
	return fn()
}

// read is the [engine.Reader] of the job.
func (j *job) read(loader *load.Config) (*load.Graph, error) {
	g, _, err := Read(loader, j.Target)
	return g, err
}
