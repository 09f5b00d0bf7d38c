package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compile"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/load"
	"github.com/graftgo/graft/internal/rt"
)

//go:generate go run . bind -o inspect.go -var inspectPackage github.com/graftgo/graft/inspect

// A built program's initialisers run on the main thread, and some rely on it.
// Locking during our own is the only way to still be there when theirs run.
func init() { runtime.LockOSThread() }

// A process is this process, about to be handed to a program.
type process struct {
	engine           *engine.Engine
	guarded          bool
	restoreCollector func()
	origin           load.Origin // of the program, once that is loaded
}

func newProcess(imports []*host.Package, guarded bool) (*process, error) {
	p := &process{guarded: guarded, restoreCollector: relaxCollector()}
	var err error
	p.engine, err = engine.New(engine.Config{
		Imports: append(withBuildInfo(imports, p.readBuildInfo), inspectPackage),
		Runtime: rt.Config{OnError: die},
		Unsafe:  true,
		Process: !guarded,
		Debug:   compile.ParseDebug(os.Getenv("GRAFTDEBUG")),

		InspectOnImport: true,
	})
	return p, err
}

func (p *process) readBuildInfo() (*debug.BuildInfo, bool) { return buildInfo(p.origin), true }

// run compiles a program and runs it on the main goroutine, with args as its
// os.Args. It returns an error if the program does not compile, and otherwise
// only if main does.
func (p *process) run(args []string, source engine.Source) error {
	ctx := context.Background()
	pkg, err := p.engine.Compile(ctx, func(cfg *load.Config) (*load.Program, error) {
		prog, err := source(cfg)
		if err == nil {
			p.origin = prog.Origin
		}
		return prog, err
	})
	if err != nil {
		return err
	}
	entry, err := pkg.Lookup("main")
	if err != nil {
		return err
	}
	main := entry.Interface().(func())

	os.Args = args
	flag.CommandLine.Init(args[0], flag.ExitOnError)
	pkg.ApplyGODEBUG()
	p.restoreCollector()

	die(pkg.Init(ctx))
	runtime.UnlockOSThread()
	if p.guarded {
		pkg.Adopt(main)
	} else {
		main()
	}
	runtime.KeepAlive(pkg)
	return nil
}

// die ends the process as the failure of guarded code would have without the
// guards. It does nothing if err is nil.
func die(err error) {
	switch err := err.(type) {
	case nil:
		return
	case *rt.ExitError:
		os.Exit(err.Code)
	case *rt.PanicError:
		fmt.Fprintf(os.Stderr, "%v\n\n%s", err, err.Stack)
		os.Exit(exitPanic)
	}
	os.Exit(fail(err))
}
