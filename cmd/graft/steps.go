package main

import (
	"os"
	"runtime"

	"github.com/graftgo/graft/internal/process/launcher"
	"github.com/graftgo/graft/internal/source/load"
)

// A built program has only the runtime under its main and its initialisers, and
// loggers that look for their caller's caller can tell. So nothing in the command
// calls the program. The command compiles it, leaves its functions in steps, and
// returns. Function main calls one step after another. It is written in assembly,
// where it can be marked as a wrapper, which the runtime leaves out of tracebacks.
//
// Returning also leaves no frame that would keep the compiler's memory alive.

// steps are what the main goroutine has yet to do.
var steps []func()

func init() {
	steps = []func(){runCommand}

	// A built program's initialisers run on the main thread, and some rely on it.
	// Locking during our own is the only way to still be there when theirs run.
	runtime.LockOSThread()
}

// nextStep takes the first of the steps. It returns nil after the last.
func nextStep() func() {
	if len(steps) == 0 {
		return nil
	}
	step := steps[0]
	steps[0] = nil // so that what it refers to can be collected
	steps = steps[1:]
	return step
}

// runCommand is the first step.
func runCommand() {
	load.GrowStack()
	original = currentInvocation()
	var status int
	if job, args := launcher.Started(os.Args); job != nil {
		status = launch(job, args)
	} else {
		status = dispatch(os.Args[1:])
	}
	// Returning, unlike os.Exit, lets a panic on another goroutine finish.
	if status != 0 {
		os.Exit(status)
	}
}
