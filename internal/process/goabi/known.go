//go:build !go1.28

package goabi

const knownRelease = true
