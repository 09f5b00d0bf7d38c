//go:build race

package park

import (
	"runtime"
	"unsafe"
)

// These tell the race detector what the real package sync would.

func raceAcquire(addr unsafe.Pointer)      { runtime.RaceAcquire(addr) }
func raceRelease(addr unsafe.Pointer)      { runtime.RaceRelease(addr) }
func raceReleaseMerge(addr unsafe.Pointer) { runtime.RaceReleaseMerge(addr) }
func raceDisable()                         { runtime.RaceDisable() }
func raceEnable()                          { runtime.RaceEnable() }
