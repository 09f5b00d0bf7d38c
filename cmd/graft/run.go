package main

import (
	"github.com/graftgo/graft/internal/load"
	"github.com/graftgo/graft/std/command"
)

type runOptions struct {
	sourceOptions
	guard bool
}

func run(v *verb, args []string) int {
	var o runOptions
	flags := v.flags()
	flags.BoolVar(&o.guard, "guard", false, "keep the guards that a plugin has in a host")
	o.register(flags)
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

// run runs the program that some files make up, or one directory or import path.
func (o *runOptions) run(names, args []string) int {
	p, err := newProcess(command.Packages(), o.guard)
	if err != nil {
		return fail(err)
	}
	err = p.run(append([]string{names[0]}, args...), func(cfg *load.Config) (*load.Program, error) {
		cfg.Main = true
		return o.load(cfg, names)
	})
	if err != nil {
		return fail(err)
	}
	return 0
}
