//go:build !race

package intrinsic

const raceEnabled = false
