package initorder

import (
	_ "embed"
	"go/version"
	"runtime"
	"slices"
	"strings"
)

// stdTable lists the standard packages that have an init task, each with the
// imports that it waits for. "genstd -imports" writes it.
//
// The first line names some builds, such as go1.26/linux/amd64. Every other has
// a mark for each of those, "+" if the line holds there, and then the paths.
//
//go:embed std.txt
var stdTable string

// stdImports returns the table's lines for this build. It has none for one
// that Graft does not support.
func stdImports() map[string][]string {
	release, _, _ := strings.Cut(runtime.Version(), " ")
	header, lines, _ := strings.Cut(stdTable, "\n")
	build := slices.Index(strings.Fields(header), version.Lang(release)+"/"+runtime.GOOS+"/"+runtime.GOARCH)
	if build < 0 {
		return nil
	}
	imports := make(map[string][]string)
	for line := range strings.Lines(lines) {
		if line[build] == '+' {
			words := strings.Fields(line)
			imports[words[1]] = words[2:]
		}
	}
	return imports
}

// WithImports returns the set of paths, with each standard package that has an init
// task and that one of them imports, directly or not.
func WithImports(paths []string) map[string]bool {
	imports := stdImports()
	set := make(map[string]bool)
	var add func(paths []string)
	add = func(paths []string) {
		for _, path := range paths {
			if !set[path] {
				set[path] = true
				add(imports[path])
			}
		}
	}
	add(paths)
	return set
}
