package main

import (
	"context"
	"flag"
	"os"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/tools/progress"
)

// waiting returns the display of progress on standard error, which is nil unless that is a terminal.
var waiting = sync.OnceValue(func() *progress.Display { return progress.New(os.Stderr) })

// sourceOptions are the flags that say which files and modules make up a program.
type sourceOptions struct{ given []goenv.Flag }

// register adds the go command's build flags. It must come after the verb's own.
func (o *sourceOptions) register(flags *flag.FlagSet) { goenv.DeclareBuildFlags(flags, &o.given) }

// configure sets cfg from the flags, and what they leave open from the environment,
// which it returns. As for any other wrong flag, the command ends if one cannot be honoured.
func (o *sourceOptions) configure(cfg *load.Config) goenv.Env {
	env := goenv.Read()
	env.SetToolTags()
	build, err := env.Build(o.given)
	if err != nil {
		fail(err)
		os.Exit(exitUsage)
	}
	cfg.Tags = build.Tags
	cfg.Linker = build.Linker
	cfg.Modules = modfetch.Settings(env, build, waiting().Writer(os.Stderr))
	return env
}

// findTarget returns the package that some files make up, or one directory or import path.
func findTarget(cfg *load.Config, names []string) (load.Target, error) {
	if namesFile(names[0]) {
		return load.FilesTarget(names)
	}
	return cfg.SoleTarget(context.Background(), names[0])
}

// changeDir carries out a -C that stands before the verb, and returns the other arguments.
func changeDir(args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	f, _ := goenv.ParseFlag(args[0])
	switch {
	case f.Name == "C" && f.HasValue:
		return args[1:], os.Chdir(f.Value)
	case f.Name == "C" && len(args) > 1:
		return args[2:], os.Chdir(args[1])
	}
	return args, nil
}

func isGoFile(name string) bool { return strings.HasSuffix(name, ".go") }

// namesFile reports whether name means a file, which need not exist, and not a package.
func namesFile(name string) bool {
	if info, err := os.Stat(name); err == nil {
		return !info.IsDir()
	}
	return isGoFile(name)
}
