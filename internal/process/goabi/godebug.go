package goabi

import (
	"errors"
	"os"
	"runtime/debug"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// This file is for a host that hands its process to a program. Nothing else may
// run meanwhile: the variables that it sets have no locks.

// SetDefaultGODEBUG gives the process the settings that the linker would have
// built into it. The environment's GODEBUG overrides them, now and whenever it
// changes, and child processes do not inherit them.
//
// The host must have been built with some default, by which the variable is known.
func SetDefaultGODEBUG(settings string) error {
	variable := godebugDefault()
	if variable == nil {
		return errors.New("cannot find the runtime's GODEBUG defaults")
	}
	*variable = settings
	tellRuntime("GODEBUG", os.Getenv("GODEBUG"))
	return nil
}

// tellRuntime is the half of os.Setenv that package os cannot see.
//
//go:linkname tellRuntime syscall.runtimeSetenv
func tellRuntime(key, value string)

// godebugDefault returns the address of runtime.godebugDefault, or nil.
func godebugDefault() *string {
	built := builtGODEBUG()
	if built == "" {
		return nil
	}
	for addr := range globalsOf("runtime.godebugNotify") {
		if addr < host.data || addr >= host.edata || addr%abi.PtrSize != 0 {
			continue
		}
		// Only if the first word points into the host is it safe to compare the text.
		variable := (*string)(Pointer(addr))
		if len(*variable) == len(built) && InHost(unsafe.Pointer(unsafe.StringData(*variable))) && *variable == built {
			return variable
		}
	}
	return nil
}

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

// UseOldServeMux does what net/http does when it starts with httpmuxgo121=1. From
// then on a ServeMux no longer sees the patterns that it had before.
func UseOldServeMux() error {
	// The function only chooses between the two implementations, by net/http.use121.
	for addr := range globalsOf("net/http.(*ServeMux).Handle") {
		if host.noptrbss <= addr && addr < host.enoptrbss {
			*(*bool)(Pointer(addr)) = true
			return nil
		}
	}
	return errors.New("cannot find the variable in which net/http keeps httpmuxgo121")
}
