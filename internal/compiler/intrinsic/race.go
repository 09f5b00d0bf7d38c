//go:build race

package intrinsic

// RaceEnabled says whether the host has the race detector.
const RaceEnabled = true
