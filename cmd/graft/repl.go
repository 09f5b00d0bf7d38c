package main

import (
	"os"
	"runtime"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/console"
	"github.com/graftgo/graft/internal/tools/repl"
	"github.com/graftgo/graft/std/command"
)

// runREPL is "graft repl".
func runREPL(v *verb, args []string) int {
	var o sourceOptions
	flags := v.flags()
	o.register(flags)
	flags.Parse(args)
	if flags.NArg() > 0 {
		flags.Usage()
		return exitUsage
	}
	c, err := newConsole(&o)
	if err != nil {
		return fail(err)
	}
	defer c.Close()
	c.Progress = waiting()
	if console.OnTerminal() {
		return c.Interact()
	}
	return c.Read(os.Stdin)
}

// newConsole starts the session of a REPL or a notebook, in the working directory.
func newConsole(o *sourceOptions) (*console.Console, error) {
	runtime.UnlockOSThread() // only a program needs the main thread; see steps.go
	os.Args = os.Args[:1]    // for inputs that parse flags

	var settings load.Config
	o.configure(&settings)
	dir, _ := os.Getwd() // without one there are still the standard packages
	c, err := console.New(
		engine.Config{
			Cache:         cacheRoot(),
			Progress:      waiting().Update,
			Imports:       append(command.Packages(), inspectPackage),
			OnImport:      startImports,
			Unsafe:        true,
			SharesGlobals: true,
			Debug:         compile.ParseDebug(os.Getenv("GRAFTDEBUG")),
		},
		repl.Config{Dir: dir, Tags: settings.Tags, Linker: settings.Linker, Modules: settings.Modules},
	)
	if err != nil {
		return nil, err
	}
	c.Get = o.getInSession
	return c, nil
}
