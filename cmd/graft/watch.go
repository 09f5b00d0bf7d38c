package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/watch"
	"github.com/graftgo/graft/std/command"
)

// watch is "graft run -watch". The supervisor starts the same command line again for each run of the program.
func (o *runOptions) watch(names, args []string) int {
	if o.guard {
		return fail(errors.New("-watch cannot be used with -guard"))
	}
	if names[0] == "-" {
		return fail(errors.New("-watch needs a program in files, not on standard input"))
	}
	agent := watch.FindAgent()
	p, err := newProcess(command.Packages(), false)
	if err != nil {
		return fail(err)
	}
	if agent != nil {
		if err := p.runWatched(agent, names[0], args); err != nil {
			return fail(err)
		}
		return 0
	}
	runtime.UnlockOSThread() // no program will run in this process
	return fail(watch.Run(watch.Config{
		Build:  func() (*watch.Build, srcfs.Inputs, error) { return o.buildWatched(p, names) },
		Stderr: waiting().Writer(os.Stderr),
	}))
}

// buildWatched is watch.Config.Build.
func (o *runOptions) buildWatched(p *process, names []string) (build *watch.Build, inputs srcfs.Inputs, err error) {
	defer waiting().Begin(names[0])()
	compiler := p.engine.NewCompiler()
	cfg := engine.PatcherConfig(compiler)
	cfg.Main = true
	env := o.configure(cfg)
	target, err := findTarget(cfg, names)
	if err != nil {
		return nil, inputs, err
	}
	cfg.Journal = &srcfs.Journal{ModuleCache: env.GOMODCACHE}
	defer func() { inputs = srcfs.InputsOf(cfg.Journal, srcfs.OS(cfg.Modules.Overlay)) }()
	g, err := cfg.Read(context.Background(), target)
	if err != nil {
		return nil, inputs, err
	}

	n := takeNotes(g)
	// A patch may come to ask for these.
	n.self.Executable = true
	n.unprofiled = false
	build = new(watch.Build)
	build.Notes = wire.Encode(&n, transferNotes)
	build.Patcher, build.Flat, err = engine.NewPatcher(context.Background(), compiler, g, target)
	if err != nil {
		return nil, inputs, err
	}
	self, err := os.Executable()
	build.Command = &exec.Cmd{
		Path: self,
		Args: original.args,
		Dir:  original.dir,
		Env:  slices.Concat(original.env, restartEnv(n.origin.GODEBUG)),
	}
	return build, inputs, err
}

// runWatched links the program that the supervisor sends, and schedules it.
func (p *process) runWatched(agent *watch.Agent, first string, args []string) error {
	sent, err := agent.Receive()
	if err != nil {
		return err
	}
	n, _ := wire.Decode(sent.Notes, transferNotes)
	if err := p.become(*n); err != nil {
		return err
	}
	program, err := engine.LinkPatchable(p.engine, sent.Flat)
	if err != nil {
		return err
	}
	p.identity, p.args = identify(p.self, p.origin, first, args)
	if err := p.schedule(program.Package); err != nil {
		return err
	}
	agent.Start(program)
	return nil
}
