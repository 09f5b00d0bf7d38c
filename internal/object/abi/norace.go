//go:build !race

package abi

// Race says whether the host has the race detector. All code is then compiled for it.
const Race = false
