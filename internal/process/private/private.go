// Package private makes and checks directories that are fit to hold code that this user will run.
package private

import (
	"fmt"
	"os"
	"path/filepath"
)

// Dir reports whether name is a directory, and not a link to one, in which only this
// user can make changes.
func Dir(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir() && onlyMine(info)
}

// MakeDir is [os.MkdirAll] for a directory that [Dir] must accept. The name is absolute.
func MakeDir(name string) error {
	// Under sudo, HOME may still be the other user's. What root made there, they could not use or remove.
	for dir := name; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			continue
		}
		if anotherUsers(info) {
			return fmt.Errorf("%s belongs to another user", dir)
		}
		break
	}
	if err := os.MkdirAll(name, 0o700); err != nil {
		return err
	}
	if !Dir(name) {
		return fmt.Errorf("%s is open to other users", name)
	}
	return nil
}
