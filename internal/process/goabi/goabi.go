// Package goabi is the only part of Graft that knows the private layouts and
// entry points of the Go runtime. Everything else asks it.
//
// Mirrored types keep the names that the runtime gives them. What differs
// between Go releases is in one file per release, and the tests compare each
// mirror with the source in $GOROOT.
package goabi

import (
	"fmt"
	"runtime"
	"sync"
)

// CheckRelease reports why the mirrors do not fit this program's runtime, if they do not.
func CheckRelease() error {
	if !knownRelease {
		return fmt.Errorf("unsupported Go release %s: Graft knows the runtimes of Go 1.26 and 1.27", runtime.Version())
	}
	return nil
}

// Check reports why this program's runtime cannot take generated code, if it cannot.
var Check = sync.OnceValue(func() error {
	if err := CheckRelease(); err != nil {
		return err
	}
	if anchorErr != nil {
		return anchorErr
	}
	return findHelpers()
})
