package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/graftgo/graft/internal/testing/harness"
)

// A workspace is the directory, outside the repository, for modules, binaries and Graft's cache.
type workspace struct {
	dir  string
	root string // of the repository
}

func newWorkspace(dir string) (*workspace, error) {
	root, err := harness.ModuleRoot()
	if err != nil {
		return nil, err
	}
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(cache, "graft-bench")
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &workspace{dir: dir, root: root}, os.MkdirAll(dir, 0o777)
}

// sameBuild has both sides choose the same files of the same modules.
var sameBuild = []string{"CGO_ENABLED=0", "GOWORK=off"}

// job returns a run that is to be measured.
func (w *workspace) job(dir string, args []string) harness.Job {
	env := []string{"GOGC=" + *gogc, "GOMEMLIMIT=", "GRAFTCACHE=" + filepath.Join(w.dir, "cache")}
	return harness.Job{Args: args, Dir: dir, Env: append(env, sameBuild...), Limit: *limit}
}

// goCommand runs the go command in dir, and returns its output.
func goCommand(dir string, args ...string) (string, error) {
	result, err := harness.Command{"go"}.Run(harness.Job{Args: args, Dir: dir, Env: sameBuild})
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("go %s:\n%s%s", strings.Join(args, " "), result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout), err
}

// binary returns the place for a program that gc builds. The suffix is for Windows, and harms no other system.
func (w *workspace) binary(name string) string { return filepath.Join(w.dir, "bin", name+".exe") }

// build has gc build a target in dir.
func (w *workspace) build(dir, target, name string) (harness.Command, error) {
	_, err := goCommand(dir, "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", w.binary(name), target)
	return harness.Command{w.binary(name)}, err
}

// download returns the directory of MODULE@VERSION in the module cache.
func (w *workspace) download(module string) (string, error) {
	text, err := goCommand(w.dir, "mod", "download", "-json", module)
	if err != nil {
		return "", err
	}
	var info struct{ Dir string }
	err = json.Unmarshal([]byte(text), &info)
	return info.Dir, err
}

// directoryFor returns the directory for PATH@VERSION, which fill sets up unless an earlier run has.
func (w *workspace) directoryFor(kind, module string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(w.dir, kind, strings.ReplaceAll(module, "/", "_"))
	mark := filepath.Join(dir, ".complete")
	if _, err := os.Stat(mark); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(mark, nil, 0o666)
}
