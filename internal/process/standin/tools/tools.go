// Package tools has the stand-ins for the packages that std/tools grants.
package tools

import (
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"debug/plan9obj"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerTools) }

func registerTools() {
	standin.Register(guard.Funcs{
		"debug/elf.Open":      standin.Opener(standin.Closers, elf.Open),
		"debug/macho.Open":    standin.Opener(standin.Closers, macho.Open),
		"debug/macho.OpenFat": standin.Opener(standin.Closers, macho.OpenFat),
		"debug/pe.Open":       standin.Opener(standin.Closers, pe.Open),
		"debug/plan9obj.Open": standin.Opener(standin.Closers, plan9obj.Open),

		// Init defines flags on the host's command line. The others call it, parse that
		// command line, change GOMAXPROCS and may exit.
		"testing.Init":      standin.Inert("testing.Init", nil),
		"testing.Main":      standin.Panicking("testing.Main", errTestMain),
		"testing.MainStart": standin.Panicking("testing.MainStart", errTestMain),
		"testing.RunTests":  standin.Panicking("testing.RunTests", errTestMain),

		"testing.RunBenchmarks": standin.Panicking("testing.RunBenchmarks", errTestMain),
		"testing.RunExamples":   standin.Panicking("testing.RunExamples", errTestMain),
	})
}

var errTestMain = standin.Refusal("the main function of a test")
