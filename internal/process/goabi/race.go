package goabi

import (
	"runtime"

	"github.com/graftgo/graft/internal/object"
)

// RaceFuncs returns the entries by which compiled code calls the race detector, by name.
func RaceFuncs() map[string]uintptr {
	entries := make(map[string]uintptr)
	for name, f := range hostFuncs {
		var needsWrapper bool
		switch name {
		case object.RaceRead, object.RaceWrite, object.RaceReadRange, object.RaceWriteRange:
			// These report their return address, so nothing may stand between.
		case object.RaceEnter, object.RaceExit:
			needsWrapper = runtime.GOARCH == "amd64" // There they have the convention of assembly.
		default:
			continue
		}
		if isABIWrapper(f) == needsWrapper {
			entries[name] = f.entry()
		}
	}
	return entries
}
