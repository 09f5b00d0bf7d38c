package goabi

import (
	"os"
	_ "unsafe" // for go:linkname
)

// SetDefaultGODEBUG gives the process the settings that the linker would have
// built into it. The environment's own GODEBUG still overrides them, and is not
// changed, so child processes do not inherit them.
func SetDefaultGODEBUG(settings string) {
	if env := os.Getenv("GODEBUG"); env != "" {
		settings += "," + env
	}
	tellRuntime("GODEBUG", settings)
}

// tellRuntime is the half of os.Setenv that package os cannot see.
//
//go:linkname tellRuntime syscall.runtimeSetenv
func tellRuntime(key, value string)
