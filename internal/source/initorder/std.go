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
