//go:build unix

package main

import (
	"os"
	"syscall"
)

// replaceProcess runs a program in place of this one. It returns only if it fails.
func replaceProcess(path string, args []string) error { return syscall.Exec(path, args, os.Environ()) }
