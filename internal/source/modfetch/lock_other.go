//go:build !linux && !darwin && !windows

package modfetch

import (
	"errors"
	"os"
)

// Graft builds on these systems, but compiles nothing there.

func tryLock(*os.File, bool) (bool, error) { return false, errors.ErrUnsupported }

func unlock(*os.File) {}
