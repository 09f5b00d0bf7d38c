package goabi

import (
	"runtime"

	"github.com/graftgo/graft/internal/process/goabi/linkname"
)

// IsHostCode reports whether pc is in the host's binary.
func IsHostCode(pc uintptr) bool { return host.text <= pc && pc < host.etext }

// IsStandardFunc reports whether a name such as "net/http.(*conn).serve" is of the standard library.
func IsStandardFunc(name string) bool { return linkname.IsStandard(name) }

// RunsFinalizers reports whether a goroutine that starts in the named function is one
// on which the runtime calls finalizers or cleanups.
func RunsFinalizers(entry string) bool {
	return entry == "runtime.runFinalizers" || entry == "runtime.runCleanups"
}

// ReplaceFinalizerGoroutine starts a successor for the calling goroutine, which started in the named
// function and is about to end, if the runtime needs one. The rest of its batch is never run.
func ReplaceFinalizerGoroutine(entry string) {
	if !RunsFinalizers(entry) {
		return
	}
	// The runtime still takes a finalizer to be running, and until one has returned it
	// wakes nobody for the next. So the successor must find one waiting.
	runtime.SetFinalizer(new(*byte), func(**byte) {})
	runtime.GC()
	go funcAt[func()](FindFunc(entry))()
}
