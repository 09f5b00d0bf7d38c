// Package goabi, with its subpackages, is the only part of Graft that knows the private
// layouts and entry points of the Go runtime and the standard library. Everything else asks it.
//
// It reaches them in four ways:
//
//	a mirror     a struct with the fields of a private one, such as moduledata
//	a linkname   for the symbols that the linker leaves open
//	FindFunc     for other functions: the host's function table has every name
//	a search     for other variables, which are known by what they hold (variables.go)
//
// Mirrors keep the names that the runtime gives them. What differs between Go releases
// is in one file per release, and the tests compare each mirror with the source in $GOROOT.
// [Check] tests at start-up what only a running program can show.
package goabi

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi/linkname"
)

// CheckRelease reports why the mirrors do not fit this program's runtime, if they do not.
// It is all that reading the runtime's structures needs.
func CheckRelease() error {
	if !knownRelease {
		return fmt.Errorf("unsupported Go release %s: Graft knows the runtimes of Go 1.26 and 1.27", runtime.Version())
	}
	return nil
}

// Check prepares this program's runtime for generated code and types, or reports why
// it cannot take them. It must succeed before a module or a descriptor is made.
var Check = sync.OnceValue(func() error {
	if err := CheckRelease(); err != nil {
		return err
	}
	if anchorErr != nil {
		return anchorErr
	}
	if err := findHelpers(); err != nil {
		return err
	}
	AfterCollection(func() {
		for table := range linkname.Tables {
			StopScanning(table.Symbols)
		}
	})
	return hookTypeCaches()
})
