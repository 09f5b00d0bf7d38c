package main

import (
	"context"
	"errors"

	"github.com/graftgo/graft/internal/engine"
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
	watch := flags.Bool("watch", false, "follow the source: patch the running program, or restart it")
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
	if *watch && args[0] == stdinName {
		return fail(errors.New("-watch cannot follow standard input"))
	}
	if *watch {
		startTools()
	} else if o.guard {
		startGuards()
	}
	// A copy that the program starts of itself only runs.
	if *watch && launched.executable == "" {
		return o.watch(args[:n], args[n:])
	}
	return o.run(args[:n], args[n:])
}

// run starts the program that some files make up, or one directory or import path.
func (o *runOptions) run(names, args []string) int {
	p, err := newProcess(command.Packages(), o.guard)
	if err != nil {
		return fail(err)
	}
	pkg, err := o.link(p, names)
	if err != nil {
		return fail(err)
	}
	p.identity, p.args = identify(p.self, p.origin, names[0], args)
	if err := p.schedule(pkg); err != nil {
		return fail(err)
	}
	return 0
}

// link links the named program into p. It compiles it only if the cache does not have it.
func (o *runOptions) link(p *process, names []string) (*engine.Package, error) {
	cfg := p.compiler.GraphConfig()
	cfg.Main = true
	env := o.configure(cfg)
	defer waiting().Begin(names[0])()
	target, err := findTarget(cfg, names)
	if err != nil {
		return nil, err
	}
	read := func(cfg *load.Config) (*load.Graph, error) { return cfg.Read(context.Background(), target) }
	return p.link(findSlot(cfg, env, target, o.guard), cfg, read)
}
