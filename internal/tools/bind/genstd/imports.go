package main

import (
	"bytes"
	"context"
	"fmt"
	"go/version"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/tools/bind"
)

// writeImports writes the table of package initorder, which describes its format.
func writeImports(ctx context.Context) error {
	loader := &bind.Loader{Dir: os.TempDir()}
	var builds []string
	marks := make(map[string][]byte) // by line
	for _, r := range releases {
		for _, plat := range platforms {
			graph, err := taskGraph(ctx, loader, plat.env(r.toolchain))
			if err != nil {
				return err
			}
			for path := range graph {
				line := strings.Join(append([]string{path}, graph.essential(path)...), " ")
				if marks[line] == nil {
					marks[line] = bytes.Repeat([]byte("-"), len(releases)*len(platforms))
				}
				marks[line][len(builds)] = '+'
			}
			builds = append(builds, version.Lang(r.toolchain)+"/"+plat.os+"/"+plat.arch)
		}
	}
	text := fmt.Appendln(nil, strings.Join(builds, " "))
	for _, line := range slices.Sorted(maps.Keys(marks)) {
		text = fmt.Appendf(text, "%s %s\n", marks[line], line)
	}
	return os.WriteFile("../internal/source/initorder/std.txt", text, 0o666)
}

// A graph gives, for each package with an init task, all those with one that it depends on.
type graph map[string][]string

// essential returns the dependencies of path that none of its others implies.
func (g graph) essential(path string) []string {
	return slices.DeleteFunc(slices.Clone(g[path]), func(dep string) bool {
		return slices.ContainsFunc(g[path], func(other string) bool { return slices.Contains(g[other], dep) })
	})
}

// taskGraph returns the graph of the standard library in one configuration.
func taskGraph(ctx context.Context, loader *bind.Loader, env []string) (graph, error) {
	out, _, err := loader.Go(ctx, env, "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, "std")
	if err != nil {
		return nil, err
	}
	g := make(graph)
	var doubtful []string
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		path, deps := words[0], words[1:]
		g[path] = deps
		if path != "runtime" && !slices.Contains(deps, "runtime") {
			doubtful = append(doubtful, path)
		}
	}

	// The runtime has a task, and so has all that imports it. Of the few others, only the compiler can tell.
	out, _, err = loader.Go(ctx, env, append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, doubtful...)...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		var archive []byte
		if path != "unsafe" {
			archive, err = os.ReadFile(file)
			if err != nil {
				return nil, err
			}
		}
		if !bytes.Contains(archive, []byte(path+"..inittask")) {
			delete(g, path)
		}
	}
	for path, deps := range g {
		g[path] = slices.DeleteFunc(deps, func(dep string) bool {
			_, hasTask := g[dep]
			return !hasTask
		})
	}
	return g, nil
}
