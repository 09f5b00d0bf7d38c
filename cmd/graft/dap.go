package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/dapserver"
	"github.com/graftgo/graft/internal/tools/debugger"
	"github.com/graftgo/graft/internal/tools/gotest"
	"github.com/graftgo/graft/std/command"
)

// serveDAP is "graft dap".
func serveDAP(v *verb, args []string) int {
	flags := v.flags()
	addr := flags.String("listen", "", "serve on this loopback `address` or on unix:PATH, and not on standard input and output")
	flags.Parse(args)
	if flags.NArg() > 0 {
		flags.Usage()
		return exitUsage
	}
	runtime.UnlockOSThread() // each program runs in another process
	if *addr == "" {
		dapserver.Adapt(standardStreams{os.Stdin, os.Stdout})
		return 0
	}

	listener, err := dapserver.Listen(*addr)
	if err != nil {
		return fail(err)
	}
	// An interrupt removes the socket and ends the programs.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	context.AfterFunc(ctx, func() { listener.Close() })
	fmt.Println("DAP server listening at:", listener.Addr()) // Editors look for these words, which are Delve's.
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil {
			return 0
		}
		if err != nil {
			return fail(err)
		}
		clients.Go(func() {
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			dapserver.Adapt(conn)
		})
	}
}

type standardStreams struct {
	io.Reader
	io.WriteCloser
}

// debugJob is the whole of a process that "graft dap" has started for a program or a test.
func debugJob() int {
	job, err := dapserver.TakeJob()
	if err == nil {
		err = startDebugJob(job)
	}
	if err != nil {
		return fail(err)
	}
	return 0
}

// startDebugJob compiles the program of a job, waits for the client's breakpoints, and leaves the program in steps.
func startDebugJob(job *dapserver.Job) error {
	o, err := parseBuildFlags(job.BuildFlags)
	if err != nil {
		return fmt.Errorf("buildFlags: %w", err)
	}
	imports := command.Packages()
	if job.Test {
		imports = gotest.Imports(imports)
	}
	p, err := newProcess(imports, false)
	if err != nil {
		return err
	}
	g, dir, err := readDebugJob(job, o, p.compiler)
	if err != nil {
		return err
	}
	if err := p.become(takeNotes(g)); err != nil {
		return err
	}
	d := debugger.New()
	var prog *engine.Program
	if job.Socket != "" {
		prog, err = d.Build(context.Background(), p.compiler, g, nil)
	} else {
		prog, err = p.compiler.Build(context.Background(), g)
	}
	if err != nil {
		return err
	}
	p.compiled = true
	pkg, err := prog.Link(guard.Config{})
	if err != nil {
		return err
	}

	if job.Test {
		p.arg0 = filepath.Base(dir) + ".test"
		p.args = job.Args
		job.Dir = cmp.Or(job.Dir, dir)
	} else {
		p.identity, p.args = identify(p.self, p.origin, job.Program, job.Args)
	}
	if job.Dir != "" {
		if err := os.Chdir(job.Dir); err != nil {
			return err
		}
		os.Setenv("PWD", job.Dir)
	}
	if job.Socket != "" {
		if err := job.Connect(d); err != nil {
			return err
		}
	}
	return p.schedule(pkg)
}

func parseBuildFlags(args []string) (*sourceOptions, error) {
	o := new(sourceOptions)
	flags := flag.NewFlagSet("buildFlags", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.register(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("%s is not a flag", flags.Arg(0))
	}
	return o, nil
}

// readDebugJob reads the program of a job, and also returns the directory of its package.
func readDebugJob(job *dapserver.Job, o *sourceOptions, c *engine.Compiler) (g *load.Graph, dir string, err error) {
	cfg := c.LoadConfig()
	cfg.Main = !job.Test
	o.configure(cfg)
	name := job.Program
	if job.Test && namesFile(name) { // An editor names the open file, which needs the rest of its package.
		name = filepath.Dir(name)
	}
	target, err := findTarget(cfg, []string{name})
	if err != nil {
		return nil, "", err
	}
	if job.Test {
		return gotest.Read(cfg, target)
	}
	g, err = cfg.Read(context.Background(), target)
	return g, target.From, err
}
