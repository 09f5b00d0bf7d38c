//go:build race

package command

import (
	"runtime"

	"github.com/graftgo/graft/host"
)

// withRace adds what package runtime has only in a build with the race detector.
func withRace(packages []*host.Package) []*host.Package {
	for i, p := range packages {
		if p.Path == "runtime" {
			packages[i] = p.With(map[string]any{
				"RaceAcquire":      runtime.RaceAcquire,
				"RaceDisable":      runtime.RaceDisable,
				"RaceEnable":       runtime.RaceEnable,
				"RaceErrors":       runtime.RaceErrors,
				"RaceRead":         runtime.RaceRead,
				"RaceReadRange":    runtime.RaceReadRange,
				"RaceRelease":      runtime.RaceRelease,
				"RaceReleaseMerge": runtime.RaceReleaseMerge,
				"RaceWrite":        runtime.RaceWrite,
				"RaceWriteRange":   runtime.RaceWriteRange,
			})
		}
	}
	return packages
}
