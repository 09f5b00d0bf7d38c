//go:build !linux && !darwin && !windows

package memory

// askSystem knows of no limit, as no loaded code runs on this system.
func askSystem() allowance { return allowance{residentLeft: unlimited, addressesLeft: unlimited} }
