package gotest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modfetch"
)

// Tests often run their own executable again, with arguments and an environment
// of their choosing, to have a process to work on. So a test binary has to be a
// file. It is a link to this executable, and a file beside it says what to test:
//
//	pkg.test          started with the testing package's flags alone
//	pkg.test.job      a job, in JSON
//	pkg.test.errors   written by the binary if the package does not compile
const (
	jobSuffix    = ".job"
	errorsSuffix = ".errors"
)

// A job is all that a test binary needs to load its package.
type job struct {
	Target  load.Target
	WorkDir string // where "graft test" was run, which errors are relative to
	Env     goenv.Env
	Build   goenv.Build

	CheckOnly bool // there are no test files, so nothing may run
}

// A binary is a test binary, as its parent sees it.
type binary struct {
	name, dir string
	checkOnly bool
}

// config returns the settings for loading the job's package. News of downloads goes to progress.
func (j *job) config(cfg Config, progress io.Writer) *load.Config {
	settings := *cfg.Load
	settings.Tags = j.Build.Tags
	settings.Linker = j.Build.Linker
	settings.Modules = modfetch.Settings(j.Env, j.Build, progress)
	return &settings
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
	err := runJob(name+jobSuffix, cfg)
	if err == nil {
		return 0
	}
	if writeErr := os.WriteFile(name+errorsSuffix, []byte(err.Error()), 0o666); writeErr != nil {
		fmt.Fprintln(cfg.Stderr, err)
	}
	return 1
}

func runJob(file string, cfg Config) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var j job
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	j.Env.SetToolTags()
	prog, err := j.load(cfg)
	if err != nil || j.CheckOnly {
		return err
	}
	return cfg.Run(prog, os.Args)
}

// load loads the package with its tests and a generated main. It does so in j.WorkDir,
// if it can get there, and then comes back for the tests to run.
func (j *job) load(cfg Config) (_ *load.Program, err error) {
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
	tests, err := j.config(cfg, io.Discard).Tests(context.Background(), j.Target)
	if err != nil {
		return nil, err
	}
	main, err := generate(tests)
	if err != nil {
		return nil, err
	}
	return tests.Load(main)
}

// A binaryDir is a temporary directory in which test binaries are made.
type binaryDir struct {
	dir   string
	count int // of the binaries in it
}

// newBinaryDir must run before any process is started, which could inherit the
// copy of the executable while that is open for writing, and so make it busy.
func newBinaryDir() (*binaryDir, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "graft-test-")
	if err != nil {
		return nil, err
	}
	d := new(binaryDir)
	d.dir, err = filepath.Abs(dir) // the binaries run in other directories
	if err == nil {
		err = linkOrCopy(exe, d.executable())
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	return d, nil
}

// executable returns the link to, or copy of, this executable that the binaries are made from.
func (d *binaryDir) executable() string { return filepath.Join(d.dir, "graft") }

func (d *binaryDir) remove() { os.RemoveAll(d.dir) }

// add makes the test binary for a job, and returns its name. Each has a directory of
// its own, as the last elements of import paths may repeat.
func (d *binaryDir) add(importPath string, j job) (string, error) {
	d.count++
	name := filepath.Join(d.dir, strconv.Itoa(d.count), path.Base(importPath)+".test"+exeSuffix())
	data, err := json.Marshal(j)
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Dir(name), 0o777); err != nil {
		return "", err
	}
	linkErr := linkOrCopy(d.executable(), name)
	writeErr := os.WriteFile(name+jobSuffix, data, 0o666)
	return name, errors.Join(linkErr, writeErr)
}

func linkOrCopy(from, to string) error {
	// Windows cannot remove a link to a program that is running.
	if runtime.GOOS != "windows" {
		if err := os.Link(from, to); err == nil {
			return nil
		}
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o777)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}
