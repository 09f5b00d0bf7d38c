//go:build !unix

// Package private tells whether a directory is fit to hold code that this user will run.
package private

import "os"

// Dir reports whether name is a directory. For the rest it trusts the system, which
// gives each user directories of their own.
func Dir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
