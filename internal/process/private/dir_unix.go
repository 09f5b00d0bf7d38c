//go:build unix

// Package private tells whether a directory is fit to hold code that this user will run.
package private

import (
	"os"
	"syscall"
)

// Dir reports whether name is a directory, and not a link to one, in which only this
// user can make changes.
func Dir(name string) bool {
	info, err := os.Lstat(name)
	if err != nil || !info.IsDir() {
		return false
	}
	const writableByOthers = 0o022
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return owner == os.Geteuid() && info.Mode()&writableByOthers == 0
}
