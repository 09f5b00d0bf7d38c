package goabi

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// A TestLogger is told what package os is asked about. It has the methods of
// testlog.Interface and no others, so the itabs of the two are alike.
type TestLogger interface {
	Getenv(key string)
	Stat(file string)
	Open(file string)
	Chdir(dir string)
}

// SetTestLogger does what testlog.SetLogger does for the main function that "go test"
// writes, and reports whether it could. The linker drops that function from any other
// program. Its variable holds nothing yet to know it by, so it is found as the only
// one that the code which reads it mentions. References lists the addresses in a function's code.
func SetTestLogger(logger TestLogger, references func(entry uintptr) []uintptr) bool {
	// Usually the first has been inlined into the second.
	reader := cmp.Or(FindFunc("internal/testlog.Logger"), FindFunc("internal/testlog.Getenv"))
	if reader == 0 {
		return false
	}
	outsideBSS := func(addr uintptr) bool { return addr < host.bss || addr >= host.ebss }
	variables := slices.Compact(slices.DeleteFunc(references(reader), outsideBSS))
	if len(variables) != 1 {
		return false
	}
	return (*atomic.Pointer[TestLogger])(Pointer(variables[0])).CompareAndSwap(nil, &logger)
}
