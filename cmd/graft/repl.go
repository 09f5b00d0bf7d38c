package main

import (
	"cmp"
	"os"
	"runtime"

	"github.com/graftgo/graft/internal/compile"
	"github.com/graftgo/graft/internal/console"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/goenv"
	"github.com/graftgo/graft/internal/modfetch"
	"github.com/graftgo/graft/internal/repl"
	"github.com/graftgo/graft/std/command"
)

func runREPL(v *verb, args []string) int {
	flags := v.flags()
	tags := flags.String("tags", "", "comma-separated `list` of build tags")
	mod := flags.String("mod", "", "where modules come from: `mode` is readonly, vendor or mod")
	if flags.Parse(args); flags.NArg() > 0 {
		flags.Usage()
		return exitUsage
	}
	runtime.UnlockOSThread()
	os.Args = os.Args[:1] // for inputs that parse flags

	env := goenv.Read()
	dir, _ := os.Getwd() // without one there are still the standard packages
	c, err := console.New(
		engine.Config{Imports: command.Packages(), Unsafe: true, Debug: compile.ParseDebug(os.Getenv("GRAFTDEBUG"))},
		repl.Config{
			Dir:     dir,
			Tags:    goenv.SplitTags(cmp.Or(*tags, env.Flag("tags"))),
			Modules: modfetch.Settings(env, *mod, os.Stderr),
		},
	)
	if err != nil {
		return fail(err)
	}
	if console.OnTerminal() {
		return c.Interact()
	}
	return c.Read(os.Stdin)
}
