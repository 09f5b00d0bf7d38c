package goabi

import "unsafe"

// hostInitTasks returns the linker's list of the host's init tasks. It is called before this
// package has been initialised, by package inittask, which cannot wait for an import of it.
//
//go:linkname hostInitTasks
func hostInitTasks() []unsafe.Pointer {
	if !knownRelease {
		return nil
	}
	return lastmoduledatap.inittasks
}

var _ = hostInitTasks
