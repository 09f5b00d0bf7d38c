//go:build !unix

package private

import "io/fs"

// These trust the system, which gives each user directories of their own.

func onlyMine(fs.FileInfo) bool     { return true }
func anotherUsers(fs.FileInfo) bool { return false }
