package main

import (
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/std/command"
)

type runOptions struct {
	sourceOptions
	guard bool
}

// run is "graft run".
func run(v *verb, args []string) int {
	var o runOptions
	flags := v.flags()
	flags.BoolVar(&o.guard, "guard", false, "keep the guards that a plugin has in a host")
	o.register(flags)
	flags.Parse(args)
	args = flags.Args()
	if len(args) == 0 {
		flags.Usage()
		return exitUsage
	}
	// The program is the leading Go files, or else the first argument. The rest are its own.
	n := 1
	for isGoFile(args[0]) && n < len(args) && isGoFile(args[n]) {
		n++
	}
	return o.run(args[:n], args[n:])
}

// run starts the program that some files make up, or one directory or import path.
func (o *runOptions) run(names, args []string) int {
	p, err := newProcess(command.Packages(), o.guard)
	if err != nil {
		return fail(err)
	}
	err = p.start(func(cfg *load.Config) (*load.Program, error) {
		cfg.Main = true
		prog, err := o.load(cfg, names)
		if err == nil {
			p.identity, p.args = identify(prog, names[0], args)
		}
		return prog, err
	})
	if err != nil {
		return fail(err)
	}
	return 0
}
