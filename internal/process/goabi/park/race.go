//go:build race

package park

import (
	"runtime"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
)

// The detector forgets what a goroutine that has ended has done, once the others have done enough. To search
// the host's functions is enough. So that is not left to the first wait, which may lie between two racing accesses.
func init() {
	if goabi.CheckRelease() == nil {
		closedFuncs()
	}
}

// These tell the race detector what the real package sync would.

func raceAcquire(addr unsafe.Pointer)      { runtime.RaceAcquire(addr) }
func raceRelease(addr unsafe.Pointer)      { runtime.RaceRelease(addr) }
func raceReleaseMerge(addr unsafe.Pointer) { runtime.RaceReleaseMerge(addr) }
func raceDisable()                         { runtime.RaceDisable() }
func raceEnable()                          { runtime.RaceEnable() }
