package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/graftgo/graft/internal/goenv"
	"github.com/graftgo/graft/internal/load"
	"github.com/graftgo/graft/internal/modfetch"
	"github.com/graftgo/graft/std/command"
)

type runOptions struct {
	guard     bool
	tags, mod string
}

func run(v *verb, args []string) int {
	var o runOptions
	flags := v.flags()
	flags.BoolVar(&o.guard, "guard", false, "keep the guards that a plugin has in a host")
	flags.StringVar(&o.tags, "tags", "", "comma-separated `list` of build tags")
	flags.StringVar(&o.mod, "mod", "", "where modules come from: `mode` is readonly, vendor or mod")
	flags.Parse(args)
	if args = flags.Args(); len(args) == 0 {
		flags.Usage()
		return exitUsage
	}
	n := 1
	for isGoFile(args[0]) && n < len(args) && isGoFile(args[n]) {
		n++
	}
	return o.run(args[:n], args[n:])
}

func isGoFile(name string) bool { return strings.HasSuffix(name, ".go") }

// run runs the program that some files make up, or one directory or import path.
func (o *runOptions) run(names, args []string) int {
	p, err := newProcess(command.Packages(), o.guard)
	if err != nil {
		return fail(err)
	}
	err = p.run(append([]string{names[0]}, args...), func(cfg *load.Config) (*load.Program, error) {
		env := goenv.Read()
		cfg.Main = true
		cfg.Tags = goenv.SplitTags(cmp.Or(o.tags, env.Flag("tags")))
		cfg.Modules = modfetch.Settings(env, o.mod, os.Stderr)
		if namesFile(names[0]) {
			return cfg.Files(context.Background(), names...)
		}
		return cfg.Dir(context.Background(), names[0])
	})
	if err != nil {
		return fail(err)
	}
	return 0
}

// namesFile reports whether name means a file, which need not exist, and not a package.
func namesFile(name string) bool {
	if info, err := os.Stat(name); err == nil {
		return !info.IsDir()
	}
	return isGoFile(name)
}
