package table

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// packageLeaks holds a package's escape facts, in the form that hostpkg reads. They
// start with the question mark that has it check each function's fingerprint.
type packageLeaks struct{ path, facts string }

// leaks returns the package's escape facts: which arguments its functions keep.
func (list partList) leaks() string {
	if g := list[0].Generic; g != nil && leaksHold() {
		return list.analysedLeaks() + g.Leaks
	}
	return list.analysedLeaks()
}

// analysedLeaks returns the facts of the package's exported functions.
func (list partList) analysedLeaks() string {
	i := slices.IndexFunc(leakTable, func(l packageLeaks) bool { return l.path == list[0].Path })
	switch {
	case i < 0:
		return ""
	case leaksHold() && !needsFingerprints(list[0].Path):
		return strings.TrimPrefix(leakTable[i].facts, "?")
	}
	return leakTable[i].facts
}

// needsFingerprints reports whether a package may have other code than was analysed, even if leaksHold.
func needsFingerprints(path string) bool {
	return slices.Contains(variablePackages, path) || runtime.GOOS == "windows" && slices.Contains(unixPackages, path)
}

// leaksHold reports whether the library in this binary is sure to be the code that the
// facts were taken from.
//
// The same source is not enough. A function that builds a temporary around its
// argument keeps it on the stack only if the constructor is inlined, so anything
// that changes inlining can put a pointer to our stack in the heap.
var leaksHold = sync.OnceValue(func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && runtime.Version() == leakToolchain &&
		slices.Contains(leakPlatforms, runtime.GOOS+"/"+runtime.GOARCH) &&
		!slices.ContainsFunc(info.Settings, changesCode)
})

// changesCode reports whether a build setting can change how the standard
// library is compiled.
func changesCode(s debug.BuildSetting) bool {
	switch s.Key {
	case "-asan", "-cover", "-gcflags", "-msan", "-pgo", "-race", "GOEXPERIMENT", "GOFIPS140":
		return true
	case "-tags":
		return strings.Contains(s.Value, "pure") // purego, math_big_pure_go
	case "GOAMD64":
		return s.Value != "v1"
	case "GOARM64":
		return s.Value != "v8.0"
	}
	return false
}
