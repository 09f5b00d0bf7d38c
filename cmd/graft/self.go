package main

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/process/launcher"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
)

// An identity is what a program takes for its own file.
type identity struct {
	arg0       string // os.Args[0]
	executable string // what os.Executable returns; empty for the file of this process
}

// launched is the identity of the program in a process that a launcher has started.
var launched struct {
	identity
	args   []string // after arg0
	source string   // of a program that came from standard input
}

// A selfUse says by which names a program may start itself again.
type selfUse struct {
	Arg0       bool // os.Args[0]
	Executable bool // os.Executable()
}

func findSelfUse(g *load.Graph) selfUse {
	return selfUse{
		Arg0:       g.Selects("os", "Args") && canStartProcesses(g),
		Executable: g.Selects("os", "Executable"),
	}
}

// identify gives a program an identity by which it can start itself again, and returns
// the arguments that it is to see. To start again takes a file on disk, a launcher, so
// only a program that could try gets one.
//
// On the command line, first names the program's first file or its package, and args
// are the arguments after the program.
func identify(self selfUse, origin load.Origin, first string, args []string) (identity, []string) {
	if launched.executable != "" {
		return launched.identity, launched.args
	}
	id := identity{arg0: first}
	if namesPublished(first) {
		id.arg0 = origin.Package
	}
	if base := filepath.Base(id.arg0); base == "." || base == ".." {
		id.arg0, _ = filepath.Abs(id.arg0) // usage messages show its last element
	}
	startsArg0 := self.Arg0 && !runsByItself(id.arg0)
	if !startsArg0 && !self.Executable {
		return id, args
	}

	file, err := launcher.Make(programName(first, origin), newJob(origin, first, args))
	if err != nil {
		return id, args // where nothing can be written, the program can still do all else
	}
	id.executable = file
	if startsArg0 {
		id.arg0 = file
	}
	return id, args
}

// newJob returns the job by which a copy of a program is found. Its arguments are as for identify.
func newJob(origin load.Origin, first string, args []string) launcher.Job {
	job := launcher.Job{
		Args: slices.Clone(original.args[1 : len(original.args)-len(args)]),
		Dir:  original.dir,
		Env:  buildEnv(goenv.Read()),
	}
	switch {
	case first == stdinName:
		job.Source, _ = stdinSource() // it has been read
	case namesPublished(first):
		// By the time that the copy starts, "latest" may mean something else.
		job.Args[len(job.Args)-1] = origin.Package + "@" + origin.Main.Version
	}
	return job
}

// buildEnv returns the settings with which a copy of a program finds the same files
// and modules. Those are in the cache by now, so the settings for downloads, which
// may hold credentials, are left out.
func buildEnv(env goenv.Env) []string {
	cacheSetting := "off"
	if root, ok := cache.UserRoot(); ok {
		cacheSetting = root
	}
	return []string{
		"GRAFTCACHE=" + cacheSetting,
		"GOENV=off",
		"GOPROXY=off",
		"GOFLAGS=" + env.GOFLAGS,
		"GOMODCACHE=" + env.GOMODCACHE,
		"GOWORK=" + env.GOWORK,
		"GOAMD64=" + env.GOAMD64,
		"GOARM64=" + env.GOARM64,
		"GOEXPERIMENT=" + env.GOEXPERIMENT,
	}
}

// launch starts a job's program, which is to see args as os.Args. It does so in
// the surroundings of the job, and then returns to those that the process was given.
func launch(job *launcher.Job, args []string) int {
	executable, err := filepath.Abs(args[0])
	if err != nil {
		return fail(err)
	}
	if err := os.Chdir(job.Dir); err != nil {
		return fail(err)
	}
	setEnv(job.Env)
	launched.identity = identity{arg0: args[0], executable: executable}
	launched.args = args[1:]
	launched.source = job.Source
	status := dispatch(job.Args)
	if err := original.resume(); err != nil {
		return fail(err)
	}
	return status
}

// programName returns the name that "go run" would give the binary.
func programName(first string, from load.Origin) string {
	if namesFile(first) {
		return strings.TrimSuffix(filepath.Base(first), ".go")
	}
	withoutVersion, _, _ := module.SplitPathVersion(from.Package)
	return path.Base(withoutVersion)
}

func canStartProcesses(g *load.Graph) bool {
	starts := func(path string) bool { return path == "os/exec" || path == "syscall" || path == "net/http/cgi" }
	return slices.ContainsFunc(g.HostImports, starts) || g.Selects("os", "StartProcess")
}

// runsByItself reports whether name is a script that the system can start by that name.
func runsByItself(name string) bool {
	info, err := os.Stat(name)
	if err != nil {
		return false
	}
	const ownerExecute = 0o100
	isExecutable := info.Mode().IsRegular() && info.Mode()&ownerExecute != 0
	// A name without a slash would be looked for in PATH.
	return isExecutable && strings.Contains(name, "/") && isScript(name)
}
