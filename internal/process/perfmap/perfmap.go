// Package perfmap tells Linux's perf the names of loaded functions, if GRAFTDEBUG has
// the setting perfmap.
//
// For an address in memory that no file backs, perf looks in /tmp/perf-PID.map. That
// has a line for each function, with its address and its size in hexadecimal:
//
//	7f3a5c001000 8e main.fib
//
// The file stays when the process ends, since perf reads it only to make a report.
package perfmap

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Setting is the word in GRAFTDEBUG that turns the map on.
const Setting = "perfmap"

// Enabled reports whether there is a map.
func Enabled() bool { return output() != nil }

// Add lists a function, whose code is the size bytes at entry. It is safe for concurrent use.
func Add(entry uintptr, size int, name string) {
	file := output()
	if file == nil {
		return
	}
	// A full disk costs only the names.
	fmt.Fprintf(file, "%x %x %s\n", entry, size, name)
}

// output returns the map, or nil if there is to be none.
var output = sync.OnceValue(func() *os.File {
	settings := strings.Split(os.Getenv("GRAFTDEBUG"), ",")
	if runtime.GOOS != "linux" || !slices.Contains(settings, Setting) {
		return nil
	}
	file, err := create(fmt.Sprintf("/tmp/perf-%d.map", os.Getpid())) // perf ignores TMPDIR
	if err != nil {
		fmt.Fprintf(os.Stderr, "graft: no perf map: %v\n", err)
		return nil
	}
	return file
})

// create makes a new file that only its owner can read. Anyone can guess the name and
// put a link there, so it never opens what exists. What an earlier process with the
// same number has left is removed, which /tmp allows only to the same user.
func create(name string) (*os.File, error) {
	os.Remove(name)
	return os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
}
