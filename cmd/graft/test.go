package main

import (
	"runtime"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/engine/slot"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/gotest"
	"github.com/graftgo/graft/std/command"
)

// test is "graft test", and also the whole of each test binary that it starts.
func test(_ *verb, args []string) int {
	if !gotest.IsBinary() {
		runtime.UnlockOSThread() // no program will run in this process
	}
	p, err := newProcess(gotest.Imports(command.Packages()), false)
	if err != nil {
		return fail(err)
	}
	p.testing = true
	var pkg *engine.Package
	return gotest.Main(args, gotest.Config{
		Load: p.compiler.GraphConfig(),
		Link: func(s *slot.Slot, cfg *load.Config, read engine.Reader) (_ slot.CodeID, err error) {
			pkg, err = p.link(s, cfg, read)
			return p.code, err
		},
		Start: func(args []string) error {
			p.arg0 = args[0]
			p.args = args[1:]
			return p.schedule(pkg)
		},
		Cache:    cacheRoot(),
		Progress: waiting(),
	})
}
