//go:build race

package intrinsic

const raceEnabled = true
