package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
)

//go:generate go run . bind -o inspect.go -var inspectPackage github.com/graftgo/graft/inspect

// A process is this process, about to be handed to a program.
type process struct {
	// These are nil once the program is linked.
	engine   *engine.Engine
	compiler *engine.Compiler

	guarded          bool
	testing          bool // it is a test binary
	compiled         bool // the program has not come from the cache
	restoreCollector func(heapUse)

	// The rest is of the program, once that is loaded.
	identity
	notes
	args []string // after arg0
}

// newProcess prepares to compile a program that may import the given packages. The
// program gets its own answers from debug.ReadBuildInfo and os.Executable.
func newProcess(imports []*host.Package, guarded bool) (*process, error) {
	p := &process{guarded: guarded, restoreCollector: relaxCollector()}
	imports = withFunc(imports, "runtime/debug", "ReadBuildInfo", p.readBuildInfo)
	imports = withFunc(imports, "os", "Executable", p.executablePath)
	if guarded {
		imports = sharingArguments(imports)
	}
	e, err := engine.New(engine.Config{
		Imports: append(imports, inspectPackage),
		Runtime: guard.Config{OnError: die},
		Unsafe:  true,
		Process: !guarded,
		Sole:    !guarded,
		Debug:   compile.ParseDebug(os.Getenv("GRAFTDEBUG")),

		Cache:    cacheRoot(),
		Separate: true,
		Progress: func(done, total int, path string) { waiting().Update(done, total, path) },

		OnImport:        startImports,
		InspectOnImport: true,
	})
	if err != nil {
		return nil, err
	}
	p.engine = e
	p.compiler = e.NewCompiler()
	return p, nil
}

// sharingArguments returns packages with the process's own arguments and flags, in place of
// an instance's copies. Those are made by linking, which comes before handOver.
func sharingArguments(packages []*host.Package) []*host.Package {
	packages = slices.Clone(packages)
	for i, p := range packages {
		switch p.Path {
		case "os":
			packages[i] = p.With(map[string]any{"Args": &os.Args})
		case "flag":
			packages[i] = p.With(map[string]any{"CommandLine": &flag.CommandLine, "Usage": &flag.Usage})
		}
	}
	return packages
}

// withFunc returns packages with fn in place of a function of one of them.
func withFunc(packages []*host.Package, path, name string, fn any) []*host.Package {
	packages = slices.Clone(packages)
	i := slices.IndexFunc(packages, func(p *host.Package) bool { return p.Path == path })
	pkg := packages[i]
	changed := *pkg
	changed.Symbols = func() []host.Symbol {
		symbols := slices.Clone(pkg.Symbols())
		j := slices.IndexFunc(symbols, func(s host.Symbol) bool { return s.Name == name })
		symbols[j].Value = fn
		return symbols
	}
	packages[i] = &changed
	return packages
}

func (p *process) readBuildInfo() (*debug.BuildInfo, bool) { return buildInfo(p.origin), true }

func (p *process) executablePath() (string, error) {
	if p.executable == "" {
		return os.Executable()
	}
	return p.executable, nil
}

// become tells the process which program it is for. If it has to start over for that,
// it does so now, before any time goes into compiling.
func (p *process) become(n notes) error {
	p.notes = n
	if err := restartFor(n.origin.GODEBUG); err != nil {
		return err
	}
	if p.guarded {
		restoreUserGODEBUG() // Linking copies the environment.
	}
	return nil
}

// schedule leaves the initialisers and main of a linked program in steps.
func (p *process) schedule(pkg *engine.Package) error {
	entry, err := pkg.Lookup("main")
	if err != nil {
		return err
	}
	main := entry.Interface().(func())

	// The settings come first, as the standard library's part of initialising depends on them.
	if err := applyGODEBUG(p.origin.GODEBUG, p.imports); err != nil {
		return err
	}
	p.engine, p.compiler = nil, nil // so that handOver can free their memory

	// As in a built program, the initialisers run on the main thread, and main need not.
	steps = append(steps, p.handOver)
	if p.guarded {
		runInits := func() { die(pkg.Init(context.Background())) }
		runMain := func() { pkg.Adopt(main) }
		steps = append(steps, runInits, runtime.UnlockOSThread, runMain)
	} else {
		inits, err := pkg.Inits()
		if err != nil {
			return err
		}
		steps = append(steps, inits...)
		steps = append(steps, runtime.UnlockOSThread, main)
	}
	return nil
}

// handOver is the step before the program's first. It removes the command's traces.
func (p *process) handOver() {
	restoreUserGODEBUG()
	os.Args = append([]string{p.arg0}, p.args...)
	flag.CommandLine.Init(p.arg0, flag.ExitOnError)
	if slices.Contains(p.imports, "image") {
		// The command links all the codecs, and each has registered itself.
		goabi.KeepImageFormats(func(name string) bool { return slices.Contains(p.imports, "image/"+name) })
	}
	goabi.ReportDeadlocks()
	isWatched := p.guarded || p.testing // Guards and tests read both, whatever the program imports.
	p.restoreCollector(heapUse{
		compiled: p.compiled,
		profiles: isWatched || !p.unprofiled,
		measures: isWatched || !p.unprofiled || canMeasureHeap(p.imports),
	})
	awaitHelpers()
}

// awaitHelpers waits until the command's other goroutines are gone. One that has reported
// its work done takes a moment more to end, and a program that looks for leaks would see it.
func awaitHelpers() {
	const patience = 250 * time.Millisecond
	start := time.Now()
	for runtime.NumGoroutine() > 1 && time.Since(start) < patience {
		runtime.Gosched()
	}
}

// die ends the process as the failure of guarded code would have without the
// guards. It does nothing if err is nil.
func die(err error) {
	switch err := err.(type) {
	case nil:
		return
	case *guard.ExitError:
		os.Exit(err.Code)
	case *guard.PanicError:
		fmt.Fprintf(os.Stderr, "%v\n\n%s", err, err.Stack)
		os.Exit(exitPanic)
	}
	os.Exit(fail(err))
}
