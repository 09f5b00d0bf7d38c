package main

import (
	"context"
	"flag"
	"os"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modget"
	"github.com/graftgo/graft/internal/tools/progress"
)

// waiting returns the display of progress on standard error, which is nil unless that is a terminal.
var waiting = sync.OnceValue(func() *progress.Display { return progress.New(os.Stderr) })

// sourceOptions are the flags that say which files and modules make up a program.
type sourceOptions struct{ given []goenv.Flag }

// register adds the go command's build flags. It must come after the verb's own.
func (o *sourceOptions) register(flags *flag.FlagSet) { goenv.DeclareBuildFlags(flags, &o.given) }

// getter returns the settings of the flags, and what they leave open from the environment.
// As for any other wrong flag, the command ends if one cannot be honoured.
func (o *sourceOptions) getter() modget.Getter {
	env := goenv.Read()
	env.SetToolTags()
	build, err := env.Build(o.given)
	if err != nil {
		fail(err)
		os.Exit(exitUsage)
	}
	return modget.Getter{Env: env, Build: build, Log: waiting().Writer(os.Stderr)}
}

// configure sets cfg from the flags and the environment, which it returns.
func (o *sourceOptions) configure(cfg *load.Config) goenv.Env {
	g := o.getter()
	cfg.Tags = g.Build.Tags
	cfg.Linker = g.Build.Linker
	cfg.Modules = startingTools(g.Settings())
	return g.Env
}

// findTarget returns the package that some files make up, or that one other argument names.
func findTarget(cfg *load.Config, names []string) (load.Target, error) {
	switch name := names[0]; {
	case name == stdinName:
		return stdinTarget()
	case namesPublished(name):
		return publishedTarget(cfg, name)
	case namesFile(name):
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
