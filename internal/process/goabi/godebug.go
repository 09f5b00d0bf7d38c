package goabi

import (
	"errors"
	"os"
	"path"
	"runtime/debug"
	"strings"
	_ "unsafe" // for go:linkname
)

// This file is for a host that hands its process to a program. Nothing else may
// run meanwhile: the variables that it sets have no locks.

// SetDefaultGODEBUG gives the process the settings that the linker would have
// built into it. The environment's GODEBUG overrides them, now and whenever it
// changes, and child processes do not inherit them.
//
// The host must have been built with some default, by which the variable is known.
func SetDefaultGODEBUG(settings string) error {
	variable := findString(builtGODEBUG()) // runtime.godebugDefault
	if variable == nil {
		return errors.New("cannot find the runtime's GODEBUG defaults")
	}
	*variable = settings
	// The runtime reads its defaults again whenever the environment's GODEBUG is set.
	runtimeSetenv("GODEBUG", os.Getenv("GODEBUG"))
	return nil
}

// runtimeSetenv is the half of os.Setenv that tells the runtime. It leaves the
// environment that package os sees as it is.
//
//go:linkname runtimeSetenv syscall.runtimeSetenv
func runtimeSetenv(key, value string)

// builtGODEBUG returns the defaults that the linker has given the host.
func builtGODEBUG() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, setting := range info.Settings {
		if setting.Key == "DefaultGODEBUG" {
			return setting.Value
		}
	}
	return ""
}

// UseOldServeMux makes net/http act on httpmuxgo121=1, which must be in effect by now.
// From then on a ServeMux no longer sees the patterns that it had before.
//
// That package reads the setting once, in an init function that does nothing else.
// So this runs the function again.
func UseOldServeMux() error {
	for name, f := range hostFuncs {
		if strings.HasPrefix(name, "net/http.init.") && path.Base(f.file()) == "servemux121.go" {
			funcAt[func()](f.entry())()
			return nil
		}
	}
	return errors.New("cannot find the function in which net/http reads httpmuxgo121")
}
