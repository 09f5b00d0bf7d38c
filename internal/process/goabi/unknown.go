//go:build go1.28

package goabi

// A later release still builds, with layouts that nothing may use.
const knownRelease = false
