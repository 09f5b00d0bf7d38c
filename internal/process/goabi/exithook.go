package goabi

import "slices"

// An exitHook mirrors exithook.Hook.
type exitHook struct {
	run          func()
	runOnFailure bool
}

// SetExitHook has os.Exit call fn, as it calls the hook of a program that is built for
// coverage, and reports whether it could. The linker drops exithook.Add from any other
// program. So the list of hooks is found as the only variable with pointers that
// exithook.Run mentions and that is still zero. References is as for [SetTestLogger].
func SetExitHook(fn func(), references func(entry uintptr) []uintptr) bool {
	run := FindFunc("internal/runtime/exithook.Run")
	if run == 0 {
		return false
	}
	isOther := func(addr uintptr) bool {
		return addr < host.bss || addr >= host.ebss || *(*uintptr)(Pointer(addr)) != 0
	}
	words := slices.DeleteFunc(references(run), isOther)
	const capacityOffset = 16
	if len(words) == 0 || slices.Max(words)-slices.Min(words) > capacityOffset {
		return false
	}
	*(*[]exitHook)(Pointer(slices.Min(words))) = []exitHook{{fn, true}}
	return true
}
